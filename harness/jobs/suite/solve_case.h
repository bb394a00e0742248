/* The suite's one case that is a whole solve. Its variants are those of the kernel `sap`, and its error is
 * the residual that the reference finds. */
#ifndef HARNESS_JOBS_SUITE_SOLVE_CASE_H
#define HARNESS_JOBS_SUITE_SOLVE_CASE_H

#include "harness/tune/task.h"

/* Like request_case, but a solve becomes its preconditioner, with the suite's blocks, cycles and steps. */
bool request_timed_case(struct request *request, const json_t *entry, struct error *error);

/* Times solves on two verified variants, which may be the same, and makes the case's entry that of the solve.
 */
bool time_solves(struct case_work *work, const struct trial *default_trial, const struct trial *winner,
                 struct error *error);

/* For a replay, which pins the variant. */
extern const struct task solve_case_task;

#endif
