/* A local field stores its ghost sites after its own sites, and then a message buffer of one layer. */
#include "core/field.h"

#include <string.h>

static int64_t get_site_bytes(const struct field *field)
{
    return get_field_bytes(field) / lattice_volume(field->lattice);
}

static int64_t get_buffer_start(struct lattice local)
{
    return get_ghost_layer_start(local, DIR_T, 1) + count_ghost_layer_sites(local, DIR_T);
}

int64_t get_field_halo_bytes(const struct field *field)
{
    int64_t buffer_sites = 0;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        buffer_sites = MAX(buffer_sites, count_ghost_layer_sites(field->lattice, mu));
    return (get_buffer_start(field->lattice) + buffer_sites - lattice_volume(field->lattice)) *
           get_site_bytes(field);
}

/* Sends the layer at site `from` to the rank one step along mu, and receives the opposite rank's at site
 * `to`. */
static void shift_layer(const struct field *field, int mu, int step, int64_t from, int64_t to)
{
    const struct lattice local = field->lattice;
    comm_sendrecv((struct sendrecv){field_at(field, from, 0), field_at(field, to, 0),
                                    count_ghost_layer_sites(local, mu) * get_site_bytes(field),
                                    get_neighbour_rank(local, mu, step),
                                    get_neighbour_rank(local, mu, -step)});
}

/* Each direction's layers include those of earlier directions, which exchanges the corners. */
void field_exchange(const struct field *field)
{
    const struct lattice local = field->lattice;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        for (int step = -1; step <= 1 && lattice_is_split(local, mu); step += 2) {
            const int64_t buffer = get_buffer_start(local);
#pragma omp parallel for
            for (int64_t k = 0; k < count_ghost_layer_sites(local, mu); k++) {
                const struct point n =
                    get_ghost_layer_point(local, mu, step > 0 ? 0 : local.extent[mu] - 1, k);
                memcpy(field_at(field, buffer + k, 0), field_at(field, n.index, 0),
                       (size_t)get_site_bytes(field));
            }
            shift_layer(field, mu, -step, buffer, get_ghost_layer_start(local, mu, step));
        }
}

void field_return_links(const struct field *links, int parity)
{
    const struct lattice local = links->lattice;
    const int64_t buffer = get_buffer_start(local);
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        const int64_t sites = count_ghost_layer_sites(local, mu);
        if (sites)
            shift_layer(links, mu, -1, get_ghost_layer_start(local, mu, -1), buffer);
        for (int64_t k = 0; k < sites; k++) {
            const struct point n = get_ghost_layer_point(local, mu, local.extent[mu] - 1, k);
            if (n.index < lattice_volume(local) && point_parity(n) == parity)
                memcpy(field_at(links, n.index, mu), field_at(links, buffer + k, mu),
                       (size_t)get_site_bytes(links) / DIRECTIONS);
        }
    }
}
