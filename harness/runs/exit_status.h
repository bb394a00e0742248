/* The exit status of a run. */
#ifndef HARNESS_RUNS_EXIT_STATUS_H
#define HARNESS_RUNS_EXIT_STATUS_H

#include "harness/support/json.h"

/* Sets `error` to the most severe status among the cases, with the first message of that status. */
void compute_run_status(const json_t *run, struct error *error);

/* How many of a case's variants have this status. */
int count_status(const json_t *entry, const char *status);

#endif
