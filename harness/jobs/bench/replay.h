/* Timing an earlier run's cases again, each with its variant pinned, in several fresh processes. */
#ifndef HARNESS_JOBS_BENCH_REPLAY_H
#define HARNESS_JOBS_BENCH_REPLAY_H

#include "harness/process/device_workers.h"

enum { DEFAULT_PROCESSES = 10 };

struct replay {
    const json_t *base;
    int processes;
    /* Otherwise they are the base's, as the backend and the threads are unless the request names them. */
    bool keeps_device, keeps_seed;
    bool all_devices;
};

/* Returns a run whose samples are the medians of the processes, or nullptr. A case that cannot be replayed is
 * reported and left out, and `error` then holds its status. */
json_t *replay_run(struct replay replay, const struct request *request, struct error *error);

#endif
