/* Checks a solution on each time slice. A heavy quark's solution falls by many orders of magnitude,
 * and a small global residual says nothing about its distant slices. */
#ifndef HARNESS_JOBS_SOLVE_SLICES_H
#define HARNESS_JOBS_SOLVE_SLICES_H

#include "core/reference/wilson.h"

struct slice_check {
    double residual;        /* |b - D x| / |b| */
    int inaccurate_count;   /* of slices */
    double inaccurate_norm; /* of b - D x on those slices */
    double min_limit;       /* the least residual that one of them must reach */
    bool is_inaccurate[MAX_EXTENT];
};

/* By the reference. `tolerance` is that of the global residual. */
struct slice_check check_slices(const struct wilson *wilson, const struct field *source,
                                const struct field *solution, double tolerance);

/* Sets `residual` to b - D x on the inaccurate slices, over its norm, and to zero elsewhere: the rounding
 * errors of the large slices would mask the small ones. */
void make_refinement_source(const struct wilson *wilson, const struct field *source,
                            const struct field *solution, const struct slice_check *check,
                            const struct field *residual);

#endif
