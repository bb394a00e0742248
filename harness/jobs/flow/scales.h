/* The reference scales of the Wilson flow. */
#ifndef HARNESS_JOBS_FLOW_SCALES_H
#define HARNESS_JOBS_FLOW_SCALES_H

#include "harness/jobs/flow/smoothing.h"

/* In lattice units, and NaN if the history does not reach them. */
struct flow_scales {
    double t0; /* the first t at which t^2 E equals the threshold */
    double w0; /* the square root of the first t at which t d/dt (t^2 E) does */
};

/* E is interpolated by the cubic through the four nearest samples. */
struct flow_scales compute_flow_scales(const struct flow_sample *history, int sample_count, double threshold);

#endif
