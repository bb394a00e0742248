#include "harness/jobs/job.h"

extern const struct job generate_job;
extern const struct job gauge_fix_job;
extern const struct job gauge_flow_job, gauge_smear_job;
extern const struct job solve_job;

/* In the order of --help and of a report's sections. */
const struct job *const job_list[] = {&generate_job,   &gauge_fix_job, &gauge_smear_job,
                                      &gauge_flow_job, &solve_job,     nullptr};

static_assert(COUNT_OF(job_list) <= MAX_JOBS);
