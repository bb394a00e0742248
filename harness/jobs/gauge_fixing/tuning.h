/* The fastest way to a gauge and theta: searching for it, and its record. */
#ifndef HARNESS_JOBS_GAUGE_FIXING_TUNING_H
#define HARNESS_JOBS_GAUGE_FIXING_TUNING_H

#include "harness/jobs/gauge_fixing/settings.h"
#include "harness/tune/results.h"

/* The key of the records for the gauge, theta and criterion in `values`. */
struct job_key make_fix_key(struct problem base_problem, const json_t *values);

/* Adds the recorded choices, if there are any, where `values` leaves them open. */
[[nodiscard]] bool fix_adopt_record(const struct request *request, struct problem base_problem,
                                    json_t *values, struct error *error);

/* Ranks the tunable settings that `values` leaves open by the time that they take to fix random copies of
 * `links`, adds the winner's to `values`, and records it. Returns the report of the search. */
[[nodiscard]] json_t *fix_tune(const struct request *request, struct problem base_problem,
                               const struct field *links, json_t *values, struct error *error);

#endif
