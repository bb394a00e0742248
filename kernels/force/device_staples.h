/* The force by nested staples. For links along mu and a direction a aside, let
 *
 *     S_a M(n) = U_a(n) M(n + a) U_a(n + mu)^+ + U_a(n - a)^+ M(n - a) U_a(n - a + mu)
 *
 * S_a is self-adjoint under <L, M> = sum_n Re tr[M L^+], and Lepage's paths are S_a S_a U - 2 U. The action
 * is therefore <P, F>, with P the outer products and a, b, c distinct in
 *
 *     F = (c1 - 6 cL) U + c3 sum S_a U + cL sum S_a S_a U + c5 sum S_a S_b U + c7 sum S_a S_b S_c U
 *
 * For Z either of U and P, the inner launch makes Z_a = S_a Z, and the middle one
 *
 *     Z'_a = cL Z_a + c5 (Z_b + Z_c) + c7 (S_b Z_c + S_c Z_b), plus c3 P in P'_a
 *
 * The gradient with respect to U_mu is then (c1 - 6 cL) P + sum_a S_a P'_a, and with respect to U_a that of
 *
 *     c7 <P_b, S_a U_c> + c7 <P_c, S_a U_b> + <P, S_a U'_a> + <P'_a, S_a U>
 *
 * Every launch gathers, so none has a race. The launches alternate between two scratch fields, where element
 * 4 z + a is Z_a or Z'_a, and element 4 z + mu is Z. */
#ifndef KERNELS_FORCE_DEVICE_STAPLES_H
#define KERNELS_FORCE_DEVICE_STAPLES_H

#include "kernels/force/device_common.h"
#include "kernels/force/device_planes.h"
#include "variants/device/views.h"

enum { OF_LINKS = 0, OF_PRODUCTS = 4, LEVEL = OUTER_PRODUCTS };
enum { UPPER = 1, LOWER = 2 };

DEVICE view view_level(matrix *copy, source level, site n, int element)
{
    return view_matrix(copy, level, n, element, LEVEL);
}

DEVICE void store_level(target level, site n, int element, matrix m)
{
    prefetch_for_store(level, n, element, LEVEL);
    store_encoded(level, n, element, LEVEL, MATRIX_REALS, m);
}

/* sum += S_a M, or one of its two halves. */
OUTLINED void add_staple(matrix *sum, source links, source level, const struct planes *planes, int a,
                         int element, int halves)
{
    matrix copies[3];
    if (halves & UPPER)
        add_upper_staple(sum, view_link(copies, links, planes->row[HERE], a),
                         view_level(copies + 1, level, get_side_site(planes, HERE, a, true), element),
                         view_link(copies + 2, links, planes->row[AHEAD], a));
    if (halves & LOWER) {
        const site below = get_side_site(planes, HERE, a, false);
        add_lower_staple(sum, view_link(copies, links, below, a),
                         view_level(copies + 1, level, below, element),
                         view_link(copies + 2, links, get_side_site(planes, AHEAD, a, false), a));
    }
}

/* The gradient with respect to U_a of <P_b, S_a U_c> + <P_c, S_a U_b>, or this thread's share of it. */
DEVICE void add_sides(const thread *self, matrix *sum, source links, source level,
                      const struct planes *planes, int a, int b, int c)
{
    FOR_EACH (side, 2) {
        matrix copies[3];
        const site base = planes->row[side == 0 ? HERE : BEHIND];
        const site above = get_side_site(planes, side == 0 ? HERE : BEHIND, a, true);
        const view link = view_link(copies, links, planes->row[side == 0 ? AHEAD : BEHIND], a);
        NO_UNROLL
        for (int term = (self->member + 4 * side) % THREADS_PER_SITE; term < 4; term += THREADS_PER_SITE) {
            const view first =
                view_level(copies + 1, level, base, (term & 1 ? b : c) + (term & 2 ? OF_LINKS : OF_PRODUCTS));
            const view last = view_level(copies + 2, level, above,
                                         (term & 1 ? c : b) + (term & 2 ? OF_PRODUCTS : OF_LINKS));
            if (side == 0)
                add_upper_staple(sum, first, link, last);
            else
                add_lower_staple(sum, first, link, last);
        }
    }
}

/* For a term weight Re tr[U_mu(n) gradient^+] of the action. */
OUTLINED void add_force_term(target momenta, source links, const site *n, int mu, const real *weight,
                             const matrix *gradient)
{
    add_to_momentum(momenta, *n, mu, *weight, mul(load_link(links, *n, mu), adjoint(*gradient)));
}

