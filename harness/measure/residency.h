/* Host-resident fields: each application copies the inputs to the device and the outputs back. They are
 * stored in the device's layout or, as in MILC, in an array of site structs. */
#ifndef HARNESS_MEASURE_RESIDENCY_H
#define HARNESS_MEASURE_RESIDENCY_H

#include "harness/runs/phases.h"
#include "variants/launch/bound_kernel.h"

struct host_fields {
    const struct device *device;
    struct host_buffer packed[MAX_FIELDS];
    char *sites; /* NULL unless they are converted */
};

/* Fails for a kernel whose fields can only reside on the device. */
bool check_residency_support(const struct problem *problem, struct error *error);

int64_t count_host_field_bytes(const struct plan *plan);

/* Bytes that one application copies in `direction`. */
int64_t count_bus_bytes(const struct plan *plan, enum copy_direction direction);

/* Puts the inputs on the host, and NaN in the other fields there and in all of the device's. */
bool host_fields_fill(struct host_fields *host, struct bound_kernel *bound, const struct field *inputs,
                      struct error *error);
void host_fields_free(struct host_fields *host);

/* Adds the time of each phase to `seconds`. */
bool host_fields_apply(struct host_fields *host, struct bound_kernel *bound,
                       const struct qm_parameters *parameters, double seconds[PHASES], struct error *error);

/* The largest difference of any real of output `index` from `expected`, or NaN if there is one. */
double compute_host_difference(const struct host_fields *host, const struct plan *plan, int index,
                               const struct field *expected);

#endif
