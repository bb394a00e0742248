/* The asqtad fermion force. With W = eta U the links times the staggered phases, F_mu the sum of the paths of
 * W from n to n + mu, and N_mu the Naik path,
 *
 *     B = sum_k r_k sum_(n, mu) (-1)^n Re X_k(n)^+ [F_mu(n) X_k(n + mu) + N_mu(n) X_k(n + 3 mu)]
 *
 * Under W -> exp(s T) W, dB/ds = sum Re tr[T G], and the force is the traceless anti-Hermitian part of G. */
#ifndef CORE_REFERENCE_FORCE_H
#define CORE_REFERENCE_FORCE_H

#include "core/field.h"

/* Matrices per site in the work field. */
enum { FORCE_WORK = 8 };

/* Of a path's product of W. */
struct path_coefficients {
    double one_link, naik, three_staple, five_staple, seven_staple, lepage;
};

/* Adds the force to the momenta. `vectors` has one element a site for each residue. The extents are even. */
void add_reference_force(struct field *momenta, const struct field *links, const struct field *vectors,
                         const double *residues, struct path_coefficients coefficients, struct field *work);

#endif
