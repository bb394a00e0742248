#include "variants/machine/placement.h"

#include "variants/machine/topology.h"

#include <stdlib.h>

hwloc_cpuset_t share_processors(hwloc_topology_t machine, int ranks, const hwloc_cpuset_t *sets, int rank)
{
    int sharing_ranks = 0;
    int index = 0;
    for (int other = 0; other < ranks; other++) {
        index = other == rank ? sharing_ranks : index;
        sharing_ranks += hwloc_bitmap_isequal(sets[other], sets[rank]);
    }
    if (sharing_ranks < 2)
        return hwloc_bitmap_dup(sets[rank]);
    hwloc_cpuset_t *shares = calloc((size_t)sharing_ranks, sizeof(hwloc_cpuset_t));
    hwloc_cpuset_t result = shares && topology_divide(machine, sets[rank], sharing_ranks, shares)
                                ? hwloc_bitmap_dup(shares[index])
                                : nullptr;
    for (int i = 0; shares && i < sharing_ranks; i++)
        hwloc_bitmap_free(shares[i]);
    free(shares);
    return result;
}

/* In rounds, each of which gives every GPU one rank: first those that have one near, then the rest. */
int share_gpus(int ranks, const hwloc_cpuset_t *sets, int gpus, const hwloc_cpuset_t *near, int rank)
{
    hwloc_bitmap_t assigned = hwloc_bitmap_alloc();
    int result = assigned ? -1 : rank % gpus;
    while (result < 0) {
        bool taken[MAX_GPUS] = {false};
        for (int any = 0; any < 2; any++)
            for (int gpu = 0; gpu < gpus; gpu++)
                for (int other = 0; other < ranks && !taken[gpu]; other++) {
                    if (hwloc_bitmap_isset(assigned, (unsigned)other) ||
                        !(any || hwloc_bitmap_intersects(sets[other], near[gpu])))
                        continue;
                    hwloc_bitmap_set(assigned, (unsigned)other);
                    taken[gpu] = true;
                    result = other == rank ? gpu : result;
                }
    }
    hwloc_bitmap_free(assigned);
    return result;
}
