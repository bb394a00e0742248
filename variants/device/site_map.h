/* How the sites of a stencil are distributed over SIMD lanes and ordered in memory.
 *
 * Each bit of the lane number halves one direction, so each lane holds a sublattice and an `outer_site` is
 * one site of each. An outer site's neighbour is then a whole outer site, with its lanes exchanged where the
 * step leaves the sublattice.
 *
 * A checkerboard needs all the sites of an outer site to have one parity, and half of an extent like 18 is
 * odd. Such a direction is twisted: its second half is also moved halfway along the carrier, an unsplit
 * direction whose half is odd too. So every even lattice fills 8 lanes without masks, and 16 if its extents
 * are multiples of 4.
 *
 * A lattice may instead be cut into equal blocks, each of which is distributed over the lanes in this way,
 * and is periodic as far as this file knows.
 *
 * In a direction that is split among ranks a step does not wrap: each sublattice has layers of ghost outer
 * sites on either side, from the coordinates -1 and `extent` outwards. Blocks have none, since their faces
 * are sent separately. */
#ifndef VARIANTS_DEVICE_SITE_MAP_H
#define VARIANTS_DEVICE_SITE_MAP_H

#include "variants/device/base.h"

struct site_map {
    unsigned extent[4];   /* of one lane's sublattice */
    unsigned lane_bit[4]; /* that halves this direction, or 0 */
    unsigned twisted;     /* the lane bits whose direction is twisted */
    int carrier;
    bool even_odd;   /* even outer sites are stored before odd ones */
    bool one_parity; /* a field holds only one of the two */
    unsigned blocks[4];
    unsigned cut;    /* the directions, as bits, in which a step over the edge leads to another block */
    unsigned split;  /* and those in which it leads to another rank */
    unsigned ghosts; /* layers on either side */
};

struct outer_site {
    unsigned x[4];
    unsigned flip; /* lane l stands for the site stored in lane l ^ flip */
    offset block;  /* the block's storage index */
};

/* In a block. */
DEVICE offset count_outer_sites(struct site_map map)
{
    return (offset)map.extent[0] * map.extent[1] * map.extent[2] * map.extent[3];
}

DEVICE unsigned get_outer_parity(struct outer_site outer_site)
{
    return (outer_site.x[0] + outer_site.x[1] + outer_site.x[2] + outer_site.x[3]) & 1;
}

DEVICE offset block_count(struct site_map map)
{
    return (offset)map.blocks[0] * map.blocks[1] * map.blocks[2] * map.blocks[3];
}

/* The outer site with this number, counting with x fastest and the block slowest. */
DEVICE struct outer_site get_outer_site(struct site_map map, offset count)
{
    struct outer_site outer_site = {{0, 0, 0, 0}, 0, 0};
    if (block_count(map) > 1) {
        outer_site.block = count / count_outer_sites(map);
        count %= count_outer_sites(map);
    }
    FOR_EACH (mu, 3) {
        outer_site.x[mu] = (unsigned)(count % map.extent[mu]);
        count /= map.extent[mu];
    }
    outer_site.x[3] = (unsigned)count;
    return outer_site;
}

/* The same, counting only those of one parity. The x extent of an even lattice's sublattice is even. */
DEVICE struct outer_site get_outer_site_of_parity(struct site_map map, offset count, unsigned parity)
{
    struct outer_site outer_site = get_outer_site(map, 2 * count);
    outer_site.x[0] += get_outer_parity(outer_site) ^ parity;
    return outer_site;
}

DEVICE bool has_ghosts(struct site_map map, int mu)
{
    return map.ghosts && (map.split >> mu & 1);
}

DEVICE unsigned get_padded_extent(struct site_map map, int mu)
{
    return map.extent[mu] + (has_ghosts(map, mu) ? 2 * map.ghosts : 0);
}

DEVICE offset count_padded_sites(struct site_map map)
{
    return (offset)get_padded_extent(map, 0) * get_padded_extent(map, 1) * get_padded_extent(map, 2) *
           get_padded_extent(map, 3);
}

/* The ghosts at negative coordinates, which have wrapped round as unsigned numbers, come last. */
DEVICE offset get_lexical_index(struct site_map map, struct outer_site outer_site)
{
    offset count = 0;
    FOR_EACH (k, 4) {
        const unsigned x = outer_site.x[3 - k];
        const unsigned extent = get_padded_extent(map, 3 - k);
        count = count * extent + (has_ghosts(map, 3 - k) && x >= extent ? extent + x : x);
    }
    return count;
}

