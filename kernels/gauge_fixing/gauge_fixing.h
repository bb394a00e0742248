/* The kernels of gauge fixing. */
#ifndef KERNELS_GAUGE_FIXING_GAUGE_FIXING_H
#define KERNELS_GAUGE_FIXING_GAUGE_FIXING_H

#include "core/gauge_condition.h"
#include "variants/kernel.h"

/* One sweep over both parities. The scalar is the rule's parameter. */
extern const struct qm_kernel sweep_kernels[GAUGE_CONDITIONS][UPDATE_RULES];

/* The rest serve the algorithms, whose results the reference checks as a whole. Their fields come in this
 * order, as far as they have them: the links, the transformation so far, and a field in the algebra. */

struct qm_kernel make_tracking_sweep_kernel(enum gauge_condition condition, enum update_rule rule);

/* Applies the transformation to the links. */
struct qm_kernel make_transform_kernel();

/* Moves against the algebra field, by the scalar times its length. */
struct qm_kernel make_step_kernel();
extern const struct qm_kernel reproject_kernel;

/* The totals are the members of struct gauge_quality. The gradient is its second field. */
struct qm_kernel make_quality_kernel(enum gauge_condition condition, bool with_gradient);

/* Over flat arrays; device_vectors.h gives their fields. */
extern const struct qm_kernel filter_kernel, products_kernel, direction_kernel;

#endif
