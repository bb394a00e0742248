#include "harness/jobs/gauge_fixing/tuning.h"

#include "core/reference/gauge_fixing.h"
#include "harness/jobs/gauge_fixing/field.h"
#include "harness/tune/job_tuner.h"
#include "harness/tune/selection.h"
#include "kernels/gauge_fixing/fixing_context.h"
#include "kernels/gauge_fixing/gauge_fixing.h"

#include <stdio.h>
#include <string.h>

/* The number of sweeps depends on the start, so every candidate fixes the same few random copies. */
constexpr int COPY_COUNT = 3;

struct job_key make_fix_key(struct problem base_problem, const json_t *values)
{
    struct fix_config config = {};
    settings_to_config(fix_setting_table, values, &config);
    const enum gauge_condition condition = (enum gauge_condition)config.settings.condition;
    struct job_key key = {.problem = make_fix_problem(base_problem, (int)condition, PRECISION_DOUBLE),
                          .settings = fix_setting_table,
                          .kernels = {make_tracking_sweep_kernel(condition, RULE_OVERRELAX),
                                      make_tracking_sweep_kernel(condition, RULE_STOCHASTIC),
                                      make_transform_kernel(), reproject_kernel,
                                      make_quality_kernel(condition, false),
                                      make_quality_kernel(condition, true), make_step_kernel(), filter_kernel,
                                      products_kernel, direction_kernel}};
    const char *kernel_name = key.problem.kernel->name;
    snprintf(key.name, sizeof key.name, "gauge-fix-%.*s-%g%s", (int)strcspn(kernel_name, "-"), kernel_name,
             config.settings.theta, config.settings.criterion == CRITERION_SITE ? "-site" : "");
    return key;
}

bool fix_adopt_record(const struct request *request, struct problem base_problem, json_t *values,
                      struct error *error)
{
    const struct job_key key = make_fix_key(base_problem, values);
    json_auto_t *record = load_job_record(request, &key, error);
    inherit_settings(fix_setting_table, values, json_object_get(record, "settings"), SETTING_TUNABLE);
    return record != nullptr;
}

struct fix_search {
    struct problem base_problem;
    const struct field *links;
    /* Of the copy that was fixed last. */
    struct field g;
    struct fix_config config;
};

static json_t *resolve_candidate(void *context, const struct request *request, const json_t *choices,
                                 struct error *error)
{
    const struct fix_search *search = context;
    struct fix_config config;
    return make_fix_config(&config, choices, request, search->base_problem, error)
               ? fix_config_to_json(&config, search->base_problem)
               : nullptr;
}

static bool is_before_deadline(void *deadline, [[maybe_unused]] const struct fix_state *state)
{
    return !is_past_deadline(*(const double *)deadline);
}

/* The time is the mean for one copy. */
static bool time_candidate(void *context, const struct request *request, const json_t *settings,
                           double timeout, struct candidate_timing *timing, struct error *error)
{
    struct fix_search *search = context;
    struct fix_config *config = &search->config;
    [[gnu::cleanup(fixing_close)]] struct fixing_context fixing = {};
    if (!make_fix_config(config, settings, request, search->base_problem, error) ||
        !fixing_open(&fixing, search->base_problem.device, search->links, &config->settings, config->variants,
                     error))
        return false;
    const struct fix_operations operations = get_fixing_operations(&fixing);
    struct fix_state state = {.stop_reason = FIX_CONVERGED};
    double total_seconds = 0;
    double sweep_count = 0;
    for (int number = 0; number < COPY_COUNT && state.stop_reason == FIX_CONVERGED; number++) {
        const uint64_t seed = initialize_gauge_copy(&search->g, (uint64_t)config->seed, 0, number);
        const double start = get_time();
        double deadline = fmin(start + COPY_COUNT * timeout - total_seconds, request->deadline);
        if (!fix_gauge(&operations, &config->settings, seed, &search->g,
                       (struct fix_monitor){is_before_deadline, &deadline}, &state, error))
            return false;
        total_seconds += get_elapsed_seconds(start);
        sweep_count += state.sweeps;
    }
    timing->status = state.stop_reason == FIX_CONVERGED   ? CANDIDATE_CONVERGED
                     : state.stop_reason == FIX_CANCELLED ? CANDIDATE_ABANDONED
                                                          : CANDIDATE_NOT_CONVERGED;
    timing->seconds = total_seconds / COPY_COUNT;
    json_object_set_new(timing->details, "sweeps", json_real(sweep_count / COPY_COUNT));
    return true;
}

static bool verify_candidate(void *context, struct error *error)
{
    const struct fix_search *search = context;
    const struct fix_settings *settings = &search->config.settings;
    [[gnu::cleanup(field_free)]] struct field fixed =
        make_gauge_field(search->links->lattice, search->links->colors);
    if (!field_allocate(&fixed, error))
        return false;
    field_copy(&fixed, search->links);
    apply_gauge_transformation(&fixed, &search->g);
    const double theta = get_criterion_theta(
        settings, compute_gauge_quality(&fixed, (enum gauge_condition)settings->condition));
    return theta <= settings->theta ||
           FAIL(error, CODE_WRONG,
                "the candidate claims to have converged, but the reference finds theta %.2e", theta);
}

