#include "core/reference/gauge_fixing.h"

#include "core/reference/paths.h"
#include "core/reference/sum.h"

/* The matrices M = U_mu(n) and U_mu(n - mu)^+ of the condition. A transformation maps each to g M. */
struct star {
    int count;
    struct matrix m[2 * DIRECTIONS];
};

static struct star load_star(const struct field *links, struct point n, enum gauge_condition condition)
{
    struct star star;
    star.count = 0;
    for (int mu = 0; mu < (condition == GAUGE_COULOMB ? DIR_T : DIRECTIONS); mu++) {
        star.m[star.count++] = matrix_load(links, n.index, mu);
        star.m[star.count++] =
            matrix_adjoint(matrix_load(links, lattice_step(links->lattice, n, mu, -1).index, mu));
    }
    return star;
}

static struct matrix sum_star(const struct star *star)
{
    struct matrix k = star->m[0];
    for (int i = 1; i < star->count; i++)
        k = matrix_add(k, 1, star->m[i]);
    return k;
}

/* X_ij = sum_M M_ii conj(M_ji) - M_ij conj(M_jj) */
static double complex compute_abelian_x(const struct star *star, int i, int j)
{
    double complex x = 0;
    for (const struct matrix *m = star->m; m < star->m + star->count; m++)
        x += m->e[i][i] * conj(m->e[j][i]) - m->e[i][j] * conj(m->e[j][j]);
    return x;
}

/* Z_ij = sum_M (|M_ii|^2 + |M_jj|^2 - |M_ij|^2 - |M_ji|^2) / 2 */
static double compute_abelian_z(const struct star *star, int i, int j)
{
    double complex z = 0;
    for (const struct matrix *m = star->m; m < star->m + star->count; m++)
        z += m->e[i][i] * conj(m->e[i][i]) + m->e[j][j] * conj(m->e[j][j]) - m->e[i][j] * conj(m->e[i][j]) -
             m->e[j][i] * conj(m->e[j][i]);
    return creal(z) / 2;
}

/* Mandula and Ogilvie's approximation to the element along (a, b), raised to the power omega. */
static struct matrix overrelax_element(struct subgroup s, double complex a, double complex b, double omega)
{
    const double norm2 = creal(a * conj(a) + b * conj(b));
    if (norm2 < VANISHING_NORM2)
        return matrix_unit(s.colors);
    const double scale = 1 + (omega - 1) * creal(a) * creal(a) / norm2;
    return make_subgroup_element(s, creal(a) + I * scale * cimag(a), scale * b);
}

/* The step along diag(1, 1, -2), the generator that the subgroups' overrelaxation leaves out. */
static struct matrix compute_hypercharge_step(struct matrix k, double omega)
{
    const double slope = -cimag(k.e[0][0] + k.e[1][1] - 2 * k.e[2][2]);
    const double curvature = creal(k.e[0][0] + k.e[1][1] + 4 * k.e[2][2]);
    const double angle = atan(omega * slope / fmax(fmax(curvature, 1), 4 * fabs(slope)));
    return (struct matrix){{{cexp(I * angle), 0, 0}, {0, cexp(I * angle), 0}, {0, 0, cexp(-2 * I * angle)}}};
}

static bool should_reflect(const struct gauge_update *update, struct draw draw,
                           struct borderline_decisions *decisions)
{
    double u[4];
    draw_random_uniforms(draw, u);
    return decide_above(decisions, update->parameter, u[0]);
}

/* In a subgroup, sum_M |(g M)_ii|^2 + |(g M)_jj|^2 = (|a|^2 - |b|^2) Z + 2 Re(a X conj(b)) + constant: the
 * scalar product of (Z, X) with a unit vector. */
