/* Stout smearing, the Wilson flow and their observables, which core/reference/flow.h defines. */
#ifndef KERNELS_FLOW_FLOW_H
#define KERNELS_FLOW_FLOW_H

#include "variants/kernel.h"

/* The three kernels have the same fields, so those that agree on the storage axes can share them. The last
 * two are scratch: they need no initial values, and carry nothing from one application to the next. */
enum { FLOW_LINKS, FLOW_ACCUMULATOR, FLOW_FAR_CORNERS, FLOW_FIELD_COUNT };

/* One step on FLOW_LINKS, in place. Scalar 0 is rho for `stout_kernel` and h for `flow_kernel`. */
extern const struct qm_kernel stout_kernel, flow_kernel;

/* Reads FLOW_LINKS. Its reductions are means over the sites, so Q is FLOW_CHARGE_DENSITY times the global
 * volume. */
extern const struct qm_kernel flow_observables_kernel;

enum { FLOW_PLAQUETTE, FLOW_ENERGY, FLOW_CHARGE_DENSITY, FLOW_OBSERVABLE_COUNT };

#endif
