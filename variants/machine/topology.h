/* The processors that this process may use, their caches, and threads placed on them. */
#ifndef VARIANTS_MACHINE_TOPOLOGY_H
#define VARIANTS_MACHINE_TOPOLOGY_H

#include "core/error.h"

#include <hwloc.h>

struct topology {
    hwloc_topology_t machine;
    hwloc_cpuset_t allowed;
    hwloc_cpuset_t bound;  /* where the OpenMP threads may run; empty until they are pinned */
    hwloc_cpuset_t pinned; /* one of those processors for each thread, to count the caches that they use */
    bool floating;         /* the threads are a library caller's, and pinning leaves them where they are */
};

/* Every topology that is loaded from now on allows these processors, whatever the thread is bound to. */
void topology_confine(hwloc_const_cpuset_t processors);

bool topology_load(struct topology *topology, struct error *error);
void topology_free(struct topology *topology);

int topology_count_processors(const struct topology *topology);

/* One for each processor, but no more than OMP_NUM_THREADS or this rank's share of a CPU quota. */
int get_default_thread_count(const struct topology *topology);
const char *topology_get_model(const struct topology *topology);

/* Divides some of a machine's processors into sets, to be freed, that lie as far apart as they can. */
bool topology_divide(hwloc_topology_t machine, hwloc_const_cpuset_t processors, int count,
                     hwloc_cpuset_t *sets);

/* The processors nearest a PCI device, or all if that is not known. Free the set. */
hwloc_cpuset_t find_nearest_processors(const struct topology *topology, const char *bus_id);

/* Divides the allowed processors among OpenMP's threads, and binds each thread to its whole share, so that
 * the scheduler can keep independent jobs apart. */
bool topology_pin(struct topology *topology, int threads, struct error *error);

/* The last-level caches of the pinned threads, together; and their second-level ones. */
int64_t topology_get_cache_bytes(const struct topology *topology);
int64_t sum_second_level_cache_bytes(const struct topology *topology);

/* Places each page of the range on the NUMA node of the thread that next writes it. The contents are lost. */
void topology_reset_page_placement(const struct topology *topology, void *memory, int64_t bytes);

/* Calls work(context, 0 .. count - 1) on up to `threads` threads that may use every allowed processor. */
void topology_run_parallel(const struct topology *topology, int threads, int count,
                           void (*work)(void *context, int index), void *context);

/* The same on every rank, with all its processors. The ranks of a node first do a share each, so that they
 * find the rest in the compile cache. */
void topology_compile_parallel(const struct topology *topology, int count,
                               void (*work)(void *context, int index), void *context);

/* Those of this process's affinity mask. */
int count_usable_processors();

#endif
