#include "harness/tune/job_tuner.h"

#include "harness/runs/variant_json.h"

/* A candidate is abandoned at these multiples of its group's best time and of the overall best time. */
constexpr double GROUP_TIMEOUT_RATIO = 1.2;
constexpr double BEST_TIMEOUT_RATIO = 3;
/* A candidate replaces a best one below this multiple of that one's time. */
constexpr double IMPROVEMENT_RATIO = 0.98;
/* A sample is a whole run of the job, so fewer are re-timed than of a kernel's variants. */
constexpr int MAX_RETIMED = 3;

static double get_best_seconds(const struct tuner *tuner)
{
    return tuner->best ? get_number(tuner->best, "seconds") : INFINITY;
}

static void measure_candidate(struct tuner *tuner, const struct request *request, json_t *entry,
                              double timeout)
{
    const struct tuning_callbacks *callbacks = tuner->callbacks;
    const int count = (int)json_array_size(tuner->candidates);
    observer_report_progress(tuner->observer, "tuning",
                             (double)(count - 1) / MAX(count, callbacks->expected_candidate_count));
    json_auto_t *details = json_object();
    struct candidate_timing timing = {.details = details};
    struct error error;
    const bool ran = is_past_deadline(request->deadline) ||
                     callbacks->time_candidate(tuner->context, request, json_object_get(entry, "settings"),
                                               timeout, &timing, &error);
    tuner->is_cut_short |= is_past_deadline(request->deadline);
    if (!ran ||
        (timing.status == CANDIDATE_CONVERGED && !callbacks->verify_candidate(tuner->context, &error))) {
        const char *status = error.status_code == CODE_UNAVAILABLE ? "skipped" : ran ? "wrong" : "failed";
        SET_MEMBERS(entry, "{ss so sb}", "status", status, "reason", make_json_string(error.message), "ran",
                    ran);
        if (tuner->first_failure.status_code == CODE_SUCCESS)
            tuner->first_failure = error;
    } else if (timing.status == CANDIDATE_CONVERGED) {
        SET_MEMBERS(entry, "{ss sf}", "status", "ok", "seconds", timing.seconds);
        json_object_update(entry, details);
    } else {
        const bool is_abandoned = timing.status == CANDIDATE_ABANDONED;
        SET_MEMBERS(entry, "{ss ss}", "status", is_abandoned ? "skipped" : "failed", "reason",
                    is_abandoned ? "dropped, being slower than the leader or out of time"
                                 : "did not converge");
    }
}

/* Returns the candidate's entry, borrowed, or nullptr if `choices` are invalid. */
static json_t *add_candidate(struct tuner *tuner, const struct request *request, const json_t *choices,
                             double timeout, struct error *error)
{
    json_auto_t *settings = tuner->callbacks->resolve_candidate(tuner->context, request, choices, error);
    if (!settings)
        return nullptr;
    EACH_ITEM (entry, tuner->candidates)
        if (json_equal(json_object_get(entry, "settings"), settings))
            return entry;
    json_t *entry = json_pack("{sO}", "settings", settings);
    json_array_append_new(tuner->candidates, entry);
    measure_candidate(tuner, request, entry, timeout);
    return entry;
}

bool tuner_try(struct tuner *tuner, const json_t *choices)
{
    const double timeout =
        fmin(GROUP_TIMEOUT_RATIO * tuner->group_best_seconds, BEST_TIMEOUT_RATIO * get_best_seconds(tuner));
    json_t *entry = add_candidate(tuner, &tuner->request, choices, timeout, &(struct error){});
    const double seconds = get_number(entry, "seconds");
    if (!(seconds < IMPROVEMENT_RATIO * tuner->group_best_seconds))
        return false;
    json_decref(tuner->group_best_choices);
    tuner->group_best_choices = json_deep_copy(choices);
    tuner->group_best_seconds = seconds;
    if (seconds < IMPROVEMENT_RATIO * get_best_seconds(tuner))
        tuner->best = entry;
    return true;
}

void tuner_begin_group(struct tuner *tuner)
{
    json_decref(tuner->group_best_choices);
    tuner->group_best_choices = nullptr;
    tuner->group_best_seconds = INFINITY;
}

