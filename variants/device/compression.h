/* Matrices as `count` reals: all 2 NC^2, every row but the last, or eight for SU(3).
 *
 * The eight follow Bunk and Sommer: the first row a is a point of the sphere S^5, and the second row b is a
 * point beta of the S^3 orthogonal to it. Both are stored by stereographic projection from the point opposite
 * to the identity. So the unit link is eight zeros, no trigonometry is needed, and near the singular point
 * the coordinates only grow large, which costs floating point no accuracy.
 *
 * With p the coordinates of a, let q = (1 + i p0, p1 + i p2, p3 + i p4) and w = 2 q / |q|^2. Then
 * a = w - (1, 0, 0), and b = beta_1 V_1 + beta_2 V_2 in the orthonormal frame V_j = e_j - w conj(q_j / q_0).
 */
#ifndef VARIANTS_DEVICE_COMPRESSION_H
#define VARIANTS_DEVICE_COMPRESSION_H

#include "variants/device/algebra.h"

#define MATRIX_REALS (2 * NC * NC)

#if NC == 3
/* A point this close to the pole is moved this far off it: below double's rounding, yet 1 / POLE_GAP^2 is a
 * float. */
#define POLE_GAP 1e-17

/* The coordinates of the unit vector (height, rest) are rest / (1 + height). Below the equator that sum
 * cancels, and is taken as |rest|^2 / (1 - height). */
DEVICE void project_from_sphere(real height, real *rest, int count, real *coordinates)
{
    real others = rest[1] * rest[1];
    FOR_EACH (k, count - 2)
        others += rest[k + 2] * rest[k + 2];
    const mask south = height < 0;
    rest[0] =
        choose(south & (others + rest[0] * rest[0] < REAL(POLE_GAP * POLE_GAP)), REAL(POLE_GAP), rest[0]);
    const real scale =
        choose(south, 1 - height, REAL(1)) / choose(south, others + rest[0] * rest[0], 1 + height);
    FOR_EACH (k, count)
        coordinates[k] = scale * rest[k];
}

/* 1 + height, for the point with these coordinates; the rest is this times the coordinates. */
DEVICE real compute_sphere_scale(const real *coordinates, int count)
{
    real norm2 = REAL(1);
    FOR_EACH (k, count)
        norm2 += coordinates[k] * coordinates[k];
    return 2 / norm2;
}

/* z / (1 + i slope) */
DEVICE number divide_by_q0(number z, real slope)
{
    return scaled(1 / (1 + slope * slope), make_number(z.re + slope * z.im, z.im - slope * z.re));
}

DEVICE void encode_eight(matrix m, real *p)
{
    real a[5] = {m.e[0][0].im, m.e[0][1].re, m.e[0][1].im, m.e[0][2].re, m.e[0][2].im};
    project_from_sphere(m.e[0][0].re, a, 5, p);

    number inner_product = times(m.e[1][0], make_number(REAL(1), -p[0]));
    inner_product = plus_times(inner_product, m.e[1][1], make_number(p[1], -p[2]));
    inner_product = divide_by_q0(plus_times(inner_product, m.e[1][2], make_number(p[3], -p[4])), p[0]);
    const number beta_1 = minus_times(m.e[1][1], inner_product, m.e[0][1]);
    const number beta_2 = minus_times(m.e[1][2], inner_product, m.e[0][2]);
    real beta[3] = {beta_1.im, beta_2.re, beta_2.im};
    project_from_sphere(beta_1.re, beta, 3, p + 5);
}

DEVICE matrix decode_eight(const real *p)
{
    const real s = compute_sphere_scale(p, 5);
    const real r = compute_sphere_scale(p + 5, 3);
    const number w0 = make_number(s, s * p[0]);
    const number beta_1 = make_number(r - 1, r * p[5]);
    const number beta_2 = make_number(r * p[6], r * p[7]);
    const number inner_product = divide_by_q0(
        plus_times(times(beta_1, make_number(p[1], -p[2])), beta_2, make_number(p[3], -p[4])), -p[0]);

    matrix m;
    m.e[0][0] = make_number(s - 1, w0.im);
    m.e[0][1] = make_number(s * p[1], s * p[2]);
    m.e[0][2] = make_number(s * p[3], s * p[4]);
    m.e[1][0] = times(inner_product, negated(w0));
    m.e[1][1] = minus_times(beta_1, inner_product, m.e[0][1]);
    m.e[1][2] = minus_times(beta_2, inner_product, m.e[0][2]);
    FOR_EACH (j, 3)
        m.e[2][j] = make_number(REAL(0), REAL(0));
    return complete(m);
}
#endif

DEVICE void encode(matrix m, int count, real *reals)
{
#if NC == 3
    if (count == 8) {
        encode_eight(m, reals);
        return;
    }
#endif
    FOR_EACH (k, count / 2) {
        reals[k + k] = m.e[k / NC][k % NC].re;
        reals[k + k + 1] = m.e[k / NC][k % NC].im;
    }
}

DEVICE matrix decode(const real *reals, int count)
{
#if NC == 3
    if (count == 8)
        return decode_eight(reals);
#endif
    matrix m = diagonal(REAL(0));
    FOR_EACH (k, count / 2)
        m.e[k / NC][k % NC] = make_number(reals[k + k], reals[k + k + 1]);
    return count == MATRIX_REALS ? m : complete(m);
}

#endif
