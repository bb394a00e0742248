/* Complex numbers, colour vectors and NC x NC matrices. */
#ifndef VARIANTS_DEVICE_ALGEBRA_H
#define VARIANTS_DEVICE_ALGEBRA_H

#include "variants/device/real.h"

typedef struct {
    real re, im;
} number;

typedef struct {
    number e[NC];
} color_vector;

typedef struct {
    number e[NC][NC];
} matrix;

/* On the CPU the root and the reciprocal run side by side, which shortens a chain of normalisations. */
DEVICE real compute_inverse_root(real value)
{
#ifdef BACKEND_CPU
    return square_root(value) * (1 / value);
#else
    return 1 / square_root(value);
#endif
}

DEVICE number make_number(real re, real im)
{
    const number z = {re, im};
    return z;
}

DEVICE number conjugate(number a)
{
    return make_number(a.re, -a.im);
}

DEVICE number negated(number a)
{
    return make_number(-a.re, -a.im);
}

DEVICE number plus(number a, number b)
{
    return make_number(a.re + b.re, a.im + b.im);
}

DEVICE number minus(number a, number b)
{
    return make_number(a.re - b.re, a.im - b.im);
}

DEVICE number scaled(real s, number a)
{
    return make_number(s * a.re, s * a.im);
}

DEVICE number times(number a, number b)
{
    return make_number(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* sum + a b, in the order that makes four fused operations. */
DEVICE number plus_times(number sum, number a, number b)
{
    return make_number(sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re);
}

/* sum - a b */
DEVICE number minus_times(number sum, number a, number b)
{
    return make_number(sum.re - a.re * b.re + a.im * b.im, sum.im - a.re * b.im - a.im * b.re);
}

DEVICE real magnitude2(number a)
{
    return a.re * a.re + a.im * a.im;
}

DEVICE matrix diagonal(real value)
{
    matrix m;
    FOR_EACH (i, NC)
        FOR_EACH (j, NC)
            m.e[i][j] = make_number(i == j ? value : REAL(0), REAL(0));
    return m;
}

/* Adding to -0, unlike adding to 0, changes nothing, so the compiler leaves the first addition out. */
DEVICE matrix make_empty_matrix_sum(void)
{
    matrix m;
    FOR_EACH (i, NC)
        FOR_EACH (j, NC)
            m.e[i][j] = make_number(-REAL(0), -REAL(0));
    return m;
}

DEVICE matrix identity(void)
{
    return diagonal(REAL(1));
}

DEVICE matrix adjoint(matrix a)
{
    matrix c;
    FOR_EACH (i, NC)
        FOR_EACH (j, NC)
            c.e[i][j] = conjugate(a.e[j][i]);
    return c;
}

DEVICE matrix add(matrix a, matrix b)
{
    FOR_EACH (i, NC)
        FOR_EACH (j, NC)
            a.e[i][j] = plus(a.e[i][j], b.e[i][j]);
    return a;
}

/* a + s b */
DEVICE matrix add_scaled(matrix a, real s, matrix b)
{
    FOR_EACH (i, NC)
        FOR_EACH (j, NC)
            a.e[i][j] = plus(a.e[i][j], scaled(s, b.e[i][j]));
    return a;
}

DEVICE matrix mul(matrix a, matrix b)
{
    matrix c;
    FOR_EACH (i, NC)
        FOR_EACH (j, NC) {
            c.e[i][j] = times(a.e[i][0], b.e[0][j]);
            FOR_EACH (k, NC - 1)
                c.e[i][j] = plus_times(c.e[i][j], a.e[i][k + 1], b.e[k + 1][j]);
        }
    return c;
}

/* v w^+ */
DEVICE matrix outer_product(color_vector v, color_vector w)
{
    matrix c;
    FOR_EACH (i, NC)
        FOR_EACH (j, NC)
            c.e[i][j] = times(v.e[i], conjugate(w.e[j]));
    return c;
}

DEVICE number trace(matrix a)
{
    number sum = a.e[0][0];
    FOR_EACH (i, NC - 1)
        sum = plus(sum, a.e[i + 1][i + 1]);
    return sum;
}

/* Re tr[a b^+] */
DEVICE real overlap(matrix a, matrix b)
{
    real sum = REAL(0);
    FOR_EACH (i, NC) {
        real row = a.e[i][0].re * b.e[i][0].re + a.e[i][0].im * b.e[i][0].im;
        FOR_EACH (j, NC - 1)
            row = row + a.e[i][j + 1].re * b.e[i][j + 1].re + a.e[i][j + 1].im * b.e[i][j + 1].im;
        sum += row;
    }
    return sum;
}

/* Sets the last row of a group element from the others. */
DEVICE matrix complete(matrix m)
{
#if NC == 2
    m.e[1][0] = negated(conjugate(m.e[0][1]));
    m.e[1][1] = conjugate(m.e[0][0]);
#else
    FOR_EACH (j, 3) {
        const int k = (j + 1) % 3;
        const int l = (j + 2) % 3;
        const number a = m.e[0][k];
        const number b = m.e[1][l];
        const number c = m.e[0][l];
        const number d = m.e[1][k];
        m.e[2][j] = make_number(a.re * b.re - a.im * b.im - c.re * d.re + c.im * d.im,
                                c.re * d.im + c.im * d.re - a.re * b.im - a.im * b.re);
    }
#endif
    return m;
}

/* The product of two group elements, whose last row is cheaper to complete than to multiply. */
DEVICE matrix mul_group(matrix a, matrix b)
{
    return complete(mul(a, b));
}

/* A group element near m, by Gram and Schmidt's method on the rows. */
DEVICE matrix project(matrix m)
{
    FOR_EACH (i, NC - 1) {
        FOR_EACH (k, i) {
            number inner_product = times(m.e[i][0], conjugate(m.e[k][0]));
            FOR_EACH (j, NC - 1)
                inner_product = plus_times(inner_product, m.e[i][j + 1], conjugate(m.e[k][j + 1]));
            FOR_EACH (j, NC)
                m.e[i][j] = minus_times(m.e[i][j], inner_product, m.e[k][j]);
        }
        real norm2 = magnitude2(m.e[i][0]);
        FOR_EACH (j, NC - 1)
            norm2 += magnitude2(m.e[i][j + 1]);
        const real scale = compute_inverse_root(norm2);
        FOR_EACH (j, NC)
            m.e[i][j] = scaled(scale, m.e[i][j]);
    }
    return complete(m);
}

#endif
