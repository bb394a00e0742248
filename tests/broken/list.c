/* One small stencil with one fault at a time, in place of the program's own kernels. */
#include "kernels/list.h"

#include "core/reference/matrix.h"
#include "variants/space/axes.h"

static void compute_corners(struct qm_application *run)
{
    const struct field *links = &run->inputs[0];
    const int64_t volume = lattice_volume(links->lattice);
    for (int64_t n = 0; n < volume; n++) {
        struct matrix c = {};
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            const int64_t ahead = lattice_step(links->lattice, lattice_point(links->lattice, n), mu, 1).index;
            c = matrix_add(
                c, 1,
                matrix_product(matrix_load(links, n, mu), matrix_load(links, ahead, (mu + 1) % DIRECTIONS)));
        }
        matrix_store(&run->outputs[1], n, 0, c);
        run->totals[0] += creal(matrix_trace(c)) / (double)volume;
    }
}

#define WITH_FAULT(fault, ...)                                                                               \
    &(const struct qm_kernel){                                                                               \
        .version = QM_KERNEL_VERSION,                                                                        \
        .name = (fault),                                                                                     \
        .summary = "a test kernel",                                                                          \
        .source = "tests/broken/device.h",                                                                   \
        .choices = {__VA_ARGS__},                                                                            \
        .region = QM_ALL_SITES,                                                                              \
        .launches = 1,                                                                                       \
        .fields = {{ELEMENT_GROUP, 4, QM_READ, 4}, {ELEMENT_MATRIX, 1, QM_WRITE, 1}},                        \
        .sums = 1,                                                                                           \
        .max_threads_per_site = 4,                                                                           \
        .roundings = 256,                                                                                    \
        .reference = compute_corners,                                                                        \
    }

const struct qm_kernel *const kernel_list[] = {
    WITH_FAULT("sound", nullptr),
    WITH_FAULT("wrong-sign", "WRONG_SIGN"),
    WITH_FAULT("swapped-direction", "SWAPPED_DIRECTION"),
    WITH_FAULT("slightly-off", "SLIGHTLY_OFF"),
    WITH_FAULT("one-nan", "ONE_NAN"),
    WITH_FAULT("unwritten-site", "UNWRITTEN_SITE"),
    WITH_FAULT("wrong-total", "WRONG_TOTAL"),
    WITH_FAULT("nan-total", "NAN_TOTAL"),
    WITH_FAULT("crash", "CRASH"),
    WITH_FAULT("hang", "HANG"),
    WITH_FAULT("does-not-compile", "DOES_NOT_COMPILE"),
    /* Correct, but slow enough that the ranking does not depend on the machine. */
    WITH_FAULT("dawdle", "DAWDLE"),
    /* These two are for Oclgrind and the emulated CUDA driver. The first defines both barriers away, in the
       dialect too. */
    WITH_FAULT("no-barrier", "barrier(flags) (void)", "__syncthreads() (void)"),
    WITH_FAULT("out-of-bounds", "OUT_OF_BOUNDS"),
    nullptr,
};

const struct axis_definition *const family_axes[] = {nullptr};
