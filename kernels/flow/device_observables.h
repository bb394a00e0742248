/* The mean plaquette, and the clover densities of the energy and the topological charge:
 *
 *     e(n) = sum_(mu<nu) tr K_munu^2 / 64;   q(n) = tr[K_xy K_zt - K_xz K_yt + K_yz K_xt] / (64 * 4 pi^2)
 *
 * K sums the four plaquettes at n, and is -8 / i times the field strength. The links must be in SU(NC) to
 * rounding.
 *
 * The first launch multiplies each plaquette once, and stores its trace and G (see device_planes.h). The
 * second transports G from the four far corners. With T_mu(m) h = U_mu(m) h U_mu(m)^+,
 *
 *     K(n) = G(n - mu - nu) + T_nu(n) G(n - mu) + T_mu(n) [G(n - nu) + T_nu(n + mu) G(n)] */
#include "kernels/flow/device_planes.h"

enum { PLAQUETTE_SLOT, ENERGY_SLOT, CHARGE_SLOT };

OUTLINED real compute_plaquette_trace(const plaquette_paths *paths)
{
    return overlap(paths->left, paths->right);
}

/* Only the last launch has reductions, so each thread leaves its sum of traces in its own element of
 * `traces`. */
DEVICE void store_plaquettes(const thread *self, site n, source links, target traces, target far_corners)
{
    real sums[SCRATCH_REALS];
    FOR_EACH (k, SCRATCH_REALS)
        sums[k] = REAL(0);
    prefetch_traceless(traces, n, self->member, DIRECTIONS);
    FOR_MY_SHARE (self, plane, PLANES) {
        plaquette_paths paths;
        multiply_paths(&paths, links, n, plane);
        sums[0] += compute_plaquette_trace(&paths);
        store_far_corner(far_corners, n.index, plane, &paths);
    }
    store_reals(traces, make_layout(SCRATCH_REALS, DIRECTIONS), n, self->member, sums);
}

/* *sum += link h link^+ */
OUTLINED void accumulate_transported(hermitian *sum, view link, const hermitian *h)
{
    prefetch_viewed_link(link);
    *sum = add_transported(*sum, link, h);
}

OUTLINED void copy_far_corner(hermitian *copy, target far_corners, offset index, unsigned flip, int plane)
{
    const site n = {index, {{0, 0, 0, 0}, flip, 0}, true, false};
    *copy = load_traceless(far_corners, n, plane, PLANES);
}

DEVICE void load_far_corner(hermitian *copy, target far_corners, site n, int plane)
{
    copy_far_corner(copy, far_corners, n.index, n.outer_site.flip, plane);
}

/* K(n) */
DEVICE void sum_clover(hermitian *clover, source links, target far_corners, site n, int plane)
{
    const int mu = get_first_direction(plane);
    const int nu = get_second_direction(plane);
    matrix copy;
    hermitian leaf;
    hermitian leaf_pair;
    load_far_corner(&leaf, far_corners, n, plane);
    load_far_corner(&leaf_pair, far_corners, backward(n, nu), plane);
    accumulate_transported(&leaf_pair, view_link_rows(&copy, links, forward(n, mu), nu), &leaf);
    load_far_corner(clover, far_corners, backward(backward(n, mu), nu), plane);
    accumulate_transported(clover, view_link_rows(&copy, links, n, mu), &leaf_pair);
    load_far_corner(&leaf, far_corners, backward(n, mu), plane);
    accumulate_transported(clover, view_link_rows(&copy, links, n, nu), &leaf);
}

DEVICE void reduce_observables(thread *self, site n, source links, target traces, target far_corners)
{
    real sums[SCRATCH_REALS];
    reload_reals(traces, make_layout(SCRATCH_REALS, DIRECTIONS), n, self->member, sums);
    real energy = REAL(0);
    real charge = REAL(0);
    FOR_MY_SHARE (self, pair, DUAL_PAIRS) {
        hermitian magnetic;
        hermitian electric;
        sum_clover(&magnetic, links, far_corners, n, pair);
        sum_clover(&electric, links, far_corners, n, DUAL_PAIRS + pair);
        energy += trace_product(magnetic, magnetic) + trace_product(electric, electric);
        charge += (pair == 1 ? REAL(-1) : REAL(1)) * trace_product(magnetic, electric);
    }
    reduce(self, n, PLAQUETTE_SLOT, sums[0] / (PLANES * NC));
    reduce(self, n, ENERGY_SLOT, energy / 64);
    reduce(self, n, CHARGE_SLOT, charge * REAL(1 / (256 * 3.14159265358979323846 * 3.14159265358979323846)));
}

DEVICE void at_site(thread *self, site n, source links, target traces, target far_corners)
{
    /* PoCL miscompiles the test of `active` in each access, in a kernel with reductions and two branches. */
    if (!n.active)
        return;
    if (self->arguments.counters.step == 0)
        store_plaquettes(self, n, links, traces, far_corners);
    else
        reduce_observables(self, n, links, traces, far_corners);
}
