/* Means of tr / Nc over a gauge field, so 1 on unit links. They do not depend on the thread count. */
#ifndef CORE_REFERENCE_OBSERVABLES_H
#define CORE_REFERENCE_OBSERVABLES_H

#include "core/field.h"

#include <complex.h>

struct plaquette {
    double mean, spatial, temporal;
};

struct plaquette compute_reference_plaquette(const struct field *links);
double compute_reference_link_trace(const struct field *links);
double complex compute_reference_polyakov(const struct field *links);

/* The largest distance of any link from the group. */
double compute_max_group_distance(const struct field *links);

/* Projects links that a device has updated onto the group. Fails with CODE_WRONG if they are far from it, or
 * if their plaquette differs from the device's by more than `tolerance`. */
[[nodiscard]] bool project_and_verify_links(struct field *links, double device_plaquette, double tolerance,
                                            struct error *error);

#endif
