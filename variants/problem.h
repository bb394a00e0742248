/* A case: what is computed and where. Its variants differ only in how. */
#ifndef VARIANTS_PROBLEM_H
#define VARIANTS_PROBLEM_H

#include "variants/backend.h"
#include "variants/kernel.h"

#include <float.h>

/* Arithmetic has the first PRECISIONS. Half is 16-bit fixed point in memory, and single in registers. */
enum precision { PRECISION_SINGLE, PRECISION_DOUBLE, PRECISIONS, PRECISION_HALF = PRECISIONS };

/* Where the fields are between applications: on the device; on the host, in the device's layout; or on the
 * host in MILC's site structs. */
enum residency { RESIDENCY_DEVICE, RESIDENCY_TRANSFER, RESIDENCY_CONVERT, RESIDENCIES };

struct problem {
    const struct qm_kernel *kernel;
    struct lattice lattice;
    int colors;
    enum precision precision;
    struct device *device;
    /* NULL, or where the case finds the values that the user has named for open axes. */
    const struct restriction *named;
    enum residency residency;
    int ghost_depth; /* of fields that it shares with kernels of a deeper halo; else 0 */
};

/* Of a real in arithmetic. */
static inline int get_precision_bytes(enum precision precision)
{
    return precision == PRECISION_DOUBLE ? 8 : 4;
}

static inline int get_stored_bytes(enum precision precision)
{
    return precision == PRECISION_HALF ? 2 : get_precision_bytes(precision);
}

static inline double get_precision_epsilon(enum precision precision)
{
    return precision == PRECISION_HALF     ? 1.0 / INT16_MAX
           : precision == PRECISION_SINGLE ? FLT_EPSILON
                                           : DBL_EPSILON;
}

static inline const char *get_precision_name(enum precision precision)
{
    return precision == PRECISION_HALF ? "half" : precision == PRECISION_SINGLE ? "single" : "double";
}

static inline const char *get_residency_name(enum residency residency)
{
    return residency == RESIDENCY_CONVERT    ? "convert"
           : residency == RESIDENCY_TRANSFER ? "transfer"
                                             : "device";
}

static inline const char *get_group_name(int colors)
{
    return colors == 2 ? "su2" : "su3";
}

/* Field `index` of the kernel as this rank's host holds it, with no data yet. */
static inline struct field make_problem_field(const struct problem *problem, int index)
{
    const struct qm_field *field = &problem->kernel->fields[index];
    return (struct field){get_local_lattice(problem->lattice), problem->colors, field->element,
                          field->per_site, nullptr};
}

#endif
