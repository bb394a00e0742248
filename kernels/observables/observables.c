#include "kernels/observables/observables.h"

#include "core/reference/observables.h"
#include "variants/space/plan.h"

static void run_plaquette_reference(struct qm_application *run)
{
    const struct plaquette mean = compute_reference_plaquette(&run->inputs[0]);
    run->totals[0] = mean.spatial;
    run->totals[1] = mean.temporal;
}

static void run_polyakov_reference(struct qm_application *run)
{
    const double complex mean = compute_reference_polyakov(&run->inputs[0]);
    run->totals[0] = creal(mean);
    run->totals[1] = cimag(mean);
}

const struct qm_kernel plaquette_kernel = {
    .version = QM_KERNEL_VERSION,
    .name = "plaquette",
    .summary = "the mean spatial and temporal plaquettes",
    .source = "kernels/observables/device.h",
    .choices = {"PLAQUETTE"},
    .region = QM_ALL_SITES,
    .launches = 1,
    .fields = {{ELEMENT_GROUP, 4, QM_READ, 4, .halo = QM_ALL_AROUND}},
    .distributed = true,
    .sums = 2,
    .max_threads_per_site = 8,
    .flops = {[2] = 6 * (2 * 56 + 16), [3] = 6 * (2 * 198 + 36)}, /* two products and a trace in each plane */
    .roundings = 64,
    .reference = run_plaquette_reference,
};

/* The scratch field passes segments of a line from rank to rank, one in each launch. */
static void plan_line_segments(struct plan *plan)
{
    if (lattice_is_split(plan->local_lattice, DIR_T))
        plan->launches = plan->problem.lattice.extent[DIR_T] / (int)plan->domain.map.extent[DIR_T];
    else
        plan->storage[1] = (struct storage){.scalar_bytes = plan->storage[1].scalar_bytes};
}

const struct qm_kernel polyakov_kernel = {
    .version = QM_KERNEL_VERSION,
    .name = "polyakov",
    .summary = "the mean Polyakov loop",
    .source = "kernels/observables/device.h",
    .region = QM_FIRST_SLICE,
    .launches = 1,
    .fields = {{ELEMENT_GROUP, 4, QM_READ, 1},
               {ELEMENT_MATRIX, 2, QM_SCRATCH, 0,
                .halo = {.depth = 1, .faces = 2U << 2 * DIR_T, .elements = QM_FIRST_ELEMENT}}},
    .distributed = true,
    .hooks = &(const struct kernel_hooks){.complete_plan = plan_line_segments},
    .sums = 2,
    .flops = {[2] = 56, [3] = 198},
    .roundings = 512,
    .reference = run_polyakov_reference,
};
