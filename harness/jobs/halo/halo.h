/* The network, as a stencil uses it. In one exchange every rank sends a message to both its neighbours along
 * some directions, and receives theirs. */
#ifndef HARNESS_JOBS_HALO_HALO_H
#define HARNESS_JOBS_HALO_HALO_H

#include "harness/request.h"
#include "harness/support/json.h"

/* Times exchanges of growing messages, along each split direction and along all at once. The grid is the one
 * that is requested, else that of the request's lattice, else the most even one. */
json_t *halo_run(const struct request *request, struct error *error);

#endif
