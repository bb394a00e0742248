/* The hopping term
 *
 *     H psi(n) = sum_mu (1 - gamma_mu) U_mu(n) psi(n + mu) + (1 + gamma_mu) U_mu(n - mu)^+ psi(n - mu)
 *
 * Each term acts on two spins. Lanes are exchanged, and boundaries applied, on those two. */
#ifndef KERNELS_WILSON_DEVICE_HOP_H
#define KERNELS_WILSON_DEVICE_HOP_H

#include "kernels/wilson/device_neighbour.h"
#include "kernels/wilson/device_prefetch.h"
#include "kernels/wilson/device_projection.h"

/* The kernel defines a type `operand`, for the spinor at a neighbour, and these. */
DEVICE operand get_hop_operand(const thread *self, source field, site m, int mu);
DEVICE real get_operand_real(const thread *self, const operand *psi, int k);
DEVICE real get_operand_scale(const operand *psi);

/* A pass takes its spins through all directions, with the sums of the upper ones in registers. Both spins
 * need 30 registers, and share each load of a link. One needs 15. */
#define PASS_SPINS (2 / SPIN_PASSES)

/* A CPU has no registers to complete a link in while it holds the sums. */
#ifdef BACKEND_CPU
#define PREPARES_LINKS_FIRST LINK_NEEDS_COPY
#else
#define PREPARES_LINKS_FIRST 0
#endif

DEVICE bool is_cut(int mu)
{
    return get_site_map().cut >> mu & 1;
}

/* Maps the lanes of an outer site across the sublattice's edge to those of its neighbour. */
DEVICE real swap_edge_lanes(real value, int mu)
{
    return get_site_map().lane_bit[mu] ? swap_lanes(value, (int)get_site_map().lane_bit[mu]) : value;
}

/* A term that leaves the block is dropped where the lattice is cut, and negated where it wraps in time. */
DEVICE real apply_boundary_real(real value, mask left, int mu)
{
    value = swap_edge_lanes(value, mu);
    return is_cut(mu) ? zero_where(left, value) : mu == DIR_T ? choose(left, -value, value) : value;
}

DEVICE void apply_boundary(number *z, int count, unsigned leaving, int mu, bool ahead)
{
    const mask left =
        make_lane_mask(get_site_map().lane_bit[mu] ? get_half_lanes(get_site_map(), mu, ahead) : leaving);
    if (leaving)
        FOR_EACH (i, count)
            z[i] =
                make_number(apply_boundary_real(z[i].re, left, mu), apply_boundary_real(z[i].im, left, mu));
}

DEVICE number get_operand_number(const thread *self, const operand *psi, int spin, int j)
{
    return make_number(get_operand_real(self, psi, 2 * (NC * spin + j)),
                       get_operand_real(self, psi, 2 * (NC * spin + j) + 1));
}

DEVICE number project_operand(const thread *self, const operand *psi, int mu, bool ahead, int spin, int j)
{
    return (
        scaled(get_operand_scale(psi) * LINK_SCALE,
               add_times_i_power(get_operand_number(self, psi, spin, j), get_partner_power(mu, ahead, spin),
                                 get_operand_number(self, psi, get_partner_spin(mu, spin), j))));
}

/* One of the eight terms. */
typedef struct {
    int mu;
    bool ahead, has_local_link;
    unsigned leaving;
    site neighbour, link_site;
    int link;
} term;

DEVICE term make_term(site n, int mu, bool ahead)
{
    const site m = get_stored_neighbour(n, mu, ahead);
    const term found = {mu,
                        ahead,
                        ahead || BOTH_ENDS,
                        get_crossing_lanes(get_site_map(), n.outer_site, mu, ahead),
                        m,
                        ahead || BOTH_ENDS ? n : m,
                        BOTH_ENDS && !ahead ? DIRECTIONS + mu : mu};
    return found;
}

/* Whether the term is this thread's, and stays within the block in some lane. */
DEVICE bool is_term_taken(const thread *self, term t)
{
    return (THREADS_PER_SITE <= DIRECTIONS || self->member % 2 == t.ahead) &&
           !(is_cut(t.mu) && !get_site_map().lane_bit[t.mu] && t.leaving == get_all_lanes(get_site_map()));
}

/* The term from behind initialises the products, and the one from ahead is subtracted from them. With the
 * site's own link the boundary comes before the product, and with the neighbour's, which only the first uses,
 * after it. */
