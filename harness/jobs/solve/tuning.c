#include "harness/jobs/solve/tuning.h"

#include "harness/tune/job_tuner.h"
#include "harness/tune/selection.h"
#include "kernels/wilson/wilson.h"

#include <stdio.h>

/* A solve is repeated until either limit is reached. */
constexpr int MAX_REPEATS = 8;
constexpr double MIN_TIMED_SECONDS = 0.25;

struct job_key make_solve_key(const struct solve_task *task)
{
    const struct solve_config config = {.value = {SOLVER_CG, PRECISION_SINGLE}};
    /* The BLAS kernels share one source. */
    struct job_key key = {
        .problem = get_solve_problem(&config, task->base_problem),
        .settings = solve_setting_table,
        .kernels = {sap_kernel, schur_kernel, eliminate_kernel, residual_kernel, build_clover_kernel,
                    make_blas_kernel(BLAS_COMBINE, ELEMENT_SPINOR, 1, QM_LATTICE, nullptr)}};
    snprintf(key.name, sizeof key.name, "solve-kappa%.10g-csw%.10g-%g", kappa_from_mass(task->mass),
             task->csw, task->tolerance);
    return key;
}

/* A record is not used if one of `values` does not apply to its solver. */
static bool adopt_record(const struct solve_task *task, json_t *values, struct error *error)
{
    const struct job_key key = make_solve_key(task);
    json_auto_t *record = load_job_record(task->request, &key, error);
    json_t *recorded = json_object_get(record, "settings");
    const enum solver_method method = get_given_solver(recorded);
    /* Each of these two limits the other. */
    if (json_object_get(values, "restart"))
        json_object_del(recorded, "deflate");
    if (json_object_get(values, "deflate"))
        json_object_del(recorded, "restart");
    if (method != SOLVER_METHODS && !find_inapplicable_setting(solve_setting_table, values, method))
        inherit_settings(solve_setting_table, values, recorded, SETTING_TUNABLE);
    return record != nullptr;
}

bool solve_open_selected(struct solve_context *solve_context, const struct solve_task *task,
                         const json_t *given, struct error *error)
{
    const bool is_automatic = !json_object_get(given, "solver");
    json_auto_t *values = json_object();
    inherit_settings(solve_setting_table, values, given, 0);
    struct solve_config config;
    *solve_context = (struct solve_context){};
    const bool opened = (!is_automatic || task->on_reference || adopt_record(task, values, error)) &&
                        make_solve_config(&config, values, task->request, task->base_problem, error) &&
                        solve_open(solve_context, task, &config, error);
    solve_context->may_fall_back = is_automatic;
    return opened;
}

struct solve_search {
    struct solve_task task;
    const struct field *source;
    struct field *solution;
    bool is_wrong; /* the reference rejected a solution of the last candidate */
};

static json_t *resolve_candidate(void *context, const struct request *request, const json_t *choices,
                                 struct error *error)
{
    const struct solve_search *search = context;
    struct solve_config config;
    return make_solve_config(&config, choices, request, search->task.base_problem, error)
               ? solve_config_to_json(&config)
               : nullptr;
}

/* The time is that of the fastest of a few solves. */
static bool time_candidate(void *context, const struct request *request, const json_t *settings,
                           double timeout, struct candidate_timing *timing, struct error *error)
{
    struct solve_search *search = context;
    struct solve_config config;
    if (!make_solve_config(&config, settings, request, search->task.base_problem, error))
        return false;
    search->task.request = request;
    search->is_wrong = false;
    [[gnu::cleanup(solve_close)]] struct solve_context solve_context = {};
    if (!solve_open(&solve_context, &search->task, &config, error))
        return false;
    solve_context.deadline = request->deadline;
    solve_context.timeout = timeout;
    double total_seconds = 0;
    for (int repeat = 0; repeat < MAX_REPEATS && total_seconds < MIN_TIMED_SECONDS; repeat++) {
        [[gnu::cleanup(solve_result_free)]] struct solve_result result = {};
        if (!solve_run(&solve_context, search->source, search->solution, &result, error))
            return false;
        total_seconds += result.seconds;
        search->is_wrong |= result.stop_reason == SOLVER_CHECK_FAILED;
        const bool is_finished =
            result.stop_reason == SOLVER_CONVERGED || result.stop_reason == SOLVER_CHECK_FAILED;
        if (is_finished && (timing->status != CANDIDATE_CONVERGED || result.seconds < timing->seconds)) {
            timing->status = CANDIDATE_CONVERGED;
            timing->seconds = result.seconds;
            json_object_set_new(timing->details, "iterations", json_integer(result.iterations));
        } else if (repeat == 0 && result.stop_reason != SOLVER_CANCELLED) {
            timing->status = CANDIDATE_NOT_CONVERGED;
        }
    }
    return true;
}

