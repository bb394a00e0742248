/* Updates the links of one direction and parity under the Wilson action. With S the sum of a link's staples,
 * its weight is exp(beta Re tr[U S] / Nc). Each SU(2) subgroup in turn draws from that weight or, with
 * OVERRELAX, reflects about its maximum. */
#include "variants/device/dialect.h"
#include "variants/device/sampling.h"

/* U_nu(n + mu) [U_nu(n) U_mu(n + nu)]^+ */
DEVICE matrix compute_upper_staple(source links, site n, site ahead, int mu, int nu)
{
    const matrix corner = mul_group(load_link(links, n, nu), load_link(links, forward(n, nu), mu));
    return mul_group(load_link(links, ahead, nu), adjoint(corner));
}

/* [U_mu(n - nu) U_nu(n + mu - nu)]^+ U_nu(n - nu) */
DEVICE matrix compute_lower_staple(source links, site n, site ahead, int mu, int nu)
{
    const site below = backward(n, nu);
    const matrix corner = mul_group(load_link(links, below, mu), load_link(links, backward(ahead, nu), nu));
    return mul_group(adjoint(corner), load_link(links, below, nu));
}

DEVICE matrix sum_staples(const thread *self, source links, site n, int mu)
{
    const site ahead = forward(n, mu);
    matrix sum = diagonal(REAL(0));
#if THREADS_PER_SITE == 1
    for (int other = 1; other < DIRECTIONS; other++) {
        sum = add(sum, compute_upper_staple(links, n, ahead, mu, (mu + other) % DIRECTIONS));
        sum = add(sum, compute_lower_staple(links, n, ahead, mu, (mu + other) % DIRECTIONS));
    }
#else
    FOR_MY_SHARE (self, staple, 6) {
        const int nu = (mu + 1 + staple % 3) % DIRECTIONS;
        sum = add(sum, staple < 3 ? compute_upper_staple(links, n, ahead, mu, nu)
                                  : compute_lower_staple(links, n, ahead, mu, nu));
    }
#endif
    return sum_over_site(self, sum);
}

DEVICE void at_site(thread *self, site n, source links, target new_links)
{
    const int mu = (int)self->arguments.counters.step / 2;
    const matrix staples = sum_staples(self, links, n, mu);
    if (self->member > 0)
        return;
    matrix u = load_link(links, n, mu);
    matrix loop = mul(u, staples);
#ifndef OVERRELAX
    const site_stream stream = make_site_stream(self, n, mu);
#endif
    FOR_SUBGROUPS(i, j)
    {
        const quaternion projection = extract_subgroup(loop, i, j);
#ifdef OVERRELAX
        const quaternion g = reflection(normalized(projection));
#else
        const quaternion g =
            draw_su2(&stream, SUBGROUP_NUMBER(i, j), scalar_argument(self, 0) / NC, projection);
#endif
        loop = rotate_rows(g, i, j, loop);
        u = rotate_rows(g, i, j, u);
    }
    store_link(new_links, n, mu, project(u));
}
