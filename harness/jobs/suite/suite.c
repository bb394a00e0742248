#include "harness/jobs/suite/suite.h"

#include "harness/jobs/bench/run.h"
#include "harness/jobs/suite/score.h"
#include "harness/jobs/suite/solve_case.h"
#include "harness/machine.h"
#include "harness/tune/search.h"
#include "kernels/force/force.h"

/* A short search skips the variants that exist only as baselines and are many times slower. */
static bool make_candidate_space(const struct variant_runner *runner, const struct variant *base,
                                 struct space *candidates, struct error *error)
{
    struct restriction restriction = {};
    if (runner->problem.device->backend->gpu_shaped)
        values_add(&restriction.allowed[AXIS_LAYOUT], LAYOUT_SOA);
    values_add(&restriction.allowed[AXIS_LAYOUT], base->value[AXIS_LAYOUT]);
    values_add(&restriction.allowed[AXIS_LANES], base->value[AXIS_LANES]);
    values_add(&restriction.allowed[find_axis(&strategy_axis)], base->value[find_axis(&strategy_axis)]);
    return space_make(candidates, &runner->problem, &restriction, error);
}

static bool run_search(struct case_work *work, struct trial *default_trial, struct error *error)
{
    const struct sampling_limits brief = {.min_samples = 10, .seconds = 0.05, .prune_threshold = INFINITY};
    struct variant_runner *runner = work->runner;
    [[gnu::cleanup(records_free)]] struct records records = {};
    [[gnu::cleanup(space_free)]] struct space candidates = {};
    bool ok = records_load(work->results, &runner->space, &records, error);
    struct trial *first[] = {
        default_trial, records.count ? runner_get_trial(runner, &records.record[0].variant) : default_trial};
    ok = ok && runner_run(runner, first, COUNT_OF(first), brief, error) &&
         make_candidate_space(runner, &default_trial->variant, &candidates, error);
    if (ok && !runner->hit_deadline) {
        runner->deadline = get_time() + work->request->method.search_seconds;
        ok = search_descend(runner, &candidates, error);
        runner->deadline = work->case_deadline;
        runner->hit_deadline = false;
    }
    return ok;
}

/* The two that are scored are timed afresh, since the fastest of many short timings is biased low. */
static bool score_case(struct case_work *work, struct error *error)
{
    const struct sampling_limits limits = {
        .min_samples = 30, .seconds = SUITE_SAMPLING_SECONDS, .prune_threshold = INFINITY};
    struct variant_runner *runner = work->runner;
    struct trial *default_trial = &runner->trials[space_find_default(&runner->space)];
    if (!run_search(work, default_trial, error))
        return false;
    struct trial *winner = find_fastest_trial(runner, &runner->space);
    work->chosen_by = "tuned";
    if (runner->problem.kernel->region == QM_BLOCKS)
        return time_solves(work, default_trial, winner, error);
    if (default_trial->status != STATUS_OK || !runner_has_time(runner))
        return true;
    if (!runner_retime(runner, default_trial, limits, work->first_round, error) ||
        ((winner != default_trial || runner->method.device_barrier) &&
         !runner_retime(runner, winner, limits, work->first_round + 1, error)))
        return false;
    work->best = get_trial_seconds(winner) < get_trial_seconds(default_trial) ? winner : default_trial;
    SET_MEMBERS(work->extra, "{so sf}", "default", trial_to_json(&runner->problem, default_trial), "gain",
                get_trial_seconds(default_trial) / get_trial_seconds(work->best));
    return true;
}

static const struct task suite_task = {.name = "suite", .depth = DEPTH_TIME, .run = score_case};

/* Without a `run`, a task makes only the checks that precede any work. */
static const struct task preflight_task = {.name = "suite", .depth = DEPTH_VERIFY};

static json_t *run_case(const struct task *task, const json_t *definition, const struct node *node,
                        struct request request, struct error *error)
{
    request.seed = SUITE_SEED;
    request.observer.progress = nullptr;
    if (!request_timed_case(&request, definition, error))
        return nullptr;
    return run_on_node(node, make_worker_task(task), &request, nullptr, error);
}

/* On one device. The first case is checked anyway before anything is timed. */
static bool check_later_cases(const struct suite_size *size, int count, const struct node *node,
                              struct request request, struct error *error)
{
    request.deadline = INFINITY;
    if (node->whole)
        request.device.index = node->index[0];
    for (int i = 1; i < count; i++) {
        json_auto_t *definition = make_suite_case(size, i);
        json_auto_t *result = run_case(&preflight_task, definition, &(struct node){}, request, error);
        if (!result)
            return false;
    }
    return true;
}

json_t *suite_run(const struct suite_size *size, const struct node *node, const struct request *request,
                  struct error *error)
{
    json_t *run = nullptr;
    struct request shared = *request;
    *error = (struct error){};
    const int count = count_suite_cases(comm_get_size());
    for (int i = 0; i < count; i++)
        if (!lattice_check_split(size->lattices[i], error))
            return nullptr;
    if (!check_later_cases(size, count, node, *request, error))
        return nullptr;
    if (count < SUITE_CASES)
        observer_notify(&request->observer,
                        "fermion-force is not distributed, so a score on many ranks is without it");
    for (int i = 0; i < count; i++) {
        json_auto_t *definition = make_suite_case(size, i);
        struct error case_error = {CODE_INCONCLUSIVE, "the budget ran out"};
        observer_report_progress(&request->observer, format_case_label(definition).text, (double)i / count);
        shared.method.search_seconds =
            fmin(request->method.search_seconds, (request->deadline - get_time()) / (2 * (count - i)));
        json_auto_t *case_run = i == 0 || !is_past_deadline(request->deadline)
                                    ? run_case(&suite_task, definition, node, shared, &case_error)
                                    : nullptr;
        keep_worse_error(error, &case_error);
        if (!get_boolean(case_run, "complete"))
            json_object_set_new(run, "complete", json_false());
        if (!case_run)
            break;
        if (run)
            json_array_extend(json_object_get(run, "cases"), json_object_get(case_run, "cases"));
        else
            run = json_incref(case_run);
        machine_add_grid(json_object_get(run, "machine"), size->lattices[i]);
    }
    if (!run)
        return nullptr;
    json_t *validation = suite_compute_score(run, size);
    const char *rejection = json_string_value(json_array_get(json_object_get(validation, "rejections"), 0));
    if (rejection && error->status_code == CODE_SUCCESS)
        set_error(error, CODE_WRONG, "the score is void: %s", rejection);
    json_object_set_new(run, "search_seconds", json_real(request->method.search_seconds));
    json_object_update_new(run, validation);
    return run;
}