DEVICE void multiply_term(const thread *self, color_vector *products, const prefetch_target *upcoming, term t,
                          real *copy, source links, source field, int pass)
{
    if (!PREPARES_LINKS_FIRST)
        prepare_link(copy, links, t.link_site, t.link);
    const link_view u = view_link_rows(copy, links, t.link_site, t.link);
    const operand psi = get_hop_operand(self, field, t.neighbour, t.mu);
    FOR_EACH (j, NC) {
        number z[PASS_SPINS];
        COMPILER_BARRIER();
        FOR_EACH (k, PASS_SPINS) {
            prefetch_target_chunk(upcoming,
                                  (((pass * DIRECTIONS + t.mu) * 2 + t.ahead) * NC + j) * PASS_SPINS + k);
            z[k] = project_operand(self, &psi, t.mu, t.ahead, pass + k, j);
        }
        if (t.has_local_link)
            apply_boundary(z, PASS_SPINS, t.leaving, t.mu, t.ahead);
        add_column(products, PASS_SPINS, t.ahead, u, !t.ahead, j, z);
    }
    FOR_EACH (k, t.has_local_link ? 0 : PASS_SPINS)
        apply_boundary(products[k].e, NC, t.leaving, t.mu, t.ahead);
}

/* With B and A the products from behind and ahead, the upper spins gain B + A and the lower ones a phase
 * times B - A. The first is taken as 2 B - (B - A), so one set of registers serves both products, and the
 * lower spins, which a CPU keeps in memory, are updated once. */
DEVICE void add_direction(const thread *self, color_vector *upper, spinor *sum,
                          const prefetch_target *upcoming, real (*copies)[MATRIX_REALS], source links,
                          source field, site n, int mu, int pass)
{
    const term behind = make_term(n, mu, false);
    const term ahead = make_term(n, mu, true);
    color_vector products[PASS_SPINS];
    FOR_EACH (k, PASS_SPINS)
        products[k] = make_zero_spinor().e[0];
    if (is_term_taken(self, behind))
        multiply_term(self, products, upcoming, behind, copies[DIRECTIONS + mu], links, field, pass);
    FOR_EACH (k, PASS_SPINS * NC) {
        const number b = products[k / NC].e[k % NC];
        number *entry = &upper[k / NC].e[k % NC];
        *entry = compute_in_order(plus(*entry, scaled(REAL(2), b)));
    }
    if (is_term_taken(self, ahead))
        multiply_term(self, products, upcoming, ahead, copies[mu], links, field, pass);
    const bool is_first = THREADS_PER_SITE == 1 && pass == 0 && mu % (2 * PASS_SPINS) == 0;
    FOR_EACH (k, PASS_SPINS * NC) {
        const number difference = products[k / NC].e[k % NC];
        number *entry = &upper[k / NC].e[k % NC];
        *entry = compute_in_order(minus(*entry, difference));
        add_to_lower_spin(sum, is_first, difference, mu, false, pass + k / NC, k % NC);
    }
}

/* A CPU prepares all eight links first, in one short loop. */
DEVICE void prepare_links(real (*copies)[MATRIX_REALS], source links, site n)
{
    offset behind[DIRECTIONS];
    FOR_EACH (mu, DIRECTIONS)
        behind[mu] = get_stored_neighbour(n, mu, false).index;
    FOR_EACH_ROLLED (link, 2 * DIRECTIONS) {
        if (!BOTH_ENDS && link >= DIRECTIONS)
            n.index = behind[link - DIRECTIONS];
        prepare_link(copies[link], links, n, BOTH_ENDS ? link : link % DIRECTIONS);
    }
}

/* The terms that stay within the block. Every thread of a GPU's block must call it. The clover
 * term is only prefetched. */
DEVICE void apply_hop(const thread *self, spinor *sum, source links, source clover, source field, site n)
{
    real copies[2 * DIRECTIONS][MATRIX_REALS];
    const prefetch_target upcoming = get_prefetch_target(links, clover, field, n);
    (void)clover;
    if (THREADS_PER_SITE > 1)
        *sum = make_zero_spinor();
    if (PREPARES_LINKS_FIRST)
        prepare_links(copies, links, n);
    FOR_EACH (pass, SPIN_PASSES) {
        color_vector upper[PASS_SPINS];
        FOR_EACH (k, PASS_SPINS)
            upper[k] = make_zero_spinor().e[0];
        /* Not member % DIRECTIONS, which LLVM turns into a 2-bit switch that Oclgrind 21.10 misreads. */
        FOR_EACH (mu, DIRECTIONS)
            if (THREADS_PER_SITE == 1 || mu == self->member * DIRECTIONS / THREADS_PER_SITE)
                add_direction(self, upper, sum, &upcoming, copies, links, field, n, mu, pass);
        FOR_EACH (k, PASS_SPINS)
            sum->e[pass + k] = upper[k];
        COMPILER_BARRIER();
    }
    FOR_EACH (spin, SPINS)
        sum_row_over_site(self, sum->e[spin].e);
}

#endif
