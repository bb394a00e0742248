#include "core/reference/force.h"

#include "core/reference/paths.h"

/* The staples nest: F = c1 W + sum_a S_a[c3 W + sum_b S_b[c5 W + c7 sum_c S_c W]] + Lepage's, where
 * S_a M(n) = W_a(n) M(n + a) W_a(n + mu)^+. At each depth B holds Re tr[M L^+], with M the sum in the
 * brackets and L its weight. The work field has an L and an M for each of the four depths. */
#define WEIGHT(depth) (2 * (depth))
#define SUM(depth) (2 * (depth) + 1)
enum { MAX_DEPTH = 3 };

struct force_state {
    struct field *momenta, *work;
    const struct field *links, *vectors;
    const double *residues;
    struct path_coefficients coefficients;
    int mu;
};

/* The transverse step of a staple. The signs from `first` to `last` are summed. */
struct staple_side {
    int direction, first, last;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the second argument is declared. */
#define FOR_SITES(force, n)                                                                                  \
    _Pragma("omp parallel for") for (int64_t n = 0; n < lattice_volume((force)->links->lattice); n++)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct point get_neighbour(const struct force_state *force, struct point n, int mu, int sign)
{
    return lattice_step(force->links->lattice, n, mu, sign);
}

static struct matrix load_phased_link(const struct force_state *force, struct point n, int mu)
{
    int flips = mu == DIR_T ? n.x[DIR_T] == force->links->lattice.extent[DIR_T] - 1 : n.x[DIR_T];
    for (int nu = 0; mu != DIR_T && nu < mu; nu++)
        flips += n.x[nu];
    return scale_matrix(flips % 2 ? -1 : 1, matrix_load(force->links, n.index, mu));
}

/* From n to n + sign mu. */
static struct matrix load_directed_link(const struct force_state *force, struct point n, int mu, int sign)
{
    return sign > 0 ? load_phased_link(force, n, mu)
                    : matrix_adjoint(load_phased_link(force, get_neighbour(force, n, mu, -1), mu));
}

static struct matrix load_work(const struct force_state *force, struct point n, int slot)
{
    return matrix_load(force->work, n.index, slot);
}

static struct matrix multiply_three(struct matrix a, struct matrix b, struct matrix c)
{
    return matrix_product(matrix_product(a, b), c);
}

/* For a term Re tr[W_mu(n) gradient^+] of B. */
static void add_force_term(const struct force_state *force, struct point n, int mu, double coefficient,
                           struct matrix gradient)
{
    const struct matrix g = matrix_product(load_phased_link(force, n, mu), matrix_adjoint(gradient));
    const struct matrix momentum = matrix_load(force->momenta, n.index, mu);
    matrix_store(force->momenta, n.index, mu,
                 matrix_add(momentum, coefficient, project_to_algebra(g, force->links->colors)));
}

/* (-1)^n sum_k r_k X_k(n) X_k(n + hops mu)^+ */
static struct matrix sum_outer_products(const struct force_state *force, struct point n, int hops)
{
    struct point far = n;
    for (int hop = 0; hop < hops; hop++)
        far = get_neighbour(force, far, force->mu, 1);
    struct matrix sum = {};
    for (int k = 0; k < force->vectors->per_site; k++) {
        const double complex *left = (const double complex *)field_at(force->vectors, n.index, k);
        const double complex *right = (const double complex *)field_at(force->vectors, far.index, k);
        for (int i = 0; i < force->links->colors; i++)
            for (int j = 0; j < force->links->colors; j++)
                sum.e[i][j] += (point_parity(n) ? -1 : 1) * force->residues[k] * left[i] * conj(right[j]);
    }
    return sum;
}

static struct matrix compute_staple(const struct force_state *force, struct point n, int slot, int a,
                                    int sign)
{
    return multiply_three(
        load_directed_link(force, n, a, sign), load_work(force, get_neighbour(force, n, a, sign), slot),
        matrix_adjoint(load_directed_link(force, get_neighbour(force, n, force->mu, 1), a, sign)));
}

/* The gradient with respect to W_a(n) of sum_m Re tr[W_a(m) upper(m + a) W_a(m + mu)^+ lower(m)^+]. */
static struct matrix compute_side_gradient(const struct force_state *force, struct point n, int a, int lower,
                                           int upper)
{
    const struct point ahead = get_neighbour(force, n, force->mu, 1);
    const struct point behind = get_neighbour(force, n, force->mu, -1);
    return matrix_add(multiply_three(load_work(force, n, lower), load_phased_link(force, ahead, a),
                                     matrix_adjoint(load_work(force, get_neighbour(force, n, a, 1), upper))),
                      1,
                      multiply_three(matrix_adjoint(load_work(force, behind, lower)),
                                     load_phased_link(force, behind, a),
                                     load_work(force, get_neighbour(force, behind, a, 1), upper)));
}

/* The innermost term of the brackets at this depth, which is the link itself. */
static void begin_sum(const struct force_state *force, int depth, double coefficient)
{
    FOR_SITES (force, index) {
        const struct point n = lattice_point(force->links->lattice, index);
        matrix_store(force->work, index, SUM(depth),
                     scale_matrix(coefficient, load_phased_link(force, n, force->mu)));
        add_force_term(force, n, force->mu, coefficient, load_work(force, n, WEIGHT(depth)));
    }
}

/* The weight inside a staple is the staple, in the opposite direction, of the weight outside. */
static void begin_staple(const struct force_state *force, int depth, struct staple_side a, double coefficient)
{
    FOR_SITES (force, index) {
        const struct point n = lattice_point(force->links->lattice, index);
        struct matrix weight = {};
        for (int sign = a.first; sign <= a.last; sign += 2)
            weight = matrix_add(weight, 1, compute_staple(force, n, WEIGHT(depth - 1), a.direction, -sign));
        matrix_store(force->work, index, WEIGHT(depth), weight);
    }
    begin_sum(force, depth, coefficient);
}

/* Adds the force on the staple's sides, and adds the staple to the outer sum. The inner sum is complete. */
static void end_staple(const struct force_state *force, int depth, struct staple_side a)
{
    FOR_SITES (force, index) {
        const struct point n = lattice_point(force->links->lattice, index);
        struct matrix sum = load_work(force, n, SUM(depth - 1));
        struct matrix gradient = {};
        for (int sign = a.first; sign <= a.last; sign += 2) {
            gradient = matrix_add(
                gradient, 1,
                sign > 0 ? compute_side_gradient(force, n, a.direction, WEIGHT(depth - 1), SUM(depth))
                         : compute_side_gradient(force, n, a.direction, SUM(depth), WEIGHT(depth - 1)));
            sum = matrix_add(sum, 1, compute_staple(force, n, SUM(depth), a.direction, sign));
        }
        add_force_term(force, n, a.direction, 1, gradient);
        matrix_store(force->work, index, SUM(depth - 1), sum);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): each depth takes a direction, and there are three. */
static void nest_staples(const struct force_state *force, int depth, unsigned used_directions)
{
    const struct path_coefficients *c = &force->coefficients;
    const double coefficient[MAX_DEPTH] = {c->three_staple, c->five_staple, c->seven_staple};
    for (int a = 0; depth <= MAX_DEPTH && a < DIRECTIONS; a++)
        if (!(used_directions >> a & 1)) {
            begin_staple(force, depth, (struct staple_side){a, -1, 1}, coefficient[depth - 1]);
            nest_staples(force, depth + 1, used_directions | 1U << a);
            end_staple(force, depth, (struct staple_side){a, -1, 1});
        }
}

static void add_lepage_staples(const struct force_state *force)
{
    for (int a = 0; a < DIRECTIONS; a++)
        for (int sign = -1; a != force->mu && sign <= 1; sign += 2) {
            const struct staple_side side = {a, sign, sign};
            begin_staple(force, 1, side, 0);
            begin_staple(force, 2, side, force->coefficients.lepage);
            end_staple(force, 2, side);
            end_staple(force, 1, side);
        }
}

static void set_weight(const struct force_state *force, int hops)
{
    FOR_SITES (force, index)
        matrix_store(force->work, index, WEIGHT(0),
                     sum_outer_products(force, lattice_point(force->links->lattice, index), hops));
}

/* A link is the first, the second and the third of a Naik path. */
static void add_naik_paths(const struct force_state *force)
{
    const int mu = force->mu;
    FOR_SITES (force, index) {
        struct point line[5] = {[2] = lattice_point(force->links->lattice, index)};
        struct matrix back[5];
        for (int k = 0; k < 2; k++) {
            line[3 + k] = get_neighbour(force, line[2 + k], mu, 1);
            line[1 - k] = get_neighbour(force, line[2 - k], mu, -1);
        }
        for (int k = 0; k < 5; k++)
            back[k] = matrix_adjoint(load_phased_link(force, line[k], mu));
        struct matrix gradient = multiply_three(load_work(force, line[2], WEIGHT(0)), back[4], back[3]);
        gradient =
            matrix_add(gradient, 1, multiply_three(back[1], load_work(force, line[1], WEIGHT(0)), back[3]));
        gradient =
            matrix_add(gradient, 1, multiply_three(back[1], back[0], load_work(force, line[0], WEIGHT(0))));
        add_force_term(force, line[2], mu, force->coefficients.naik, gradient);
    }
}

void add_reference_force(struct field *momenta, const struct field *links, const struct field *vectors,
                         const double *residues, struct path_coefficients coefficients, struct field *work)
{
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        const struct force_state force = {momenta, work, links, vectors, residues, coefficients, mu};
        set_weight(&force, 3);
        add_naik_paths(&force);
        set_weight(&force, 1);
        begin_sum(&force, 0, coefficients.one_link);
        nest_staples(&force, 1, 1U << mu);
        add_lepage_staples(&force);
    }
}
