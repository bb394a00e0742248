/* A pipeline's device scalars. On one GPU they are in its memory, and a small kernel finishes each reduction
 * and runs the queued instructions. Elsewhere the host keeps them: a CPU's are the same memory, and MPI adds
 * over the ranks. */
#ifndef VARIANTS_LAUNCH_SCALAR_UNIT_H
#define VARIANTS_LAUNCH_SCALAR_UNIT_H

#include "core/device_scalars.h"
#include "variants/launch/bound_kernel.h"

/* All zero is one on the host. */
struct scalar_unit {
    const struct device *device; /* null unless the scalars are on it */
    struct program *program;
    struct buffer buffer;
    double values[2 * DEVICE_SCALARS];

    /* The next launch of the scalar kernel. */
    struct launch pending;
    const struct buffer *pending_partials;
    int pending_word_count;
};

/* Both do nothing where the host keeps the scalars. */
[[nodiscard]] bool compile_scalar_unit(struct scalar_unit *unit, const struct device *device,
                                       struct error *error);
[[nodiscard]] bool allocate_scalar_unit(struct scalar_unit *unit, struct error *error);
void free_scalar_unit(struct scalar_unit *unit);

/* The sums of the kernel's last launch become the real and imaginary parts of the scalars from `first` on. */
[[nodiscard]] bool reduce_into_scalars(struct scalar_unit *unit, const struct bound_kernel *kernel,
                                       device_scalar first, struct error *error);
[[nodiscard]] bool queue_scalar_instruction(struct scalar_unit *unit, struct scalar_instruction instruction,
                                            struct error *error);

/* Submits what is pending. It must precede any other launch. */
[[nodiscard]] bool flush_scalar_unit(struct scalar_unit *unit, struct error *error);

/* Waits for the device, and returns `values`; null after a failure. */
[[nodiscard]] const double *read_scalars(struct scalar_unit *unit, struct error *error);

#endif
