/* Builds the clover term A, and gives a copy that is inverted on odd sites. The arguments are 4 + m0 and csw.
 *
 * With B_k = F_ij for cyclic i, j, k and E_k = F_kt, the two blocks of A are
 * 4 + m0 - (i csw / 2) sum_k sigma_k (B_k -+ E_k). This runs once for each mass, so its loops stay loops. */
#include "kernels/wilson/device_clover_term.h"
#include "kernels/wilson/device_spinor.h"
#include "variants/device/host_order.h"

typedef struct {
    number e[CHIRAL_SIZE][CHIRAL_SIZE];
} chiral_matrix;

/* Q - Q^+, which is 8 F. */
OUTLINED matrix sum_clover_leaves(source links, site n, int mu, int nu)
{
    matrix q = diagonal(REAL(0));
    for (int leaf = 0; leaf < 4; leaf++) {
        matrix loop = identity();
        for (int k = leaf; k < leaf + 4; k++) {
            const int direction = k % 2 ? nu : mu;
            const bool ahead = k % 4 < 2;
            const site next = ahead ? forward(n, direction) : backward(n, direction);
            const matrix u = load_link(links, ahead ? n : next, direction);
            loop = mul_group(loop, ahead ? u : adjoint(u));
            n = next;
        }
        q = add(q, loop);
    }
    return add_scaled(q, REAL(-1), adjoint(q));
}

/* g holds B_k -+ E_k, and `weight` is -csw / 16. */
DEVICE void assemble_block(const matrix *g, real mass, real weight, chiral_matrix *a)
{
    for (int i = 0; i < NC; i++)
        for (int j = 0; j < NC; j++) {
            const number x = times(make_number(REAL(0), weight), g[DIR_X].e[i][j]);
            const number y = scaled(weight, g[DIR_Y].e[i][j]);
            const number z = times(make_number(REAL(0), weight), g[DIR_Z].e[i][j]);
            const number diagonal_part = make_number(i == j ? mass : REAL(0), REAL(0));
            a->e[i][j] = plus(diagonal_part, z);
            a->e[i][NC + j] = plus(x, y);
            a->e[NC + i][j] = minus(x, y);
            a->e[NC + i][NC + j] = minus(diagonal_part, z);
        }
}

DEVICE void swap_if(mask condition, number *a, number *b)
{
    const number first = *a;
    *a = make_number(choose(condition, b->re, a->re), choose(condition, b->im, a->im));
    *b = make_number(choose(condition, first.re, b->re), choose(condition, first.im, b->im));
}

/* By Gauss and Jordan, with row exchanges, since A need not be definite. It destroys a. */
DEVICE void invert_block(chiral_matrix *a, chiral_matrix *inverse)
{
    for (int i = 0; i < CHIRAL_SIZE; i++)
        for (int j = 0; j < CHIRAL_SIZE; j++)
            inverse->e[i][j] = make_number(i == j ? REAL(1) : REAL(0), REAL(0));
    for (int k = 0; k < CHIRAL_SIZE; k++) {
        for (int i = k + 1; i < CHIRAL_SIZE; i++) {
            const mask larger = magnitude2(a->e[i][k]) > magnitude2(a->e[k][k]);
            for (int j = 0; j < CHIRAL_SIZE; j++) {
                swap_if(larger, &a->e[i][j], &a->e[k][j]);
                swap_if(larger, &inverse->e[i][j], &inverse->e[k][j]);
            }
        }
        const number reciprocal = scaled(1 / magnitude2(a->e[k][k]), conjugate(a->e[k][k]));
        for (int j = 0; j < CHIRAL_SIZE; j++) {
            a->e[k][j] = times(reciprocal, a->e[k][j]);
            inverse->e[k][j] = times(reciprocal, inverse->e[k][j]);
        }
        for (int i = 0; i < CHIRAL_SIZE; i++) {
            const number factor = a->e[i][k];
            for (int j = 0; j < CHIRAL_SIZE && i != k; j++) {
                a->e[i][j] = minus_times(a->e[i][j], factor, a->e[k][j]);
                inverse->e[i][j] = minus_times(inverse->e[i][j], factor, inverse->e[k][j]);
            }
        }
    }
}

DEVICE void pack_block(const chiral_matrix *a, real *reals)
{
    for (int i = 0; i < CHIRAL_SIZE; i++) {
        reals[i] = a->e[i][i].re;
        for (int j = i + 1; j < CHIRAL_SIZE; j++) {
            reals[get_clover_index(i, j)] = a->e[i][j].re;
            reals[get_clover_index(i, j) + 1] = a->e[i][j].im;
        }
    }
}

/* The maximum is that of the sum of squares of an inverse's reals. */
DEVICE void at_site(thread *self, site n, source links, target clover, target host)
{
    matrix g[2][3];
    for (int k = 0; k < 3; k++) {
        const matrix magnetic = sum_clover_leaves(links, n, (k + 1) % 3, (k + 2) % 3);
        const matrix electric = sum_clover_leaves(links, n, k, DIR_T);
        g[0][k] = add_scaled(magnetic, REAL(-1), electric);
        g[1][k] = add(magnetic, electric);
    }
    for (int side = 0; side < 2; side++) {
        chiral_matrix a;
        chiral_matrix inverse;
        real reals[CLOVER_REALS];
        assemble_block(g[side], scalar_argument(self, 0), scalar_argument(self, 1) / -16, &a);
        pack_block(&a, reals);
        store_scaled(clover, n, side, 2, CLOVER_REALS, reals);
        if (get_outer_parity(n.outer_site)) {
            invert_block(&a, &inverse);
            pack_block(&inverse, reals);
            real size = REAL(0);
            for (int k = 0; k < CLOVER_REALS; k++)
                size += reals[k] * reals[k];
            reduce(self, n, 0, size);
        }
        store_as_on_host(host, n, side, 2, CLOVER_REALS, reals);
    }
}
