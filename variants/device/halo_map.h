/* The faces that a rank exchanges with its neighbours, and the outer sites that depend on them. The host
 * includes this too. The halo buffer holds the incoming faces and then the outgoing ones. Face 2 mu + 1 is
 * received from ahead in direction mu, and face 2 mu from behind. A slot holds the reals of one outer
 * site. */
#ifndef VARIANTS_DEVICE_HALO_MAP_H
#define VARIANTS_DEVICE_HALO_MAP_H

#include "variants/device/block_map.h"

enum { FACES = 8, FACES_BEHIND = 0x55, FACES_AHEAD = 0xaa };

struct halo_shape {
    unsigned faces;  /* as bits */
    bool corners;    /* a face takes in the ghosts of earlier directions, so the directions go in turn */
    bool one_parity; /* is sent at a time */
    int reals;       /* in a slot */
};

DEVICE unsigned get_face_extent(struct site_map map, struct halo_shape shape, int mu, int nu)
{
    if (!map.ghosts)
        return nu == mu ? 1 : map.blocks[nu];
    return nu == mu ? map.ghosts : shape.corners && nu < mu ? get_padded_extent(map, nu) : map.extent[nu];
}

/* Its outer sites, or if the lattice is held block by block, its blocks. */
DEVICE offset get_face_size(struct site_map map, struct halo_shape shape, int face)
{
    offset size = shape.faces >> face & map.split >> face / 2 & 1;
    FOR_EACH (nu, 4)
        size *= get_face_extent(map, shape, face / 2, nu);
    return size;
}

/* Two outer sites or blocks that follow one another differ in parity, and so can share their slots. */
DEVICE offset count_face_slots(struct site_map map, struct halo_shape shape, int face)
{
    const offset size = get_face_size(map, shape, face);
    if (!map.ghosts)
        return (size + 1) / 2 * 2 * count_parity_slots(map, face / 2);
    return shape.one_parity ? (size + 1) / 2 : size;
}

/* Face FACES gives the end of all faces. */
DEVICE offset get_face_start(struct site_map map, struct halo_shape shape, int face, bool leaving)
{
    offset slots = 0;
    FOR_EACH (other, FACES)
        slots += ((unsigned)(other < face) + leaving) * count_face_slots(map, shape, other);
    return slots;
}

/* A launch may be given in two regions: the interior, which needs no other rank's data, and then the rest.
 * The boundary is a shell for each split direction, which is its two faces without what later directions'
 * shells have. Shell -1 is the interior. */
enum { REGION_ALL, REGION_INTERIOR, REGION_BOUNDARY };

DEVICE unsigned get_shell_extent(struct site_map map, int shell, int nu)
{
    const unsigned edges = !(map.split >> nu & 1)            ? 0
                           : map.extent[nu] < 2 * map.ghosts ? map.extent[nu]
                                                             : 2 * map.ghosts;
    return nu == shell ? edges : nu > shell ? map.extent[nu] - edges : map.extent[nu];
}

DEVICE offset count_shell_sites(struct site_map map, int shell)
{
    offset outer_sites = 1;
    FOR_EACH (nu, 4)
        outer_sites *= get_shell_extent(map, shell, nu);
    return outer_sites;
}

DEVICE unsigned get_shell_coordinate(struct site_map map, int shell, int nu, unsigned index)
{
    if (nu == shell)
        return index < map.ghosts ? index : index + map.extent[nu] - get_shell_extent(map, shell, nu);
    return nu > shell && has_ghosts(map, nu) ? index + map.ghosts : index;
}

/* A shell's x extent is even, so its outer sites form pairs of both parities. `shell` must be a constant. */
DEVICE struct outer_site get_shell_site(struct site_map map, int shell, offset count, unsigned parity)
{
    struct outer_site outer_site = {{0, 0, 0, 0}, 0, 0};
    unsigned x_index = 0;
    FOR_EACH (nu, 4) {
        const unsigned extent = get_shell_extent(map, shell, nu);
        const unsigned index = (unsigned)(count % (extent ? extent : 1));
        count /= extent ? extent : 1;
        outer_site.x[nu] = get_shell_coordinate(map, shell, nu, index);
        x_index = nu == 0 ? index : x_index;
    }
    outer_site.x[0] = get_shell_coordinate(map, shell, 0, x_index + (get_outer_parity(outer_site) ^ parity));
    return outer_site;
}

/* Counting only the outer sites of one parity. */
DEVICE struct outer_site get_region_site(struct site_map map, unsigned region, offset count, unsigned parity)
{
    if (region == REGION_INTERIOR)
        return get_shell_site(map, -1, 2 * count, parity);
    struct outer_site outer_site = {{0, 0, 0, 0}, 0, 0};
    offset first = 0;
    FOR_EACH (shell, 4) {
        if (count_shell_sites(map, shell) && 2 * count >= first)
            outer_site = get_shell_site(map, shell, 2 * count - first, parity);
        first += count_shell_sites(map, shell);
    }
    return outer_site;
}

DEVICE bool block_is_on_boundary(struct site_map map, offset block)
{
    const struct outer_site coordinates = get_block_coordinates(map, block);
    bool outer = false;
    FOR_EACH (mu, 4)
        outer |= (map.split >> mu & 1) && (coordinates.x[mu] == 0 || coordinates.x[mu] == map.blocks[mu] - 1);
    return outer;
}

#endif