/* Copies U and P, and adds the straight paths' force. A link is the first, second and third of Naik's. */
DEVICE void begin_direction(const thread *self, site n, int mu, source links, source products, target level,
                            target momenta)
{
    matrix copies[4];
    const site ahead = forward(n, mu);
    const site behind = backward(n, mu);
    const site second_behind = backward(behind, mu);
    const view next = view_link(copies, links, ahead, mu);
    matrix naik = make_empty_matrix_sum();
    add_upper_staple(&naik, next, view_link(copies + 1, links, forward(ahead, mu), mu),
                     view_level(copies + 2, products, n, 4 + mu));
    const view previous = view_link(copies + 1, links, behind, mu);
    copies[2] = adjoint(load_outer_product(products, behind, 4 + mu));
    copies[3] = adjoint(*previous.m);
    add_upper_staple(&naik, next, make_view(copies + 2), make_view(copies + 3));
    add_lower_staple(&naik, view_level(copies + 2, products, second_behind, 4 + mu),
                     view_link(copies + 3, links, second_behind, mu), previous);

    const matrix p = load_outer_product(products, n, mu);
    const real one = REAL(1);
    const matrix gradient =
        add_scaled(add_scaled(make_empty_matrix_sum(), get_coefficient(self, NAIK), adjoint(naik)),
                   get_coefficient(self, ONE_LINK) - 6 * get_coefficient(self, LEPAGE), p);
    store_level(level, n, OF_PRODUCTS + mu, p);
    store_level(level, n, OF_LINKS + mu, *view_link(copies, links, n, mu).m);
    add_force_term(momenta, links, &n, mu, &one, &gradient);
}

/* Z_a or Z'_a, for each Z and a. */
DEVICE void nest_staples(const thread *self, const struct planes *planes, int mu, bool middle, source links,
                         source from, target to)
{
    const site n = planes->row[HERE];
    FOR_MY_TASKS (self, task, 6) {
        const int z = task < 3 ? OF_LINKS : OF_PRODUCTS;
        const int a = get_transverse_direction(mu, task);
        const int b = get_transverse_direction(mu, task + 1);
        const int c = get_transverse_direction(mu, task + 2);
        matrix sum = make_empty_matrix_sum();
        NO_UNROLL
        for (int k = 0; k <= middle; k++)
            add_staple(&sum, links, from, planes,
                       !middle ? a
                       : k     ? b
                               : c,
                       z + (!middle ? mu
                            : k     ? c
                                    : b),
                       UPPER | LOWER);
        matrix result = sum;
        if (middle) {
            matrix copies[3];
            const view first = view_level(copies, from, n, z + a);
            const view second = view_level(copies + 1, from, n, z + b);
            const view third = view_level(copies + 2, from, n, z + c);
            result = add_scaled(make_empty_matrix_sum(), get_coefficient(self, SEVEN_STAPLE), sum);
            result = add_scaled(add_scaled(result, get_coefficient(self, LEPAGE), *first.m),
                                get_coefficient(self, FIVE_STAPLE), add(*second.m, *third.m));
            if (z == OF_PRODUCTS)
                result = add_scaled(result, get_coefficient(self, THREE_STAPLE),
                                    reload_matrix(to, n, z + mu, LEVEL));
        }
        store_level(to, n, z + a, result);
    }
}

/* Adds the force on the links transverse to mu and, in the outer launch, on the link along mu. */
DEVICE void add_link_forces(const thread *self, const struct planes *planes, int mu, bool middle,
                            source links, source from, target momenta)
{
    const real weight = middle ? get_coefficient(self, SEVEN_STAPLE) : REAL(1);
    const int half_count = THREADS_PER_SITE > 4 ? 2 : 1;
    const int link_count = middle ? 3 : 4;
    NO_UNROLL
    for (int k = 0; k < link_count; k++) {
        const int a = k < 3 ? get_transverse_direction(mu, k) : mu;
        matrix gradient = make_empty_matrix_sum();
        if (k < 3)
            add_sides(self, &gradient, links, from, planes, a,
                      middle ? get_transverse_direction(mu, k + 1) : mu,
                      middle ? get_transverse_direction(mu, k + 2) : a);
        else
            FOR_MY_TASKS (self, task, 3 * half_count)
                add_staple(&gradient, links, from, planes, get_transverse_direction(mu, task),
                           OF_PRODUCTS + get_transverse_direction(mu, task),
                           half_count == 1 ? UPPER | LOWER
                           : task < 3      ? UPPER
                                           : LOWER);
        gradient = sum_over_site(self, gradient);
        if (self->member == 0)
            add_force_term(momenta, links, &planes->row[HERE], a, &weight, &gradient);
    }
}

DEVICE void run_operation(const thread *self, site n, int operation, int mu, source links, source from,
                          target to, target momenta)
{
    const bool middle = operation == STAPLES_MIDDLE;
    if (operation == STAPLES_BEGIN) {
        if (self->member == 0)
            begin_direction(self, n, mu, links, from, to, momenta);
        return;
    }
    struct planes planes;
    find_planes(&planes, n, mu);
    if (operation != STAPLES_OUTER)
        nest_staples(self, &planes, mu, middle, links, from, to);
    if (operation != STAPLES_INNER)
        add_link_forces(self, &planes, mu, middle, links, from, momenta);
}

#endif
