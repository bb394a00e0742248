#include "harness/jobs/solve/slices.h"

#include <math.h>

/* A slice's residual may be this many tolerances, relative to the slice's solution. */
constexpr double SLICE_TOLERANCE_FACTOR = 100.0;

/* A slice's residual holds the rounding errors of its neighbours. These two keep the limit above them. */
constexpr double NEIGHBOUR_WEIGHT = 1e-4;
constexpr double MIN_SLICE_TOLERANCE = 1e-11;

static void reduce_slice_norms(double *squares, int count)
{
    comm_reduce_sum(squares, count);
    for (int t = 0; t < count; t++)
        squares[t] = sqrt(squares[t]);
}

struct slice_check check_slices(const struct wilson *wilson, const struct field *source,
                                const struct field *solution, double tolerance)
{
    const int count = get_global_lattice(source->lattice).extent[DIR_T];
    double residuals[MAX_EXTENT] = {};
    double solutions[MAX_EXTENT] = {};
    const double norm = compute_residual_by_slice(wilson, source, solution, nullptr, residuals);
    add_slice_norms(solution, solutions);
    reduce_slice_norms(residuals, count);
    reduce_slice_norms(solutions, count);
    struct slice_check check = {.residual = norm == 0 ? 0 : norm / compute_reference_norm(source),
                                .min_limit = INFINITY};
    const double limit = fmax(SLICE_TOLERANCE_FACTOR * tolerance, MIN_SLICE_TOLERANCE);
    for (int t = 0; t < count; t++) {
        const double scale =
            fmax(fabs(wilson->mass), 1) * solutions[t] +
            NEIGHBOUR_WEIGHT * (solutions[(t + 1) % count] + solutions[(t + count - 1) % count]);
        check.is_inaccurate[t] = residuals[t] > limit * scale;
        if (!check.is_inaccurate[t])
            continue;
        check.inaccurate_count++;
        check.inaccurate_norm = hypot(check.inaccurate_norm, residuals[t]);
        check.min_limit = fmin(check.min_limit, limit * scale);
    }
    return check;
}

void make_refinement_source(const struct wilson *wilson, const struct field *source,
                            const struct field *solution, const struct slice_check *check,
                            const struct field *residual)
{
    const struct lattice lattice = residual->lattice;
    const int64_t slice_reals = count_field_reals(residual) / lattice.extent[DIR_T];
    compute_reference_residual(wilson, source, solution, residual);
#pragma omp parallel for
    for (int t = 0; t < lattice.extent[DIR_T]; t++) {
        const double factor =
            check->is_inaccurate[lattice.origin[DIR_T] + t] ? 1 / check->inaccurate_norm : 0;
        for (int64_t k = t * slice_reals; k < (t + 1) * slice_reals; k++)
            residual->data[k] *= factor;
    }
}
