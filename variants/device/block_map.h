/* The edges of a block: which lanes of an outer site lie on one, and where the half spinors that cross it are
 * kept. A lattice that is not cut is one block. */
#ifndef VARIANTS_DEVICE_BLOCK_MAP_H
#define VARIANTS_DEVICE_BLOCK_MAP_H

#include "variants/device/site_map.h"

/* A GPU adds this many numbers over a block at once, first into this many groups. */
enum { BLOCK_SUMS = 3, SUM_GROUPS = 8 };

/* Sets of lanes are bits. These are the lanes whose number has an odd count of the given bits. */
DEVICE unsigned get_lanes_with_bits(unsigned bits)
{
    return (bits & 1 ? 0xaaaaU : 0) ^ (bits & 2 ? 0xccccU : 0) ^ (bits & 4 ? 0xf0f0U : 0) ^
           (bits & 8 ? 0xff00U : 0);
}

DEVICE unsigned get_all_lanes(struct site_map map)
{
    return (2U << (map.lane_bit[0] | map.lane_bit[1] | map.lane_bit[2] | map.lane_bit[3])) - 1;
}

DEVICE bool is_twist_carrier(struct site_map map, int mu)
{
    return mu == map.carrier && map.twisted;
}

/* Those that hold the upper or the lower half of a direction. */
DEVICE unsigned get_half_lanes(struct site_map map, int mu, bool upper)
{
    return (get_lanes_with_bits(map.lane_bit[mu]) & get_all_lanes(map)) ^ (upper ? 0 : get_all_lanes(map));
}

/* The lanes in which a step from the outer site crosses the block's edge. `mu` must be a constant. */
DEVICE unsigned get_crossing_lanes(struct site_map map, struct outer_site outer_site, int mu, bool ahead)
{
    if (has_ghosts(map, mu))
        return 0;
    const unsigned edge = ahead ? map.extent[mu] - 1 : 0;
    if (map.lane_bit[mu])
        return outer_site.x[mu] == edge ? get_half_lanes(map, mu, ahead) : 0;
    const unsigned moved =
        is_twist_carrier(map, mu) ? get_lanes_with_bits(map.twisted) & get_all_lanes(map) : 0;
    if (outer_site.x[mu] == edge)
        return moved ^ get_all_lanes(map);
    return outer_site.x[mu] == (edge + map.extent[mu] / 2) % map.extent[mu] ? moved : 0;
}

/* Slots for the outer sites of one parity on one face. Along the carrier, a face has two layers. */
DEVICE offset count_parity_slots(struct site_map map, int mu)
{
    const offset layer = (count_outer_sites(map) / map.extent[mu] + 1) / 2;
    return map.cut >> mu & 1 ? layer * (is_twist_carrier(map, mu) ? 2 : 1) : 0;
}

/* A block's faces are in the order of direction, side and parity. Direction 4 gives the size of them all. */
DEVICE offset get_first_face_slot(struct site_map map, int direction, bool ahead)
{
    offset slots = 0;
    FOR_EACH (mu, 4)
        slots += (mu < direction ? 4U : mu == direction && ahead ? 2U : 0) * count_parity_slots(map, mu);
    return slots;
}

/* The first slot of the outer site's face and parity. */
DEVICE offset get_face_group(struct site_map map, struct outer_site outer_site, int mu, bool ahead)
{
    return outer_site.block * get_first_face_slot(map, 4, false) + get_first_face_slot(map, mu, ahead) +
           get_outer_parity(outer_site) * count_parity_slots(map, mu);
}

/* The outer site's index in that group. */
DEVICE offset get_face_site_index(struct site_map map, struct outer_site outer_site, int mu)
{
    offset count = 0;
    FOR_EACH (k, 4)
        if (3 - k != mu)
            count = count * map.extent[3 - k] + outer_site.x[3 - k];
    const bool second_layer = is_twist_carrier(map, mu) && outer_site.x[mu] >= map.extent[mu] / 2;
    return count / 2 + (second_layer ? count_parity_slots(map, mu) / 2 : 0);
}

#endif
