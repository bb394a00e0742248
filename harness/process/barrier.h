/* Synchronizes the processes that run a node's devices, so that each is timed alone and then all together. A
 * process that exits or skips a round does not block the others. */
#ifndef HARNESS_PROCESS_BARRIER_H
#define HARNESS_PROCESS_BARRIER_H

#include "harness/process/supervisor.h"

#include <stdatomic.h>

enum { MAX_NODE_DEVICES = 64 };

struct device_barrier {
    atomic_int *reached; /* by each member, in memory that they share; INT_MAX once it has ended */
    int count, member;
};

struct barrier_callbacks {
    bool (*measure)(void *context, bool alone, struct error *error);
    bool (*load)(void *context, struct error *error); /* some milliseconds of the same work */
    void *context;
};

/* Rounds are numbered upwards from 0, alike in every member. */
bool run_barrier_round(const struct device_barrier *barrier, int round, struct watchdog *watchdog,
                       struct barrier_callbacks callbacks, struct error *error);

#endif
