/* Tunes a job's settings: runs its search, re-times the fastest candidates beside the settings in use, and
 * records the winner. */
#ifndef HARNESS_TUNE_JOB_TUNER_H
#define HARNESS_TUNE_JOB_TUNER_H

#include "harness/tune/record.h"

enum candidate_status { CANDIDATE_ABANDONED, CANDIDATE_CONVERGED, CANDIDATE_NOT_CONVERGED };

struct candidate_timing {
    enum candidate_status status;
    double seconds;
    json_t *details; /* an object for further members of the candidate's entry */
};

struct tuner;

struct tuning_callbacks {
    /* Returns every setting of the candidate that `choices` select, or nullptr if they are invalid. */
    json_t *(*resolve_candidate)(void *context, const struct request *request, const json_t *choices,
                                 struct error *error);
    /* Abandons the run when its `seconds` would exceed `timeout`, or at the request's deadline. */
    bool (*time_candidate)(void *context, const struct request *request, const json_t *settings,
                           double timeout, struct candidate_timing *timing, struct error *error);
    /* Checks the result of the last time_candidate against the reference. */
    bool (*verify_candidate)(void *context, struct error *error);
    /* Calls tuner_try for each candidate. The given settings have been tried already. */
    void (*search)(void *context, struct tuner *tuner);
    int expected_candidate_count; /* for the progress bar */
    /* The setting that holds the variant of the key's problem. Without one, a search under --set records
     * nothing, since its ranking does not hold for the variant that would run. */
    const char *variant_setting;
};

struct tuner {
    /* For the search callback. */
    struct request request; /* with no observer */
    const json_t *given;
    /* Of the fastest candidate since tuner_begin_group: nullptr and INFINITY until one converges. */
    json_t *group_best_choices;
    double group_best_seconds;

    const struct tuning_callbacks *callbacks;
    void *context;
    const struct observer *observer;
    json_t *candidates; /* entries with `settings`, `status` and, if they converged, `seconds` */
    json_t *best;       /* borrowed from them */
    bool is_cut_short;
    struct error first_failure;
};

/* Times the candidate unless it is invalid or has been timed. Returns whether it is its group's best. */
bool tuner_try(struct tuner *tuner, const json_t *choices);

/* Resets the group's best, so that a slower group of methods can be tuned before it is compared with the
 * best. */
void tuner_begin_group(struct tuner *tuner);

/* Returns the report of the search, whose best.settings are the winner's, or nullptr. */
[[nodiscard]] json_t *tune_job(const struct tuning_callbacks *callbacks, void *context,
                               const struct request *request, const struct job_key *key, const json_t *given,
                               struct error *error);

#endif
