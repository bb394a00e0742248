/* Elementary functions of reals, accurate to a few roundings. libm has none for the vectors of an arbitrary
 * compiler, and these need to cover only the arguments that sampling gives them. */
#ifndef VARIANTS_DEVICE_FUNCTIONS_H
#define VARIANTS_DEVICE_FUNCTIONS_H

#include "variants/device/real.h"

#define BY_PRECISION(for_single, for_double) (SCALAR_BYTES == 4 ? (for_single) : (for_double))

DEVICE real larger(real a, real b)
{
    return choose(a > b, a, b);
}

DEVICE real smaller(real a, real b)
{
    return choose(a < b, a, b);
}

DEVICE scalar get_inverse_factorial(int n)
{
    scalar product = 1;
    FOR_EACH (k, n)
        product *= (scalar)(k + 1);
    return 1 / product;
}

/* sin(pi x), for |x| <= 1/2. */
DEVICE real compute_sine_pi(real x)
{
    enum { TERMS = BY_PRECISION(7, 11) };
    const real y = REAL(3.14159265358979323846) * x;
    const real square = -y * y;
    real sum = REAL(get_inverse_factorial(2 * TERMS - 1));
    FOR_EACH (k, TERMS - 1)
        sum = sum * square + get_inverse_factorial(2 * (TERMS - k) - 3);
    return y * sum;
}

/* exp(x) - 1, for |x| <= 4: the series at x / 16, doubled four times. */
DEVICE real compute_expm1(real x)
{
    enum { TERMS = BY_PRECISION(7, 13) };
    const real y = x / 16;
    real sum = REAL(get_inverse_factorial(TERMS));
    FOR_EACH (k, TERMS - 1)
        sum = sum * y + get_inverse_factorial(TERMS - 1 - k);
    sum *= y;
    FOR_EACH (k, 4)
        sum *= sum + 2;
    return sum;
}

#if LANES > 1
/* For positive normal x = 2^e m, with m within a factor sqrt(2) of 1: log m = 2 atanh((m - 1) / (m + 1)). */
DEVICE real logarithm(real x)
{
    enum { TERMS = BY_PRECISION(5, 11), FRACTION = BY_PRECISION(23, 52), BIAS = BY_PRECISION(127, 1023) };
    const mask least = (mask)REAL(0.70710678118654752440);
    const mask shifted = (mask)x + ((mask)REAL(1) - least);
    const real m = (real)((shifted & (((mask_lane)1 << FRACTION) - 1)) + least);
    /* An integer below 2^FRACTION, put in the fraction of that power, is added to it. */
    const real power = REAL((mask_lane)1 << FRACTION);
    const real e = (real)((mask)((bits)shifted >> (int)FRACTION) | (mask)power) - (power + REAL(BIAS));

    const real s = (m - 1) / (m + 1);
    const real square = s * s;
    real sum = REAL((scalar)2 / (2 * TERMS - 1));
    FOR_EACH (k, TERMS - 1)
        sum = sum * square + (scalar)2 / (scalar)(2 * (TERMS - k) - 3);
    return e * REAL(0.69314718055994530942) + s * sum;
}
#else
DEVICE real logarithm(real x)
{
    return SCALAR_FUNCTION(log)(x);
}
#endif

/* log(1 + x). The second term restores what the sum rounds away. */
DEVICE real compute_log1p(real x)
{
    const real sum = 1 + x;
    return logarithm(sum) + (x - (sum - 1)) / sum;
}

#endif
