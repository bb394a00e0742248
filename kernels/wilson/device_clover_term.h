/* The clover term times a spinor. The term is a Hermitian block for each chirality. */
#ifndef KERNELS_WILSON_DEVICE_CLOVER_TERM_H
#define KERNELS_WILSON_DEVICE_CLOVER_TERM_H

#include "kernels/wilson/device_spinor.h"

/* Where a block keeps the real part of entry (i, j), for i < j. */
DEVICE int get_clover_index(int i, int j)
{
    return CHIRAL_SIZE + i * (2 * CHIRAL_SIZE - 1 - i) + 2 * (j - i - 1);
}

/* sum += A x, or sum = A x if it `is_first`, for one chirality, by columns: twelve sums and a column's factor
 * fit a CPU's registers. */
DEVICE void add_clover_product(source clover, site n, int side, const spinor *x, bool is_first, number *sum)
{
    real copy[CLOVER_REALS];
    const struct layout layout = make_scaled_layout(CLOVER_REALS, 2);
    n.cached = true;
    if (!IS_STORED_AS_REALS)
        load_reals(clover, layout, n, side, copy);
    const real *a = get_reals_pointer(copy, clover, layout, n, side);
#if FIXED_POINT
    const real scale = load_scale(clover, layout, n, side);
#else
    const real scale = REAL(1);
#endif
    FOR_EACH (j, CHIRAL_SIZE) {
        COMPILER_BARRIER();
        const number factor = scaled(scale, CHIRAL_ENTRY(*x, side, j));
        FOR_EACH (i, CHIRAL_SIZE) {
            const int k = i == j ? i : i < j ? get_clover_index(i, j) : get_clover_index(j, i);
            sum[i] =
                add_scaled_number(is_first && j == 0 ? factor : sum[i], is_first && j == 0, 0, a[k], factor);
            if (i != j)
                sum[i] = add_scaled_number(sum[i], false, i < j ? 1 : 3, a[k + 1], factor);
        }
    }
}

DEVICE spinor apply_clover(source clover, site n, const spinor *x)
{
    spinor product;
    FOR_EACH_ROLLED (side, 2) {
        number sum[CHIRAL_SIZE];
        add_clover_product(clover, n, side, x, true, sum);
        FOR_EACH (i, CHIRAL_SIZE)
            CHIRAL_ENTRY(product, side, i) = sum[i];
    }
    return product;
}

DEVICE void store_clover_product(target field, site n, source clover, const spinor *x)
{
    store_site_vector(field, n, apply_clover(clover, n, x));
}

#endif
