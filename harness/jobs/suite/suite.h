/* Running the suite. */
#ifndef HARNESS_JOBS_SUITE_SUITE_H
#define HARNESS_JOBS_SUITE_SUITE_H

#include "harness/jobs/suite/definition.h"
#include "harness/process/device_workers.h"

/* Runs each case in fresh processes, and returns the run with its score. After a case that could not run, the
 * run is returned with the earlier cases, if any. `error` holds the status. */
json_t *suite_run(const struct suite_size *size, const struct node *node, const struct request *request,
                  struct error *error);

#endif
