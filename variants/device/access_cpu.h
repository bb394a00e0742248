/* Vector loads and stores on the CPU, with prefetching and lane exchange at a sublattice's edge. */
#ifndef VARIANTS_DEVICE_ACCESS_CPU_H
#define VARIANTS_DEVICE_ACCESS_CPU_H

#include "variants/device/layout.h"
#include "variants/device/real.h"
#include "variants/device/scheduling.h"
#include "variants/device/sites.h"

typedef const stored *source;
typedef stored *target;

enum { LINE_REALS = 64 / sizeof(stored) };

enum { MAX_SITE_REALS = 36 };

/* get_element_offset, for a site that is known to begin a vector. */
DEVICE offset get_site_offset(struct layout layout, site n, int element)
{
    return ONE_TILE ? get_element_offset(layout, n.index, element)
                    : (n.index * (offset)layout.elements + (offset)element * TILE) *
                          (offset)(layout.element_reals + layout.extra);
}

#if FIXED_POINT && LANES > 1
typedef short short_vector __attribute__((vector_size(2 * LANES), may_alias));

/* gcc would widen the two halves of the vector apart. */
DEVICE real read_stored(const stored *address)
{
#ifdef __AVX2__
    mask words;
    __asm__("vpmovsxwd %1, %0" : "=v"(words) : "m"(*(const short_vector *)address));
#else
    const mask words = __builtin_convertvector(*(const short_vector *)address, mask);
#endif
    return __builtin_convertvector(words, real);
}

DEVICE void write_stored(stored *address, real value)
{
    *(short_vector *)address = __builtin_convertvector(__builtin_convertvector(value, mask), short_vector);
}
#elif FIXED_POINT
#define read_stored(address) ((real)(address)[0])
#define write_stored(address, value) ((address)[0] = (stored)(value))
#else
#define read_stored(address) (*(const real *)(address))
#define write_stored(address, value) (*(real *)(address) = (value))
#endif

#if FIXED_POINT
typedef real scale_in_field __attribute__((may_alias));

DEVICE offset get_site_scale_offset(struct layout layout, site n, int element)
{
    return ONE_TILE ? get_scale_offset(layout, n.index, element)
                    : get_site_offset(layout, n, element) + (offset)layout.element_reals * TILE;
}

DEVICE real load_scale(source field, struct layout layout, site n, int element)
{
    return *(const scale_in_field *)(field + get_site_scale_offset(layout, n, element));
}
#define reload_scale load_scale

DEVICE void store_scale(target field, struct layout layout, site n, int element, real scale)
{
    *(scale_in_field *)(field + get_site_scale_offset(layout, n, element)) = scale;
}
#endif

/* An outer site across a sublattice's edge goes through memory once more. The common path then has nothing
 * between its loads or stores and the arithmetic, and needs no registers to hold the element. */
DEVICE void copy_flipped(const stored *from, offset from_stride, stored *to, offset to_stride, int count,
                         unsigned flip)
{
    FOR_EACH (k, count) {
        real value = read_stored(from + (offset)k * from_stride);
        FOR_EACH (level, 4)
            if (1 << level < LANES && (flip & 1U << level))
                value = swap_lanes(value, 1 << level);
        write_stored(to + (offset)k * to_stride, value);
    }
}

/* Asks for real k of the same element in a later outer site, if that begins a line. */
DEVICE void prefetch_real(const stored *first, struct layout layout, int k)
{
    if (PREFETCH && (layout.one_tile || get_component_offset(layout, k) % LINE_REALS == 0))
        __builtin_prefetch(first + get_element_offset(layout, (offset)PREFETCH * LANES, 0) +
                           get_component_offset(layout, k));
}

/* The same for one of `shares` parts of all that outer site's elements. */
DEVICE void prefetch_site_share(const stored *first, struct layout layout, int share, int shares)
{
    const int words = layout.elements * (layout.element_reals + layout.extra);
    const int begin = (share * words + shares - 1) / shares;
    FOR_EACH (k, (words + shares - 1) / shares)
        if ((begin + k) * shares < (share + 1) * words)
            prefetch_real(first, layout, begin + k);
}

/* Each load prefetches for a later outer site, which spreads the requests through the arithmetic. */
DEVICE void load_reals(source field, struct layout layout, site n, int element, real *reals)
{
    const stored *first = field + get_site_offset(layout, n, element);
    const stored *own = first;
    real flipped[MAX_SITE_REALS];
    offset stride = layout.tile;
    if (LANES > 1 && __builtin_expect(n.outer_site.flip != 0, 0)) {
        copy_flipped(first, stride, (stored *)flipped, LANES, layout.element_reals, n.outer_site.flip);
        first = (const stored *)flipped;
        stride = LANES;
        /* Hides where the pointer leads, or the compiler would merge the two paths in registers after all. */
        __asm__("" : "+r"(first) : "m"(flipped));
    }
    FOR_EACH (k, layout.element_reals) {
        if (!n.cached)
            prefetch_real(own, layout, k);
        reals[k] = read_stored(first + (offset)k * stride);
    }
}

DEVICE void reload_reals(target field, struct layout layout, site n, int element, real *reals)
{
    load_reals(field, layout, n, element, reals);
}

DEVICE void store_reals(target field, struct layout layout, site n, int element, const real *reals)
{
    stored *first = field + get_site_offset(layout, n, element);
    FOR_EACH (k, layout.element_reals) {
#if STREAMING_STORES
        stream((real *)(first + get_component_offset(layout, k)), reals[k]);
#else
        write_stored(first + get_component_offset(layout, k), reals[k]);
#endif
    }
    if (LANES > 1 && __builtin_expect(n.outer_site.flip != 0, 0)) {
        COMPILER_BARRIER();
        copy_flipped(first, layout.tile, first, layout.tile, layout.element_reals, n.outer_site.flip);
    }
}

#endif
