/* MILC's small matrix operations, applied at every site. */
#ifndef KERNELS_SU3_SU3_H
#define KERNELS_SU3_SU3_H

#include "variants/kernel.h"

extern const struct qm_kernel su3_nn_kernel, su3_na_kernel, su3_madd_kernel, su3_adjoint_kernel,
    su3_projector_kernel;

#endif
