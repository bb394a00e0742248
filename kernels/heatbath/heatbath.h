/* Updates of every link under the Wilson action. Launch k takes direction k / 2 and parity k % 2. */
#ifndef KERNELS_HEATBATH_HEATBATH_H
#define KERNELS_HEATBATH_HEATBATH_H

#include "variants/kernel.h"

/* The heatbath's scalar is beta. */
extern const struct qm_kernel heatbath_kernel, overrelax_kernel;

#endif
