#include "core/reference/flow.h"

#include "core/reference/paths.h"
#include "core/reference/sum.h"

/* Z_mu(n). A staple times U_mu(n)^+ is the plaquette that starts with a move across mu. */
static struct matrix compute_generator(const struct field *links, struct point n, int mu)
{
    struct matrix sum = {};
    for (int nu = 0; nu < DIRECTIONS; nu++)
        for (int step = -1; nu != mu && step <= 1; step += 2) {
            const struct path_move plaquette[] = {{nu, step}, {mu, 1}, {nu, -step}, {mu, -1}};
            sum = matrix_add(sum, 1, multiply_path(links, n, plaquette, 4));
        }
    return project_to_algebra(sum, links->colors);
}

struct matrix compute_reference_exponential(struct matrix x, int colors)
{
    /* The series is summed where no entry exceeds 1/16, so |x| < 0.19 and the first omitted term is 1e-17. */
    constexpr int degree = 11;
    double largest_entry = 0;
    for (int i = 0; i < colors; i++)
        for (int j = 0; j < colors; j++)
            largest_entry = fmax(largest_entry, cabs(x.e[i][j]));
    const int squaring_count =
        largest_entry > 1.0 / 16 && isfinite(largest_entry) ? ilogb(largest_entry) + 5 : 0;
    x = scale_matrix(ldexp(1, -squaring_count), x);
    struct matrix exponential = matrix_unit(colors);
    for (int k = degree; k > 0; k--)
        exponential = matrix_add(matrix_unit(colors), 1.0 / k, matrix_product(x, exponential));
    for (int k = 0; k < squaring_count; k++)
        exponential = matrix_project(matrix_product(exponential, exponential), colors);
    return exponential;
}

/* An anti-Hermitian x is stored as the real matrix Re x + Im x, whose antisymmetric part is Re x. The last
 * diagonal entry is omitted, since x is traceless. */
static void store_exponent(struct field *exponents, int64_t site, int mu, struct matrix x)
{
    const int colors = exponents->colors;
    for (int k = 0; k < colors * colors - 1; k++)
        field_at(exponents, site, mu)[k] =
            creal(x.e[k / colors][k % colors]) + cimag(x.e[k / colors][k % colors]);
}

static struct matrix load_exponent(const struct field *exponents, int64_t site, int mu)
{
    const int colors = exponents->colors;
    struct matrix m = {};
    for (int k = 0; k < colors * colors - 1; k++)
        m.e[k / colors][k % colors] = (1 + I) * field_at(exponents, site, mu)[k];
    m.e[colors - 1][colors - 1] = -matrix_trace(m);
    return project_to_algebra(m, colors);
}

/* X -> weight Z + carry X, and then U -> exp(X) U. X is not read if `carry` is 0. */
static void apply_stage(struct field *links, double weight, double carry, struct field *exponents)
{
    field_exchange(links);
#pragma omp parallel for
    for (int64_t site = 0; site < lattice_volume(links->lattice); site++)
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            const struct matrix x =
                scale_matrix(weight, compute_generator(links, lattice_point(links->lattice, site), mu));
            store_exponent(exponents, site, mu,
                           carry == 0 ? x : matrix_add(x, carry, load_exponent(exponents, site, mu)));
        }
#pragma omp parallel for
    for (int64_t site = 0; site < lattice_volume(links->lattice); site++)
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            const struct matrix rotation =
                compute_reference_exponential(load_exponent(exponents, site, mu), links->colors);
            matrix_store(links, site, mu, matrix_product(rotation, matrix_load(links, site, mu)));
        }
}

void apply_reference_stout_step(struct field *links, double rho, struct field *exponents)
{
    apply_stage(links, rho, 0, exponents);
}

void apply_reference_flow_step(struct field *links, double h, struct field *exponents)
{
    apply_stage(links, h / 4, 0, exponents);
    apply_stage(links, 8 * h / 9, -17.0 / 9, exponents);
    apply_stage(links, 3 * h / 4, -1, exponents);
}

/* G_munu(n) */
static struct matrix compute_field_strength(const struct field *links, struct point n, int mu, int nu)
{
    return project_to_algebra(average_clover_leaves(links, n, mu, nu), links->colors);
}

/* The energy density in the real part, and the charge density in the imaginary. For anti-Hermitian a and b,
 * -tr[a b] is matrix_dot(a, b). */
static double complex compute_clover_densities(const struct field *links, struct point n)
{
    double energy = 0;
    double charge = 0;
    for (int i = 0; i < DIR_T; i++) {
        const struct matrix magnetic = compute_field_strength(links, n, (i + 1) % 3, (i + 2) % 3);
        const struct matrix electric = compute_field_strength(links, n, i, DIR_T);
        energy += matrix_norm2(magnetic) + matrix_norm2(electric);
        charge += matrix_dot(magnetic, electric) / (4 * M_PI * M_PI);
    }
    return energy + charge * I;
}

struct clover_observables compute_reference_clover_observables(const struct field *links)
{
    const double complex mean = summarize_lattice(links, compute_clover_densities).mean;
    return (struct clover_observables){
        creal(mean), cimag(mean) * (double)lattice_volume(get_global_lattice(links->lattice))};
}
