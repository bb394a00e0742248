/* Kernels whose halos are three sites deep, in place of the built-in list. */
#include "kernels/list.h"

#include "core/reference/matrix.h"
#include "variants/space/axes.h"

#include <stdlib.h>

/* M(n) becomes M(n + distance mu). A host field's halo is one site deep, so it moves one site at a time. */
static void shift_field(struct field *field, struct field *scratch, int mu, int distance)
{
    for (int k = 0; k < abs(distance); k++) {
        field_exchange(field);
        for (int64_t n = 0; n < lattice_volume(field->lattice); n++) {
            const struct point m =
                lattice_step(field->lattice, lattice_point(field->lattice, n), mu, distance > 0 ? 1 : -1);
            matrix_store(scratch, n, 0, matrix_load(field, m.index, 0));
        }
        field_copy(field, scratch);
    }
}

static void apply_stencil(struct qm_application *run)
{
    static const struct {
        int distance;
        double weight;
    } terms[] = {{3, 1}, {-3, -2}, {1, 0.5}};
    struct field shifted = run->inputs[0];
    struct field scratch = shifted;
    struct error error;
    if (!field_allocate(&shifted, &error) || !field_allocate(&scratch, &error))
        abort();
    for (int i = 0; i < DIRECTIONS * COUNT_OF(terms); i++) {
        const int mu = i % DIRECTIONS;
        const int distance = terms[i / DIRECTIONS].distance;
        field_copy(&shifted, &run->inputs[0]);
        shift_field(&shifted, &scratch, mu, distance);
        shift_field(&shifted, &scratch, (mu + 1) % DIRECTIONS,
                    run->kernel->fields[0].halo.corners && distance != 1 ? -2 : 0);
        for (int64_t n = 0; n < lattice_volume(shifted.lattice); n++)
            matrix_store(&run->outputs[1], n, 0,
                         matrix_add(i ? matrix_load(&run->outputs[1], n, 0) : (struct matrix){},
                                    terms[i / DIRECTIONS].weight, matrix_load(&shifted, n, 0)));
    }
    field_free(&shifted);
    field_free(&scratch);
}

#define STENCIL(has_corners)                                                                                 \
    .summary = "", .source = "tests/deep_halo/device.h", .distributed = true, .roundings = 32,               \
    .reference = apply_stencil,                                                                              \
    .fields = {{ELEMENT_MATRIX, 1, QM_READ, 1, .halo = {3, 0xff, has_corners}},                              \
               {ELEMENT_MATRIX, 1, QM_WRITE, 1}}

const struct qm_kernel *const kernel_list[] = {
    &(const struct qm_kernel){STENCIL(false), .name = "long-hop", .region = QM_ONE_PARITY, .launches = 2},
    &(const struct qm_kernel){STENCIL(true), .name = "long-corners", .choices = {"CORNERS"},
                              .region = QM_ALL_SITES, .launches = 1},
    nullptr,
};

const struct axis_definition *const family_axes[] = {nullptr};
