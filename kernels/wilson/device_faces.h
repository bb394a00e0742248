/* The terms of H that cross from one block to another. They travel as half spinors, and the site that owns
 * the link multiplies by it, so a block reads no other block's links. */
#ifndef KERNELS_WILSON_DEVICE_FACES_H
#define KERNELS_WILSON_DEVICE_FACES_H

#include "kernels/wilson/device_hop.h"

/* The location of the forward or backward term for a receiving outer site. A term that crosses ranks is
 * written to the sender's halo buffer and read from the receiver's. */
typedef struct {
    GLOBAL real *halo_data;
    offset first, slot;
} face;

DEVICE face locate_face(const thread *self, target faces, struct outer_site block,
                        struct outer_site outer_site, int mu, bool ahead, bool leaving)
{
    const struct site_map map = get_site_map();
    face found = {(GLOBAL real *)faces, get_face_group(map, outer_site, mu, ahead),
                  get_face_site_index(map, outer_site, mu)};
#if SPLIT
    const struct halo_shape shape = {FACES_BEHIND | FACES_AHEAD, false, true, FACE_REALS};
    if ((map.split >> mu & 1) && block.x[mu] == (ahead ? map.blocks[mu] - 1 : 0)) {
        found.halo_data = (GLOBAL real *)self->table;
        found.first =
            get_face_start(map, shape, 2 * mu + ahead, leaving) +
            (2 * get_face_site_index(get_block_site_map(map), block, mu) + get_outer_parity(outer_site)) *
                count_parity_slots(map, mu);
    }
#endif
    (void)self, (void)block, (void)leaving;
    return found;
}

DEVICE GLOBAL real *get_face_real(face location, int mu, int k)
{
    return get_halo_real(location.halo_data, location.first, count_parity_slots(get_site_map(), mu),
                         location.slot, FACE_REALS, k);
}

DEVICE void send_face(const thread *self, source links, target faces, site n, const spinor *psi, int mu,
                      bool up)
{
    const struct site_map map = get_site_map();
    const struct outer_site block = get_block_coordinates(map, n.outer_site.block);
    const struct outer_site next = get_outer_neighbour(get_block_site_map(map), block, mu, up);
    const bool wraps_in_time = mu == DIR_T && get_crossing_lanes(get_block_site_map(map), block, mu, up) &&
                               is_at_time_edge(self, up);
    struct outer_site receiver = get_stored_neighbour(n, mu, up).outer_site;
    receiver.block = get_storage_index(get_block_site_map(map), next);
    const face location = locate_face(self, faces, next, receiver, mu, !up, true);

    const mask arriving = make_lane_mask(get_crossing_lanes(map, receiver, mu, !up));
    const real weight = choose(arriving, wraps_in_time ? REAL(-0.5F) : REAL(0.5F), REAL(0));
    real copy[MATRIX_REALS];
    if (up)
        prepare_link(copy, links, n, mu);
    const link_view u = view_link_rows(copy, links, n, mu);
    FOR_EACH (spin, 2) {
        color_vector h = project_spins(*psi, mu, !up).e[spin];
        if (up)
            h = multiply_link_vector(u, true, h);
        FOR_EACH (i, NC) {
            const number z = h.e[i];
            *get_face_real(location, mu, 2 * (NC * spin + i)) = weight * swap_edge_lanes(z.re, mu);
            *get_face_real(location, mu, 2 * (NC * spin + i) + 1) = weight * swap_edge_lanes(z.im, mu);
        }
    }
}

/* Sends the neighbouring blocks their terms of H psi / 2. */
DEVICE void send_faces(const thread *self, source links, target faces, site n, const spinor *psi)
{
    FOR_EACH (k, 2 * DIRECTIONS)
        if (is_cut(k / 2) && get_crossing_lanes(get_site_map(), n.outer_site, k / 2, k % 2))
            send_face(self, links, faces, n, psi, k / 2, k % 2);
}

DEVICE void receive_face(const thread *self, spinor *sum, source links, target faces, site n, int mu,
                         bool ahead)
{
    const face location = locate_face(self, faces, get_block_coordinates(get_site_map(), n.outer_site.block),
                                      n.outer_site, mu, ahead, false);
    real copy[MATRIX_REALS];
    if (ahead)
        prepare_link(copy, links, n, mu);
    const link_view u = view_link_rows(copy, links, n, mu);
    FOR_EACH (spin, 2) {
        color_vector h;
        FOR_EACH (j, NC)
            h.e[j] = make_number(*get_face_real(location, mu, 2 * (NC * spin + j)),
                                 *get_face_real(location, mu, 2 * (NC * spin + j) + 1));
        if (ahead)
            h = multiply_link_vector(u, false, h);
        FOR_EACH (i, NC) {
            sum->e[spin].e[i] = plus(sum->e[spin].e[i], h.e[i]);
            add_to_lower_spin(sum, false, h.e[i], mu, ahead, spin, i);
        }
    }
    KEEP_IN_MEMORY(*sum);
}

DEVICE void receive_faces(const thread *self, spinor *sum, source links, target faces, site n)
{
    FOR_EACH (k, 2 * DIRECTIONS)
        if (is_cut(k / 2) && get_crossing_lanes(get_site_map(), n.outer_site, k / 2, k % 2))
            receive_face(self, sum, links, faces, n, k / 2, k % 2);
}

#endif
