#include "harness/jobs/suite/solve_case.h"

#include "harness/cases.h"
#include "harness/jobs/solve/solve.h"
#include "harness/jobs/suite/definition.h"
#include "harness/process/barrier.h"
#include "kernels/wilson/axes.h"

/* Compiling the solver's kernels sends no heartbeat. */
constexpr double COMPILE_TIMEOUT_SECONDS = 600.0;

bool request_timed_case(struct request *request, const json_t *entry, struct error *error)
{
    if (!has_string(entry, "kernel", SUITE_SOLVE))
        return request_case(request, entry, error);
    json_auto_t *inner = json_pack("{ss sO ss ss}", "kernel", "sap", "lattice",
                                   json_object_get(entry, "lattice"), "group", "su3", "precision", "single");
    const bool ok = request_case(request, inner, error);
    restrict_to_schwarz(&request->restriction, &suite_solve.schwarz);
    return ok;
}

struct timed_solve {
    struct variant_runner *runner;
    struct request request;
    struct field source, solution;
    struct solve_context solve_context;
    struct trial trial;
    int iterations;
    double seconds; /* of the last solve */
};

/* Only the first solve is checked, so every other must repeat it. */
static bool repeat_solve(void *context, struct error *error)
{
    struct timed_solve *solve = context;
    [[gnu::cleanup(solve_result_free)]] struct solve_result result = {};
    watchdog_send_heartbeat(solve->runner->watchdog);
    const bool same = solve_repeat(&solve->solve_context, &solve->source, &result, error) &&
                      ((result.stop_reason == SOLVER_CONVERGED && result.iterations == solve->iterations) ||
                       FAIL(error, CODE_WRONG, "the same solve took %d iterations, and then %d",
                            solve->iterations, result.iterations));
    solve->seconds = result.seconds;
    return same;
}

static bool sample_solves(void *context, bool alone, struct error *error)
{
    struct timed_solve *solve = context;
    struct telemetry *telemetry = solve->runner->telemetry;
    struct trial *trial = &solve->trial;
    struct samples *samples = &trial->timing.samples;
    const struct workload work = {repeat_solve, solve, 1};
    const double end = get_time() + (solve->runner->method.brief ? 0 : SUITE_SAMPLING_SECONDS);
    telemetry_is_throttled(telemetry);
    for (samples->count = 0; samples->count < (is_past_deadline(end) ? MIN_SAMPLES : MAX_SAMPLES);
         samples->count++) {
        if (!repeat_solve(solve, error))
            return false;
        samples->value[samples->count] = solve->seconds;
        trial->timing.throttled[samples->count] = telemetry_is_throttled(telemetry);
    }
    if (alone) {
        trial->alone_seconds = get_trial_seconds(trial);
        return true;
    }
    if (telemetry->counters && !(trial->counters = telemetry_count_events(telemetry, work, error)))
        return false;
    trial->joules.count =
        telemetry->meter && telemetry_measure_joules(telemetry, work, trial->joules.value, error);
    return !telemetry->meter || trial->joules.count || error->status_code == CODE_UNAVAILABLE;
}

static bool solve_and_check(struct timed_solve *solve, struct error *error)
{
    const struct variant_runner *runner = solve->runner;
    const struct solve_task task = {.request = &solve->request,
                                    .base_problem = runner->problem,
                                    .links = &runner->fixture.application.inputs[0],
                                    .mass = mass_from_kappa(suite_solve.kappa),
                                    .csw = suite_solve.csw,
                                    .tolerance = suite_solve.tolerance,
                                    .max_iterations = 10 * suite_solve.iterations};
    const struct solve_config config = {{[CHOICE_SOLVER] = SOLVER_SAP_GCR,
                                         [CHOICE_PRECISION] = PRECISION_SINGLE,
                                         [CHOICE_BLOCK] = encode_block(suite_solve.schwarz.block),
                                         [CHOICE_CYCLES] = suite_solve.schwarz.cycles,
                                         [CHOICE_STEPS] = suite_solve.schwarz.steps,
                                         [CHOICE_RESTART] = suite_solve.restart},
                                        solve->trial.variant};
    [[gnu::cleanup(solve_result_free)]] struct solve_result result = {};
    if (!field_allocate(&solve->source, error) || !field_allocate(&solve->solution, error))
        return false;
    fill_random_source(&solve->source, runner->inputs.seed);
    const bool solved = solve_open(&solve->solve_context, &task, &config, error) &&
                        solve_run(&solve->solve_context, &solve->source, &solve->solution, &result, error) &&
                        solve_has_converged(&solve->solve_context, &result, error);
    solve->trial.check.error = result.true_residual;
    solve->iterations = result.iterations;
    return solved;
}

