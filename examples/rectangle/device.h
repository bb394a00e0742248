/* R(n) = sum_i Re tr[U_i(n) U_t(n + i) U_t(n + i + t) (U_t(n) U_t(n + t) U_i(n + 2t))^+] / (3 Nc) */
#include "variants/device/dialect.h"

DEVICE matrix two_steps(source links, site n)
{
    return mul_group(load_link(links, n, DIR_T), load_link(links, forward(n, DIR_T), DIR_T));
}

DEVICE void at_site(thread *self, site n, source links)
{
    const site later = forward(forward(n, DIR_T), DIR_T);
    FOR_MY_SHARE (self, i, 3) {
        const matrix lower = mul_group(load_link(links, n, i), two_steps(links, forward(n, i)));
        const matrix upper = mul_group(two_steps(links, n), load_link(links, later, i));
        reduce(self, n, 0, overlap(lower, upper) / (3 * NC));
    }
}