static struct matrix compute_abelian_step(struct subgroup s, const struct star *star,
                                          const struct gauge_update *update, struct draw draw,
                                          struct borderline_decisions *decisions)
{
    const double complex x = compute_abelian_x(star, s.i, s.j);
    const double z = compute_abelian_z(star, s.i, s.j);
    const double r = hypot(z, cabs(x));
    record_divisor(decisions, r);
    if (update->rule == RULE_OVERRELAX)
        return overrelax_element(s, r + fmax(z, 0), x, update->parameter);
    if (update->rule == RULE_STOCHASTIC)
        return should_reflect(update, draw, decisions) ? make_subgroup_element(s, z, x)
                                                       : make_subgroup_element(s, r + fmax(z, 0), x);
    double unused = 0;
    double azimuth = 0;
    sample_direction(draw, &unused, &azimuth);
    const double d = sample_depth(draw, r / (s.colors * update->parameter), false, decisions);
    record_divisor(decisions, sqrt(1 - d / 2));
    const struct matrix maximum = decide_above(decisions, 0, z) ? make_subgroup_element(s, conj(x), r - z)
                                                                : make_subgroup_element(s, r + z, x);
    return matrix_product(
        make_subgroup_element(s, sqrt(1 - d / 2), sqrt(d / 2) * cexp(2 * M_PI * I * azimuth)), maximum);
}

/* The site's part of the functional is Re tr[g K], K = sum M. */
static struct matrix compute_linear_step(struct subgroup s, const struct star *star,
                                         const struct gauge_update *update, struct draw draw,
                                         struct borderline_decisions *decisions)
{
    const struct matrix k = sum_star(star);
    if (update->rule == RULE_ANNEAL)
        return sample_subgroup(s, k, 1 / (s.colors * update->parameter), draw, decisions);
    const double complex a = project_to_subgroup_a(s, k);
    const double complex b = project_to_subgroup_b(s, k);
    if (update->rule == RULE_OVERRELAX) {
        const double complex diagonal = s.number == 0 ? a : creal(a);
        record_divisor(decisions, hypot(cabs(diagonal), cabs(b)));
        return overrelax_element(s, diagonal, b, update->parameter);
    }
    record_divisor(decisions, hypot(cabs(a), cabs(b)));
    const struct matrix g = find_subgroup_maximum(s, k);
    return should_reflect(update, draw, decisions) ? matrix_product(g, g) : g;
}

struct matrix compute_site_transformation(const struct field *links, struct point n,
                                          const struct gauge_update *update,
                                          struct borderline_decisions *decisions)
{
    struct star star = load_star(links, n, update->condition);
    if (update->condition != GAUGE_MAG)
        star = (struct star){1, {sum_star(&star)}};
    struct matrix g = matrix_unit(links->colors);
    for (int number = 0; number < count_subgroups(links->colors); number++) {
        const struct draw draw = {update->seed, get_global_point(links->lattice, n).index, update->sweep,
                                  .direction = DIRECTIONS, .subgroup = number};
        const struct matrix step =
            (update->condition == GAUGE_MAG ? compute_abelian_step : compute_linear_step)(
                get_subgroup(links->colors, number), &star, update, draw, decisions);
        for (int i = 0; i < star.count; i++)
            star.m[i] = matrix_product(step, star.m[i]);
        g = matrix_product(step, g);
    }
    if (update->rule == RULE_OVERRELAX && update->condition != GAUGE_MAG && links->colors == 3)
        g = matrix_product(compute_hypercharge_step(star.m[0], update->parameter), g);
    return g;
}

static void transform_site(struct field *links, struct point n, struct matrix g)
{
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        const int64_t behind = lattice_step(links->lattice, n, mu, -1).index;
        matrix_store(links, n.index, mu, matrix_product(g, matrix_load(links, n.index, mu)));
        matrix_store(links, behind, mu, matrix_product(matrix_load(links, behind, mu), matrix_adjoint(g)));
    }
}

void apply_reference_gauge_sweep(struct field *links, const struct gauge_update *update)
{
    for (int parity = 0; parity < 2; parity++) {
        field_exchange(links);
#pragma omp parallel for
        for (int64_t index = 0; index < lattice_volume(links->lattice); index++) {
            const struct point n = lattice_point(links->lattice, index);
            struct borderline_decisions unused = {};
            if (point_parity(n) == parity)
                transform_site(links, n, compute_site_transformation(links, n, update, &unused));
        }
        field_return_links(links, 1 - parity);
    }
}