static bool run_search(struct tuner *tuner, struct error *error)
{
    if (!add_candidate(tuner, &tuner->request, tuner->given, INFINITY, error))
        return false;
    tuner_try(tuner, tuner->given);
    tuner->callbacks->search(tuner->context, tuner);
    if (tuner->best)
        return true;
    if (tuner->first_failure.status_code != CODE_SUCCESS)
        return FAIL(error, tuner->first_failure.status_code, "no candidate converged: %s",
                    tuner->first_failure.message);
    return tuner->is_cut_short
               ? FAIL(error, CODE_INCONCLUSIVE, "the budget ran out before any candidate converged")
               : FAIL(error, CODE_WRONG, "no candidate converged, so nothing is recorded");
}

struct finalists {
    struct tuner *tuner;
    double timeout;
    bool has_failed; /* a run failed or reached the deadline */
    int count;
    struct finalist {
        json_t *entry;
        const struct request *request;
        struct samples seconds;
    } list[MAX_RETIMED + 1];
};

/* An entry is listed once. */
static struct finalist *add_finalist(struct finalists *finalists, json_t *entry,
                                     const struct request *request)
{
    for (int i = 0; i < finalists->count; i++)
        if (finalists->list[i].entry == entry)
            return &finalists->list[i];
    finalists->list[finalists->count] = (struct finalist){entry, request};
    return &finalists->list[finalists->count++];
}

static void add_fastest_candidates(struct finalists *finalists)
{
    struct tuner *tuner = finalists->tuner;
    json_auto_t *ranked = json_copy(tuner->candidates);
    sort_by_number(ranked, "seconds", 1);
    add_finalist(finalists, tuner->best, &tuner->request);
    EACH_ITEM (entry, ranked)
        if (finalists->count < MAX_RETIMED &&
            get_number(entry, "seconds") < FINALIST_RATIO * get_best_seconds(tuner))
            add_finalist(finalists, entry, &tuner->request);
}

/* A run that times out counts as the timeout, which is a lower bound. */
static void sample_finalist(void *context, int index)
{
    struct finalists *finalists = context;
    struct finalist *finalist = &finalists->list[index];
    const struct tuner *tuner = finalists->tuner;
    json_auto_t *details = json_object();
    struct candidate_timing timing = {.details = details};
    finalists->has_failed =
        finalists->has_failed ||
        !tuner->callbacks->time_candidate(tuner->context, finalist->request,
                                          json_object_get(finalist->entry, "settings"), finalists->timeout,
                                          &timing, &(struct error){}) ||
        is_past_deadline(tuner->request.deadline);
    finalist->seconds.value[finalist->seconds.count++] =
        timing.status == CANDIDATE_CONVERGED ? timing.seconds : finalists->timeout;
}

static bool needs_another_round(void *context, int round_count)
{
    const struct finalists *finalists = context;
    return round_count < MIN_SAMPLES && !finalists->has_failed;
}

/* Chooses the best among the first `eligible_count`, and returns its samples. If there is nothing to compare
 * or the rounds do not finish, it changes nothing and returns nullptr. */
static const struct samples *retime_finalists(struct finalists *finalists, int eligible_count)
{
    if (finalists->count == 1 ||
        !run_round_robin(finalists->count, sample_finalist, needs_another_round, finalists) ||
        finalists->has_failed)
        return nullptr;
    const struct finalist *best = finalists->list;
    for (const struct finalist *finalist = best; finalist < finalists->list + finalists->count; finalist++) {
        const double seconds = estimate_median(&finalist->seconds).median;
        json_object_set_new(finalist->entry, "seconds", json_real(seconds));
        if (finalist < finalists->list + eligible_count && seconds < get_number(best->entry, "seconds"))
            best = finalist;
    }
    finalists->tuner->best = best->entry;
    return &best->seconds;
}

/* Re-times the fastest candidates beside the baseline, which is what runs if nothing is recorded: `record`,
 * or without one the default. Returns whether the best is to be recorded. */
