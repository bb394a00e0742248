/* One stout step, or without STOUT one Runge-Kutta step of the Wilson flow, in place. A stage is
 *
 *     Y_mu(n) -> carry Y_mu(n) + Z_mu(n);   U_mu(n) -> exp(weight s Y_mu(n)) U_mu(n)
 *
 * where Z = TA(C U^+), C sums the six staples, and the scalar s is rho or h. A stout step has one stage of
 * weight 1, and a flow step Luescher's three. The links must be in SU(NC) to rounding, and are projected onto
 * it in the last stage.
 *
 * No staple is formed. Each plaquette is multiplied once, and serves the two links that start at its near
 * corner and the two that end at its far corner (see device_planes.h). With the sign + for mu < nu and - for
 * mu > nu,
 *
 *     2 Z_mu(n) / i = sum_nu +-F_munu(n) - U_mu(n) [sum_nu +-G_munu(n - nu)] U_mu(n)^+
 *
 * A stage's first launch adds the first sum to the accumulator, which holds 2 Y / i, and stores G. Its second
 * adds the rest and updates the link, and reads no other site's links. */
#include "kernels/flow/device_exponential.h"
#include "kernels/flow/device_planes.h"

#ifdef STOUT
enum { STAGES = 1 };
#else
enum { STAGES = 3 };
#endif

/* For a loop that calls an OUTLINED function, which a GPU would otherwise compile once for each iteration. */
#ifdef BACKEND_CPU
#define UNROLL_ON_CPU UNROLL
#else
#define UNROLL_ON_CPU NO_UNROLL
#endif

DEVICE real get_stage_weight(int stage)
{
    return STAGES == 1 ? REAL(1) : stage == 0 ? REAL(1.0 / 4) : stage == 1 ? REAL(8.0 / 9) : REAL(3.0 / 4);
}

/* For the stages after the first. */
DEVICE real get_stage_carry(int stage)
{
    return stage == 1 ? REAL(-17.0 / 32) : REAL(-32.0 / 27);
}

/* The sign of plane mu nu in the sums. */
DEVICE real get_orientation(int mu, int pair)
{
    return mu < get_other_direction(mu, pair) ? REAL(1) : REAL(-1);
}

DEVICE void update_accumulator(target accumulator, site n, int mu, int stage, hermitian near_sum)
{
    n.cached = true;
    if (stage > 0)
        near_sum = add_scaled_traceless(near_sum, get_stage_carry(stage),
                                        load_traceless(accumulator, n, mu, DIRECTIONS));
    store_traceless(accumulator, n, mu, DIRECTIONS, near_sum);
}

DEVICE void accumulate_plaquettes(const thread *self, site n, int stage, source links, target accumulator,
                                  target far_corners)
{
    plaquette_paths paths;
#if THREADS_PER_SITE == 1
    hermitian near_corners[PLANES];
    FOR_EACH (plane, PLANES) {
        multiply_paths(&paths, links, n, plane);
        if (plane < DIRECTIONS)
            prefetch_traceless(accumulator, n, plane, DIRECTIONS);
        project_near_corner(&near_corners[plane], &paths);
        store_far_corner(far_corners, n.index, plane, &paths);
    }
    FOR_EACH (mu, DIRECTIONS) {
        COMPILER_BARRIER();
        hermitian near_sum = make_empty_hermitian();
        FOR_EACH (pair, DUAL_PAIRS)
            near_sum =
                add_scaled_traceless(near_sum, get_orientation(mu, pair), near_corners[get_plane(mu, pair)]);
        update_accumulator(accumulator, n, mu, stage, near_sum);
    }
    (void)self;
#else
    /* A thread multiplies the three planes of its own link, so each plane is multiplied twice. Sharing F
     * would take as many instructions, and barriers that only one launch reaches, which PoCL miscompiles. */
    const int mu = self->member;
    hermitian near_sum = make_empty_hermitian();
    NO_UNROLL
    for (int pair = 0; pair < DUAL_PAIRS; pair++) {
        hermitian near_corner;
        multiply_paths(&paths, links, n, get_plane(mu, pair));
        project_near_corner(&near_corner, &paths);
        near_sum = add_scaled_traceless(near_sum, get_orientation(mu, pair), near_corner);
        if (mu < get_other_direction(mu, pair))
            store_far_corner(far_corners, n.index, get_plane(mu, pair), &paths);
    }
    update_accumulator(accumulator, n, mu, stage, near_sum);
#endif
}

