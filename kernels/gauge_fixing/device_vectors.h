/* The vector operations of the conjugate gradient. They treat every real alike, so the order of the reals
 * does not matter to them. */
#include "variants/device/dialect.h"

enum { CHUNK_REALS = 8 };

DEVICE real compute_dot_product(const real *a, const real *b)
{
    real sum = a[0] * b[0];
    FOR_EACH (k, CHUNK_REALS - 1)
        sum += a[k + 1] * b[k + 1];
    return sum;
}

#if defined(FILTER)
/* x = weight x */
DEVICE void at_site(thread *self, site n, source weights, source values, target new_values)
{
    (void)self;
    real weight[CHUNK_REALS];
    real x[CHUNK_REALS];
    load_reals(weights, make_layout(CHUNK_REALS, 1), n, 0, weight);
    load_reals(values, make_layout(CHUNK_REALS, 1), n, 0, x);
    FOR_EACH (k, CHUNK_REALS)
        x[k] *= weight[k];
    store_reals(new_values, make_layout(CHUNK_REALS, 1), n, 0, x);
}
#elif defined(PRODUCTS)
/* (a, c) and (b, c) */
DEVICE void at_site(thread *self, site n, source first, source second, source third)
{
    real a[CHUNK_REALS];
    real b[CHUNK_REALS];
    real c[CHUNK_REALS];
    load_reals(first, make_layout(CHUNK_REALS, 1), n, 0, a);
    load_reals(second, make_layout(CHUNK_REALS, 1), n, 0, b);
    load_reals(third, make_layout(CHUNK_REALS, 1), n, 0, c);
    reduce(self, n, 0, compute_dot_product(a, c));
    reduce(self, n, 1, compute_dot_product(b, c));
}
#else
/* s = p + beta s, with (d, s), keeping a copy of d. */
DEVICE void at_site(thread *self, site n, source gradient, source filtered, source direction,
                    target new_direction, target old_gradient)
{
    real d[CHUNK_REALS];
    real p[CHUNK_REALS];
    real s[CHUNK_REALS];
    load_reals(gradient, make_layout(CHUNK_REALS, 1), n, 0, d);
    load_reals(filtered, make_layout(CHUNK_REALS, 1), n, 0, p);
    load_reals(direction, make_layout(CHUNK_REALS, 1), n, 0, s);
    FOR_EACH (k, CHUNK_REALS)
        s[k] = p[k] + scalar_argument(self, 0) * s[k];
    reduce(self, n, 0, compute_dot_product(d, s));
    store_reals(new_direction, make_layout(CHUNK_REALS, 1), n, 0, s);
    store_reals(old_gradient, make_layout(CHUNK_REALS, 1), n, 0, d);
}
#endif
