/* Descriptions of the machine and its devices, for runs and for `info`. */
#ifndef HARNESS_MACHINE_H
#define HARNESS_MACHINE_H

#include "harness/support/json.h"
#include "variants/backend.h"

json_t *machine_to_json(const struct topology *topology);

/* Under MPI, a machine's `grid` is that of every lattice that is added, or null if they differ. */
void machine_add_grid(json_t *machine, struct lattice lattice);

json_t *device_to_json(const struct device *device);

/* Each backend with its devices, or the reason that it has none. */
json_t *backends_to_json(struct topology *topology, const struct device_request *request);

#endif
