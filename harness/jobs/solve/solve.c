#include "harness/jobs/solve/solve.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/reference/solver.h"
#include "harness/jobs/solve/slices.h"
#include "harness/measure/trial.h"
#include "harness/support/table.h"

/* No more of a residual history is kept. */
enum { MAX_HISTORY = 100000 };

/* Each can gain a factor of the tolerance. At 1e-3 these span the range of a double. */
enum { MAX_REFINEMENTS = 100 };

/* A solve that stalls below this residual has reached the rounding error of double precision. */
constexpr double ROUNDING_FLOOR = 1e-13;

/* A correlator's distant slices are small, and their relative error is some ten times the residual. */
constexpr double POINT_TOLERANCE_FACTOR = 0.25;

static struct solver_settings make_solver_settings(const struct solve_context *context)
{
    struct solver_settings settings = get_solver_settings(&context->config);
    settings.tolerance = context->task.tolerance * (context->task.point_sources ? POINT_TOLERANCE_FACTOR : 1);
    settings.tolerance = fmax(settings.tolerance, context->refinement_tolerance);
    settings.has_fallback = context->may_fall_back && settings.method == SOLVER_BICGSTAB;
    settings.max_iterations = context->task.max_iterations;
    return settings;
}

static struct wilson make_wilson_operator(const struct solve_context *context)
{
    const struct solve_task *task = &context->task;
    return (struct wilson){task->links, task->mass, task->csw,
                           context->clover.data ? &context->clover : nullptr};
}

/* Double-precision vectors leave no room for it. */
static bool keeps_clover(const struct solve_context *context)
{
    return context->task.on_reference ||
           (context->task.many_sources && context->config.value[CHOICE_PRECISION] != PRECISION_DOUBLE);
}

/* The caller's links, source and solution are counted, but are there already. On the reference, the device's
 * solver is empty. */
static bool require_solve_memory(struct solve_context *context, struct error *error)
{
    const struct solve_task *task = &context->task;
    const struct device *device = task->base_problem.device;
    const struct solver_settings settings = make_solver_settings(context);
    const struct field spinor = make_spinor_field(task->base_problem.lattice);
    const int64_t on_device = count_solver_bytes(&context->solver);
    const int64_t loading = count_solver_loading_bytes(&context->solver);
    const int64_t refinement = task->many_sources ? 2 * get_field_bytes(&spinor) : 0;
    const int64_t on_host = refinement + (keeps_clover(context) ? get_field_bytes(&context->clover) : 0) +
                            (task->on_reference ? count_reference_solve_bytes(spinor.lattice, &settings) : 0);
    context->vector_bytes = task->on_reference ? count_solver_vectors(&settings) * get_field_bytes(&spinor)
                                               : count_solver_vector_bytes(&context->solver);
    context->memory_bytes =
        MAX(on_device + on_host, loading) + get_field_bytes(task->links) + 2 * get_field_bytes(&spinor);
    struct error notice;
    set_error(&notice, CODE_SUCCESS, "the solve takes %s of memory%s, of which %s are Krylov vectors",
              format_bytes((double)context->memory_bytes).text, comm_get_size() > 1 ? " on each rank" : "",
              format_bytes((double)context->vector_bytes).text);
    observer_notify(&task->request->observer, notice.message);
    if (device->backend->gpu_shaped && on_device > device->memory_bytes)
        return FAIL(error, CODE_UNAVAILABLE,
                    "the solve needs %s on the device, which has %s; try a smaller --restart",
                    format_bytes((double)on_device).text, format_bytes((double)device->memory_bytes).text);
    return memory_require(device->uses_host_memory ? MAX(on_device + on_host, loading) : on_host, error);
}

static bool set_up_solver(struct solve_context *context, struct error *error)
{
    const struct solve_task *task = &context->task;
    const struct solver_settings settings = make_solver_settings(context);
    const struct wilson wilson = make_wilson_operator(context);
    double start = get_time();
    if ((!task->on_reference &&
         !wilson_solver_define(&context->solver, get_solve_problem(&context->config, task->base_problem),
                               &context->config.variant, &settings, error)) ||
        !require_solve_memory(context, error) || !pipeline_compile(&context->solver.pipeline, error))
        return false;
    context->compile_seconds += get_time() - start;
    start = get_time();
    if ((!task->on_reference && !wilson_solver_load(&context->solver, &wilson, error)) ||
        (keeps_clover(context) && !field_allocate(&context->clover, error)))
        return false;
    if (context->clover.data)
        compute_clover_field(&wilson, -1, &context->clover);
    context->setup_seconds += get_time() - start;
    return true;
}

