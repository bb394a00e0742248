/* Colour matrices for the reference. An SU(2) matrix is the upper left corner of a 3 x 3 one whose other
 * entries are zero, which products, sums and traces preserve. */
#ifndef CORE_REFERENCE_MATRIX_H
#define CORE_REFERENCE_MATRIX_H

#include "core/field.h"

#include <complex.h>
#include <string.h>

struct matrix {
    double complex e[MAX_COLORS][MAX_COLORS];
};

static inline struct matrix matrix_load(const struct field *field, int64_t site, int index)
{
    const double *reals = field_at(field, site, index);
    struct matrix m;
    if (field->colors == MAX_COLORS) {
        memcpy(m.e, reals, sizeof m.e);
        return m;
    }
    memset(&m, 0, sizeof m);
    memcpy(m.e[0], reals, 4 * sizeof(double));
    memcpy(m.e[1], reals + 4, 4 * sizeof(double));
    return m;
}

static inline void matrix_store(struct field *field, int64_t site, int index, struct matrix m)
{
    double *reals = field_at(field, site, index);
    if (field->colors == MAX_COLORS) {
        memcpy(reals, m.e, sizeof m.e);
        return;
    }
    memcpy(reals, m.e[0], 4 * sizeof(double));
    memcpy(reals + 4, m.e[1], 4 * sizeof(double));
}

static inline struct matrix matrix_unit(int colors)
{
    struct matrix m = {0};
    for (int i = 0; i < colors; i++)
        m.e[i][i] = 1;
    return m;
}

static inline struct matrix matrix_product(struct matrix a, struct matrix b)
{
    struct matrix c;
    for (int i = 0; i < MAX_COLORS; i++)
        for (int j = 0; j < MAX_COLORS; j++)
            c.e[i][j] = a.e[i][0] * b.e[0][j] + a.e[i][1] * b.e[1][j] + a.e[i][2] * b.e[2][j];
    return c;
}

static inline struct matrix matrix_adjoint(struct matrix a)
{
    struct matrix c;
    for (int i = 0; i < MAX_COLORS; i++)
        for (int j = 0; j < MAX_COLORS; j++)
            c.e[i][j] = conj(a.e[j][i]);
    return c;
}

/* a + s b */
static inline struct matrix matrix_add(struct matrix a, double s, struct matrix b)
{
    for (int i = 0; i < MAX_COLORS; i++)
        for (int j = 0; j < MAX_COLORS; j++)
            a.e[i][j] += s * b.e[i][j];
    return a;
}

static inline double complex matrix_trace(struct matrix a)
{
    return a.e[0][0] + a.e[1][1] + a.e[2][2];
}

/* Re tr[a b^+] */
static inline double matrix_dot(struct matrix a, struct matrix b)
{
    double sum = 0;
    for (int i = 0; i < MAX_COLORS; i++)
        for (int j = 0; j < MAX_COLORS; j++)
            sum += creal(a.e[i][j] * conj(b.e[i][j]));
    return sum;
}

static inline double matrix_norm2(struct matrix a)
{
    return matrix_dot(a, a);
}

static inline double matrix_distance(struct matrix a, struct matrix b)
{
    return sqrt(matrix_norm2(matrix_add(a, -1, b)));
}

/* Sets the last row to the one that gives determinant 1, if the others are orthonormal. */
static inline struct matrix matrix_complete(struct matrix m, int colors)
{
    if (colors == 2) {
        m.e[1][0] = -conj(m.e[0][1]);
        m.e[1][1] = conj(m.e[0][0]);
        return m;
    }
    for (int j = 0; j < 3; j++)
        m.e[2][j] =
            conj(m.e[0][(j + 1) % 3] * m.e[1][(j + 2) % 3] - m.e[0][(j + 2) % 3] * m.e[1][(j + 1) % 3]);
    return m;
}

static inline double complex compute_row_product(const double complex *a, const double complex *b)
{
    return conj(a[0]) * b[0] + conj(a[1]) * b[1] + conj(a[2]) * b[2];
}

/* A group element, by Gram and Schmidt's method on the rows. */
static inline struct matrix matrix_project(struct matrix m, int colors)
{
    for (int i = 0; i < colors - 1; i++) {
        for (int k = 0; k < i; k++) {
            const double complex projection = compute_row_product(m.e[k], m.e[i]);
            for (int j = 0; j < MAX_COLORS; j++)
                m.e[i][j] -= projection * m.e[k][j];
        }
        const double scale = 1 / sqrt(creal(compute_row_product(m.e[i], m.e[i])));
        for (int j = 0; j < MAX_COLORS; j++)
            m.e[i][j] *= scale;
    }
    return matrix_complete(m, colors);
}

#endif
