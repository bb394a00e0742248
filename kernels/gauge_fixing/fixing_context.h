/* The operations of gauge fixing, on a device. */
#ifndef KERNELS_GAUGE_FIXING_FIXING_CONTEXT_H
#define KERNELS_GAUGE_FIXING_FIXING_CONTEXT_H

#include "core/algorithms/gauge_fixing.h"
#include "variants/backends/fourier.h"
#include "variants/launch/pipeline.h"

/* The vectors of Fourier acceleration. Each is one buffer with two views: the arrays that the FFT and the
 * link kernels take, and a flat array of reals, padded with zeros, for the vector kernels. */
enum {
    VECTOR_GRADIENT,
    VECTOR_OLD_GRADIENT,
    VECTOR_FILTERED,
    VECTOR_DIRECTION,
    VECTOR_WEIGHTS,
    VECTORS,
    FIELD_LINKS = VECTORS,
    FIELD_TRANSFORMATION
};

/* The two precisions share the same device fields. It must not move once it is open. */
struct fixing_context {
    struct device *device;
    const struct field *input;
    enum gauge_condition condition;
    struct pipeline pipeline;
    enum precision precision; /* that is loaded */
    struct fourier_plan *fourier;
};

/* Compiles what the settings need, for variants of the gauge's -or kernel. `input` is borrowed, and its data
 * are not needed until the first load. Close it after a failure too. */
bool fixing_open(struct fixing_context *fixing, struct device *device, const struct field *input,
                 const struct fix_settings *settings, const struct variant variants[PRECISIONS],
                 struct error *error);
void fixing_close(struct fixing_context *fixing);

struct fix_operations get_fixing_operations(struct fixing_context *fixing);

/* Fails on more than one rank. */
bool check_fourier_rank_count(struct error *error);

#endif
