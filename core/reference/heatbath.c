#include "core/reference/heatbath.h"

#include "core/reference/paths.h"

/* S, such that the six plaquettes through the link sum to Re tr[U_mu(n) S]. */
static struct matrix sum_staples(const struct field *links, struct point n, int mu)
{
    const struct point ahead = lattice_step(links->lattice, n, mu, 1);
    struct matrix sum = {};
    for (int nu = 0; nu < DIRECTIONS; nu++)
        for (int step = 1; nu != mu && step >= -1; step -= 2) {
            const struct path_move staple[] = {{nu, step}, {mu, -1}, {nu, -step}};
            sum = matrix_add(sum, 1, multiply_path(links, ahead, staple, 3));
        }
    return sum;
}

struct matrix sample_heatbath_link(const struct field *links, struct point n, int mu, double beta,
                                   struct draw draw, struct borderline_decisions *decisions)
{
    const struct matrix staples = sum_staples(links, n, mu);
    struct matrix u = matrix_load(links, n.index, mu);
    draw.site = get_global_point(links->lattice, n).index;
    draw.direction = mu;
    for (int s = 0; s < count_subgroups(links->colors); s++)
        u = matrix_product(sample_subgroup(get_subgroup(links->colors, s), matrix_product(u, staples),
                                           beta / links->colors, draw, decisions),
                           u);
    return u;
}

struct matrix compute_overrelaxed_link(const struct field *links, struct point n, int mu)
{
    const struct matrix staples = sum_staples(links, n, mu);
    struct matrix u = matrix_load(links, n.index, mu);
    for (int s = 0; s < count_subgroups(links->colors); s++) {
        const struct matrix g =
            find_subgroup_maximum(get_subgroup(links->colors, s), matrix_product(u, staples));
        u = matrix_product(matrix_product(g, g), u);
    }
    return u;
}
