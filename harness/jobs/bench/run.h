/* A run: one task over all the cases of a request, as one JSON document. */
#ifndef HARNESS_JOBS_BENCH_RUN_H
#define HARNESS_JOBS_BENCH_RUN_H

#include "harness/process/device_workers.h"
#include "harness/tune/task.h"

extern const struct task verify_task, inspect_task, bench_task;

/* For a supervisor's worker. Returns nullptr if the command could not continue. Otherwise `error` holds the
 * run's status, with a message unless that is success. A timed run is saved in the results directory, at
 * `saved`, unless that is nullptr. */
json_t *perform_run(const struct task *task, const struct request *request, struct watchdog *watchdog,
                    char saved[PATH_MAX], struct error *error);

/* The members that every run begins with. */
json_t *run_start(const char *command, const struct request *request, const struct device *device);

/* Makes `error` the more severe of its value and the run's status, and gives the run its message. Unless
 * `saved` is nullptr the run is saved in the results directory; false means that it could not be. */
bool run_finish(json_t *run, const struct request *request, char saved[PATH_MAX], struct error *error);

/* A task over the request's cases, as a run that is not saved. */
struct worker_task make_worker_task(const struct task *task);

#endif
