/* C(n) = B(n - y) + s U_y(n) T */
#include "variants/device/dialect.h"

DEVICE void at_site(thread *self, site n, source links, source b, target c)
{
    const matrix turned = mul(load_link(links, n, DIR_Y), table_matrix(self, 0));
    store_matrix(c, n, add_scaled(load_matrix(b, backward(n, DIR_Y)), scalar_argument(self, 0), turned));
}
