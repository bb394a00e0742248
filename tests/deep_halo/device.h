/* R(n) = sum_mu [M(n + 3 mu) - 2 M(n - 3 mu) + M(n + mu) / 2], the stencil of an improved staggered operator.
 * With CORNERS, the long steps in each direction are followed by one of two sites back in the next. */
#include "variants/device/dialect.h"

DEVICE site move_site(site n, int mu, int distance)
{
    FOR_EACH (k, 3)
        if (k < distance || k < -distance)
            n = distance > 0 ? forward(n, mu) : backward(n, mu);
    return n;
}

DEVICE void at_site(thread *self, site n, source from, target to)
{
    matrix sum = diagonal(REAL(0));
    FOR_EACH (mu, DIRECTIONS) {
#ifdef CORNERS
        const site start = move_site(n, (mu + 1) % DIRECTIONS, -2);
#else
        const site start = n;
#endif
        sum = add(sum, load_matrix(from, move_site(start, mu, 3)));
        sum = add_scaled(sum, REAL(-2), load_matrix(from, move_site(start, mu, -3)));
        sum = add_scaled(sum, REAL(0.5), load_matrix(from, forward(n, mu)));
    }
    store_matrix(to, n, sum);
}
