/* The functional, and theta as a mean and as a maximum. With GRADIENT, it also stores the divergence. */
#include "kernels/gauge_fixing/device_condition.h"

DEVICE matrix measure_site(thread *self, site n, source links)
{
    matrix u[THREAD_LINKS];
    const matrix k = gather_links(self, n, links, u);
    const real theta = compute_theta(k);
    reduce(self, n, 0, compute_functional(k));
    reduce(self, n, 1, theta);
    reduce(self, n, 2, theta);
    return k;
}

#ifdef GRADIENT
DEVICE void at_site(thread *self, site n, source links, target gradient)
{
    real delta[NATURAL_REALS];
    compute_divergence(measure_site(self, n, links), delta);
    store_natural(gradient, n, delta);
}
#else
DEVICE void at_site(thread *self, site n, source links)
{
    measure_site(self, n, links);
}
#endif
