/* MILC's asqtad fermion force, which core/reference/force.h defines. */
#ifndef KERNELS_FORCE_FORCE_H
#define KERNELS_FORCE_FORCE_H

#include "core/reference/force.h"
#include "variants/kernel.h"
#include "variants/space/axes.h"

/* One call with eight terms. */
extern const struct qm_kernel force_kernel;

enum { STRATEGY_STAPLES, STRATEGY_PATHS, STRATEGY_OPERATIONS, STRATEGIES };

extern const struct axis_definition strategy_axis;

enum {
    FORCE_LINKS,
    FORCE_VECTORS,
    FORCE_MOMENTA,
    FORCE_PRODUCTS,
    FORCE_EVEN_LEVEL,
    FORCE_ODD_LEVEL,
    FORCE_FIELDS
};

/* With the tadpole factor u0. */
struct path_coefficients get_asqtad_coefficients(double u0);

/* Sets the scalars by which a schedule adds `factor` times the force. */
void force_set_coefficients(struct qm_parameters *parameters, struct path_coefficients coefficients,
                            double factor);

/* These use the batch of vectors on the device, whose residues are the first scalars. A strategy's schedule
 * is schedule_first_batch followed by its entry of `force_from_products`. */
qm_schedule schedule_first_batch, schedule_next_batch;
extern qm_schedule *const force_from_products[];

#endif
