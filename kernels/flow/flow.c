#include "kernels/flow/flow.h"

#include "core/reference/flow.h"
#include "core/reference/observables.h"

constexpr int PLANE_COUNT = 6;

static void run_stout_reference(struct qm_application *application)
{
    apply_reference_stout_step(&application->outputs[FLOW_LINKS], application->parameters.scalars[0],
                               &application->outputs[FLOW_ACCUMULATOR]);
}

static void run_flow_reference(struct qm_application *application)
{
    apply_reference_flow_step(&application->outputs[FLOW_LINKS], application->parameters.scalars[0],
                              &application->outputs[FLOW_ACCUMULATOR]);
}

static void run_observables_reference(struct qm_application *application)
{
    const struct field *links = &application->inputs[FLOW_LINKS];
    const struct clover_observables clover = compute_reference_clover_observables(links);
    application->totals[FLOW_PLAQUETTE] = compute_reference_plaquette(links).mean;
    application->totals[FLOW_ENERGY] = clover.energy;
    application->totals[FLOW_CHARGE_DENSITY] =
        clover.charge / (double)lattice_volume(get_global_lattice(links->lattice));
}

#define FLOW_FAMILY                                                                                          \
    .version = QM_KERNEL_VERSION, .region = QM_ALL_SITES, .distributed = true, .max_threads_per_site = 4,    \
    .default_threads_per_site = 4

/* A stage's first launch reads its neighbours' links, and its second the far corners behind it. */
#define LINK_HALO {.depth = 1, .faces = 0xff, .corners = true, .skipped_launches = 0x2a}
#define CORNER_HALO {.depth = 1, .faces = 0x55, .skipped_launches = 0x15}

/* A stage reads the links twice and writes them once, and writes and reads the far corners. It writes and
 * reads the accumulator, and does so once more between two stages. */
#define LINK_UPDATE(stage_count)                                                                             \
    FLOW_FAMILY, .source = "kernels/flow/device.h", .launches = 2 * (stage_count),                           \
                                                                                                             \
        .fields = {[FLOW_LINKS] = {ELEMENT_GROUP, DIRECTIONS, QM_REWRITE, 3 * DIRECTIONS * (stage_count),    \
                                   .halo = LINK_HALO},                                                       \
                   [FLOW_ACCUMULATOR] = {ELEMENT_REALS, DIRECTIONS, QM_SCRATCH,                              \
                                         2 * DIRECTIONS * (2 * (stage_count) - 1)},                          \
                   [FLOW_FAR_CORNERS] = {ELEMENT_REALS, PLANE_COUNT, QM_SCRATCH,                             \
                                         2 * PLANE_COUNT * (stage_count), .halo = CORNER_HALO}}

/* The nominal counts are of matrix products only, and QUDA's for `stout` and `flow`. */
#define PRODUCT_FLOPS(product_count) {[2] = 56 * (product_count), [3] = 198 * (product_count)}

const struct qm_kernel stout_kernel = {
    LINK_UPDATE(1),
    .name = "stout",
    .summary = "one step of stout smearing, rho 0.1",
    .choices = {"STOUT"},
    .scalars = {0.1},
    .flops = PRODUCT_FLOPS(14 * DIRECTIONS),
    .roundings = 64,
    .reference = run_stout_reference,
};

const struct qm_kernel flow_kernel = {
    LINK_UPDATE(3),
    .name = "flow",
    .summary = "one Runge-Kutta step of the Wilson flow, of length 0.02",
    .scalars = {0.02},
    .flops = PRODUCT_FLOPS(3 * 13 * DIRECTIONS),
    .roundings = 64,
    .reference = run_flow_reference,
};

const struct qm_kernel flow_observables_kernel = {
    FLOW_FAMILY,
    .name = "flow-observables",
    .summary = "the mean plaquette, and the clover energy and topological charge densities",
    .source = "kernels/flow/device_observables.h",
    .launches = 2,
    .fields = {[FLOW_LINKS] = {ELEMENT_GROUP, DIRECTIONS, QM_READ, 2 * DIRECTIONS, .halo = QM_ALL_AROUND},
               [FLOW_ACCUMULATOR] = {ELEMENT_REALS, DIRECTIONS, QM_SCRATCH, 2},
               [FLOW_FAR_CORNERS] = {ELEMENT_REALS, PLANE_COUNT, QM_SCRATCH, 2 * PLANE_COUNT,
                                     .halo = QM_ALL_AROUND}},
    .sums = FLOW_OBSERVABLE_COUNT,
    .flops = PRODUCT_FLOPS(4 * 3 * PLANE_COUNT),
    .roundings = 32,
    .reference = run_observables_reference,
};
