/* Loads and stores on a GPU: up to 16 bytes at a time, by the global, read-only or texture path. */
#ifndef VARIANTS_DEVICE_ACCESS_GPU_H
#define VARIANTS_DEVICE_ACCESS_GPU_H

#include "variants/device/layout.h"
#include "variants/device/real.h"
#include "variants/device/scheduling.h"
#include "variants/device/sites.h"

#ifdef BACKEND_OFFLOAD
#include "variants/device/offload_types.h"
#endif

#if FIXED_POINT
typedef short2 stored2;
typedef short4 stored4;
typedef short stored4_part;
#elif SCALAR_BYTES == 8
typedef double2 stored2;
typedef float4 stored4; /* never used */
typedef float stored4_part;
#else
typedef float2 stored2;
typedef float4 stored4;
typedef float stored4_part;
#endif

typedef GLOBAL stored *target;

#if LOAD_TEXTURE
#include "variants/device/texture.h"
#else
typedef const GLOBAL stored *source;

/* On OpenCL the read-only path is asked for by `restrict` on the entry's parameters. */
#if LOAD_READONLY && defined(BACKEND_CUDA)
#define READ(type, address) __ldg((const type *)(address))
#else
#define READ(type, address) (*(const GLOBAL type *)(address))
#endif

DEVICE void load_run(source field, offset first, offset component, int width, real *reals)
{
    const GLOBAL stored *address = field + first + component;
    if (width == 1) {
        reals[0] = READ(stored, address);
    } else if (width == 2) {
        const stored2 run = READ(stored2, address);
        reals[0] = run.x, reals[1] = run.y;
    } else {
        const stored4 run = READ(stored4, address);
        reals[0] = run.x, reals[1] = run.y, reals[2] = run.z, reals[3] = run.w;
    }
}

DEVICE float load_float(source field, offset first, int width)
{
    (void)width;
    return READ(float, field + first);
}
#endif

#if FIXED_POINT
DEVICE real load_scale(source field, struct layout layout, site n, int element)
{
    return n.active ? load_float(field, get_scale_offset(layout, n.index, element), layout.width) : 0;
}

DEVICE real reload_scale(target field, struct layout layout, site n, int element)
{
    return n.active ? *(GLOBAL float *)(field + get_scale_offset(layout, n.index, element)) : 0;
}

DEVICE void store_scale(target field, struct layout layout, site n, int element, real scale)
{
    if (n.active)
        *(GLOBAL float *)(field + get_scale_offset(layout, n.index, element)) = scale;
}
#endif

DEVICE void store_run(GLOBAL stored *address, int width, const real *reals)
{
    if (width == 1) {
        *address = (stored)reals[0];
    } else if (width == 2) {
        const stored2 run = {(stored)reals[0], (stored)reals[1]};
        *(GLOBAL stored2 *)address = run;
    } else {
        const stored4 run = {(stored4_part)reals[0], (stored4_part)reals[1], (stored4_part)reals[2],
                             (stored4_part)reals[3]};
        *(GLOBAL stored4 *)address = run;
    }
}

DEVICE void load_reals(source field, struct layout layout, site n, int element, real *reals)
{
    const offset first = get_element_offset(layout, n.index, element);
    FOR_EACH (k, layout.element_reals)
        reals[k] = 0;
    if (n.active)
        FOR_EACH (run, layout.element_reals / layout.width) {
            const int k = run * layout.width;
            load_run(field, first, get_component_offset(layout, k), layout.width, reals + k);
        }
}

/* From a field that the launch also writes, and so by the global path. */
DEVICE void reload_reals(target field, struct layout layout, site n, int element, real *reals)
{
    const GLOBAL stored *first = field + get_element_offset(layout, n.index, element);
    FOR_EACH (k, layout.element_reals)
        reals[k] = n.active ? (real)first[get_component_offset(layout, k)] : 0;
}

DEVICE void store_reals(target field, struct layout layout, site n, int element, real *reals)
{
    GLOBAL stored *first = field + get_element_offset(layout, n.index, element);
    if (n.active)
        FOR_EACH (run, layout.element_reals / layout.width) {
            const int k = run * layout.width;
            store_run(first + get_component_offset(layout, k), layout.width, reals + k);
        }
}

#endif
