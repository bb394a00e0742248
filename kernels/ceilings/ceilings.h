/* Kernels that do only one thing, and so show how fast the device can do it. */
#ifndef KERNELS_CEILINGS_CEILINGS_H
#define KERNELS_CEILINGS_CEILINGS_H

#include "variants/kernel.h"

extern const struct qm_kernel triad_kernel, arithmetic_kernel;

#endif
