#include "variants/device/dialect.h"

#ifdef PLAQUETTE
/* Scheduling would interleave the six planes, and spill their matrices. */
DISABLE_EARLY_SCHEDULING

/* U_mu(n) U_nu(n + mu) */
DEVICE matrix multiply_corner(source links, site n, int mu, int nu)
{
    return mul_group(load_link(links, n, mu), load_link(links, forward(n, mu), nu));
}

/* Re tr[U_mu(n) U_nu(n + mu) U_mu(n + nu)^+ U_nu(n)^+] / Nc, in the planes xy, yz, zx, then xt, yt, zt. */
DEVICE void at_site(thread *self, site n, source links)
{
    real spatial = REAL(0);
    real temporal = REAL(0);
    FOR_MY_SHARE (self, plane, 6) {
        const int mu = plane % 3;
        const int nu = plane < 3 ? (plane + 1) % 3 : DIR_T;
        const real loop = overlap(multiply_corner(links, n, mu, nu), multiply_corner(links, n, nu, mu));
        if (plane < 3)
            spatial += loop;
        else
            temporal += loop;
    }
    reduce(self, n, 0, spatial / (3 * NC));
    reduce(self, n, 1, temporal / (3 * NC));
}
#else
/* P(n) = tr[U_t(n) U_t(n + t) ... U_t(n + (Nt - 1) t)] / Nc. Only the rows that complete() needs are used. */
DEVICE void at_site(thread *self, site n, source links, target lines)
{
    matrix product = identity();
    scalar weight = 1;
#if SPLIT >> 3
    /* In every launch each sublattice's segment of the line moves back by one, and multiplies the product
     * there. */
    enum { SEGMENT, PRODUCT, LINE_ELEMENTS };
    const bool first = self->arguments.counters.step == 0;
    site m = n;
    for (unsigned t = 0; t < get_site_map().extent[DIR_T]; t++, m = forward(m, DIR_T))
        if (first)
            product = mul_group(product, load_link(links, m, DIR_T));
    if (!first)
        product = reload_matrix(lines, m, SEGMENT, LINE_ELEMENTS);
    store_encoded(lines, n, SEGMENT, LINE_ELEMENTS, MATRIX_REALS, product);
    if (!first)
        product = mul_group(reload_matrix(lines, n, PRODUCT, LINE_ELEMENTS), product);
    store_encoded(lines, n, PRODUCT, LINE_ELEMENTS, MATRIX_REALS, product);
#else
    /* If time is halved among the lanes, each multiplies its half and takes the other from its partner. If
     * that half is twisted, the partner is in another outer site, and one of the two computes both. */
    const int bit = (int)get_site_map().lane_bit[DIR_T];
    const bool twisted = get_site_map().twisted & (unsigned)bit;
    if (twisted && get_lexical_index(get_site_map(), twist(get_site_map(), n.outer_site)) <
                       get_lexical_index(get_site_map(), n.outer_site))
        return;
    weight = twisted ? 2 : 1;
    for (int t = 0; t < (bit && !twisted ? NT / 2 : NT); t++, n = forward(n, DIR_T))
        product = mul_group(product, load_link(links, n, DIR_T));
    if (bit && !twisted) {
        matrix other;
        FOR_EACH (k, NC * NC) {
            const number z = product.e[k / NC][k % NC];
            other.e[k / NC][k % NC] = make_number(swap_lanes(z.re, bit), swap_lanes(z.im, bit));
        }
        product = mul_group(product, other);
    }
    (void)lines;
#endif
    const number loop = trace(product);
    reduce(self, n, 0, weight * loop.re / NC);
    reduce(self, n, 1, weight * loop.im / NC);
}
#endif
