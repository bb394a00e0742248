/* The axes of the Wilson kernels, and what follows from their values. */
#ifndef KERNELS_WILSON_AXES_H
#define KERNELS_WILSON_AXES_H

#include "core/geometry/schwarz.h"
#include "variants/space/axes.h"

extern const struct axis_definition prefetch_neighbours_axis, spin_passes_axis;
extern const struct axis_definition sap_block_axis, sap_cycles_axis, sap_steps_axis;

/* For kernels that apply the hopping term to the lattice, for `sap`, and for others on its blocks. */
extern const struct kernel_hooks hop_hooks, sap_hooks, block_hooks;

/* For each site. The last is a minimal residual step's sums and updates. */
enum { HOP_FLOPS = 1320, CLOVER_FLOPS = 504, UPDATE_FLOPS = 240 };

/* Of one step of the block solver, for each site. */
double count_sap_step_flops(struct lattice block, struct lattice lattice);

struct schwarz get_schwarz(const struct variant *variant);

/* Makes these the only values of the three open axes. */
void restrict_to_schwarz(struct restriction *restriction, const struct schwarz *schwarz);

#endif
