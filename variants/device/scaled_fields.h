/* Fixed-point elements with their own scale, and arithmetic in a fixed instruction order. */
#ifndef VARIANTS_DEVICE_SCALED_FIELDS_H
#define VARIANTS_DEVICE_SCALED_FIELDS_H

#include "variants/device/dialect.h"

/* -0, which the compiler need not add. */
DEVICE number make_empty_sum(void)
{
    return make_number(-REAL(0), -REAL(0));
}

DEVICE struct layout make_scaled_layout(int count, int elements)
{
    struct layout layout = make_layout(count, elements);
    layout.extra = FIXED_POINT ? count_scale_words(layout.tile) : 0;
    return layout;
}

DEVICE void store_scaled(target field, site n, int element, int elements, int count, real *reals)
{
#if FIXED_POINT
    /* Adding and subtracting 1.5 2^23 rounds a float to an integer. The floor keeps 1 / largest finite. */
    const real shift = REAL(12582912.0F);
    real largest = REAL(1e-30F);
    FOR_EACH (k, count) {
        const real size = absolute(reals[k]);
        largest = choose(largest > size, largest, size);
    }
    const real factor = FIXED_ONE / largest;
    FOR_EACH (k, count)
        reals[k] = (reals[k] * factor + shift) - shift;
    store_scale(field, make_scaled_layout(count, elements), n, element, largest * REAL(1.0F / FIXED_ONE));
#endif
    store_reals(field, make_scaled_layout(count, elements), n, element, reals);
}

/* Prevents the compiler from deferring the computation, which would keep its operands live. */
DEVICE number compute_in_order(number z)
{
    COMPUTE_NOW(z.re);
    COMPUTE_NOW(z.im);
    return z;
}

/* sum +- a b, in order and in the register of `sum`. Otherwise gcc adds a move to every third of these. */
DEVICE real multiply_add(real sum, bool subtracts, real a, real b)
{
#if defined(BACKEND_CPU) && defined(__FMA__) && LANES > 1
    if (subtracts)
        __asm__ volatile("vfnmadd231" PACKED " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    else
        __asm__ volatile("vfmadd231" PACKED " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else
    return subtracts ? sum - a * b : sum + a * b;
#endif
}

#endif
