/* Heatbath draws, and a way to compare them with a kernel's when rounding may have flipped a decision. */
#ifndef CORE_REFERENCE_SAMPLING_H
#define CORE_REFERENCE_SAMPLING_H

#include "core/random.h"
#include "core/reference/subgroup.h"
#include "core/verification.h"

/* A decision within `margin` of its threshold is borderline. The k-th such is reversed if bit k of `flips` is
 * set. All zero takes every decision as computed. */
struct borderline_decisions {
    double margin;
    unsigned flips;
    int count;
    double log_amplification; /* of rounding errors, by steps that are ill-conditioned at this site */
};

/* Whether a > b. */
bool decide_above(struct borderline_decisions *decisions, double a, double b);

/* Records a division by `size`, as in normalising a vector. Below 1/4 it is ill-conditioned. */
void record_divisor(struct borderline_decisions *decisions, double size);

/* d = 1 - cos(angle), drawn with weight exp(-coupling d) on S^3, or on S^2. */
double sample_depth(struct draw draw, double coupling, bool on_s3, struct borderline_decisions *decisions);

/* The two uniform numbers that orient a subgroup's draw. */
void sample_direction(struct draw draw, double *height, double *azimuth);

/* g in the subgroup, drawn with weight exp(coupling Re tr[g K]). */
struct matrix sample_subgroup(struct subgroup s, struct matrix k, double coupling, struct draw draw,
                              struct borderline_decisions *decisions);

/* The difference between a result and the reference at site n, with the given decisions. */
typedef double site_difference(const void *context, struct point n, struct borderline_decisions *decisions);

/* Verifies every site against the closest branch. Where the update is ill-conditioned, the difference may
 * exceed the tolerance by the amplification. */
struct verification verify_sites(struct lattice lattice, site_difference *difference, const void *context,
                                 double tolerance);

/* The largest difference of any real; NaN if there is one. */
double find_max_difference(struct matrix a, struct matrix b);

#endif
