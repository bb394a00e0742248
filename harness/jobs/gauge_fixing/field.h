/* Fixing the gauge of one field in memory: the copies, the choice among them, and the reference's checks. */
#ifndef HARNESS_JOBS_GAUGE_FIXING_FIELD_H
#define HARNESS_JOBS_GAUGE_FIXING_FIELD_H

#include "harness/jobs/gauge_fixing/settings.h"

struct fix_task {
    const struct fix_config *config;
    struct device *device;
    uint64_t fingerprint; /* of the input, which with the seed gives its random numbers */
    bool rounded;         /* the result will be stored in 32 bits, for which theta must leave room */
    double deadline;      /* after which the run is abandoned */

    const struct observer *observer;
    const char *label;
    double progress_from, progress_to;
};

struct fix_result {
    enum fix_stop_reason stop_reason; /* of the copy that was kept, unless a later one was abandoned */
    int sweeps;                       /* of all copies */
    int best_copy;
    struct gauge_quality quality;
    double seconds, compile_seconds, check_seconds;
    json_t *copies, *history; /* to be released, after a failure too */
};

/* Where copy `number` starts: a random transformation, or the identity for number -1. Returns its random
 * seed. */
uint64_t initialize_gauge_copy(struct field *g, uint64_t seed, uint64_t fingerprint, int number);

/* Transforms `links`, which must be on the group, by the best g that it finds; `g` is allocated here. It has
 * converged only if the reference says so. False is a failure, such as a transformation that changed the
 * plaquette. */
bool fix_field(const struct fix_task *task, struct field *links, struct field *g, struct fix_result *result,
               struct error *error);

/* If not, the error says why. */
bool fix_has_converged(const struct fix_settings *settings, const struct fix_result *result,
                       struct error *error);

#endif
