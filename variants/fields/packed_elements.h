/* The location and the reals of one element in a field's device layout. */
#ifndef VARIANTS_FIELDS_PACKED_ELEMENTS_H
#define VARIANTS_FIELDS_PACKED_ELEMENTS_H

#include "core/lanes.h"
#include "variants/fields/host_compression.h"
#include "variants/space/plan.h"

#include <string.h>

/* Threads visit outer sites in the kernels' order, so that first touch puts each page near its user. */
struct site_location {
    offset stored;
    int64_t natural; /* past the volume for padding */
};

INLINED struct site_location locate_site(const struct storage *storage, int64_t count,
                                         struct outer_site outer_site, int lane)
{
    if (!storage->mapped)
        return (struct site_location){(offset)(count * storage->lanes + lane), count * storage->lanes + lane};
    return (struct site_location){get_storage_index(storage->map, outer_site) * (offset)storage->lanes +
                                      (offset)lane,
                                  (int64_t)get_natural_index(storage->map, outer_site, (unsigned)lane)};
}

INLINED struct outer_site get_stored_outer_site(const struct storage *storage, int64_t count)
{
    if (storage->map.one_parity)
        return get_outer_site_of_parity(storage->map, (offset)count, storage->odd);
    return storage->mapped ? get_outer_site(storage->map, (offset)count) : (struct outer_site){};
}

static inline bool is_compressed(const struct storage *storage, const struct field *field)
{
    return storage->layout.element_reals < element_reals(field->element, field->colors);
}

/* Links are within 1. Other elements are divided by a scale of their own. */
static inline void put_fixed_point(struct layout layout, int16_t *packed, offset site_index, int element,
                                   const double *reals)
{
    double largest = layout.extra ? FLT_MIN * FIXED_ONE : 1;
    for (int k = 0; layout.extra && k < layout.element_reals; k++)
        largest = max_or_nan(largest, fabs(reals[k]));
    const float scale = (float)(largest / FIXED_ONE);
    if (layout.extra)
        memcpy(packed + get_scale_offset(layout, site_index, element), &scale, sizeof scale);
    packed += get_element_offset(layout, site_index, element);
    for (int k = 0; k < layout.element_reals; k++)
        packed[get_component_offset(layout, k)] = (int16_t)lrint(reals[k] * (FIXED_ONE / largest));
}

static inline void put_element(const struct storage *storage, const struct field *shape, const double *reals,
                               offset site_index, int element, void *packed)
{
    const struct layout layout = storage->layout;
    double compressed[MAX_ELEMENT_REALS];
    if (is_compressed(storage, shape)) {
        compress_element(reals, shape->colors, layout.element_reals, compressed);
        reals = compressed;
    }
    const offset first = get_element_offset(layout, site_index, element);
    if (storage->scalar_bytes == sizeof(int16_t))
        put_fixed_point(layout, packed, site_index, element, reals);
    else if (storage->scalar_bytes == sizeof(float))
        for (int k = 0; k < layout.element_reals; k++)
            ((float *)packed)[first + get_component_offset(layout, k)] = (float)reals[k];
    else
        for (int k = 0; k < layout.element_reals; k++)
            ((double *)packed)[first + get_component_offset(layout, k)] = reals[k];
}

static inline void unpack_element(const struct storage *storage, const void *packed, offset site_index,
                                  int element, const struct field *shape, double *expanded)
{
    const struct layout layout = storage->layout;
    double compressed[MAX_ELEMENT_REALS];
    double *reals = is_compressed(storage, shape) ? compressed : expanded;
    const offset first = get_element_offset(layout, site_index, element);
    float scale = 1.0F / FIXED_ONE;
    if (layout.extra)
        memcpy(&scale, (const int16_t *)packed + get_scale_offset(layout, site_index, element), sizeof scale);
    if (storage->scalar_bytes == sizeof(int16_t))
        for (int k = 0; k < layout.element_reals; k++)
            reals[k] = (double)scale * ((const int16_t *)packed)[first + get_component_offset(layout, k)];
    else if (storage->scalar_bytes == sizeof(float))
        for (int k = 0; k < layout.element_reals; k++)
            reals[k] = ((const float *)packed)[first + get_component_offset(layout, k)];
    else
        for (int k = 0; k < layout.element_reals; k++)
            reals[k] = ((const double *)packed)[first + get_component_offset(layout, k)];
    if (reals == compressed)
        expand_element(compressed, shape->colors, layout.element_reals, expanded);
}

/* These bytes repeated are NaN, and a small normal number, in either precision. */
enum { NAN_BYTE = 0xff, NUMBER_BYTE = 0x3c, FILL_CHUNK = 1 << 16 };

static inline void fill_bytes(const struct storage *storage, int byte, char *packed)
{
#pragma omp parallel for
    for (int64_t first = 0; first < storage->bytes; first += FILL_CHUNK)
        memset(packed + first, byte, (size_t)MIN(FILL_CHUNK, storage->bytes - first));
}

#endif
