/* The fermion force on a device, for a caller's own arrays. */
#ifndef KERNELS_FORCE_FORCE_CONTEXT_H
#define KERNELS_FORCE_FORCE_CONTEXT_H

#include "kernels/force/force.h"
#include "variants/launch/pipeline.h"

struct force_call {
    struct host_array links[DIRECTIONS]; /* in the group, so without staggered phases */
    int terms;
    const struct host_array *vectors; /* one for each term */
    const double *residues;
    struct path_coefficients coefficients;
    double step; /* the momenta gain twice this times the force */
    struct host_array momenta[DIRECTIONS];
};

/* It must not move once it is open. */
struct force_context {
    struct pipeline pipeline; /* of one stage */
};

/* Compiles and allocates all that calls need. `variant` is one of the case's, whose kernel is `force_kernel`.
 * Close it after a failure too. */
bool force_open(struct force_context *context, const struct problem *problem, const struct variant *variant,
                struct error *error);
void force_close(struct force_context *context);

/* Rejects links that are not in the group. The momenta change only on success. */
bool force_compute(struct force_context *context, const struct force_call *call, struct error *error);

#endif