bool solve_open(struct solve_context *context, const struct solve_task *task,
                const struct solve_config *config, struct error *error)
{
    *context = (struct solve_context){.task = *task,
                                      .config = *config,
                                      .deadline = INFINITY,
                                      .timeout = INFINITY,
                                      .clover = make_clover_field(task->base_problem.lattice)};
    if (task->on_reference)
        context->config.value[CHOICE_PRECISION] = PRECISION_DOUBLE;
    return set_up_solver(context, error);
}

void solve_close(struct solve_context *context)
{
    wilson_solver_close(&context->solver);
    field_free(&context->clover);
}

struct monitor_context {
    const struct solve_task *task;
    double deadline;
    json_t *history, *ritz; /* nullptr after the first solve */
};

static bool record_iteration(void *data, const struct solver_state *state)
{
    const struct monitor_context *monitor = data;
    if (monitor->history && json_array_size(monitor->history) < MAX_HISTORY)
        json_array_append_new(monitor->history, make_json_number(state->residual));
    observer_report_progress(&monitor->task->request->observer, "solving",
                             fmin(fmax(log(state->residual) / log(monitor->task->tolerance), 0), 1));
    return !is_past_deadline(monitor->deadline);
}

static void record_ritz_values(void *data, const double complex *values, int count)
{
    const struct monitor_context *monitor = data;
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(
            list, json_pack("[oo]", make_json_number(creal(values[i])), make_json_number(cimag(values[i]))));
    json_array_append_new(monitor->ritz, list);
}

static bool run_solver(struct solve_context *context, const struct field *source, struct field *solution,
                       struct solve_result *result, struct solver_state *state, struct error *error)
{
    struct monitor_context monitor = {&context->task};
    if (!result->history) {
        monitor.history = result->history = json_array();
        monitor.ritz = result->ritz = json_array();
    }
    const struct solver_monitor callbacks = {&monitor, record_iteration, record_ritz_values};
    const struct solver_settings settings = make_solver_settings(context);
    const struct wilson wilson = make_wilson_operator(context);
    struct wilson_solver *solver = &context->solver;
    if (!context->task.on_reference && !wilson_solver_set_source(solver, source, error))
        return false;
    comm_barrier();
    const double start = get_time();
    monitor.deadline = fmin(context->deadline, start + context->timeout);
    const bool ran = context->task.on_reference
                         ? reference_solve(&wilson, &settings, source, solution, callbacks, state, error)
                         : wilson_solver_run(solver, &settings, callbacks, state, error);
    result->seconds += get_elapsed_seconds(start);
    result->iterations += state->iterations;
    result->restarts += state->restarts;
    for (enum solver_phase phase = 0; phase < SOLVER_PHASES; phase++) {
        result->phase_seconds[phase] += solver->seconds[phase];
        solver->seconds[phase] = 0;
    }
    return ran &&
           (context->task.on_reference || !solution || wilson_solver_read_solution(solver, solution, error));
}

/* FGMRES-DR copes with the few small eigenvalues that stop the others. CG converges for any operator that is
 * not singular, and in double precision it loses no accuracy. */
static bool switch_to_fallback(struct solve_context *context, const struct solver_state *state,
                               struct error *error)
{
    const struct lattice lattice = context->task.base_problem.lattice;
    const int failed = context->config.value[CHOICE_SOLVER];
    const bool is_last = failed == SOLVER_SAP_FGMRES_DR || failed == SOLVER_CG ||
                         !is_tiled_by_block(lattice, get_default_block(lattice));
    const char *fallback = get_solver_name(is_last ? SOLVER_CG : SOLVER_SAP_FGMRES_DR);
    struct request unrestricted = *context->task.request;
    struct error notice;
    set_error(&notice, CODE_SUCCESS, "%s stopped at a residual of %.1e after %d iterations, so %s takes over",
              get_solver_name(failed), state->residual, state->iterations, fallback);
    observer_notify(&unrestricted.observer, notice.message);
    unrestricted.restriction = (struct restriction){};
    json_auto_t *choices = json_pack("{ss ss}", "solver", fallback, "precision",
                                     is_last || context->task.on_reference ? "double" : "single");
    context->may_fall_back = !is_last;
    solve_close(context);
    return make_solve_config(&context->config, choices, &unrestricted, context->task.base_problem, error) &&
           set_up_solver(context, error);
}

