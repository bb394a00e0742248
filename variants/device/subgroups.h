/* The SU(2) subgroups of SU(NC), through which every local update works (Cabibbo and Marinari). */
#ifndef VARIANTS_DEVICE_SUBGROUPS_H
#define VARIANTS_DEVICE_SUBGROUPS_H

#include "variants/device/algebra.h"

/* The matrix ((a, b), (-b*, a*)): a multiple of an element of SU(2). */
typedef struct {
    number a, b;
} quaternion;

/* Runs over the subgroups (i, j), i < j: for SU(3), (0, 1), (0, 2), (1, 2). */
#define FOR_SUBGROUPS(i, j)                                                                                  \
    FOR_EACH (i, NC)                                                                                         \
        FOR_EACH (j, NC)                                                                                     \
            if ((i) < (j))

#define SUBGROUP_NUMBER(i, j) ((i) * (2 * NC - 3 - (i)) / 2 + (j) - 1)

/* Below this, a quaternion has no direction that single precision can find. */
#define VANISHING_NORM2 1e-10

DEVICE real get_quaternion_norm2(quaternion q)
{
    return magnitude2(q.a) + magnitude2(q.b);
}

DEVICE quaternion choose_quaternion(mask condition, quaternion yes, quaternion no)
{
    const quaternion q = {{choose(condition, yes.a.re, no.a.re), choose(condition, yes.a.im, no.a.im)},
                          {choose(condition, yes.b.re, no.b.re), choose(condition, yes.b.im, no.b.im)}};
    return q;
}

DEVICE quaternion multiply_quaternions(quaternion p, quaternion q)
{
    const quaternion product = {minus_times(times(p.a, q.a), p.b, conjugate(q.b)),
                                plus_times(times(p.a, q.b), p.b, conjugate(q.a))};
    return product;
}

DEVICE quaternion normalize_unless(mask vanishes, quaternion q)
{
    q.a.re = choose(vanishes, REAL(1), q.a.re);
    const real scale = compute_inverse_root(get_quaternion_norm2(q));
    const quaternion unit = {scaled(scale, q.a), scaled(scale, q.b)};
    return unit;
}

/* The element of SU(2) along q, or, to within 1e-5, the identity where q vanishes. */
DEVICE quaternion normalized(quaternion q)
{
    return normalize_unless(get_quaternion_norm2(q) < REAL(VANISHING_NORM2), q);
}

/* The element as far beyond `maximum` as the identity is before it, so that the weight does not change. */
DEVICE quaternion reflection(quaternion maximum)
{
    return multiply_quaternions(maximum, maximum);
}

/* The q with Re tr[g K] = Re tr[g q^+] / 2 + constant for g in the subgroup; g along q maximises it. */
DEVICE quaternion extract_subgroup(matrix k, int i, int j)
{
    const quaternion q = {plus(conjugate(k.e[i][i]), k.e[j][j]), minus(conjugate(k.e[j][i]), k.e[i][j])};
    return q;
}

/* g m */
DEVICE matrix rotate_rows(quaternion g, int i, int j, matrix m)
{
    FOR_EACH (k, NC) {
        const number upper = m.e[i][k];
        const number lower = m.e[j][k];
        m.e[i][k] = plus_times(times(g.a, upper), g.b, lower);
        m.e[j][k] = minus_times(times(conjugate(g.a), lower), conjugate(g.b), upper);
    }
    return m;
}

/* g m, where m is the product of the subgroups before (i, j). Its known zeros and ones are not multiplied. */
DEVICE matrix extend_product(quaternion g, int i, int j, matrix m)
{
    if (i > 0)
        return rotate_rows(g, i, j, m);
    /* A bound that is not a literal would leave NVRTC with m in local memory. */
    FOR_EACH (k, NC - 1) {
        if (k >= j)
            continue;
        const number upper = m.e[0][k];
        m.e[0][k] = j == 1 ? g.a : times(g.a, upper);
        m.e[j][k] = j == 1 ? negated(conjugate(g.b)) : times(negated(conjugate(g.b)), upper);
    }
    m.e[0][j] = g.b;
    m.e[j][j] = conjugate(g.a);
    return m;
}

#endif
