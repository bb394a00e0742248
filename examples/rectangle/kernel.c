/* The mean 1 x 2 Wilson loop, as a kernel of your own: quarkmark tune --kernel-dir examples/rectangle */
#include "variants/kernel.h"
#include "core/reference/matrix.h"

static double loop(const struct field *links, struct point n, int i)
{
    const int directions[] = {i, DIR_T, DIR_T, i, DIR_T, DIR_T};
    struct matrix product = matrix_unit(links->colors);
    for (int k = 0; k < 6; k++) {
        const int mu = directions[k];
        const struct point next = lattice_step(links->lattice, n, mu, k < 3 ? 1 : -1);
        product = matrix_product(product, k < 3 ? matrix_load(links, n.index, mu)
                                                : matrix_adjoint(matrix_load(links, next.index, mu)));
        n = next;
    }
    return creal(matrix_trace(product)) / links->colors;
}

static void reference(struct qm_application *run)
{
    const struct field *links = &run->inputs[0];
    const int64_t volume = lattice_volume(links->lattice);
    long double sum = 0;
    for (int64_t n = 0; n < volume; n++)
        for (int i = DIR_X; i <= DIR_Z; i++)
            sum += loop(links, lattice_point(links->lattice, n), i);
    run->totals[0] = (double)(sum / (3 * volume));
}

const struct qm_kernel quarkmark_kernel = {
    .version = 1,
    .name = "rectangle",
    .summary = "the mean Wilson loop of one step in space and two in time",
    .source = "device.h",
    .region = QM_ALL_SITES,
    .fields = {{ELEMENT_GROUP, 4, QM_READ}},
    .sums = 1,
    .max_threads_per_site = 4,
    .flops = {[2] = 3 * (4 * 56 + 16), [3] = 3 * (4 * 198 + 36)},
    .reference = reference,
};
