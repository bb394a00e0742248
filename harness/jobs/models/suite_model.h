/* The roofline of the suite: a case takes as long as moving its bytes or doing its flops, whichever is
 * longer. */
#ifndef HARNESS_JOBS_MODELS_SUITE_MODEL_H
#define HARNESS_JOBS_MODELS_SUITE_MODEL_H

#include "harness/jobs/suite/definition.h"
#include "harness/process/device_workers.h"

/* In billions a second. The arithmetic is in single precision. */
struct rates {
    double bytes, flops;
};

struct cost {
    double bytes, flops;
};

/* Of a case's default variant, whose counts are the same on every device. */
bool compute_kernel_cost(const json_t *entry, struct cost *cost, struct error *error);

/* {"cases", "score"}. Where `run` has a case, and it may be nullptr, its measured time is added. */
json_t *model_suite(const struct suite_size *size, struct rates rates, const json_t *run,
                    struct error *error);

/* The highest single-precision ceilings among a run's cases, or NaN. */
struct rates get_run_rates(const json_t *run);

/* Measures them on the request's device. */
bool rates_measure(const struct request *request, struct rates *rates, struct error *error);

#endif
