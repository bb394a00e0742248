#include "kernels/su3/su3.h"

#include "core/reference/algebra.h"

#define SU3_KERNEL(choice)                                                                                   \
    .version = QM_KERNEL_VERSION, .source = "kernels/su3/device.h", .choices = {choice}, .launches = 1,      \
    .roundings = 128

static void run_nn_reference(struct qm_application *run)
{
    multiply_by_constant_field(&run->outputs[1], &run->inputs[0], &run->table);
}

static void run_na_reference(struct qm_application *run)
{
    multiply_by_adjoint_field(&run->outputs[2], &run->inputs[0], &run->inputs[1]);
}

static void run_madd_reference(struct qm_application *run)
{
    add_scaled_field(&run->outputs[2], &run->inputs[0], run->parameters.scalars[0], &run->inputs[1]);
}

static void run_adjoint_reference(struct qm_application *run)
{
    compute_adjoint_field(&run->outputs[1], &run->inputs[0]);
}

static void run_projector_reference(struct qm_application *run)
{
    compute_outer_product_field(&run->outputs[2], &run->inputs[0], &run->inputs[1]);
}

const struct qm_kernel su3_nn_kernel = {
    SU3_KERNEL("SU3_NN"),
    .name = "su3-nn",
    .summary = "C_mu(n) = A_mu(n) B_mu for four links, B the same at every site",
    .fields = {{ELEMENT_GROUP, 4, QM_READ, 4}, {ELEMENT_GROUP, 4, QM_WRITE, 4}},
    .table_matrices = 4,
    .max_threads_per_site = 4,
    .default_threads_per_site = 4,
    .flops = {[2] = 256, [3] = 864}, /* su3_bench's count: 8 Nc^3 a link */
    .reference = run_nn_reference,
};

const struct qm_kernel su3_na_kernel = {
    SU3_KERNEL("SU3_NA"),
    .name = "su3-na",
    .summary = "C(n) = A(n) B(n)^+",
    .fields = {{ELEMENT_GROUP, 1, QM_READ, 1},
               {ELEMENT_GROUP, 1, QM_READ, 1},
               {ELEMENT_GROUP, 1, QM_WRITE, 1}},
    .flops = {[2] = 56, [3] = 198},
    .reference = run_na_reference,
};

const struct qm_kernel su3_madd_kernel = {
    SU3_KERNEL("SU3_MADD"),
    .name = "su3-madd",
    .summary = "C(n) = A(n) + s B(n)",
    .fields = {{ELEMENT_MATRIX, 1, QM_READ, 1},
               {ELEMENT_MATRIX, 1, QM_READ, 1},
               {ELEMENT_MATRIX, 1, QM_WRITE, 1}},
    .scalars = {0.75},
    .flops = {[2] = 16, [3] = 36},
    .reference = run_madd_reference,
};

const struct qm_kernel su3_adjoint_kernel = {
    SU3_KERNEL("SU3_ADJOINT"),
    .name = "su3-adjoint",
    .summary = "C(n) = A(n)^+",
    .fields = {{ELEMENT_GROUP, 1, QM_READ, 1}, {ELEMENT_GROUP, 1, QM_WRITE, 1}},
    .reference = run_adjoint_reference,
};

const struct qm_kernel su3_projector_kernel = {
    SU3_KERNEL("SU3_PROJECTOR"),
    .name = "su3-projector",
    .summary = "C(n) = v(n) w(n)^+",
    .fields = {{ELEMENT_VECTOR, 1, QM_READ, 1},
               {ELEMENT_VECTOR, 1, QM_READ, 1},
               {ELEMENT_MATRIX, 1, QM_WRITE, 1}},
    .flops = {[2] = 24, [3] = 54},
    .reference = run_projector_reference,
};
