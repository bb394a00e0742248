#include "core/files/gauge_file.h"
#include "core/reference/gauge_fixing.h"
#include "harness/api/array.h"
#include "harness/api/call.h"
#include "harness/jobs/gauge_fixing/field.h"
#include "harness/jobs/gauge_fixing/tuning.h"

struct fix_call {
    struct qm_context *context;
    json_t *settings;
    int normal;
    bool keeps_unconverged;
    struct fix_config config;
    struct field links, g;
    struct view links_view, g_view;
    struct fix_result result;
};

static bool read_settings(struct fix_call *state, const char *text, struct error *error)
{
    [[gnu::cleanup(metadata_free)]] struct metadata list = {};
    return split_settings(text, &list, error) &&
           extract_word_setting(&list, "normal", (const char *[]){"x", "y", "z", "t", nullptr},
                                &state->normal, error) &&
           parse_job_settings(fix_setting_table, &list, state->settings, &state->keeps_unconverged, error) &&
           reconcile_fix_settings(state->settings, state->settings, error);
}

/* The engine's Coulomb gauge leaves out t, so t is exchanged with the direction that the caller leaves out.
 */
static bool prepare_fields(struct fix_call *state, const struct qm_lattice *lattice,
                           const struct qm_array *links, const struct qm_array *transformation,
                           struct error *error)
{
    struct problem problem;
    if (!make_base_problem(state->context, lattice, &problem, error))
        return false;
    problem.lattice.extent[state->normal] = lattice->extent[DIR_T];
    problem.lattice.extent[DIR_T] = lattice->extent[state->normal];
    state->links = make_gauge_field(problem.lattice, problem.colors);
    state->g = make_transformation_field(&state->links);
    if (!view_make(&state->links_view, "links", links, &state->links, error) ||
        (transformation && !view_make(&state->g_view, "transformation", transformation, &state->g, error)))
        return false;
    state->links_view.time = state->g_view.time = state->normal;
    return fix_adopt_record(&state->context->request, problem, state->settings, error) &&
           make_fix_config(&state->config, state->settings, &state->context->request, problem, error);
}

static bool run_fixing(struct fix_call *state, struct error *error)
{
    if (!view_load(&state->links_view, &state->links, error))
        return false;
    const struct fix_task task = {.config = &state->config,
                                  .device = &state->context->device,
                                  .fingerprint = compute_gauge_fingerprint(&state->links),
                                  .rounded = state->links_view.array.precision == QM_SINGLE,
                                  .deadline = INFINITY,
                                  .observer = &state->context->request.observer,
                                  .label = ""};
    if (!field_project(&state->links, error) ||
        !fix_field(&task, &state->links, &state->g, &state->result, error))
        return false;
    if (task.rounded) {
        round_to_single(&state->links);
        state->result.quality =
            compute_gauge_quality(&state->links, (enum gauge_condition)state->config.settings.condition);
    }
    return true;
}

static bool store_results(const struct fix_call *state, struct qm_fixing *result, struct error *error)
{
    const struct fix_result *internal = &state->result;
    const struct fix_settings *settings = &state->config.settings;
    if (result)
        *result = (struct qm_fixing){
            internal->stop_reason == FIX_CONVERGED,           internal->sweeps,  internal->quality.functional,
            get_criterion_theta(settings, internal->quality), internal->seconds, internal->compile_seconds};
    if (!state->keeps_unconverged && !fix_has_converged(settings, internal, error))
        return false;
    view_store(&state->links_view, &state->links);
    if (state->g_view.array.base)
        view_store(&state->g_view, &state->g);
    return true;
}

enum qm_status qm_gauge_fix(struct qm_context *context, const char *settings,
                            const struct qm_lattice *lattice, const struct qm_array *links,
                            const struct qm_array *transformation, struct qm_fixing *result,
                            struct qm_error *error)
{
    struct call call = call_begin();
    struct fix_call state = {.context = context, .settings = json_object(), .normal = DIR_T};
    const bool fixed = call_bind_context(&call, context) && read_settings(&state, settings, &call.error) &&
                       prepare_fields(&state, lattice, links, transformation, &call.error) &&
                       run_fixing(&state, &call.error) && store_results(&state, result, &call.error);
    json_decref(state.result.copies);
    json_decref(state.result.history);
    field_free(&state.g);
    field_free(&state.links);
    json_decref(state.settings);
    return call_end(&call, fixed, error);
}
