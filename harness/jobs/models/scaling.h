/* A prediction of how the time of a solve falls with the number of nodes, for CG and for SAP-preconditioned
 * GCR in single precision. A node is what one rank runs on. */
#ifndef HARNESS_JOBS_MODELS_SCALING_H
#define HARNESS_JOBS_MODELS_SCALING_H

#include "harness/jobs/models/sap.h"

/* Takes what the model still lacks from a run's ceilings, or from what `halo` printed. False for any other
 * document. */
bool scaling_read_rates(struct model_parameters *model, const json_t *document, struct error *error);

/* On 1, 2, 4... nodes, for as long as SAP's blocks fit. The rates are needed; the rest has defaults. */
json_t *scaling_predict(struct model_parameters model, struct lattice lattice, struct error *error);

#endif
