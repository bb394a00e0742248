/* Linear algebra on fields of any element, and the vector space that a pipeline makes of it. */
#ifndef KERNELS_BLAS_BLAS_H
#define KERNELS_BLAS_BLAS_H

#include "core/algorithms/linear_algebra.h"
#include "kernels/blas/device_transfer.h"
#include "variants/launch/pipeline.h"

enum blas_operation { BLAS_COMBINE, BLAS_INNER_PRODUCTS, BLAS_TRANSFER, BLAS_OPERATIONS };

/* device.h gives the fields and arguments. Only a transfer takes several elements a site. `hooks` is null
 * unless `sites` needs them. */
struct qm_kernel make_blas_kernel(enum blas_operation operation, enum element element, int per_site,
                                  enum qm_sites sites, const struct kernel_hooks *hooks);

/* For a reference: a^+ b for each site that the kernel visits. */
void set_mean_inner_product(struct qm_application *run, const struct field *a, const struct field *b,
                            double mean[2]);

/* Vector k is the pipeline's field `first_vector` + k. */
struct blas_space {
    struct pipeline *pipeline;
    int combine_stage, inner_product_stage;
    int first_vector;
    int unread_field; /* a placeholder for an operand that a launch does not read; never written */
    double *seconds;  /* accumulates the time of the launches */
    const double *operator_seconds;
    /* For `repeat`, which records an iteration where the backend can. */
    struct recording *recording;
    double replay_seconds;
    double replay_fraction; /* of `seconds` in an iteration's time, as measured on the first */
    bool has_iterated;
};

/* The result points to `space`. Close `space` before its pipeline. */
struct vector_space make_vector_space(struct blas_space *space);
void close_blas_space(struct blas_space *space);

#endif
