/* The plaquettes of a site, each as two paths from n to n + mu + nu, with mu < nu:
 *
 *     L = U_mu(n) U_nu(n + mu);   R = U_nu(n) U_mu(n + nu)
 *
 * With H(m) = 2 TA(m) / i, the plaquette is F = H(R L^+) at its near corner n, and G = H(L^+ R) at its far
 * corner n + mu + nu. G is stored at n. */
#ifndef KERNELS_FLOW_DEVICE_PLANES_H
#define KERNELS_FLOW_DEVICE_PLANES_H

#include "kernels/flow/device_products.h"

/* The planes are xy, xz, yz, zt, yt, xt, so plane k + DUAL_PAIRS is the dual of plane k. */
enum { DUAL_PAIRS = 3, PLANES = 6 };

/* In either plane of the dual pair k, mu ^ nu is k + 1. */
DEVICE int get_other_direction(int mu, int pair)
{
    return mu ^ (pair + 1);
}

DEVICE int get_first_direction(int plane)
{
    return plane < DUAL_PAIRS ? plane / 2 : PLANES - 1 - plane;
}

DEVICE int get_second_direction(int plane)
{
    return get_other_direction(get_first_direction(plane), plane % DUAL_PAIRS);
}

/* The plane of a dual pair that contains mu. */
DEVICE int get_plane(int mu, int pair)
{
    return mu == DIR_T || get_other_direction(mu, pair) == DIR_T ? DUAL_PAIRS + pair : pair;
}

typedef struct {
    matrix left, right;
} plaquette_paths;

DEVICE void multiply_paths(plaquette_paths *paths, source links, site n, int plane)
{
    const int mu = get_first_direction(plane);
    const int nu = get_second_direction(plane);
    matrix copies[2];
    if (plane < DIRECTIONS)
        prefetch_link(links, n, plane);
    multiply_links(&paths->left, view_link_rows(&copies[0], links, n, mu),
                   view_link_rows(&copies[1], links, forward(n, mu), nu));
    multiply_links(&paths->right, view_link_rows(&copies[0], links, n, nu),
                   view_link_rows(&copies[1], links, forward(n, nu), mu));
}

/* The thread's own site, for an OUTLINED function that takes no step from it and prefetches explicitly. */
DEVICE site make_local_site(offset index)
{
    const site n = {index, {{0, 0, 0, 0}, 0, 0}, true, true};
    return n;
}

OUTLINED void project_near_corner(hermitian *near_corner, const plaquette_paths *paths)
{
    *near_corner = project_product(&paths->right, &paths->left, false);
}

OUTLINED void store_far_corner(target far_corners, offset index, int plane, const plaquette_paths *paths)
{
    const site n = make_local_site(index);
    prefetch_traceless(far_corners, n, plane, PLANES);
    store_traceless(far_corners, n, plane, PLANES, project_product(&paths->left, &paths->right, true));
}

#endif
