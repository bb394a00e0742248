/* A user's kernel with what the example lacks: a field to write, a scalar and a table. */
#include "core/reference/matrix.h"
#include "variants/kernel.h"

static void compute_reference(struct qm_application *run)
{
    const struct lattice lattice = run->inputs[0].lattice;
    for (int64_t n = 0; n < lattice_volume(lattice); n++) {
        const struct point behind = lattice_step(lattice, lattice_point(lattice, n), DIR_Y, -1);
        const struct matrix turned =
            matrix_product(matrix_load(&run->inputs[0], n, DIR_Y), matrix_load(&run->table, 0, 0));
        matrix_store(
            &run->outputs[2], n, 0,
            matrix_add(matrix_load(&run->inputs[1], behind.index, 0), run->parameters.scalars[0], turned));
    }
}

const struct qm_kernel quarkmark_kernel = {
    .version = 1,
    .name = "shift",
    .source = "shift.h",
    .region = QM_ALL_SITES,
    .fields = {{ELEMENT_GROUP, 4, QM_READ, 1}, {ELEMENT_MATRIX, 1, QM_READ}, {ELEMENT_MATRIX, 1, QM_WRITE}},
    .scalars = {0.75},
    .table_matrices = 1,
    .reference = compute_reference,
};
