/* The accessors that kernels call. They hide layout, compression and load path. */
#ifndef VARIANTS_DEVICE_FIELDS_H
#define VARIANTS_DEVICE_FIELDS_H

#include "variants/device/compression.h"
#include "variants/device/layout.h"
#include "variants/device/scheduling.h"
#include "variants/device/sites.h"

#ifdef BACKEND_CPU
#include "variants/device/access_cpu.h"
#else
#include "variants/device/access_gpu.h"
#endif

DEVICE struct layout make_layout(int element_reals, int elements)
{
    const struct layout layout = {TILE,          ONE_TILE, choose_load_width(element_reals, LOAD_WIDTH),
                                  element_reals, elements, 0};
    return layout;
}

DEVICE matrix load_encoded(source field, site n, int element, int elements, int count)
{
    real reals[MATRIX_REALS];
    load_reals(field, make_layout(count, elements), n, element, reals);
#if FIXED_POINT
    FOR_EACH (k, count)
        reals[k] *= REAL(1.0F / FIXED_ONE);
#endif
    return decode(reals, count);
}

DEVICE void store_encoded(target field, site n, int element, int elements, int count, matrix m)
{
    real reals[MATRIX_REALS];
    encode(m, count, reals);
    store_reals(field, make_layout(count, elements), n, element, reals);
}

/* Four group elements a site. */
DEVICE matrix load_link(source field, site n, int mu)
{
    return load_encoded(field, n, mu, DIRECTIONS, RECON);
}

DEVICE void store_link(target field, site n, int mu, matrix m)
{
    store_encoded(field, n, mu, DIRECTIONS, RECON, m);
}

/* One group element a site. */
DEVICE matrix load_group(source field, site n)
{
    return load_encoded(field, n, 0, 1, RECON);
}

DEVICE void store_group(target field, site n, matrix m)
{
    store_encoded(field, n, 0, 1, RECON, m);
}

/* One general matrix a site. */
DEVICE matrix load_matrix(source field, site n)
{
    return load_encoded(field, n, 0, 1, MATRIX_REALS);
}

DEVICE void store_matrix(target field, site n, matrix m)
{
    store_encoded(field, n, 0, 1, MATRIX_REALS, m);
}

/* One of `elements` general matrices a site, as the launch found or has left it in a target. */
DEVICE matrix reload_matrix(target field, site n, int element, int elements)
{
    real reals[MATRIX_REALS];
    reload_reals(field, make_layout(MATRIX_REALS, elements), n, element, reals);
    return decode(reals, MATRIX_REALS);
}

#if defined(SITE_MAP) && !FIXED_POINT
/* NATURAL_REALS a site, as complex arrays in natural order, loaded lane by lane by the global path. */
#define NATURAL_REALS 8

DEVICE struct layout make_natural_layout(void)
{
    const struct layout layout = {count_outer_sites(get_site_map()) * LANES, true, 2, NATURAL_REALS, 1, 0};
    return layout;
}

DEVICE offset get_natural_offset(site n, int lane, int k)
{
    return get_element_offset(make_natural_layout(),
                              (offset)get_natural_index(get_site_map(), n.outer_site, (unsigned)lane), 0) +
           get_component_offset(make_natural_layout(), k);
}

DEVICE void load_natural(const GLOBAL scalar *field, site n, real *reals)
{
    FOR_EACH (k, NATURAL_REALS) {
        real value = REAL(0);
        FOR_EACH (lane, LANES)
            if (n.active)
                LANE(value, lane) = field[get_natural_offset(n, lane, k)];
        reals[k] = value;
    }
}

DEVICE void store_natural(target field, site n, const real *reals)
{
    FOR_EACH (lane, LANES)
        FOR_EACH (k, NATURAL_REALS)
            if (n.active)
                field[get_natural_offset(n, lane, k)] = LANE(reals[k], lane);
}
#endif

/* One of `elements` vectors a site. */
DEVICE color_vector load_vector_of(source field, site n, int element, int elements)
{
    real reals[2 * NC];
    load_reals(field, make_layout(2 * NC, elements), n, element, reals);
    color_vector v;
    FOR_EACH (i, NC)
        v.e[i] = make_number(reals[i + i], reals[i + i + 1]);
    return v;
}

DEVICE color_vector load_vector(source field, site n)
{
    return load_vector_of(field, n, 0, 1);
}

#endif
