/* Tasks that run in new processes, on one device or on all devices of a node at once. The caller must have
 * started neither OpenMP nor a GPU runtime. */
#ifndef HARNESS_PROCESS_DEVICE_WORKERS_H
#define HARNESS_PROCESS_DEVICE_WORKERS_H

#include "harness/process/barrier.h"
#include "harness/request.h"

struct worker_task {
    /* Returns a run, or NULL. It sets `error` in both cases. */
    json_t *(*work)(const void *what, const struct request *request, struct watchdog *watchdog,
                    struct error *error);
    const void *what;
};

struct node {
    bool whole; /* if not, the one device that a request names */
    int count;
    int index[MAX_NODE_DEVICES];
};

/* The backend's GPUs, or all its devices if none is one. */
bool find_node_devices(struct node *node, const struct request *request, struct error *error);

/* Runs the task under a supervisor, once for each device. `restrictions` is NULL, or has one for each. The
 * runs of all devices are merged into one, whose cases each name their `device`. */
json_t *run_on_node(const struct node *node, struct worker_task task, const struct request *request,
                    const struct restriction *restrictions, struct error *error);

#endif
