/* Which processors and which GPU each rank of a node takes. Every rank can work out the same answer. */
#ifndef VARIANTS_MACHINE_PLACEMENT_H
#define VARIANTS_MACHINE_PLACEMENT_H

#include <hwloc.h>

enum { MAX_GPUS = 64 };

/* One rank's share of its set of processors, to be freed; NULL if there is no memory. Ranks with the same set
 * divide it, along the machine's packages and caches, and a rank whose set is its own keeps it. */
hwloc_cpuset_t share_processors(hwloc_topology_t machine, int ranks, const hwloc_cpuset_t *sets, int rank);

/* The GPU of one rank. They are loaded evenly, and a rank prefers those that are near its processors. */
int share_gpus(int ranks, const hwloc_cpuset_t *sets, int gpus, const hwloc_cpuset_t *near, int rank);

#endif