/* Gram and Schmidt's method to first order, which squares the distance from the group and needs no root. */
DEVICE matrix reunitarize_link(matrix m)
{
    matrix projected = m;
    FOR_EACH (i, LEADING_ROWS) {
        real excess = REAL(-1);
        FOR_EACH (j, NC)
            excess = excess + m.e[i][j].re * m.e[i][j].re + m.e[i][j].im * m.e[i][j].im;
        FOR_EACH (j, NC)
            projected.e[i][j] = minus(m.e[i][j], scaled(excess / 2, m.e[i][j]));
        FOR_EACH (k, i) {
            number inner_product = times(m.e[i][0], conjugate(m.e[k][0]));
            FOR_EACH (j, NC - 1)
                inner_product = plus_times(inner_product, m.e[i][j + 1], conjugate(m.e[k][j + 1]));
            FOR_EACH (j, NC)
                projected.e[i][j] = minus_times(projected.e[i][j], inner_product, m.e[k][j]);
        }
    }
    return complete(projected);
}

OUTLINED void update_link(source links, target new_links, target accumulator, offset index, int mu,
                          const hermitian *far_sum, int stage, scalar step_size)
{
    const site n = make_local_site(index);
    matrix copy;
    const view link = view_link_rows(&copy, links, n, mu);
    const hermitian sum = add_transported(load_traceless(accumulator, n, mu, DIRECTIONS), link, far_sum);
    COMPILER_BARRIER();
    prefetch_traceless(accumulator, n, mu, DIRECTIONS);
    if (stage < STAGES - 1)
        store_traceless(accumulator, n, mu, DIRECTIONS, sum);
    const matrix increment =
        compute_exponential_increment(get_stage_weight(stage) * REAL(step_size / 2), sum);
    COMPILER_BARRIER();
    prefetch_viewed_link(link);
    const matrix rotated = multiply_leading_rows(&increment, link, true);
    if (stage < STAGES - 1)
        store_link(new_links, n, mu, complete(rotated));
    else
        store_link(new_links, n, mu, reunitarize_link(rotated));
}

DEVICE void update_links(const thread *self, site n, int stage, source links, target new_links,
                         target accumulator, target far_corners)
{
    UNROLL_ON_CPU
    for (int first = 0; first < DIRECTIONS; first += THREADS_PER_SITE) {
        const int mu = first + self->member;
        hermitian far_sum = make_empty_hermitian();
        FOR_EACH (pair, DUAL_PAIRS) {
            const int nu = get_other_direction(mu, pair);
            far_sum = add_scaled_traceless(
                far_sum, -get_orientation(mu, pair),
                load_traceless(far_corners, backward(n, nu), get_plane(mu, pair), PLANES));
        }
        update_link(links, new_links, accumulator, n.index, mu, &far_sum, stage, self->arguments.scalars[0]);
    }
}

/* On the read-only and texture paths the launches may alternate between two copies of the links. */
DEVICE void copy_links(const thread *self, site n, source links, target new_links)
{
    FOR_MY_SHARE (self, mu, DIRECTIONS) {
        real reals[RECON];
        load_reals(links, make_layout(RECON, DIRECTIONS), n, mu, reals);
        store_reals(new_links, make_layout(RECON, DIRECTIONS), n, mu, reals);
    }
}

DEVICE void at_site(thread *self, site n, source links, target new_links, target accumulator,
                    target far_corners)
{
    if (!n.active)
        return;
    const unsigned step = self->arguments.counters.step;
    const int stage = STAGES == 1 ? 0 : (int)step / 2;
    if (step % 2) {
        update_links(self, n, stage, links, new_links, accumulator, far_corners);
        return;
    }
    accumulate_plaquettes(self, n, stage, links, accumulator, far_corners);
    if (LOAD_READONLY || LOAD_TEXTURE)
        copy_links(self, n, links, new_links);
}
