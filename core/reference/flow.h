/* Stout smearing, the Wilson flow and the clover observables, for SU(2) and SU(3).
 *
 * Z_mu(n) = TA(C U_mu(n)^+), where C sums the six 3-staples from n to n + mu, and TA(M) is (M - M^+) / 2 less
 * its trace. On a local lattice all ranks make each call together, and the call exchanges the halos. */
#ifndef CORE_REFERENCE_FLOW_H
#define CORE_REFERENCE_FLOW_H

#include "core/reference/matrix.h"

/* exp(x) for a traceless anti-Hermitian x. The result is in the group for any finite x, and its error is a
 * few roundings of max(1, |x|). */
struct matrix compute_reference_exponential(struct matrix x, int colors);

/* The workspace of a step on `links`, unallocated: one element of the Lie algebra for each link. */
static inline struct field make_exponent_field(const struct field *links)
{
    return (struct field){links->lattice, links->colors, ELEMENT_REALS, DIRECTIONS, nullptr};
}

/* U -> exp(rho Z) U, with every Z taken from the old links. Overwrites `exponents`. */
void apply_reference_stout_step(struct field *links, double rho, struct field *exponents);

/* Luescher's Runge-Kutta step of length h for dU/dt = Z U. With Z_i = h Z(U_i),
 *
 *     U_1 = exp(Z_0 / 4) U_0
 *     U_2 = exp(8/9 Z_1 - 17/36 Z_0) U_1
 *     U_3 = exp(3/4 Z_2 - 8/9 Z_1 + 17/36 Z_0) U_2
 *
 * Overwrites `exponents`. */
void apply_reference_flow_step(struct field *links, double h, struct field *exponents);

/* G_munu(n) is TA of the mean of the four plaquettes at n that are oriented as U_mu U_nu U_mu^+ U_nu^+. */
struct clover_observables {
    double energy; /* E = -mean_n sum_(mu<nu) tr G_munu^2 */
    double charge; /* Q = -(1 / (4 pi^2)) sum_n tr[G_xy G_zt - G_xz G_yt + G_yz G_xt] */
};

struct clover_observables compute_reference_clover_observables(const struct field *links);

#endif
