#include "core/reference/sampling.h"

enum { MAX_BORDERLINE_DECISIONS = 4, MAX_AMPLIFICATION = 1000 };

bool decide_above(struct borderline_decisions *decisions, double a, double b)
{
    if (!(fabs(a - b) < decisions->margin) || decisions->count == MAX_BORDERLINE_DECISIONS)
        return a > b;
    return (a > b) != (decisions->flips >> decisions->count++ & 1);
}

void record_divisor(struct borderline_decisions *decisions, double size)
{
    if (size < 0.25)
        decisions->log_amplification -= log(4 * size);
}

double sample_depth(struct draw draw, double coupling, bool on_s3, struct borderline_decisions *decisions)
{
    const bool is_weak_coupling = decide_above(decisions, 2, coupling);
    coupling = fmax(coupling, 1e-15);
    for (draw.attempt = 0;; draw.attempt++) {
        double u[4];
        draw_random_uniforms(draw, u);
        /* Creutz inverts the exponential on [0, 2]. Kennedy and Pendleton sample sqrt(d) times it, d >= 0. */
        double d = -log(u[0]) / coupling;
        if (is_weak_coupling)
            d = -log1p(u[0] * expm1(-2 * coupling)) / coupling;
        else if (on_s3)
            d -= pow(cos(M_PI * u[1]), 2) * log(u[2]) / coupling;
        const bool rejected =
            on_s3 ? decide_above(decisions, u[3] * u[3], is_weak_coupling ? d * (2 - d) : 1 - d / 2)
                  : decide_above(decisions, d, 2);
        if (!rejected)
            return fmin(d, 2);
    }
}

void sample_direction(struct draw draw, double *height, double *azimuth)
{
    const int first = 2 * (draw.subgroup % 2);
    double u[4];
    draw.subgroup /= 2;
    draw.attempt = UINT32_MAX;
    draw_random_uniforms(draw, u);
    *height = u[first];
    *azimuth = u[first + 1];
}

struct matrix sample_subgroup(struct subgroup s, struct matrix k, double coupling, struct draw draw,
                              struct borderline_decisions *decisions)
{
    double height = 0;
    double azimuth = 0;
    draw.subgroup = s.number;
    sample_direction(draw, &height, &azimuth);
    const double projection_norm =
        hypot(cabs(project_to_subgroup_a(s, k)), cabs(project_to_subgroup_b(s, k)));
    const double x0 = 1 - sample_depth(draw, coupling * projection_norm, true, decisions);
    const double radius = sqrt(1 - x0 * x0);
    record_divisor(decisions, projection_norm);
    const double cosine = 1 - 2 * height;
    const struct matrix x = make_subgroup_element(
        s, x0 + I * radius * cosine, radius * sqrt(1 - cosine * cosine) * cexp(2 * M_PI * I * azimuth));
    return matrix_product(x, find_subgroup_maximum(s, k));
}

double find_max_difference(struct matrix a, struct matrix b)
{
    double largest = 0;
    for (int i = 0; i < MAX_COLORS; i++)
        for (int j = 0; j < MAX_COLORS; j++) {
            const double complex difference = a.e[i][j] - b.e[i][j];
            largest = max_or_nan(largest, max_or_nan(fabs(creal(difference)), fabs(cimag(difference))));
        }
    return largest;
}

static struct verification verify_site(struct point n, site_difference *difference, const void *context,
                                       double tolerance)
{
    struct borderline_decisions decisions = {.margin = tolerance};
    const double computed = difference(context, n, &decisions);
    if (computed > tolerance &&
        computed <= tolerance * fmin(exp(decisions.log_amplification), MAX_AMPLIFICATION))
        return (struct verification){0, 1};
    for (unsigned flips = 1;
         computed > tolerance && decisions.count > 0 && flips < 1U << MAX_BORDERLINE_DECISIONS; flips++) {
        const double other =
            difference(context, n, &(struct borderline_decisions){.margin = tolerance, .flips = flips});
        if (other <= tolerance)
            return (struct verification){other, 1};
    }
    return (struct verification){computed, 0};
}

struct verification verify_sites(struct lattice lattice, site_difference *difference, const void *context,
                                 double tolerance)
{
    double largest = 0;
    int64_t borderline_count = 0;
#pragma omp declare reduction(max_or_nan:double : omp_out = max_or_nan(omp_out, omp_in))
#pragma omp parallel for reduction(max_or_nan : largest) reduction(+ : borderline_count)
    for (int64_t index = 0; index < lattice_volume(lattice); index++) {
        const struct verification site =
            verify_site(lattice_point(lattice, index), difference, context, tolerance);
        largest = max_or_nan(largest, site.difference);
        borderline_count += site.borderline;
    }
    return (struct verification){comm_get_max(largest), (int64_t)comm_get_sum((double)borderline_count)};
}