DEVICE offset get_storage_index(struct site_map map, struct outer_site outer_site)
{
    const offset count = get_lexical_index(map, outer_site);
    if (!map.even_odd)
        return count;
    return map.one_parity ? count / 2
                          : count / 2 + (2 * outer_site.block + get_outer_parity(outer_site)) *
                                            (count_padded_sites(map) / 2);
}

/* Blocks are themselves the outer sites of a lattice, whose parity is their colour. */
DEVICE struct site_map get_block_site_map(struct site_map map)
{
    const struct site_map grid = {{map.blocks[0], map.blocks[1], map.blocks[2], map.blocks[3]},
                                  {0, 0, 0, 0},
                                  0,
                                  -1,
                                  true,
                                  false,
                                  {1, 1, 1, 1},
                                  0,
                                  0,
                                  0};
    return grid;
}

/* A lone block has no partner of the second colour. */
DEVICE offset count_colour_blocks(struct site_map map)
{
    return (block_count(map) + 1) / 2;
}

DEVICE struct outer_site get_block_coordinates(struct site_map map, offset block)
{
    const unsigned colour = block >= count_colour_blocks(map);
    const offset pair = 2 * (block - colour * count_colour_blocks(map));
    return get_outer_site(get_block_site_map(map),
                          pair + (get_outer_parity(get_outer_site(get_block_site_map(map), pair)) ^ colour));
}

DEVICE struct outer_site twist(struct site_map map, struct outer_site outer_site)
{
    FOR_EACH (mu, 4)
        if (mu == map.carrier) {
            const unsigned halfway = map.extent[mu] / 2;
            outer_site.x[mu] =
                outer_site.x[mu] < halfway ? outer_site.x[mu] + halfway : outer_site.x[mu] - halfway;
        }
    return outer_site;
}

/* The direction is neither an index, which on a GPU would put the outer site in local memory, nor a branch,
 * which PoCL miscompiles where the threads of a block differ in it. */
DEVICE struct outer_site get_outer_neighbour(struct site_map map, struct outer_site outer_site, int direction,
                                             bool ahead)
{
    unsigned crossed = 0;
    FOR_EACH (mu, 4) {
        const unsigned moves = 1U << direction >> mu & 1;
        const unsigned last = map.extent[mu] - 1;
        const bool wraps = moves & !has_ghosts(map, mu) & (outer_site.x[mu] == (ahead ? last : 0));
        const unsigned stepped = ahead ? outer_site.x[mu] + moves : outer_site.x[mu] - moves;
        const unsigned wrapped = ahead ? 0 : last;
        outer_site.x[mu] = wraps ? wrapped : stepped;
        crossed |= wraps ? map.lane_bit[mu] : 0;
    }
    outer_site.flip ^= crossed;
    return crossed & map.twisted ? twist(map, outer_site) : outer_site;
}

/* The lattice's own coordinates of the site in this lane. */
DEVICE struct outer_site get_natural_coordinates(struct site_map map, struct outer_site outer_site,
                                                 unsigned lane)
{
    lane ^= outer_site.flip;
    FOR_EACH (mu, 4)
        if (lane & map.twisted & map.lane_bit[mu])
            outer_site = twist(map, outer_site);
    FOR_EACH (mu, 4)
        outer_site.x[mu] += lane & map.lane_bit[mu] ? map.extent[mu] : 0;
    return outer_site;
}

/* The natural index of the site in this lane. */
DEVICE long_word get_natural_index(struct site_map map, struct outer_site outer_site, unsigned lane)
{
    outer_site = get_natural_coordinates(map, outer_site, lane);
    struct outer_site coordinates = {{0, 0, 0, 0}, 0, 0};
    if (block_count(map) > 1)
        coordinates = get_block_coordinates(map, outer_site.block);
    long_word index = 0;
    FOR_EACH (k, 4) {
        const int mu = 3 - k;
        const unsigned full_extent = map.lane_bit[mu] ? 2 * map.extent[mu] : map.extent[mu];
        index = (index * map.blocks[mu] + coordinates.x[mu]) * full_extent + outer_site.x[mu];
    }
    return index;
}

#endif
