/* Tunes one case: searches, re-times the fastest, default and recorded variants, and records the best. */
#include "harness/runs/effects.h"
#include "harness/tune/retiming.h"
#include "harness/tune/search.h"
#include "harness/tune/task.h"
#include "variants/backends/diagnostic.h"

#include <math.h>
#include <unistd.h>

/* Without --budget, the default search ends a case within this time. */
constexpr double CASE_SECONDS = 110.0;
/* The fraction of a case's time for the search; the rest is for re-timing. */
constexpr double SEARCH_FRACTION = 0.7;

static_assert(1 + MAX_RECORDS <= MAX_BASELINES, "every record is re-timed");

static int estimate_descent_trials(const struct space *allowed)
{
    int trials = 4;
    for (enum axis axis = 0; axis < AXES; axis++)
        trials += MAX(allowed->offered[axis].count - 1, 0) * 3 / 2;
    return MIN(trials, allowed->count + 1);
}

static bool run_search(const struct case_work *work, struct trial *const *baselines, int baseline_count,
                       struct error *error)
{
    struct variant_runner *runner = work->runner;
    const struct space *allowed = work->allowed;
    const bool exhaustive = work->request->exhaustive;
    const struct sampling_limits thorough = {.min_samples = 20, .seconds = 0.25, .prune_threshold = INFINITY};
    const struct sampling_limits brief = {.min_samples = 10, .seconds = 0.05, .prune_threshold = INFINITY};

    struct trial *first[2 + MAX_BASELINES] = {
        runner_get_trial(runner, &allowed->variants[space_find_default(allowed)])};
    int count = 1;
    for (int i = 0; i < baseline_count; i++)
        first[count++] = baselines[i];
    const struct variant plain = make_plain_variant(&runner->problem);
    if (space_find(allowed, &plain) >= 0)
        first[count++] = runner_get_trial(runner, &plain);
    runner->expected = exhaustive ? allowed->count : estimate_descent_trials(allowed);
    return runner_run(runner, first, count, exhaustive ? thorough : brief, error) &&
           (exhaustive ? search_cover(runner, allowed, COVER_ALL, thorough, error)
                       : search_descend(runner, allowed, error));
}

static json_t *trial_to_json_or_null(const struct variant_runner *runner, const struct trial *trial)
{
    return trial->status == STATUS_UNTRIED ? json_null() : trial_to_json(&runner->problem, trial);
}

static json_t *make_record_members(const struct case_work *work)
{
    const struct variant_runner *runner = work->runner;
    json_t *ties = json_array();
    json_auto_t *timed = json_array();
    for (const struct trial *trial = runner->trials; trial < runner->trials + runner->space.count; trial++) {
        if (trial->status == STATUS_OK)
            json_array_append_new(timed, trial_to_json(&runner->problem, trial));
        if (trial->tie)
            json_array_append_new(ties, trial_to_json(&runner->problem, trial));
    }
    return json_pack("{ss sb sb so so sO sO so}", "search",
                     work->request->exhaustive ? "exhaustive" : "descent", "restricted",
                     work->allowed->count < runner->space.count, "complete", !runner->hit_deadline, "best",
                     trial_to_json(&runner->problem, work->best), "ties", ties, "default",
                     json_object_get(work->extra, "default"), "gain", json_object_get(work->extra, "gain"),
                     "effects", compute_axis_effects(timed));
}

/* A recorded variant has compiled before with this compiler and source, so a failure to compile it is
 * transient. */
static bool has_failed_at_run_time(const struct trial *trial)
{
    return trial->status == STATUS_FAILED &&
           strncmp(trial->reason, COMPILER_FAILURE, strlen(COMPILER_FAILURE)) != 0;
}

/* A record whose variant is now wrong is deleted, whether or not there is a winner. */
static bool update_records(struct case_work *work, const struct records *records, struct error *error)
{
    const struct trial *best = work->best;
    bool replaces = best != nullptr;
    for (int i = 0; i < records->count; i++) {
        const struct trial *recorded = runner_get_trial(work->runner, &records->record[i].variant);
        const json_t *record = records->record[i].document;
        const bool is_wider =
            (work->allowed->count < work->runner->space.count && !get_boolean(record, "restricted")) ||
            (work->runner->hit_deadline && get_boolean(record, "complete"));
        const struct baseline baseline = {has_failed_at_run_time(recorded),
                                          recorded->finalist ? get_trial_costs(recorded) : nullptr, is_wider};
        if (recorded->status == STATUS_WRONG)
            unlink(records->record[i].path);
        else
            replaces = replaces && may_replace_baseline(&baseline, get_trial_costs(best));
    }
    json_object_set_new(work->extra, "recorded", json_boolean(replaces));
    if (!replaces)
        return true;
    json_auto_t *members = make_record_members(work);
    return records_replace(work->results, &work->runner->problem, records, members, error);
}

static bool tune_case(struct case_work *work, struct error *error)
{
    struct variant_runner *runner = work->runner;
    [[gnu::cleanup(records_free)]] struct records records = {};
    if (!records_load_for_search(work->results, &runner->space, &work->request->observer, &records, error))
        return false;
    /* The default, then the variant of each record. --set may exclude any of them. */
    struct trial *baselines[MAX_BASELINES] = {&runner->trials[space_find_default(&runner->space)]};
    for (int i = 0; i < records.count; i++)
        baselines[1 + i] = runner_get_trial(runner, &records.record[i].variant);

    const double start = get_time();
    const bool unlimited = work->request->exhaustive || isfinite(work->case_deadline);
    const double end = unlimited ? work->case_deadline : start + CASE_SECONDS;
    runner->deadline = start + SEARCH_FRACTION * (end - start);
    if (!run_search(work, baselines, 1 + records.count, error))
        return false;
    runner->deadline = end;
    if (!retime_fastest(runner, work->allowed, baselines, 1 + records.count, &work->best, error))
        return false;

    work->chosen_by = "tuned";
    const double gain = work->best ? get_trial_cost(baselines[0]) / get_trial_cost(work->best) : NAN;
    json_object_set_new(work->extra, "default", trial_to_json_or_null(runner, baselines[0]));
    json_object_set_new(work->extra, "gain", make_json_number(gain));
    if (records.count)
        json_object_set_new(work->extra, "previous_best", trial_to_json_or_null(runner, baselines[1]));
    return update_records(work, &records, error);
}

const struct task tune_task = {.name = "tune", .depth = DEPTH_TIME, .resumes = true, .run = tune_case};
