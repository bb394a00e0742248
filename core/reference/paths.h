/* Products of links along paths, and the matrix operations that several references apply to them. */
#ifndef CORE_REFERENCE_PATHS_H
#define CORE_REFERENCE_PATHS_H

#include "core/reference/matrix.h"

struct path_move {
    int direction, step; /* the step is 1 or -1 */
};

static inline struct matrix multiply_path(const struct field *links, struct point n,
                                          const struct path_move *moves, int count)
{
    struct matrix product;
    for (int k = 0; k < count; k++) {
        const struct point next = lattice_step(links->lattice, n, moves[k].direction, moves[k].step);
        const struct matrix link = moves[k].step > 0
                                       ? matrix_load(links, n.index, moves[k].direction)
                                       : matrix_adjoint(matrix_load(links, next.index, moves[k].direction));
        product = k == 0 ? link : matrix_product(product, link);
        n = next;
    }
    return product;
}

/* The mean of the four plaquettes at n that are oriented as U_mu U_nu U_mu^+ U_nu^+. */
static inline struct matrix average_clover_leaves(const struct field *links, struct point n, int mu, int nu)
{
    const struct path_move moves[] = {{mu, 1}, {nu, 1}, {mu, -1}, {nu, -1}, {mu, 1}, {nu, 1}, {mu, -1}};
    struct matrix mean = {};
    for (int leaf = 0; leaf < 4; leaf++)
        mean = matrix_add(mean, 0.25, multiply_path(links, n, moves + leaf, 4));
    return mean;
}

static inline struct matrix scale_matrix(double factor, struct matrix m)
{
    return matrix_add((struct matrix){}, factor, m);
}

/* TA(m), which is (m - m^+) / 2 less its trace. */
static inline struct matrix project_to_algebra(struct matrix m, int colors)
{
    m = scale_matrix(0.5, matrix_add(m, -1, matrix_adjoint(m)));
    const double complex mean_diagonal = matrix_trace(m) / colors;
    for (int i = 0; i < colors; i++)
        m.e[i][i] -= mean_diagonal;
    return m;
}

#endif
