/* Gauge-invariant means over the lattice. */
#ifndef KERNELS_OBSERVABLES_OBSERVABLES_H
#define KERNELS_OBSERVABLES_OBSERVABLES_H

#include "variants/kernel.h"

/* The totals are the spatial and temporal plaquettes, and the loop's real and imaginary parts. */
extern const struct qm_kernel plaquette_kernel, polyakov_kernel;

#endif
