/* What every strategy of the force has: the outer products of the vectors, and the update of a momentum. */
#ifndef KERNELS_FORCE_DEVICE_COMMON_H
#define KERNELS_FORCE_DEVICE_COMMON_H

#include "kernels/force/device_steps.h"
#include "variants/device/dialect.h"

/* Like FOR_MY_SHARE, for bodies too large to unroll. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the second argument is declared. */
#define FOR_MY_TASKS(self, k, count)                                                                         \
    NO_UNROLL for (int k = (self)->member; k < (count); k += THREADS_PER_SITE)
/* NOLINTEND(bugprone-macro-parentheses) */

/* An index that is no constant would put all the arguments in a GPU's local memory. */
DEVICE real select_scalar(const thread *self, int first, int count, int index)
{
#ifdef BACKEND_CPU
    return scalar_argument(self, first + index);
#else
    real value = REAL(0);
    FOR_EACH (k, count)
        value = k == index ? scalar_argument(self, first + k) : value;
    return value;
#endif
}

DEVICE real get_coefficient(const thread *self, int kind)
{
    return select_scalar(self, BATCH_TERMS, PATH_KINDS, kind);
}

DEVICE matrix load_outer_product(source field, site n, int element)
{
    return load_encoded(field, n, element, OUTER_PRODUCTS, MATRIX_REALS);
}

DEVICE site step_site(site n, int move)
{
    return make_site(get_outer_neighbour(get_site_map(), n.outer_site, move & 3, move < BACK), n.active);
}

/* The end of the path that an outer product closes, or with `direction_flag` BACK its start. */
DEVICE site get_path_end(site n, int outer_product, int direction_flag)
{
    const int hop_count = outer_product < 4 ? 1 : 3;
    NO_UNROLL
    for (int hop = 0; hop < hop_count; hop++)
        n = step_site(n, (outer_product & 3) | direction_flag);
    return n;
}

/* The link that a move crosses, as the move takes it. */
DEVICE matrix load_move_link(source links, site from, site to, int move)
{
    const matrix u = load_link(links, move < BACK ? from : to, move & 3);
    return move < BACK ? u : adjoint(u);
}

/* (-1)^n times the staggered phases of `hops` links from n along mu, for one hop or three. */
DEVICE real compute_path_sign(site n, int mu, unsigned hops)
{
    real sign = REAL(1);
    NO_UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        const struct outer_site coordinates =
            get_natural_coordinates(get_site_map(), n.outer_site, (unsigned)lane);
        unsigned flips = mu == DIR_T ? coordinates.x[DIR_T] + (coordinates.x[DIR_T] + hops) / NT : 0;
        FOR_EACH (nu, 3)
            flips += mu == DIR_T || nu >= mu ? coordinates.x[nu] : 0;
        LANE(sign, lane) = flips & 1 ? -1 : 1;
    }
    return sign;
}

/* P(n) = sign sum_k r_k X_k(n) X_k(n + hops mu)^+. The action is then the sum of Re tr[path P^+]. */
DEVICE void sum_outer_products(const thread *self, site n, source vectors, target products, bool adds)
{
    FOR_MY_TASKS (self, element, OUTER_PRODUCTS) {
        const site far = get_path_end(n, element, 0);
        const real sign = compute_path_sign(n, element & 3, element < 4 ? 1 : 3);
        matrix sum = adds ? reload_matrix(products, n, element, OUTER_PRODUCTS) : diagonal(REAL(0));
        NO_UNROLL
        for (int k = 0; k < BATCH_TERMS; k++) {
            const real weight = sign * select_scalar(self, 0, BATCH_TERMS, k);
            const color_vector near_vector = load_vector_of(vectors, n, k, BATCH_TERMS);
            const color_vector far_vector = load_vector_of(vectors, far, k, BATCH_TERMS);
            FOR_EACH (i, NC)
                FOR_EACH (j, NC)
                    sum.e[i][j] =
                        plus_times(sum.e[i][j], scaled(weight, near_vector.e[i]), conjugate(far_vector.e[j]));
        }
        store_encoded(products, n, element, OUTER_PRODUCTS, MATRIX_REALS, sum);
    }
}

/* Adds the traceless anti-Hermitian part of weight * loop. */
DEVICE void add_to_momentum(target momenta, site n, int mu, real weight, matrix loop)
{
    const real mean = trace(loop).im * ((scalar)1 / NC);
    matrix sum = reload_matrix(momenta, n, mu, DIRECTIONS);
    FOR_EACH (i, NC)
        FOR_EACH (j, NC)
            if (i == j)
                sum.e[i][i].im += weight * (loop.e[i][i].im - mean);
            else
                sum.e[i][j] =
                    plus(sum.e[i][j], scaled(weight / 2, minus(loop.e[i][j], conjugate(loop.e[j][i]))));
    store_encoded(momenta, n, mu, DIRECTIONS, MATRIX_REALS, sum);
}

#endif