static bool compare_with_baseline(struct tuner *tuner, const struct setting *table, const json_t *record)
{
    struct finalists finalists = {tuner, BEST_TIMEOUT_RATIO * get_best_seconds(tuner)};
    add_fastest_candidates(&finalists);
    int eligible_count = finalists.count;
    const size_t searched_count = json_array_size(tuner->candidates);

    json_auto_t *choices = json_deep_copy(tuner->given);
    for (const struct setting *setting = table; setting->name; setting++)
        if (setting->flags & SETTING_TUNABLE)
            json_object_del(choices, setting->name);
    const bool restricts_axes = is_restricted(&tuner->request.restriction);
    const bool is_narrow = restricts_axes || !json_equal(choices, tuner->given);
    const bool is_recordable = tuner->callbacks->variant_setting || !restricts_axes;
    inherit_settings(table, choices, json_object_get(record, "settings"), SETTING_TUNABLE);
    struct request unrestricted = tuner->request;
    unrestricted.restriction = (struct restriction){};
    json_t *baseline =
        is_recordable && (record || is_narrow)
            ? add_candidate(tuner, &unrestricted, choices, finalists.timeout, &(struct error){})
            : nullptr;
    const struct finalist *retimed =
        has_string(baseline, "status", "ok") ? add_finalist(&finalists, baseline, &unrestricted) : nullptr;
    /* A baseline that the search itself has tried may win. */
    if (json_array_size(tuner->candidates) == searched_count)
        eligible_count = finalists.count;
    const struct samples *best_seconds = retime_finalists(&finalists, eligible_count);
    if (!baseline || baseline == tuner->best)
        return is_recordable;
    /* A baseline that could not run, as after a compiler failure, has not lost. */
    const struct baseline comparison = {.has_failed = !retimed && !tuner->is_cut_short &&
                                                      !json_is_false(json_object_get(baseline, "ran")),
                                        .costs = retimed && best_seconds ? &retimed->seconds : nullptr,
                                        .is_from_wider_search = record && is_narrow};
    return may_replace_baseline(&comparison, best_seconds);
}

static bool save_best(const struct tuner *tuner, const struct results *results, const struct space *space,
                      const struct records *records, json_t *gain, struct error *error)
{
    json_t *settings = json_object_get(tuner->best, "settings");
    const char *variant_setting = tuner->callbacks->variant_setting;
    struct variant variant = space->variants[space_find_default(space)];
    if (variant_setting && !parse_variant(get_string(settings, variant_setting), &variant, error))
        return false;
    json_t *best = json_pack("{so}", "axes", variant_to_json(&space->problem, &variant));
    json_object_update(best, tuner->best);
    json_auto_t *members = json_pack("{so sO sO sb}", "best", best, "settings", settings, "gain", gain,
                                     "complete", !tuner->is_cut_short);
    return records_replace(results, &space->problem, records, members, error);
}

json_t *tune_job(const struct tuning_callbacks *callbacks, void *context, const struct request *request,
                 const struct job_key *key, const json_t *given, struct error *error)
{
    const double start = get_time();
    json_auto_t *candidates = json_array();
    struct tuner tuner = {*request,           given,     .group_best_seconds = INFINITY, callbacks, context,
                          &request->observer, candidates};
    tuner.request.observer = (struct observer){};
    [[gnu::cleanup(space_free)]] struct space space = {};
    [[gnu::cleanup(records_free)]] struct records records = {};
    struct results results;
    const bool has_best = results_locate(&results, request, key, error) &&
                          space_make(&space, &key->problem, nullptr, error) &&
                          records_load_for_search(&results, &space, &request->observer, &records, error) &&
                          results_prepare(&results, "best", error) && run_search(&tuner, error);
    json_decref(tuner.group_best_choices);
    if (!has_best)
        return nullptr;
    const bool is_recorded =
        compare_with_baseline(&tuner, key->settings, records.count ? records.record[0].document : nullptr);
    json_auto_t *gain =
        make_json_number(get_number(json_array_get(candidates, 0), "seconds") / get_best_seconds(&tuner));
    if (is_recorded && !save_best(&tuner, &results, &space, &records, gain, error))
        return nullptr;
    return json_pack("{sO sO sO sb sb sf}", "best", tuner.best, "gain", gain, "candidates", candidates,
                     "recorded", is_recorded, "complete", !tuner.is_cut_short, "seconds", get_time() - start);
}
