/* Small helpers that every layer uses. The headers of core/ stay in C11, since a user's kernel description
 * includes them and is compiled at run time, by whatever --cc names. */
#ifndef CORE_COMMON_H
#define CORE_COMMON_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>
#include <time.h>

#define QUARKMARK_VERSION "0.1.0"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int64_t divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline int64_t round_up(int64_t value, int64_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

/* The larger, or a NaN if either is one. */
static inline double max_or_nan(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

/* Seconds on the monotonic clock. */
static inline double get_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

#endif