/* solve_run has consulted the reference already. */
static bool verify_candidate(void *context, struct error *error)
{
    const struct solve_search *search = context;
    return !search->is_wrong ||
           FAIL(error, CODE_WRONG, "the candidate claims to have converged, but the reference disagrees");
}

/* Tries `base` with one setting changed, unless that conflicts with what is given. */
static void try_value(struct tuner *tuner, const json_t *base, enum solve_choice choice, int value)
{
    const char *name = solve_setting_table[choice].name;
    struct solve_config config = {};
    config.value[choice] = value;
    json_auto_t *changed = settings_from_config(solve_setting_table, &config, SOLVER_SAP_FGMRES_DR);
    json_auto_t *choices = json_deep_copy(base);
    json_object_set(choices, name, json_object_get(changed, name));
    if ((!json_object_get(tuner->given, name) || has_equal_member(tuner->given, choices, name)) &&
        !find_inapplicable_setting(solve_setting_table, tuner->given, get_given_solver(choices)))
        tuner_try(tuner, choices);
}

/* SAP's settings are tuned among the SAP solvers alone, or an untuned one would lose to a baseline solver
 * that it could have beaten. */
static void search_settings(void *context, struct tuner *tuner)
{
    static const enum solver_method groups[][2] = {{SOLVER_BICGSTAB, SOLVER_CG},
                                                   {SOLVER_SAP_FGMRES_DR, SOLVER_SAP_GCR}};
    const struct solve_search *search = context;
    const struct problem sap_problem =
        get_solve_problem(&(struct solve_config){.value = {SOLVER_SAP_GCR}}, search->task.base_problem);
    const struct {
        enum solve_choice choice;
        struct axis_values values;
    } passes[] = {
        {CHOICE_STEPS, {5, {2, 3, 4, 6, 8}}},
        {CHOICE_CYCLES, {6, {2, 3, 4, 5, 7, 10}}},
        {CHOICE_BLOCK, get_offered_values(&sap_problem, find_axis(solve_setting_table[CHOICE_BLOCK].axis))},
        {CHOICE_RESTART, {5, {8, 12, 16, 24, 32}}},
        {CHOICE_PRECISION, {3, {PRECISION_HALF, PRECISION_DOUBLE, PRECISION_SINGLE}}},
    };
    for (int group = 0; group < COUNT_OF(groups); group++) {
        tuner_begin_group(tuner);
        for (int i = 0; i < COUNT_OF(groups[group]); i++)
            try_value(tuner, tuner->given, CHOICE_SOLVER, groups[group][i]);
        for (int pass = 0; pass < COUNT_OF(passes) && tuner->group_best_choices; pass++)
            for (int i = 0; i < passes[pass].values.count; i++)
                try_value(tuner, tuner->group_best_choices, passes[pass].choice,
                          passes[pass].values.value[i]);
    }
}

json_t *solve_tune(const struct solve_task *task, const json_t *given, const struct field *source,
                   struct field *solution, struct error *error)
{
    static const struct tuning_callbacks callbacks = {resolve_candidate, time_candidate, verify_candidate,
                                                      search_settings, .expected_candidate_count = 22};
    const struct job_key key = make_solve_key(task);
    struct solve_search search = {*task, source, solution};
    return tune_job(&callbacks, &search, task->request, &key, given, error);
}