void apply_gauge_transformation(struct field *links, const struct field *g)
{
    field_exchange(g);
#pragma omp parallel for
    for (int64_t index = 0; index < lattice_volume(links->lattice); index++) {
        const struct point n = lattice_point(links->lattice, index);
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            const struct matrix ahead = matrix_load(g, lattice_step(links->lattice, n, mu, 1).index, 0);
            const struct matrix g_u = matrix_product(matrix_load(g, index, 0), matrix_load(links, index, mu));
            matrix_store(links, index, mu, matrix_product(g_u, matrix_adjoint(ahead)));
        }
    }
}

/* The site's terms of the functional, in the real part, and of theta, in the imaginary. Here
 * Delta = sum_mu A_mu(n) - A_mu(n - mu) is the traceless part of (K - K^+) / 2i. */
static double complex compute_linear_terms(const struct field *links, struct point n,
                                           enum gauge_condition condition)
{
    const struct star star = load_star(links, n, condition);
    const struct matrix k = sum_star(&star);
    const double delta_norm2 = matrix_norm2(project_to_algebra(k, links->colors));
    return (creal(matrix_trace(k)) / star.count + I * delta_norm2) / links->colors;
}

static double complex compute_landau_terms(const struct field *links, struct point n)
{
    return compute_linear_terms(links, n, GAUGE_LANDAU);
}

static double complex compute_coulomb_terms(const struct field *links, struct point n)
{
    return compute_linear_terms(links, n, GAUGE_COULOMB);
}

static double complex compute_abelian_terms(const struct field *links, struct point n)
{
    const struct star star = load_star(links, n, GAUGE_MAG);
    double complex terms = 0;
    for (int i = 0; i < links->colors; i++) {
        for (const struct matrix *m = star.m; m < star.m + star.count; m++)
            terms += creal(m->e[i][i] * conj(m->e[i][i])) / star.count;
        for (int j = 0; j < links->colors; j++) {
            const double complex x = j == i ? 0 : compute_abelian_x(&star, i, j);
            terms += I * creal(x * conj(x));
        }
    }
    return terms / links->colors;
}

struct gauge_quality compute_gauge_quality(const struct field *links, enum gauge_condition condition)
{
    site_term *const terms[GAUGE_CONDITIONS] = {compute_landau_terms, compute_coulomb_terms,
                                                compute_abelian_terms};
    if (condition != GAUGE_COULOMB) {
        const struct site_summary summary = summarize_lattice(links, terms[condition]);
        return (struct gauge_quality){creal(summary.mean), cimag(summary.mean), summary.largest_imaginary};
    }
    const struct lattice local = links->lattice;
    const struct lattice global = get_global_lattice(local);
    const int64_t sites = get_slice_volume(local);
    const double fraction = (double)sites / (double)get_slice_volume(global);
    double thetas[MAX_EXTENT] = {};
    struct gauge_quality quality = {0, 0, 0};
    field_exchange(links);
    for (int t = 0; t < local.extent[DIR_T]; t++) {
        const struct site_summary summary = summarize_sites(links, t * sites, sites, terms[condition]);
        quality.functional += fraction * creal(summary.mean) / global.extent[DIR_T];
        thetas[local.origin[DIR_T] + t] = fraction * cimag(summary.mean);
        quality.theta_site = max_or_nan(quality.theta_site, summary.largest_imaginary);
    }
    comm_reduce_sum(thetas, global.extent[DIR_T]);
    for (int t = 0; t < global.extent[DIR_T]; t++)
        quality.theta = max_or_nan(quality.theta, thetas[t]);
    return (struct gauge_quality){comm_get_sum(quality.functional), quality.theta,
                                  comm_get_max(quality.theta_site)};
}
