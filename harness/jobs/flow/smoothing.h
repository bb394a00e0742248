/* Runs stout smearing or the Wilson flow on a device, and checks it against the reference. */
#ifndef HARNESS_JOBS_FLOW_SMOOTHING_H
#define HARNESS_JOBS_FLOW_SMOOTHING_H

#include "harness/request.h"
#include "harness/support/json.h"

struct flow_sample {
    double time, plaquette, energy, charge;
};

struct smoothing_task {
    const struct request *request;
    struct problem problem; /* of stout_kernel or flow_kernel */
    int step_count;
    double step_size, last_step_size; /* rho or h */
    /* If not nullptr, it receives step_count + 1 samples, and a falling plaquette is an error. */
    struct flow_sample *history;
    bool verifies_first_step; /* the final links are always checked against the final sample */
    const char *label;        /* of the progress bar */
    double progress_from, progress_to;
};

/* Updates `links` in place, and adds `seconds`, `compile_seconds`, `check_seconds` and `axes` to `entry`.
 * After a failure `links` are undefined. */
[[nodiscard]] bool smooth_links(const struct smoothing_task *task, struct field *links, json_t *entry,
                                struct error *error);

/* The `compile` callback of both jobs. It also compiles for double precision, which is their default. */
[[nodiscard]] bool compile_smoothing(const struct request *request, const json_t *values,
                                     struct problem problem, struct error *error);

/* By the CPU reference, with time 0. */
struct flow_sample measure_reference_sample(const struct field *links);

#endif