/* Until a candidate has converged, the given settings count as the best. */
static bool get_best_config(const struct fix_search *search, const struct tuner *tuner,
                            struct fix_config *config)
{
    return make_fix_config(config, tuner->group_best_choices ? tuner->group_best_choices : tuner->given,
                           &tuner->request, search->base_problem, &(struct error){});
}

static bool try_config(const struct fix_search *search, struct tuner *tuner, const struct fix_config *config)
{
    json_auto_t *choices = fix_config_to_json(config, search->base_problem);
    return tuner_try(tuner, choices);
}

/* The optimum is sharp in the distance from 2, so that is what is scaled. */
static void vary_omega(const struct fix_search *search, struct tuner *tuner, double factor)
{
    struct fix_config config;
    if (json_object_get(tuner->given, "omega") || !get_best_config(search, tuner, &config) ||
        config.settings.method != METHOD_OR)
        return;
    do
        config.settings.omega =
            fmin(fmax(round(1000 * (2 - (2 - config.settings.omega) * factor)) / 1000, 1), 1.999);
    while (try_config(search, tuner, &config));
}

static void try_method(const struct fix_search *search, struct tuner *tuner, int method)
{
    struct fix_config config;
    if (json_object_get(tuner->given, "method") || !get_best_config(search, tuner, &config))
        return;
    config.settings.method = method;
    if (method != METHOD_FOURIER || (config.settings.condition != GAUGE_MAG &&
                                     search->base_problem.device->backend->fourier && comm_get_size() == 1))
        try_config(search, tuner, &config);
}

/* Fails if the variants of some precision do not include `value`. */
static bool set_axis(struct fix_config *config, const struct restriction *restriction,
                     struct problem base_problem, enum axis axis, int value)
{
    for (enum precision precision = 0; precision < PRECISIONS; precision++) {
        if (!fix_uses_precision(&config->settings, precision == PRECISION_DOUBLE))
            continue;
        const struct problem problem = make_fix_problem(base_problem, config->settings.condition, precision);
        [[gnu::cleanup(space_free)]] struct space space = {};
        config->variants[precision].value[axis] = value;
        const int index = space_make(&space, &problem, restriction, &(struct error){})
                              ? space_find_nearest(&space, &config->variants[precision], 1U << axis)
                              : -1;
        if (index < 0)
            return false;
        config->variants[precision] = space.variants[index];
    }
    return true;
}

static void search_settings(void *context, struct tuner *tuner)
{
    /* The other axes do not change the arithmetic, and `tune` of the -or kernel chooses them. */
    static const enum axis axes[] = {AXIS_RECON, AXIS_THREADS_PER_SITE, AXIS_TRAVERSAL};
    const struct fix_search *search = context;
    struct fix_config config;
    vary_omega(search, tuner, 0.75);
    vary_omega(search, tuner, 1 / 0.75);
    try_method(search, tuner, METHOD_FOURIER);
    try_method(search, tuner, METHOD_SR);
    /* Single precision alone is no candidate: only the reference can tell whether it has converged. */
    if (!json_object_get(tuner->given, "precision") && get_best_config(search, tuner, &config)) {
        config.settings.precision = FIX_DOUBLE;
        try_config(search, tuner, &config);
    }
    for (int i = 0; i < COUNT_OF(axes); i++) {
        const struct axis_values values = get_all_axis_values(axes[i]);
        for (int k = 0; k < values.count; k++)
            if (get_best_config(search, tuner, &config) &&
                set_axis(&config, &tuner->request.restriction, search->base_problem, axes[i],
                         values.value[k]))
                try_config(search, tuner, &config);
    }
}

json_t *fix_tune(const struct request *request, struct problem base_problem, const struct field *links,
                 json_t *values, struct error *error)
{
    static const struct tuning_callbacks callbacks = {resolve_candidate,
                                                      time_candidate,
                                                      verify_candidate,
                                                      search_settings,
                                                      .expected_candidate_count = 14,
                                                      .variant_setting = "variant-double"};
    if (has_string(values, "method", "sa") || has_string(values, "precision", "single"))
        return set_error(error, CODE_BAD_INPUT,
                         "--tune ranks by time to theta, so it takes neither annealing nor single precision"),
               nullptr;
    const struct job_key key = make_fix_key(base_problem, values);
    struct fix_search search = {base_problem, links, make_transformation_field(links)};
    json_t *report = field_allocate(&search.g, error)
                         ? tune_job(&callbacks, &search, request, &key, values, error)
                         : nullptr;
    field_free(&search.g);
    inherit_settings(fix_setting_table, values, json_object_get(json_object_get(report, "best"), "settings"),
                     SETTING_TUNABLE);
    return report;
}
