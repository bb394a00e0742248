/* The Wilson-clover operator's kernels. */
#ifndef KERNELS_WILSON_WILSON_H
#define KERNELS_WILSON_WILSON_H

#include "kernels/wilson/axes.h"
#include "kernels/wilson/device_sizes.h"
#include "variants/problem.h"

extern const struct qm_kernel dslash_kernel, clover_kernel, sap_kernel;

/* Those that only the solvers use. Their device sources say what the fields and arguments are. */
extern const struct qm_kernel build_clover_kernel, residual_kernel, eliminate_kernel, schur_kernel;

#endif
