/* Dirac spinors: their algebra, and their accessors. In fixed point each carries its own scale. */
#ifndef KERNELS_WILSON_DEVICE_SPINOR_H
#define KERNELS_WILSON_DEVICE_SPINOR_H

#include "kernels/wilson/device_sizes.h"
#include "variants/device/dialect.h"

#define SPINS 4
#define SPINOR_REALS 24
#define CHIRAL_SIZE 6
#define CLOVER_REALS 36

typedef struct {
    color_vector e[SPINS];
} spinor;

#define CHIRAL_ENTRY(psi, side, i) (psi).e[2 * (side) + (i) / NC].e[(i) % NC]
#define ENTRY_OF(psi, k) (psi).e[(k) / NC].e[(k) % NC]

#define VECTOR_REALS SPINOR_REALS
typedef spinor site_vector;

#include "variants/device/site_vector.h"

DEVICE spinor make_spinor(const real *reals)
{
    spinor psi;
    FOR_EACH (k, SPINS * NC)
        psi.e[k / NC].e[k % NC] = make_number(reals[k + k], reals[k + k + 1]);
    return psi;
}

/* Stores a + s b. Where no scale has to be found first, a CPU does so a number at a time. */
DEVICE void store_sum(target field, site n, vector_view a, real s, const spinor *b)
{
    spinor sum;
    FOR_EACH (k, SPINS * NC) {
        ENTRY_OF(sum, k) = plus(get_view_number(&a, k), scaled(s, ENTRY_OF(*b, k)));
        if (IS_STORED_AS_REALS)
            store_number(field, n, k, ENTRY_OF(sum, k));
    }
    if (!IS_STORED_AS_REALS)
        store_site_vector(field, n, sum);
}

DEVICE spinor make_zero_spinor(void)
{
    spinor psi;
    FOR_EACH (k, SPINS * NC)
        psi.e[k / NC].e[k % NC] = make_empty_sum();
    return psi;
}

/* a + s b */
DEVICE spinor add_real_multiple(spinor a, real s, spinor b)
{
    FOR_EACH (k, SPINS * NC)
        a.e[k / NC].e[k % NC] = plus(a.e[k / NC].e[k % NC], scaled(s, b.e[k / NC].e[k % NC]));
    return a;
}

/* a + i^power b */
DEVICE number add_times_i_power(number a, int power, number b)
{
    if (power % 2)
        b = make_number(-b.im, b.re);
    return power % 4 < 2 ? plus(a, b) : minus(a, b);
}

/* sum + i^power s z, likewise. A sum that `is_first` with power 0 is not read. */
DEVICE number add_scaled_number(number sum, bool is_first, int power, real s, number z)
{
    if (is_first)
        return scaled(s, z);
    if (power % 2)
        return make_number(multiply_add(sum.re, power == 1, s, z.im),
                           multiply_add(sum.im, power == 3, s, z.re));
    return make_number(multiply_add(sum.re, power == 2, s, z.re), multiply_add(sum.im, power == 2, s, z.im));
}

DEVICE void add_scaled_view(spinor *sum, real weight, vector_view psi)
{
    FOR_EACH (k, SPINS * NC)
        ENTRY_OF(*sum, k) =
            compute_in_order(plus(ENTRY_OF(*sum, k), scaled(weight, get_view_number(&psi, k))));
    KEEP_IN_MEMORY(*sum);
}

#endif
