/* The fastest way to a solution: searching for it, and its record. */
#ifndef HARNESS_JOBS_SOLVE_TUNING_H
#define HARNESS_JOBS_SOLVE_TUNING_H

#include "harness/jobs/solve/solve.h"
#include "harness/tune/results.h"

/* The key of the records for the task's kappa, csw and tolerance. The task needs no links. */
struct job_key make_solve_key(const struct solve_task *task);

/* Opens a solve with the given choices. Where they leave the solver open, the record fills what else they
 * leave, and more robust solvers are the fallback. */
[[nodiscard]] bool solve_open_selected(struct solve_context *context, const struct solve_task *task,
                                       const json_t *given, struct error *error);

/* Ranks the choices that `given` leaves open by the time that they take to solve for `source`, and records
 * the winner. `solution` is overwritten. Returns the report of the search.
 */
[[nodiscard]] json_t *solve_tune(const struct solve_task *task, const json_t *given,
                                 const struct field *source, struct field *solution, struct error *error);

#endif
