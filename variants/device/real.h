/* A `real` is one number for each site that a thread holds: a SIMD vector on the CPU, a scalar on a GPU.
 * Comparing reals gives a `mask`. Code that uses `choose` and `any_lane` in place of branches runs on both.
 */
#ifndef VARIANTS_DEVICE_REAL_H
#define VARIANTS_DEVICE_REAL_H

#include "variants/device/base.h"

#if defined(BACKEND_OPENCL) && defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if SCALAR_BYTES == 8
typedef double scalar;
#else
typedef float scalar;
#endif

/* A real in a field. */
#if FIXED_POINT
typedef short stored;
#else
typedef scalar stored;
#endif

#if defined(BACKEND_CUDA) || defined(BACKEND_OPENCL)
#define SCALAR_FUNCTION(name) name
#elif SCALAR_BYTES == 8
#define SCALAR_FUNCTION(name) __builtin_##name
#else
#define SCALAR_FUNCTION(name) __builtin_##name##f
#endif

#if LANES > 1
#include "variants/device/simd.h"
#else
typedef scalar real;
typedef int mask;

#define REAL(value) ((scalar)(value))
#define LANE(value, lane) (value)

DEVICE real choose(mask condition, real yes, real no)
{
    return condition ? yes : no;
}

DEVICE real zero_where(mask condition, real value)
{
    return condition ? 0 : value;
}

DEVICE bool any_lane(mask condition)
{
    return condition != 0;
}

/* Whether each lane is in the set. */
DEVICE mask make_lane_mask(unsigned set)
{
    return (int)(set & 1);
}

DEVICE real swap_lanes(real value, int bit)
{
    (void)bit;
    return value;
}

DEVICE real absolute(real value)
{
    return SCALAR_FUNCTION(fabs)(value);
}

DEVICE real square_root(real value)
{
    return SCALAR_FUNCTION(sqrt)(value);
}
#endif

#endif
