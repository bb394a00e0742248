/* Hermitian NC x NC matrices. The traceless ones, times i, are the Lie algebra of SU(NC). */
#ifndef KERNELS_FLOW_DEVICE_HERMITIAN_H
#define KERNELS_FLOW_DEVICE_HERMITIAN_H

#include "variants/device/dialect.h"

enum { UPPER_ENTRIES = NC * (NC - 1) / 2 };
enum { SCRATCH_REALS = 8 }; /* in an ELEMENT_REALS */

typedef struct {
    real diagonal[NC];
    number upper[UPPER_ENTRIES]; /* entry (i, j), with i < j, at index i + j - 1 */
} hermitian;

/* -0, as in make_empty_matrix_sum. */
DEVICE hermitian make_empty_hermitian(void)
{
    hermitian h;
    FOR_EACH (i, NC)
        h.diagonal[i] = -REAL(0);
    FOR_EACH (k, UPPER_ENTRIES)
        h.upper[k] = make_number(-REAL(0), -REAL(0));
    return h;
}

DEVICE number get_entry(const hermitian *h, int i, int j)
{
    if (i == j)
        return make_number(h->diagonal[i], REAL(0));
    return i < j ? h->upper[i + j - 1] : conjugate(h->upper[i + j - 1]);
}

/* sum + z h(i, j) */
DEVICE number add_times_entry(number sum, number z, const hermitian *h, int i, int j)
{
    return i == j ? plus(sum, scaled(h->diagonal[i], z)) : plus_times(sum, z, get_entry(h, i, j));
}

DEVICE real sum_diagonal(hermitian h)
{
    real sum = h.diagonal[0];
    FOR_EACH (i, NC - 1)
        sum += h.diagonal[i + 1];
    return sum;
}

/* Sets the last diagonal entry so that the trace is 0. */
DEVICE hermitian complete_diagonal(hermitian h)
{
    h.diagonal[NC - 1] = -h.diagonal[0];
    FOR_EACH (i, NC - 2)
        h.diagonal[NC - 1] -= h.diagonal[i + 1];
    return h;
}

/* a + s b, for traceless a and b. */
DEVICE hermitian add_scaled_traceless(hermitian a, real s, hermitian b)
{
    FOR_EACH (i, NC - 1)
        a.diagonal[i] += s * b.diagonal[i];
    FOR_EACH (k, UPPER_ENTRIES)
        a.upper[k] = plus(a.upper[k], scaled(s, b.upper[k]));
    return complete_diagonal(a);
}

/* tr[a b] */
DEVICE real trace_product(hermitian a, hermitian b)
{
    real diagonal_sum = -REAL(0);
    real upper_sum = -REAL(0);
    FOR_EACH (i, NC)
        diagonal_sum += a.diagonal[i] * b.diagonal[i];
    FOR_EACH (k, UPPER_ENTRIES)
        upper_sum = upper_sum + a.upper[k].re * b.upper[k].re + a.upper[k].im * b.upper[k].im;
    return diagonal_sum + 2 * upper_sum;
}

/* A traceless matrix is the first NC^2 - 1 reals of one of a site's `element_count` ELEMENT_REALS. */
DEVICE hermitian load_traceless(target field, site n, int element, int element_count)
{
    real reals[SCRATCH_REALS];
    reload_reals(field, make_layout(SCRATCH_REALS, element_count), n, element, reals);
    hermitian h;
    FOR_EACH (k, UPPER_ENTRIES)
        h.upper[k] = make_number(reals[k + k], reals[k + k + 1]);
    FOR_EACH (i, NC - 1)
        h.diagonal[i] = reals[2 * UPPER_ENTRIES + i];
    return complete_diagonal(h);
}

DEVICE void store_traceless(target field, site n, int element, int element_count, hermitian h)
{
    real reals[SCRATCH_REALS];
    FOR_EACH (k, SCRATCH_REALS)
        reals[k] = REAL(0);
    FOR_EACH (k, UPPER_ENTRIES) {
        reals[k + k] = h.upper[k].re;
        reals[k + k + 1] = h.upper[k].im;
    }
    FOR_EACH (i, NC - 1)
        reals[2 * UPPER_ENTRIES + i] = h.diagonal[i];
    store_reals(field, make_layout(SCRATCH_REALS, element_count), n, element, reals);
}

/* Requests the element that load_traceless or store_traceless will access PREFETCH outer sites later. */
DEVICE void prefetch_traceless(target field, site n, int element, int element_count)
{
#ifdef BACKEND_CPU
    const struct layout layout = make_layout(SCRATCH_REALS, element_count);
    FOR_EACH (k, SCRATCH_REALS)
        prefetch_real(field + get_site_offset(layout, n, element), layout, k);
#endif
    (void)field, (void)n, (void)element, (void)element_count;
}

#endif
