/* The Wilson-clover operator, antiperiodic in time: D = A - H / 2, with
 *
 *     A(n) = 4 + m0 + csw (i / 4) sum_(mu, nu) sigma_munu F_munu(n)
 *     H psi(n) = sum_mu (1 - gamma_mu) U_mu(n) psi(n + mu) + (1 + gamma_mu) U_mu(n - mu)^+ psi(n - mu)
 */
#ifndef CORE_REFERENCE_WILSON_H
#define CORE_REFERENCE_WILSON_H

#include "core/reference/spinor.h"

extern const double complex gamma_matrices[DIRECTIONS][SPINS][SPINS];

struct wilson {
    const struct field *links;
    double mass, csw;
    /* NULL, or A as compute_clover_field leaves it with nothing inverted, which saves building it again. */
    const struct field *clover;
};

/* A(n) has a Hermitian block for each chirality, whose index is 3 spin + colour. */
enum { CHIRAL_SIZE = SPINOR_SIZE / 2 };

struct clover {
    double complex e[2][CHIRAL_SIZE][CHIRAL_SIZE];
};

/* NaN where it is singular. */
struct clover clover_invert(struct clover a);
struct spinor clover_apply(const struct clover *a, struct spinor psi);
struct clover clover_load(const struct field *field, int64_t site);

/* Holds A(n), but its inverse on the sites of the given parity, which may be -1 for none. */
void compute_clover_field(const struct wilson *wilson, int inverted_parity, struct field *clover);

/* H psi(n), on fields whose halos are up to date. If `block` is given, without the terms that cross from one
 * such block to another. */
struct spinor apply_reference_hop(const struct field *links, const struct field *psi, struct point n,
                                  const struct lattice *block);

/* D psi(n) */
struct spinor apply_reference_dirac(const struct wilson *wilson, const struct field *psi, struct point n);

double compute_reference_norm(const struct field *psi);

/* |b - D x|. `residual` may be NULL. */
double compute_reference_residual(const struct wilson *wilson, const struct field *b, const struct field *x,
                                  const struct field *residual);

/* Adds this rank's sum of |psi|^2 on each time slice to `slices`. */
void add_slice_norms(const struct field *psi, double *slices);

/* Also adds this rank's squared norms of the residual to `slices`, unless that is NULL. */
double compute_residual_by_slice(const struct wilson *wilson, const struct field *b, const struct field *x,
                                 const struct field *residual, double *slices);

#endif