static void clear_history(struct solve_result *result)
{
    json_decref(result->history);
    json_decref(result->ritz);
    result->history = result->ritz = nullptr;
}

static bool run_solver_with_fallback(struct solve_context *context, const struct field *source,
                                     struct field *solution, struct solve_result *result,
                                     struct solver_state *state, struct error *error)
{
    *state = (struct solver_state){};
    while (run_solver(context, source, solution, result, state, error)) {
        const bool has_failed = state->stop_reason == SOLVER_STALLED ||
                                state->stop_reason == SOLVER_BROKE_DOWN ||
                                state->stop_reason == SOLVER_NOT_FINITE;
        if (!has_failed || !context->may_fall_back || state->residual < ROUNDING_FLOOR)
            return true;
        result->fell_back = true;
        clear_history(result);
        if (!switch_to_fallback(context, state, error))
            return false;
    }
    return false;
}

static struct slice_check check_solution(const struct solve_context *context, const struct field *source,
                                         const struct field *solution, struct solve_result *result)
{
    const double start = get_time();
    const struct wilson wilson = make_wilson_operator(context);
    const struct slice_check check = check_slices(&wilson, source, solution, context->task.tolerance);
    result->check_seconds += get_time() - start;
    return check;
}

/* Solves for the residual of the inaccurate slices and corrects the solution, until there are none. */
static bool refine_solution(struct solve_context *context, const struct field *source, struct field *solution,
                            struct solve_result *result, struct solver_state *state,
                            struct slice_check *check, struct error *error)
{
    [[gnu::cleanup(field_free)]] struct field residual = make_spinor_field(source->lattice);
    [[gnu::cleanup(field_free)]] struct field correction = residual;
    bool ok = field_allocate(&residual, error) && field_allocate(&correction, error);
    for (int pass = 0; ok && check->inaccurate_count && pass < MAX_REFINEMENTS; pass++) {
        const struct wilson wilson = make_wilson_operator(context);
        const double start = get_time();
        make_refinement_source(&wilson, source, solution, check, &residual);
        result->seconds += get_elapsed_seconds(start);
        /* A slice that nearly passes needs only a few iterations. */
        context->refinement_tolerance = POINT_TOLERANCE_FACTOR * check->min_limit / check->inaccurate_norm;
        ok = run_solver_with_fallback(context, &residual, &correction, result, state, error);
        context->refinement_tolerance = 0;
        if (!ok || (state->stop_reason != SOLVER_CONVERGED && !(state->residual <= context->task.tolerance)))
            break;
        for (int64_t k = 0; k < count_field_reals(solution); k++)
            solution->data[k] += check->inaccurate_norm * correction.data[k];
        *check = check_solution(context, source, solution, result);
    }
    return ok;
}

bool solve_run(struct solve_context *context, const struct field *source, struct field *solution,
               struct solve_result *result, struct error *error)
{
    struct solver_state state;
    if (!run_solver_with_fallback(context, source, solution, result, &state, error))
        return false;
    struct slice_check check = check_solution(context, source, solution, result);
    if (check.residual <= context->task.tolerance && check.inaccurate_count &&
        !refine_solution(context, source, solution, result, &state, &check, error))
        return false;
    result->true_residual = max_or_nan(result->true_residual, check.residual);
    if (check.residual <= context->task.tolerance && !check.inaccurate_count)
        state.stop_reason = SOLVER_CONVERGED;
    else if (state.stop_reason == SOLVER_CONVERGED)
        state.stop_reason = SOLVER_CHECK_FAILED;
    if (result->stop_reason == SOLVER_RUNNING || result->stop_reason == SOLVER_CONVERGED)
        result->stop_reason = state.stop_reason;
    return true;
}

bool solve_repeat(struct solve_context *context, const struct field *source, struct solve_result *result,
                  struct error *error)
{
    struct solver_state state = {};
    const bool ran = run_solver(context, source, nullptr, result, &state, error);
    result->stop_reason = state.stop_reason;
    return ran;
}

