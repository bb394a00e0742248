/* Where the hop finds a neighbour. */
#ifndef KERNELS_WILSON_DEVICE_NEIGHBOUR_H
#define KERNELS_WILSON_DEVICE_NEIGHBOUR_H

#include "variants/device/dialect.h"

/* The neighbour's outer site as it is stored. Where possible its index is an offset from the site's own,
 * since the compiler would recompute it from the coordinates. */
DEVICE site get_stored_neighbour(site n, int mu, bool ahead)
{
    const struct site_map map = get_site_map();
    site m = ahead ? forward(n, mu) : backward(n, mu);
    m.outer_site.flip = 0;
    m.cached = n.cached;
    if (has_ghosts(map, mu) || (map.lane_bit[mu] & map.twisted))
        return m;
    offset stride = LANES;
    FOR_EACH (nu, DIRECTIONS)
        stride *= nu < mu ? get_padded_extent(map, nu) : 1;
    const offset other_half = map.one_parity ? 0 : count_padded_sites(map) / 2 * LANES;
    const offset other = n.index + (get_outer_parity(n.outer_site) ? -other_half : other_half);
    const bool wraps = n.outer_site.x[mu] == (ahead ? map.extent[mu] - 1 : 0);
    const offset step = (wraps ? 1 - (offset)map.extent[mu] : 1) * (stride / 2);
    if (mu == DIR_X)
        m.index = other + ((offset)(m.outer_site.x[mu] / 2) - n.outer_site.x[mu] / 2) * LANES;
    else
        m.index = ahead ? other + step : other - step;
    return m;
}

#endif
