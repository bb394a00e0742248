#include "kernels/list.h"

#include "kernels/blas/blas.h"
#include "kernels/ceilings/ceilings.h"
#include "kernels/flow/flow.h"
#include "kernels/force/force.h"
#include "kernels/gauge_fixing/gauge_fixing.h"
#include "kernels/heatbath/heatbath.h"
#include "kernels/observables/observables.h"
#include "kernels/su3/su3.h"
#include "kernels/wilson/wilson.h"

#include <string.h>

const struct qm_kernel *const kernel_list[] = {
    &triad_kernel,
    &su3_nn_kernel,
    &su3_na_kernel,
    &su3_madd_kernel,
    &su3_adjoint_kernel,
    &su3_projector_kernel,
    &plaquette_kernel,
    &polyakov_kernel,
    &heatbath_kernel,
    &sweep_kernels[GAUGE_LANDAU][RULE_OVERRELAX],
    &sweep_kernels[GAUGE_LANDAU][RULE_ANNEAL],
    &sweep_kernels[GAUGE_COULOMB][RULE_OVERRELAX],
    &sweep_kernels[GAUGE_COULOMB][RULE_ANNEAL],
    &sweep_kernels[GAUGE_MAG][RULE_OVERRELAX],
    &sweep_kernels[GAUGE_MAG][RULE_ANNEAL],
    &dslash_kernel,
    &clover_kernel,
    &sap_kernel,
    &force_kernel,
    &stout_kernel,
    &flow_kernel,
    nullptr,
};

const struct axis_definition *const family_axes[] = {
    &prefetch_neighbours_axis, &spin_passes_axis, &strategy_axis, &sap_block_axis,
    &sap_cycles_axis,          &sap_steps_axis,   nullptr,
};

int list_helper_kernels(struct qm_kernel kernels[MAX_HELPER_KERNELS])
{
    const struct qm_kernel helpers[] = {
        arithmetic_kernel,
        overrelax_kernel,
        make_tracking_sweep_kernel(GAUGE_MAG, RULE_STOCHASTIC),
        make_transform_kernel(),
        make_step_kernel(),
        reproject_kernel,
        make_quality_kernel(GAUGE_COULOMB, true),
        filter_kernel,
        products_kernel,
        direction_kernel,
        flow_observables_kernel,
        build_clover_kernel,
        residual_kernel,
        eliminate_kernel,
        schur_kernel,
        make_blas_kernel(BLAS_COMBINE, ELEMENT_SPINOR, 1, QM_HALF_LATTICE, nullptr),
        make_blas_kernel(BLAS_INNER_PRODUCTS, ELEMENT_SPINOR, 1, QM_BLOCK_BY_BLOCK, &block_hooks),
        make_blas_kernel(BLAS_TRANSFER, ELEMENT_SPINOR, 1, QM_LATTICE, nullptr),
        make_blas_kernel(BLAS_TRANSFER, ELEMENT_CLOVER, 2, QM_HALF_LATTICE, nullptr),
    };
    static_assert(COUNT_OF(helpers) <= MAX_HELPER_KERNELS);
    memcpy(kernels, helpers, sizeof helpers);
    return COUNT_OF(helpers);
}
