/* The suite's figure of merit, from a run's samples alone: the geometric mean, over the cases, of the lattice
 * sites that all the run's devices process in a microsecond. */
#ifndef HARNESS_JOBS_SUITE_SCORE_H
#define HARNESS_JOBS_SUITE_SCORE_H

#include "harness/jobs/suite/definition.h"
#include "harness/runs/accessors.h"

#define SCORE_UNIT "Msite/s"

/* {"score", "rejections", "flags"}, of a run that has passed run_check. Any rejection voids the score, whose
 * values are then null. */
json_t *suite_compute_score(const json_t *run, const struct suite_size *size);

/* The same, for the size that the run's own `score` names, which must be the score that its samples give. */
json_t *suite_validate(const json_t *run);

/* Scores may be ranked only if this is the same: "suite 1, small, cpu backend, one device". */
struct long_label format_score_class(const json_t *score);

#define OPENCL_CAVEAT                                                                                        \
    "An OpenCL score is a lower bound for its card, which its maker's own toolchain may beat."

/* Why `validate` rejects it, to be released. nullptr if it is no suite run. */
json_t *list_suite_rejections(const json_t *run);

#endif
