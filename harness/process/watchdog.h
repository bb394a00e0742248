/* Detection and recording of steps that crash or hang. */
#ifndef HARNESS_PROCESS_WATCHDOG_H
#define HARNESS_PROCESS_WATCHDOG_H

#include "harness/process/journal.h"

#include <limits.h>
#include <stdatomic.h>

enum { WATCHDOG_KEY_SIZE = 256, WATCHDOG_TICK_MILLISECONDS = 200, MAX_INTERRUPTIONS = 3 };

/* In memory that the worker and its supervisor share. */
struct watchdog {
    atomic_bool in_step, finished;
    atomic_long heartbeat_count;
    _Atomic double timeout;
    char key[WATCHDOG_KEY_SIZE];
    char name[MESSAGE_SIZE / 2]; /* of the step, for the user */
    char reason[MESSAGE_SIZE];
    struct journal journal;             /* outlives the workers but not the command */
    struct journal *persistent_journal; /* or NULL */
    char persistent_journal_path[PATH_MAX];
};

/* Under MPI no supervisor outlives a crash, so the failing rank records the failure in `journal`, at rank 0's
 * `path`. A kill records nothing, so a step also fails after MAX_INTERRUPTIONS interrupted jobs. A NULL
 * `journal` disables this. */
void watchdog_set_persistent_journal(struct watchdog *watchdog, struct journal *journal, const char *path);

/* Starts a step. Records a failure under `key` if the worker crashes or sends no heartbeat for
 * `timeout_seconds`. With a NULL `key` only the deadline applies. */
void watchdog_begin_step(struct watchdog *watchdog, const char *key, double timeout_seconds);
void watchdog_send_heartbeat(struct watchdog *watchdog);
void watchdog_end_step(struct watchdog *watchdog);

/* How a step with this key ended an earlier worker, or NULL. */
const char *watchdog_get_failure_reason(struct watchdog *watchdog, const char *key);

/* The rest is for the supervisor. */

struct heartbeat_monitor {
    long heartbeat_count;
    double silent_seconds;
};

/* Call it once a tick. Time is counted in ticks, so a job that was suspended is not taken for hung. */
bool watchdog_is_hung(const struct watchdog *watchdog, struct heartbeat_monitor *monitor);

/* Sets `reason` to a crash by `signal_number`, or for 0 to a hang. */
void watchdog_set_reason(struct watchdog *watchdog, int signal_number);

/* Records the current step as failed in the persistent journal, if there is one. Any rank may call it. */
void record_current_step_failure(const struct watchdog *watchdog);

bool journal_put_failure(struct journal *journal, const char *key, const char *reason, struct error *error);

#endif
