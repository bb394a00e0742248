/* The small complex matrices of a Krylov space, over LAPACKE. */
#ifndef CORE_ALGORITHMS_DENSE_H
#define CORE_ALGORITHMS_DENSE_H

#include "core/algorithms/krylov.h"

enum { DENSE_SIZE = MAX_RESTART + 1 };

struct dense {
    int rows, columns;
    double complex column[DENSE_SIZE][DENSE_SIZE];
};

/* Results must not alias arguments. A function returns false for a singular matrix or a NaN. */

/* a b and a^+ b. If the inner dimensions differ, the sums run over the smaller. */
void dense_multiply(const struct dense *a, const struct dense *b, struct dense *product);
void dense_multiply_adjoint(const struct dense *a, const struct dense *b, struct dense *product);

/* Inverts the leading square submatrix. */
bool dense_invert(const struct dense *a, struct dense *inverse);

/* Replaces the columns by orthonormal ones that span the same nested spaces. */
bool dense_orthonormalize(struct dense *a);

/* Finds the y that minimises |b - a y|, and sets `residual` to b - a y. `work` is overwritten. */
bool dense_solve_least_squares(const struct dense *a, const double complex *b, double complex *y,
                               double complex *residual, struct dense *work);

/* The `count` eigenpairs of smallest magnitude, smallest first. `a` and `work` are overwritten. */
bool dense_find_eigenpairs(struct dense *a, int count, double complex *values, struct dense *vectors,
                           struct dense *work);

/* Factors a, with its rows in the order that `rows` receives, as L U in place. L has a unit diagonal. */
bool dense_factor(struct dense *a, int *rows);

#endif
