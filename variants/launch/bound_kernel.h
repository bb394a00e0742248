/* A compiled variant, bound to its fields. Verifying, timing and pipelines all launch through it. Where ranks
 * share the lattice, they make each call together. */
#ifndef VARIANTS_LAUNCH_BOUND_KERNEL_H
#define VARIANTS_LAUNCH_BOUND_KERNEL_H

#include "variants/launch/halo_exchange.h"

struct bound_kernel {
    struct plan plan;
    struct program *program; /* borrowed, as the fields are */
    struct device_field *fields[MAX_FIELDS];
    struct buffer table, partials, boundary_partials;
    struct exchange exchanges[MAX_FIELDS];
};

/* `plan`, `program` and `fields` are set by the caller; this prepares the rest. `table` may be null. */
[[nodiscard]] bool bound_kernel_prepare(struct bound_kernel *bound, const struct field *table,
                                        struct error *error);
void bound_kernel_free(struct bound_kernel *bound);

/* All zero is one application with no parameters. */
struct submission {
    struct qm_parameters parameters;
    int repeats;           /* 0 counts as 1 */
    qm_schedule *schedule; /* null for the strategy's own */
    bool is_single_step;   /* only launch `step` of the application */
    int step;
    double *seconds; /* as in a batch */
    bool is_held;    /* likewise; each batch is then waited for */
    const struct buffer *device_scalars;
    unsigned indirect_scalars; /* as in struct counters */
};

/* Does not wait for the device, except to exchange halos. */
[[nodiscard]] bool bound_kernel_submit(struct bound_kernel *bound, const struct submission *submission,
                                       struct error *error);

/* Applies the kernel `repeats` times and waits. `seconds`, unless null, receives the slowest rank's total. */
[[nodiscard]] bool bound_kernel_apply(struct bound_kernel *bound, const struct qm_parameters *parameters,
                                      int repeats, double *seconds, struct error *error);

/* Runs one launch of an application and waits. */
[[nodiscard]] bool bound_kernel_run_step(struct bound_kernel *bound, const struct qm_parameters *parameters,
                                         int step, struct error *error);

/* The copy of `field` that launch `index` of a submission reads. It writes the one that the next reads. */
static inline const struct buffer *get_launch_buffer(const struct bound_kernel *bound, int field, int index)
{
    const struct device_field *copies = bound->fields[field];
    return index % 2 && is_double_buffered(&bound->plan, field) ? &copies->second : &copies->buffer;
}

/* Launch `index` of a submission on a lattice that is split among ranks, with its halo exchanges. */
[[nodiscard]] bool submit_split_launch(struct bound_kernel *bound, struct launch_batch batch, int index,
                                       struct error *error);

/* The last launch's sums, then maxima. `slices`, unless null, receives them for each time slice. */
[[nodiscard]] bool read_sums(const struct bound_kernel *bound, double totals[MAX_REDUCTIONS],
                             double (*slices)[MAX_REDUCTIONS], struct error *error);

/* The same, with each sum as its mean over the sites visited. */
[[nodiscard]] bool read_means(const struct bound_kernel *bound, double totals[MAX_REDUCTIONS],
                              double (*slices)[MAX_REDUCTIONS], struct error *error);

#endif
