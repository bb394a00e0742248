/* Fourier transforms of a device field of ELEMENT_NATURAL: its complex arrays, each over the whole lattice or
 * over each time slice. Neither direction is normalised. */
#ifndef VARIANTS_BACKENDS_FOURIER_H
#define VARIANTS_BACKENDS_FOURIER_H

#include "variants/problem.h"

enum { FOURIER_ARRAYS = PLAIN_REALS / 2 };

struct fourier_shape {
    struct lattice lattice;
    enum precision precision;
    bool includes_time;
};

struct fourier_library {
    /* The plan holds on to the two buffers, and leaves their contents alone. */
    struct fourier_plan *(*plan)(const struct device *device, struct fourier_shape shape,
                                 const struct buffer *from, const struct buffer *to, struct error *error);
    /* The forward transform leaves `from` as it is, and the inverse one works in place on `to`. */
    bool (*forward)(const struct fourier_plan *plan, struct error *error);
    bool (*inverse)(const struct fourier_plan *plan, struct error *error);
    void (*destroy)(struct fourier_plan *plan);
};

extern const struct fourier_library fftw_library, cufft_library;

#endif