static const struct {
    const char *name, *cause;
} stop_reasons[] = {
    [SOLVER_RUNNING] = {"not started", "the solver did not start"},
    [SOLVER_CONVERGED] = {"converged", ""},
    [SOLVER_STALLED] = {"stalled", "the solver stalled"},
    [SOLVER_BROKE_DOWN] = {"breakdown", "the solver broke down, as it does on a singular operator"},
    [SOLVER_NOT_FINITE] = {"not finite", "the solver met a NaN or an infinity"},
    [SOLVER_OUT_OF_ITERATIONS] = {"out of iterations", "the solver reached --max-iterations"},
    [SOLVER_CANCELLED] = {"abandoned", "the solver ran out of time"},
    [SOLVER_CHECK_FAILED] = {"mistaken", "the solver claims to have converged, but the reference disagrees"},
};

static const char *get_advice(const struct solve_context *context, const struct solve_result *result)
{
    if (result->true_residual <= context->task.tolerance)
        return "; the distant time slices are still inaccurate";
    if (result->stop_reason != SOLVER_STALLED)
        return "";
    if (result->true_residual < ROUNDING_FLOOR)
        return "; double precision allows no less";
    if (context->config.value[CHOICE_SOLVER] == SOLVER_CG)
        return "";
    return context->config.value[CHOICE_SOLVER] == SOLVER_SAP_FGMRES_DR
               ? "; try a larger --restart, or --solver cg"
               : "; try --solver sap-fgmres-dr";
}

bool solve_has_converged(const struct solve_context *context, const struct solve_result *result,
                         struct error *error)
{
    return result->stop_reason == SOLVER_CONVERGED ||
           FAIL(error, CODE_WRONG,
                "the solve at kappa %.10g did not converge: %s. The residual is %.2e after %d iterations, "
                "and the tolerance %g%s",
                kappa_from_mass(context->task.mass), stop_reasons[result->stop_reason].cause,
                result->true_residual, result->iterations, context->task.tolerance,
                get_advice(context, result));
}

/* Of the solves' time and the clover term's together. The rest is the host's. */
static json_t *shares_to_json(const struct solve_result *result)
{
    static const char *const names[SOLVER_PHASES] = {"sap", "operator", "double_operator", "linear_algebra",
                                                     "clover"};
    json_t *shares = json_object();
    for (enum solver_phase phase = 0; phase < SOLVER_PHASES; phase++)
        json_object_set_new(shares, names[phase],
                            make_json_number(result->phase_seconds[phase] /
                                             (result->seconds + result->phase_seconds[PHASE_CLOVER])));
    return shares;
}

json_t *solve_to_json(const struct solve_context *context, const struct solve_result *result)
{
    const struct solve_task *task = &context->task;
    const struct problem problem = get_solve_problem(&context->config, task->base_problem);
    json_auto_t *settings = solve_config_to_json(&context->config);
    json_t *entry = json_pack(
        "{sO so sf sf sf sb ss si si so sf sO sb}", "solver", json_object_get(settings, "solver"), "kappa",
        make_json_number(kappa_from_mass(task->mass)), "mass", task->mass, "csw", task->csw, "tolerance",
        task->tolerance, "converged", result->stop_reason == SOLVER_CONVERGED, "ending",
        stop_reasons[result->stop_reason].name, "iterations", result->iterations, "restarts",
        result->restarts, "true_residual", make_json_number(result->true_residual), "seconds",
        result->seconds, "settings", settings, "fell_back", result->fell_back);
    if (!task->on_reference)
        SET_MEMBERS(entry, "{so so}", "axes", variant_to_json(&problem, &context->config.variant), "shares",
                    shares_to_json(result));
    SET_MEMBERS(entry, "{sf sf sf sI sI sO* sO*}", "compile_seconds", context->compile_seconds,
                "setup_seconds", context->setup_seconds, "check_seconds", result->check_seconds,
                "memory_bytes", (json_int_t)context->memory_bytes, "vector_bytes",
                (json_int_t)context->vector_bytes, "history", result->history, "ritz", result->ritz);
    return entry;
}

void solve_result_free(struct solve_result *result)
{
    clear_history(result);
    *result = (struct solve_result){};
}

/* The first field's numbers go to generated links. */
void fill_random_source(struct field *source, uint64_t seed)
{
    field_randomize(source, seed, PURPOSE_FIELD + 1);
}
