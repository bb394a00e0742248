#include "core/algorithms/dense.h"

#include <lapacke.h>
#include <string.h>

/* LAPACK's arguments for a matrix. */
#define DATA(a) (a)->column[0], DENSE_SIZE

void dense_multiply(const struct dense *a, const struct dense *b, struct dense *product)
{
    *product = (struct dense){.rows = a->rows, .columns = b->columns};
    for (int j = 0; j < b->columns; j++)
        for (int k = 0; k < MIN(a->columns, b->rows); k++)
            for (int i = 0; i < a->rows; i++)
                product->column[j][i] += a->column[k][i] * b->column[j][k];
}

void dense_multiply_adjoint(const struct dense *a, const struct dense *b, struct dense *product)
{
    *product = (struct dense){.rows = a->columns, .columns = b->columns};
    for (int j = 0; j < b->columns; j++)
        for (int i = 0; i < a->columns; i++)
            for (int k = 0; k < MIN(a->rows, b->rows); k++)
                product->column[j][i] += conj(a->column[i][k]) * b->column[j][k];
}

bool dense_invert(const struct dense *a, struct dense *inverse)
{
    lapack_int pivots[DENSE_SIZE];
    *inverse = *a;
    const int size = inverse->rows = inverse->columns = MIN(a->rows, a->columns);
    return LAPACKE_zgetrf(LAPACK_COL_MAJOR, size, size, DATA(inverse), pivots) == 0 &&
           LAPACKE_zgetri(LAPACK_COL_MAJOR, size, DATA(inverse), pivots) == 0;
}

bool dense_orthonormalize(struct dense *a)
{
    double complex reflectors[DENSE_SIZE];
    return LAPACKE_zgeqrf(LAPACK_COL_MAJOR, a->rows, a->columns, DATA(a), reflectors) == 0 &&
           LAPACKE_zungqr(LAPACK_COL_MAJOR, a->rows, a->columns, a->columns, DATA(a), reflectors) == 0;
}

bool dense_solve_least_squares(const struct dense *a, const double complex *b, double complex *y,
                               double complex *residual, struct dense *work)
{
    double complex solution[DENSE_SIZE];
    *work = *a;
    memcpy(solution, b, (size_t)a->rows * sizeof *b);
    if (LAPACKE_zgels(LAPACK_COL_MAJOR, 'N', a->rows, a->columns, 1, DATA(work), solution, DENSE_SIZE) != 0)
        return false;
    memcpy(y, solution, (size_t)a->columns * sizeof *y);
    memcpy(residual, b, (size_t)a->rows * sizeof *b);
    for (int j = 0; j < a->columns; j++)
        for (int i = 0; i < a->rows; i++)
            residual[i] -= a->column[j][i] * y[j];
    return true;
}

bool dense_find_eigenpairs(struct dense *a, int count, double complex *values, struct dense *vectors,
                           struct dense *work)
{
    double complex lambda[DENSE_SIZE];
    if (LAPACKE_zgeev(LAPACK_COL_MAJOR, 'N', 'V', a->columns, DATA(a), lambda, nullptr, 1, DATA(work)) != 0)
        return false;
    *vectors = (struct dense){.rows = a->columns, .columns = count};
    for (int k = 0; k < count; k++) {
        int smallest = 0;
        for (int j = 1; j < a->columns; j++)
            smallest = cabs(lambda[j]) < cabs(lambda[smallest]) ? j : smallest;
        values[k] = lambda[smallest];
        lambda[smallest] = INFINITY;
        memcpy(vectors->column[k], work->column[smallest], (size_t)a->columns * sizeof *values);
    }
    return true;
}

bool dense_factor(struct dense *a, int *rows)
{
    lapack_int pivots[DENSE_SIZE];
    if (LAPACKE_zgetrf(LAPACK_COL_MAJOR, a->rows, a->columns, DATA(a), pivots) != 0)
        return false;
    for (int i = 0; i < a->columns; i++) {
        const int displaced = rows[i];
        rows[i] = rows[pivots[i] - 1];
        rows[pivots[i] - 1] = displaced;
    }
    return true;
}