/* The kernel's cost model and tolerance do not hold for the solve. */
static json_t *make_solve_entry(const struct timed_solve *solve)
{
    json_t *entry = trial_to_json(&solve->runner->problem, &solve->trial);
    const int64_t footprint = count_solver_bytes(&solve->solve_context.solver);
    if (solve->trial.status == STATUS_OK)
        SET_MEMBERS(entry, "{sf sf si sI sb sn sn sn}", "error", solve->trial.check.error, "tolerance",
                    suite_solve.tolerance, "iterations", solve->iterations, "footprint_bytes",
                    (json_int_t)footprint * comm_get_size(), "fits_in_cache",
                    footprint <= solve->runner->problem.device->cache_bytes, "bytes", "gb_per_second",
                    "gflop_per_second");
    return entry;
}

static json_t *time_solve(const struct case_work *work, const struct variant *variant, int round)
{
    struct variant_runner *runner = work->runner;
    const struct field spinor = make_spinor_field(runner->problem.lattice);
    struct timed_solve solve = {runner, *work->request, spinor, spinor,
                                .trial = {*variant, STATUS_OK, .timing.repeats = 1}};
    solve.request.observer = (struct observer){};
    const struct device_barrier *barrier = runner->method.device_barrier;
    const struct barrier_callbacks callbacks = {sample_solves, repeat_solve, &solve};
    const char *failure_reason = watchdog_get_failure_reason(runner->watchdog, SUITE_SOLVE);
    struct error error;
    watchdog_begin_step(runner->watchdog, SUITE_SOLVE, fmax(runner->timeout, COMPILE_TIMEOUT_SECONDS));
    if (failure_reason)
        trial_reject(&solve.trial, STATUS_FAILED, "%s", failure_reason);
    else if (!solve_and_check(&solve, &error) ||
             !(barrier ? run_barrier_round(barrier, round, runner->watchdog, callbacks, &error)
                       : sample_solves(&solve, false, &error)))
        trial_reject(&solve.trial, error.status_code == CODE_WRONG ? STATUS_WRONG : STATUS_SKIPPED, "%s",
                     error.message);
    watchdog_end_step(runner->watchdog);
    json_t *entry = make_solve_entry(&solve);
    solve_close(&solve.solve_context);
    field_free(&solve.source);
    field_free(&solve.solution);
    json_decref(solve.trial.counters);
    return entry;
}

bool time_solves(struct case_work *work, const struct trial *default_trial, const struct trial *winner,
                 struct error *error)
{
    json_t *variants = get_or_add_array(work->extra, "variants");
    json_t *first = nullptr;
    json_t *second = nullptr;
    if (default_trial->status == STATUS_OK && runner_has_time(work->runner)) {
        if (!runner_open_fixture(work->runner, error))
            return false;
        first = time_solve(work, &default_trial->variant, work->first_round);
        if (winner != default_trial)
            second = time_solve(work, &winner->variant, work->first_round + 1);
        else if (work->runner->method.device_barrier) /* the other devices wait for a second round */
            json_decref(time_solve(work, &winner->variant, work->first_round + 1));
        json_array_append_new(variants, first);
        json_array_append_new(variants, second);
    }
    /* A fault that the search found in the kernel stays in the case. */
    for (int i = 0; i < work->runner->space.count; i++)
        if (work->runner->trials[i].status > STATUS_OK)
            json_array_append_new(variants, trial_to_json(&work->runner->problem, &work->runner->trials[i]));
    json_t *best = get_number(second, "seconds") < get_number(first, "seconds") ? second : first;
    json_object_update_new(work->extra, make_suite_solve_members());
    SET_MEMBERS(work->extra, "{sn sO? sO? so}", "flops", "default", first, "best",
                has_string(best, "status", "ok") ? best : nullptr, "gain",
                make_json_number(get_number(first, "seconds") / get_number(best, "seconds")));
    return true;
}

static bool replay_solve(struct case_work *work, struct error *error)
{
    const struct sampling_limits limits = {.prune_threshold = INFINITY};
    struct trial *pinned =
        runner_get_trial(work->runner, &work->allowed->variants[space_find_default(work->allowed)]);
    work->chosen_by = "pinned";
    const bool timed =
        runner_run(work->runner, &pinned, 1, limits, error) && time_solves(work, pinned, pinned, error);
    json_object_del(work->extra, "default");
    json_object_del(work->extra, "gain");
    return timed;
}

const struct task solve_case_task = {.name = "bench", .depth = DEPTH_TIME, .run = replay_solve};
