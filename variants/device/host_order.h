/* Fields that are held as on the host: doubles in natural order. They carry data between kernels that differ
 * in precision or in their order of sites. Each lane is moved alone, by the global path. */
#ifndef VARIANTS_DEVICE_HOST_ORDER_H
#define VARIANTS_DEVICE_HOST_ORDER_H

#include "variants/device/dialect.h"

DEVICE GLOBAL double *get_host_element(target field, site n, int lane, int element, int elements, int count)
{
    const long_word index = get_natural_index(get_site_map(), n.outer_site, (unsigned)lane);
    return (GLOBAL double *)field + (index * (long_word)elements + (long_word)element) * (long_word)count;
}

DEVICE void load_from_host(target field, site n, int element, int elements, int count, double factor,
                           real *reals)
{
    for (int lane = 0; lane < LANES; lane++) {
        const GLOBAL double *first = get_host_element(field, n, lane, element, elements, count);
        for (int k = 0; k < count; k++)
            LANE(reals[k], lane) = n.active ? (scalar)(factor * first[k]) : 0;
    }
}

DEVICE void store_as_on_host(target field, site n, int element, int elements, int count, const real *reals)
{
    for (int lane = 0; lane < LANES && n.active; lane++) {
        GLOBAL double *first = get_host_element(field, n, lane, element, elements, count);
        for (int k = 0; k < count; k++)
            first[k] = LANE(reals[k], lane);
    }
}

#endif
