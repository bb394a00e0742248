/* exp(i Q) for a traceless Hermitian Q, with no elementary function.
 *
 * By the Cayley-Hamilton theorem Q^3 = c1 Q + c0, where c1 = tr Q^2 / 2 and c0 = tr Q^3 / 3 (for SU(2), 0).
 * Every power series in Q is therefore f0 + f1 Q + f2 Q^2, and is summed on those three coefficients. A large
 * Q is halved until the series is exact to rounding, and the coefficients are then squared as often. They are
 * those of exp(i Q) - 1, so that a SIMD lane with a small Q loses no accuracy by its neighbours' halvings. */
#ifndef KERNELS_FLOW_DEVICE_EXPONENTIAL_H
#define KERNELS_FLOW_DEVICE_EXPONENTIAL_H

#include "kernels/flow/device_hermitian.h"
#include "variants/device/functions.h"

/* The eigenvalues' squares are at most 4 c1 / 3. Up to MAX_SERIES_C1, the first omitted term is below a
 * quarter of the precision's epsilon. MAX_HALVINGS ends the loop where c1 is infinite. */
enum { SERIES_DEGREE = BY_PRECISION(7, 12), MAX_HALVINGS = 64 };
#define MAX_SERIES_C1 BY_PRECISION(0.135, 0.075)

typedef struct {
    number f[3];
} quadratic;

DEVICE hermitian square_traceless(hermitian q)
{
    hermitian square;
    FOR_EACH (i, NC)
        square.diagonal[i] = q.diagonal[i] * q.diagonal[i];
    FOR_EACH (j, NC)
        FOR_EACH (i, j) {
            const number entry = get_entry(&q, i, j);
            square.diagonal[i] += magnitude2(entry);
            square.diagonal[j] += magnitude2(entry);
#if NC == 3
            const int k = 3 - i - j;
            square.upper[i + j - 1] =
                plus_times(scaled(-q.diagonal[k], entry), get_entry(&q, i, k), get_entry(&q, k, j));
#else
            square.upper[0] = make_number(REAL(0), REAL(0));
#endif
        }
    return square;
}

/* The real or imaginary part of i^k / k!, and 0 for k = 0. */
DEVICE real get_series_coefficient(int k, bool imaginary)
{
    return k == 0 || k % 2 != imaginary ? -REAL(0)
                                        : REAL(k & 2 ? -get_inverse_factorial(k) : get_inverse_factorial(k));
}

/* cos Q - 1, or with `imaginary` sin Q, by Horner's rule. */
DEVICE void sum_series_part(real c0, real c1, bool imaginary, real *f)
{
    const int degree = SERIES_DEGREE - (SERIES_DEGREE % 2 != imaginary);
    FOR_EACH (k, 3)
        f[k] = get_series_coefficient(degree - 2 + k, imaginary);
    FOR_EACH (k, degree - 2) {
        const real leading = f[2];
        f[2] = f[1];
        f[1] = f[0] + c1 * leading;
        f[0] = get_series_coefficient(degree - 3 - k, imaginary) + c0 * leading;
    }
}

DEVICE quadratic sum_series(real c0, real c1)
{
    real cosine[3];
    real sine[3];
    sum_series_part(c0, c1, false, cosine);
    sum_series_part(c0, c1, true, sine);
    quadratic p;
    FOR_EACH (k, 3)
        p.f[k] = make_number(cosine[k], sine[k]);
    return p;
}

/* (1 + p)^2 - 1 */
DEVICE quadratic square_increment(quadratic p, real c0, real c1)
{
    const number cubic = scaled(REAL(2), times(p.f[1], p.f[2]));
    const number quartic = times(p.f[2], p.f[2]);
    const number twice_constant = make_number(2 + 2 * p.f[0].re, 2 * p.f[0].im);
    quadratic square;
    square.f[0] = plus_times(scaled(c0, cubic), p.f[0], make_number(2 + p.f[0].re, p.f[0].im));
    square.f[1] = plus_times(plus(scaled(c1, cubic), scaled(c0, quartic)), twice_constant, p.f[1]);
    square.f[2] = plus_times(plus_times(scaled(c1, quartic), p.f[1], p.f[1]), twice_constant, p.f[2]);
    return square;
}

/* exp(i s Q) - 1 as a quadratic in Q, which has the invariants c0 and c1. */
DEVICE quadratic expand_exponential(real s, real c0, real c1)
{
    int halving_count = 0;
    for (; any_lane(s * s * c1 > REAL(MAX_SERIES_C1)) && halving_count < MAX_HALVINGS; halving_count++)
        s *= REAL(0.5);
    c0 *= s * s * s;
    c1 *= s * s;
    quadratic p = sum_series(c0, c1);
    NO_UNROLL
    for (int k = 0; k < halving_count; k++)
        p = square_increment(p, c0, c1);
    p.f[1] = scaled(s, p.f[1]);
    p.f[2] = scaled(s * s, p.f[2]);
    return p;
}

/* exp(i s Q) - 1 */
DEVICE matrix compute_exponential_increment(real s, hermitian q)
{
    const hermitian square = square_traceless(q);
    const real c1 = sum_diagonal(square) / 2;
    /* Entry (0, 0) of Q^3 - c1 Q. */
    real c0 = -REAL(0);
    FOR_EACH (k, NC - 1)
        c0 = c0 + square.upper[k].re * q.upper[k].re + square.upper[k].im * q.upper[k].im;
    c0 += (square.diagonal[0] - c1) * q.diagonal[0];
    const quadratic p = expand_exponential(s, c0, c1);
    matrix increment;
    FOR_EACH (i, NC)
        FOR_EACH (j, NC) {
            const number unit_term = i == j ? p.f[0] : make_number(-REAL(0), -REAL(0));
            increment.e[i][j] =
                add_times_entry(add_times_entry(unit_term, p.f[1], &q, i, j), p.f[2], &square, i, j);
        }
    return increment;
}

#endif
