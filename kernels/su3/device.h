#include "variants/device/dialect.h"

#if defined(SU3_NN)
/* C_mu(n) = A_mu(n) B_mu */
DEVICE void at_site(thread *self, site n, source a, target c)
{
    FOR_MY_SHARE (self, mu, DIRECTIONS)
        store_link(c, n, mu, mul(load_link(a, n, mu), table_matrix(self, mu)));
}
#elif defined(SU3_NA)
/* C(n) = A(n) B(n)^+ */
DEVICE void at_site(thread *self, site n, source a, source b, target c)
{
    store_group(c, n, mul(load_group(a, n), adjoint(load_group(b, n))));
}
#elif defined(SU3_MADD)
/* C(n) = A(n) + s B(n) */
DEVICE void at_site(thread *self, site n, source a, source b, target c)
{
    store_matrix(c, n, add_scaled(load_matrix(a, n), scalar_argument(self, 0), load_matrix(b, n)));
}
#elif defined(SU3_ADJOINT)
/* C(n) = A(n)^+ */
DEVICE void at_site(thread *self, site n, source a, target c)
{
    store_group(c, n, adjoint(load_group(a, n)));
}
#else
/* C(n) = v(n) w(n)^+ */
DEVICE void at_site(thread *self, site n, source v, source w, target c)
{
    store_matrix(c, n, outer_product(load_vector(v, n), load_vector(w, n)));
}
#endif
