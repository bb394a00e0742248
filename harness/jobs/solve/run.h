/* What `solve` runs: one operator for each kappa, its sources, and the solutions' file. */
#ifndef HARNESS_JOBS_SOLVE_RUN_H
#define HARNESS_JOBS_SOLVE_RUN_H

#include "harness/jobs/job.h"

extern const struct setting solve_option_table[];

json_t *run_solve(const struct job_input *input, struct error *error);
json_t *find_solve_record(const struct job_input *input, struct error *error);

#endif
