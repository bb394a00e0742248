/* Moves a field's faces to and from the halo buffer. An item is one outer site of one face. The file that
 * includes this defines how an outer site becomes a slot's reals.
 *
 * Each lane's sublattice has ghost sites of its own. Where a direction is halved among the lanes, half
 * of a ghost's lanes come from the other rank, and half from what this one sends. */
#ifndef VARIANTS_DEVICE_HALO_H
#define VARIANTS_DEVICE_HALO_H

#include "variants/device/dialect.h"

DEVICE void read_face_site(target field, site n, int mu, bool ahead, int part, real *reals);
/* `wrapped_lanes` are the lanes that have wrapped around the whole lattice in time. */
DEVICE void write_face_site(target field, site n, int mu, int part, real *reals, unsigned wrapped_lanes);

/* The scalar arguments: the faces, whether to unpack, and whether the exchange is reversed. The step is the
 * parity that is sent. */
enum { MOVE_FACES, MOVE_UNPACKS, MOVE_RETURNS };

DEVICE struct halo_shape get_halo_shape_constant(void)
{
    const struct halo_shape shape = HALO_SHAPE;
    return shape;
}

DEVICE struct outer_site get_face_site(int face, offset count)
{
    const struct site_map map = get_site_map();
    struct outer_site outer_site = {{0, 0, 0, 0}, 0, 0};
    FOR_EACH (nu, DIRECTIONS) {
        const unsigned extent = get_face_extent(map, get_halo_shape_constant(), face / 2, nu);
        const unsigned x = (unsigned)(count % extent);
        count /= extent;
        outer_site.x[nu] = x >= map.extent[nu] + map.ghosts ? x - extent : x;
    }
    outer_site.x[face / 2] += face % 2 ? 0 : map.extent[face / 2] - map.ghosts;
    return outer_site;
}

/* Where the neighbour keeps its copy of an outer site of the face. */
DEVICE struct outer_site get_ghost_site(int face, struct outer_site outer_site)
{
    const struct site_map map = get_site_map();
    outer_site.x[face / 2] += face % 2 ? map.extent[face / 2] : 0 - map.extent[face / 2];
    return map.lane_bit[face / 2] & map.twisted ? twist(map, outer_site) : outer_site;
}

DEVICE GLOBAL real *get_slot_real(const thread *self, int face, bool leaving, offset slot, int k)
{
    return get_halo_real((GLOBAL real *)self->table,
                         get_face_start(get_site_map(), get_halo_shape_constant(), face, leaving),
                         count_face_slots(get_site_map(), get_halo_shape_constant(), face), slot,
                         get_halo_shape_constant().reals, k);
}

DEVICE void pack_face_site(const thread *self, target field, site n, int face, offset slot)
{
    NO_UNROLL for (int part = 0; part < get_halo_shape_constant().reals / PART_REALS; part++)
    {
        real reals[PART_REALS];
        read_face_site(field, n, face / 2, face % 2, part, reals);
        FOR_EACH (k, PART_REALS)
            *get_slot_real(self, face, true, slot, part * PART_REALS + k) = reals[k];
    }
}

DEVICE void unpack_face_site(const thread *self, target field, site n, int face, offset slot, bool from_ahead)
{
    const struct site_map map = get_site_map();
    const int bit = (int)map.lane_bit[face / 2];
    const unsigned remote_lanes = bit ? get_half_lanes(map, face / 2, from_ahead) : get_all_lanes(map);
    const bool wraps_in_time = face / 2 == DIR_T && is_at_time_edge(self, from_ahead);
    NO_UNROLL for (int part = 0; part < get_halo_shape_constant().reals / PART_REALS; part++)
    {
        real reals[PART_REALS];
        FOR_EACH (k, PART_REALS) {
            reals[k] = *get_slot_real(self, face, false, slot, part * PART_REALS + k);
            if (bit)
                reals[k] =
                    choose(make_lane_mask(remote_lanes), swap_lanes(reals[k], bit),
                           swap_lanes(*get_slot_real(self, face, true, slot, part * PART_REALS + k), bit));
        }
        write_face_site(field, n, face / 2, part, reals, wraps_in_time ? remote_lanes : 0);
    }
}

DEVICE void move_face_site(const thread *self, target field, int face, offset count)
{
    const bool unpacks = self->arguments.scalars[MOVE_UNPACKS] != 0;
    const bool returns = self->arguments.scalars[MOVE_RETURNS] != 0;
    const struct outer_site own = get_face_site(face, count);
    const offset slot = get_halo_shape_constant().one_parity ? count / 2 : count;
    site n = make_site(unpacks == returns ? own : get_ghost_site(face, own), true);
    n.cached = true;
    if (get_halo_shape_constant().one_parity && get_outer_parity(own) != self->arguments.counters.step)
        return;
    if (unpacks)
        unpack_face_site(self, field, n, face, slot, face % 2 != returns);
    else
        pack_face_site(self, field, n, face, slot);
}

DEVICE void at_site(thread *self, site item, target field)
{
    offset first = 0;
    FOR_EACH (face, FACES) {
        const offset size = get_face_size(get_site_map(), get_halo_shape_constant(), face);
        if (size && ((unsigned)self->arguments.scalars[MOVE_FACES] >> face & 1) && item.index - first < size)
            move_face_site(self, field, face, item.index - first);
        first += size;
    }
}

#endif
