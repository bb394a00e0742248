/* Runs a command in a worker process, and in another if a variant crashes or hangs it. The supervisor starts
 * neither OpenMP nor a GPU runtime, so it can always fork. A new worker runs the command from the start, and
 * skips what the journal already holds. */
#ifndef HARNESS_PROCESS_SUPERVISOR_H
#define HARNESS_PROCESS_SUPERVISOR_H

#include "harness/process/watchdog.h"

/* Returns false if a worker died outside any step; otherwise `status_code` is what `work` returned. A step
 * that runs past `deadline`, on the clock of get_time, is killed and not recorded as a failure. */
bool run_supervised(enum status_code (*work)(void *context, struct watchdog *watchdog), void *context,
                    double deadline, enum status_code *status_code, struct error *error);

/* Records the current step as failed and starts a new worker, since the device may be unusable. */
[[noreturn]] void watchdog_abort_worker(struct watchdog *watchdog, const char *reason);

#endif
