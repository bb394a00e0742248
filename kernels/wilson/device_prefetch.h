/* Prefetches the data of a later outer site that is not yet in cache: its links, its farthest neighbours, and
 * the next clover term. A CPU requests each in address order, which keeps the hardware prefetcher running
 * ahead, and in small chunks, since a burst of requests stalls the arithmetic. */
#ifndef KERNELS_WILSON_DEVICE_PREFETCH_H
#define KERNELS_WILSON_DEVICE_PREFETCH_H

#include "kernels/wilson/device_link.h"
#include "kernels/wilson/device_neighbour.h"

enum { PREFETCH_CHUNKS = 2 * 2 * DIRECTIONS * NC };

#if defined(BACKEND_CPU) && PREFETCH && !BLOCKWISE
typedef struct {
    const stored *links, *clover, *spinors[PREFETCH_NEIGHBOURS];
} prefetch_target;

/* The neighbours are in the order +t, -t, +z, -z, of falling time since their last use. */
DEVICE prefetch_target get_prefetch_target(source links, source clover, source field, site n)
{
    prefetch_target upcoming = {links + get_site_offset(get_link_layout(), n, 0),
                                clover + get_site_offset(make_scaled_layout(CLOVER_REALS, 2), n, 0),
                                {0}};
    FOR_EACH (k, PREFETCH_NEIGHBOURS)
        upcoming.spinors[k] = view_vector(field, get_stored_neighbour(n, DIR_T - k / 2, k % 2 == 0)).first;
    return upcoming;
}

DEVICE void prefetch_target_chunk(const prefetch_target *upcoming, int chunk)
{
    prefetch_site_share(upcoming->links, get_link_layout(), chunk, PREFETCH_CHUNKS);
#ifndef DSLASH
    prefetch_site_share(upcoming->clover, make_scaled_layout(CLOVER_REALS, 2), chunk, PREFETCH_CHUNKS);
#endif
    FOR_EACH (k, PREFETCH_NEIGHBOURS)
        prefetch_site_share(upcoming->spinors[k], make_scaled_layout(SPINOR_REALS, 1),
                            (chunk + k) % PREFETCH_CHUNKS, PREFETCH_CHUNKS);
}
#else
typedef int prefetch_target;
#define get_prefetch_target(links, clover, field, n) 0
#define prefetch_target_chunk(upcoming, chunk) (void)(upcoming)
#endif

#endif
