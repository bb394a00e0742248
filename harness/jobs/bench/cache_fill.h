/* Compiling ahead of time, for nodes that have no compiler. */
#ifndef HARNESS_JOBS_BENCH_CACHE_FILL_H
#define HARNESS_JOBS_BENCH_CACHE_FILL_H

#include "harness/jobs/job.h"

struct cache_selection {
    unsigned jobs;        /* indices in job_list, as a bit set */
    const json_t *values; /* of the jobs' settings */
};

/* Compiles the jobs, and the request's kernels with the ceilings that are measured beside them. Naming
 * neither means all. Returns the description of the device that it compiled for. */
json_t *fill_cache(const struct request *request, const struct cache_selection *selection,
                   struct error *error);

#endif
