#include "kernels/ceilings/ceilings.h"

#include "core/reference/algebra.h"
#include "kernels/ceilings/device_sizes.h"

static_assert((int)BLOCK_REALS == (int)PLAIN_REALS, "a block is one element");

static void run_triad_reference(struct qm_application *run)
{
    add_scaled_field(&run->outputs[2], &run->inputs[0], run->parameters.scalars[0], &run->inputs[1]);
}

/* In closed form: after m steps x has become s^m x + t (1 - s^m) / (1 - s). */
static void run_arithmetic_reference(struct qm_application *run)
{
    const double s = run->parameters.scalars[0];
    const double power = pow(s, CHAIN_STEPS);
    const double constant_term = run->parameters.scalars[1] * (1 - power) / (1 - s);
    for (int64_t i = 0; i < count_field_reals(&run->inputs[0]); i++) {
        run->outputs[1].data[i] = 0;
        for (int chain = (int)(i % BLOCK_REALS); chain < CHAINS; chain += BLOCK_REALS)
            run->outputs[1].data[i] += power * (run->inputs[0].data[i] + chain) + constant_term;
    }
}

const struct qm_kernel triad_kernel = {
    .version = QM_KERNEL_VERSION,
    .name = "triad",
    .summary = "a = b + s c on 24 reals a site: the bandwidth yardstick",
    .source = "kernels/ceilings/device.h",
    .choices = {"TRIAD"},
    .launches = 1,
    .fields = {{ELEMENT_REALS, TRIAD_BLOCKS, QM_READ, TRIAD_BLOCKS},
               {ELEMENT_REALS, TRIAD_BLOCKS, QM_READ, TRIAD_BLOCKS},
               {ELEMENT_REALS, TRIAD_BLOCKS, QM_WRITE, TRIAD_BLOCKS}},
    .scalars = {0.75},
    .flops = {[2] = 2 * TRIAD_BLOCKS * BLOCK_REALS, [3] = 2 * TRIAD_BLOCKS * BLOCK_REALS},
    .roundings = 32,
    .reference = run_triad_reference,
};

const struct qm_kernel arithmetic_kernel = {
    .version = QM_KERNEL_VERSION,
    .name = "arithmetic",
    .summary = "chains of multiply-adds in registers",
    .source = "kernels/ceilings/device.h",
    .launches = 1,
    .fields = {{ELEMENT_REALS, 1, QM_READ, 1}, {ELEMENT_REALS, 1, QM_WRITE, 1}},
    .scalars = {1 - 0x1p-9, 0x1p-6},
    .flops = {[2] = 2 * CHAINS * CHAIN_STEPS, [3] = 2 * CHAINS * CHAIN_STEPS},
    .roundings = CHAIN_STEPS,
    .reference = run_arithmetic_reference,
};
