#include "harness/jobs/generate/generate.h"

#include "core/reference/observables.h"
#include "harness/machine.h"
#include "harness/measure/trial.h"
#include "harness/tune/selection.h"
#include "kernels/heatbath/heatbath.h"
#include "kernels/observables/observables.h"
#include "variants/launch/pipeline.h"

#include <stdio.h>

enum { HEATBATH, OVERRELAX, PLAQUETTE, CHAIN_STAGES };

/* The pipeline's one field is the links. */
static bool open_chain(struct pipeline *pipeline, const struct problem *problem,
                       const struct variant *variant, bool overrelaxes, struct error *error)
{
    const struct stage_definition stages[CHAIN_STAGES] = {{heatbath_kernel, .shared_axes = EVERY_AXIS},
                                                          {overrelax_kernel, .shared_axes = EVERY_AXIS},
                                                          {plaquette_kernel, .shared_axes = STORAGE_AXES}};
    for (int i = 0; i < CHAIN_STAGES; i++)
        if ((i != OVERRELAX || overrelaxes) &&
            !pipeline_add_stage(pipeline, i, &stages[i], *problem, variant, error))
            return false;
    return pipeline_compile(pipeline, error);
}

bool compile_chain(const struct request *request, [[maybe_unused]] const json_t *values,
                   struct problem problem, struct error *error)
{
    [[gnu::cleanup(pipeline_close)]] struct pipeline pipeline = {};
    struct variant variant;
    return choose_variant(request, &problem, nullptr, &variant, error) &&
           open_chain(&pipeline, &problem, &variant, true, error);
}

static bool run_sweep(struct pipeline *pipeline, const struct chain_settings *settings, int number,
                      double *plaquette, struct error *error)
{
    const struct qm_parameters parameters = {settings->seed, (uint32_t)number, {settings->beta}, nullptr};
    double reductions[MAX_REDUCTIONS];
    if (!pipeline_apply(pipeline, HEATBATH, &parameters, nullptr, error) ||
        (settings->overrelaxations &&
         !pipeline_submit(
             pipeline, &(struct stage_launch){OVERRELAX, {parameters, settings->overrelaxations}}, error)) ||
        !pipeline_apply(pipeline, PLAQUETTE, &parameters, reductions, error))
        return false;
    *plaquette = (reductions[0] + reductions[1]) / 2;
    return isfinite(*plaquette) || FAIL(error, CODE_WRONG, "the plaquette is NaN after sweep %d", number + 1);
}

static bool run_chain(struct pipeline *pipeline, const struct chain_settings *settings,
                      const struct observer *observer, struct field *links, json_t *history,
                      struct error *error)
{
    double plaquette = 0;
    if (!pipeline_write_field(pipeline, 0, links, error) ||
        !pipeline_prepare(pipeline, 0, CHAIN_STAGES, error))
        return false;
    for (int number = 0; number < settings->sweeps; number++) {
        if (!run_sweep(pipeline, settings, number, &plaquette, error))
            return false;
        json_array_append_new(history, json_real(plaquette));
        char label[64];
        snprintf(label, sizeof label, "sweep %d, plaquette %.5f", number + 1, plaquette);
        observer_report_progress(observer, label, (double)(number + 1) / settings->sweeps);
    }
    const double tolerance = get_problem_tolerance(&get_stage_plan(pipeline, PLAQUETTE)->problem);
    return pipeline_read_field(pipeline, 0, links, error) &&
           project_and_verify_links(links, plaquette, tolerance, error);
}

json_t *advance_chain(const struct request *request, const struct problem *problem,
                      const struct chain_settings *settings, struct field *links, struct error *error)
{
    [[gnu::cleanup(pipeline_close)]] struct pipeline pipeline = {};
    struct variant variant;
    json_auto_t *history = json_array();
    const double start = get_time();
    if (!choose_variant(request, problem, nullptr, &variant, error) ||
        (settings->sweeps > 0 &&
         !open_chain(&pipeline, problem, &variant, settings->overrelaxations > 0, error)))
        return nullptr;
    const double compiled = get_time();
    if (settings->sweeps > 0 && !run_chain(&pipeline, settings, &request->observer, links, history, error))
        return nullptr;
    return json_pack("{sf si si sI sf sf ss so so sO}", "beta", settings->beta, "sweeps", settings->sweeps,
                     "overrelaxations", settings->overrelaxations, "seed", (json_int_t)request->seed,
                     "seconds", get_time() - compiled, "compile_seconds", compiled - start,
                     "update_precision", get_precision_name(problem->precision), "axes",
                     variant_to_json(problem, &variant), "device", device_to_json(problem->device),
                     "plaquette_history", history);
}
