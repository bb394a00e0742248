/* Sites as kernels see them: opaque, and reached only by steps from the one that a thread is given. */
#ifndef VARIANTS_DEVICE_SITES_H
#define VARIANTS_DEVICE_SITES_H

#include "variants/device/arguments.h"
#include "variants/device/halo_map.h"

enum { DIR_X, DIR_Y, DIR_Z, DIR_T, DIRECTIONS };

typedef struct {
    offset index; /* of the first lane, in memory */
    struct outer_site outer_site;
    bool active; /* false on the spare threads of a block, which must still reach its barriers */
    bool cached; /* its fields were read a moment ago, so they need no prefetch */
} site;

#ifdef SITE_MAP
DEVICE struct site_map get_site_map(void)
{
    const struct site_map map = SITE_MAP;
    return map;
}

DEVICE site make_site(struct outer_site outer_site, bool active)
{
    const site n = {get_storage_index(get_site_map(), outer_site) * LANES, outer_site, active, false};
    return n;
}

DEVICE site forward(site n, int mu)
{
    return make_site(get_outer_neighbour(get_site_map(), n.outer_site, mu, true), n.active);
}

DEVICE site backward(site n, int mu)
{
    return make_site(get_outer_neighbour(get_site_map(), n.outer_site, mu, false), n.active);
}

/* Blocks are coloured as in the whole lattice. */
DEVICE site get_item_block(offset item, struct counters counters)
{
    const struct site_map map = get_site_map();
    unsigned colour = counters.step;
    FOR_EACH (mu, DIRECTIONS)
        if (map.split >> mu & 1)
            colour += counters.origin[mu] / (map.extent[mu] * (map.lane_bit[mu] ? 2 : 1));
    const struct outer_site first = {{0, 0, 0, 0}, 0, item + (colour & 1) * count_colour_blocks(map)};
    const bool in_region = !map.split || counters.region == REGION_ALL ||
                           block_is_on_boundary(map, first.block) == (counters.region == REGION_BOUNDARY);
    return make_site(first, first.block < block_count(map) && in_region);
}

/* A launch numbers its outer sites with x fastest; on a checkerboard, only those of its parity. A kernel on
 * blocks is given the first outer site of each, and one that moves halos only the number. */
DEVICE site get_item_site(offset item, struct counters counters, bool active)
{
    const struct site_map map = get_site_map();
#ifdef HALO_SHAPE
    const site number = {item, {{0, 0, 0, 0}, 0, 0}, active, false};
    return number;
#endif
    if (BLOCKWISE)
        return get_item_block(item, counters);
    if (CHECKERBOARD && map.split && counters.region != REGION_ALL)
        return make_site(get_region_site(map, counters.region, item, counters.step & 1), active);
    return make_site(CHECKERBOARD ? get_outer_site_of_parity(map, item, counters.step & 1)
                                  : get_outer_site(map, item),
                     active);
}
#else
/* These names are undeclared, so that the compiler's message says what is lacking. */
#define forward(n, mu) neighbours_need_a_region_such_as_QM_ALL_SITES
#define backward forward

DEVICE site get_item_site(offset item, struct counters counters, bool active)
{
    (void)counters;
    const site n = {item * LANES, {{0, 0, 0, 0}, 0, 0}, active, false};
    return n;
}
#endif

#endif
