/* A site's components of a vector, such as a spinor: its accessors, and the reductions that are fused with
 * storing it.
 *
 * The including file first defines the type `site_vector`, its VECTOR_REALS, and ENTRY_OF(vector, k) for its
 * k-th number. */
#ifndef VARIANTS_DEVICE_SITE_VECTOR_H
#define VARIANTS_DEVICE_SITE_VECTOR_H

#include "variants/device/scaled_fields.h"

/* Whether an element is stored as an array of reals. If not, one that is read repeatedly is copied. */
#if defined(BACKEND_CPU) && !ONE_TILE && !FIXED_POINT
#define IS_STORED_AS_REALS 1

DEVICE const real *get_reals_pointer(const real *copy, source field, struct layout layout, site n,
                                     int element)
{
    (void)copy;
    const real *first = (const real *)(field + get_site_offset(layout, n, element));
    MAKE_POINTER_OPAQUE(first);
    return first;
}

DEVICE void store_number(target field, site n, int k, number z)
{
    ((number *)(field + get_site_offset(make_scaled_layout(VECTOR_REALS, 1), n, 0)))[k] = z;
}
#else
#define IS_STORED_AS_REALS 0
#define get_reals_pointer(copy, field, layout, n, element) (copy)
#define store_number(field, n, k, z) (void)0
#endif

/* A vector that is read a real at a time, each of which is then to be multiplied by the scale. A CPU leaves
 * it in place, since it would not fit the registers. Its lanes are as they are stored. */
#ifdef BACKEND_CPU
typedef struct {
    const stored *first;
    bool cached;
    real scale;
} vector_view;

DEVICE vector_view view_vector(source field, site n)
{
    vector_view vector = {field + get_site_offset(make_scaled_layout(VECTOR_REALS, 1), n, 0), n.cached,
                          REAL(1)};
    MAKE_POINTER_OPAQUE(vector.first);
#if FIXED_POINT
    vector.scale = load_scale(field, make_scaled_layout(VECTOR_REALS, 1), n, 0);
#endif
    return vector;
}

#define view_target_vector view_vector

DEVICE real get_view_real(const vector_view *vector, int k)
{
    const struct layout layout = make_scaled_layout(VECTOR_REALS, 1);
    if (!vector->cached)
        prefetch_real(vector->first, layout, k);
    return read_stored(vector->first + get_component_offset(layout, k));
}
#else
typedef struct {
    real reals[VECTOR_REALS];
    real scale;
} vector_view;

#if FIXED_POINT
#define VIEW_SCALE(load) load(field, make_scaled_layout(VECTOR_REALS, 1), n, 0)
#else
#define VIEW_SCALE(load) 1
#endif

/* A source may be a texture, so a field that the launch also writes needs its own function. */
#define DEFINE_VIEW(name, field_type, load, load_view_scale)                                                 \
    DEVICE vector_view name(field_type field, site n)                                                        \
    {                                                                                                        \
        vector_view vector = {{0}, VIEW_SCALE(load_view_scale)};                                             \
        load(field, make_scaled_layout(VECTOR_REALS, 1), n, 0, vector.reals);                                \
        return vector;                                                                                       \
    }

DEFINE_VIEW(view_vector, source, load_reals, load_scale)
DEFINE_VIEW(view_target_vector, target, reload_reals, reload_scale)

DEVICE real get_view_real(const vector_view *vector, int k)
{
    return vector->reals[k];
}
#endif

DEVICE number get_view_number(const vector_view *vector, int k)
{
    return scaled(vector->scale, make_number(get_view_real(vector, k + k), get_view_real(vector, k + k + 1)));
}

DEVICE site_vector copy_view(vector_view view)
{
    site_vector vector;
    FOR_EACH (k, VECTOR_REALS / 2)
        ENTRY_OF(vector, k) = get_view_number(&view, k);
    return vector;
}

DEVICE site_vector load_site_vector(source field, site n)
{
    return copy_view(view_vector(field, n));
}

DEVICE site_vector reload_site_vector(target field, site n)
{
    return copy_view(view_target_vector(field, n));
}

/* The vector in place, or in `copy`. */
DEVICE const site_vector *get_vector_pointer(site_vector *copy, source field, site n)
{
    if (!IS_STORED_AS_REALS)
        *copy = load_site_vector(field, n);
    return (const site_vector *)get_reals_pointer((const real *)copy, field,
                                                  make_scaled_layout(VECTOR_REALS, 1), n, 0);
}

DEVICE void copy_vector_reals(site_vector vector, real *reals)
{
    FOR_EACH (k, VECTOR_REALS / 2) {
        reals[k + k] = ENTRY_OF(vector, k).re;
        reals[k + k + 1] = ENTRY_OF(vector, k).im;
    }
}

DEVICE void store_site_vector(target field, site n, site_vector vector)
{
    real reals[VECTOR_REALS];
    copy_vector_reals(vector, reals);
    store_scaled(field, n, 0, 1, VECTOR_REALS, reals);
}

/* a^+ b, in two sums that do not wait for one another. */
DEVICE number compute_inner_product(vector_view a, const site_vector *b)
{
    number sums[2] = {make_empty_sum(), make_empty_sum()};
    COMPILER_BARRIER();
    FOR_EACH (k, VECTOR_REALS / 2)
        sums[k % 2] =
            compute_in_order(plus_times(sums[k % 2], conjugate(get_view_number(&a, k)), ENTRY_OF(*b, k)));
    return plus(sums[0], sums[1]);
}

#if SUMS == 3
/* Stores `result`, and reduces its squared norm and, if `with_overlap`, its inner product with `other`. */
DEVICE void store_with_products(thread *self, target field, site n, const site_vector *result,
                                bool with_overlap, source other)
{
    real norms[2] = {-REAL(0), -REAL(0)};
    FOR_EACH (k, VECTOR_REALS / 2) {
        norms[k % 2] += magnitude2(ENTRY_OF(*result, k));
        if (IS_STORED_AS_REALS)
            store_number(field, n, k, ENTRY_OF(*result, k));
    }
    if (!IS_STORED_AS_REALS)
        store_site_vector(field, n, *result);
    reduce(self, n, 2, norms[0] + norms[1]);
    if (with_overlap) {
        const number overlap = compute_inner_product(view_vector(other, n), result);
        reduce(self, n, 0, overlap.re);
        reduce(self, n, 1, overlap.im);
    }
}
#endif

#endif
