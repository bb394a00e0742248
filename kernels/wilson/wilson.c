#include "kernels/wilson/wilson.h"

#include "core/reference/sap.h"
#include "kernels/blas/blas.h"

#define DIRECTORY "kernels/wilson/"

/* A light quark at beta 6. The time of a kernel does not depend on them. */
#define MASS (-0.2)
#define CSW 1.769

static void derive_clover(struct qm_application *run, int inverted_parity)
{
    compute_clover_field(&(struct wilson){&run->inputs[0], MASS, CSW, nullptr}, inverted_parity,
                         &run->inputs[1]);
}

static void derive_even_inverse(struct qm_application *run)
{
    derive_clover(run, 0);
}

static void derive_odd_inverse(struct qm_application *run)
{
    derive_clover(run, 1);
}

/* `inverse` may be nullptr. */
static void hop_onto_even(const struct field *links, const struct field *inverse, const struct field *x,
                          const struct field *result)
{
    field_exchange(links);
    field_exchange(x);
#pragma omp parallel for
    for (int64_t index = 0; index < lattice_volume(links->lattice); index++) {
        const struct point n = lattice_point(links->lattice, index);
        struct spinor psi = {};
        if (point_parity(n) == 0)
            psi = apply_reference_hop(links, x, n, nullptr);
        if (point_parity(n) == 0 && inverse) {
            const struct clover a = clover_load(inverse, index);
            psi = clover_apply(&a, psi);
        }
        spinor_store(result, index, psi);
    }
}

static void run_dslash_reference(struct qm_application *run)
{
    hop_onto_even(&run->inputs[0], nullptr, &run->inputs[1], &run->outputs[2]);
}

static void run_clover_reference(struct qm_application *run)
{
    hop_onto_even(&run->inputs[0], &run->inputs[1], &run->inputs[2], &run->outputs[3]);
}

static void run_sap_reference(struct qm_application *run)
{
    const struct schwarz schwarz = get_schwarz(run->variant);
    apply_reference_sap(&run->inputs[0], &run->inputs[1], &schwarz, &run->inputs[2], &run->outputs[3],
                        &run->outputs[4], &run->outputs[5]);
}

/* clang-format off */
#define LINKS(...) {ELEMENT_GROUP, DIRECTIONS, QM_READ, __VA_ARGS__}
#define CLOVER(...) {ELEMENT_CLOVER, 2, __VA_ARGS__}
#define SPINOR(...) {ELEMENT_SPINOR, 1, __VA_ARGS__}
#define HOP_HALO {.depth = 1, .faces = 0xff, .pack_kernel = DIRECTORY "device_halo.h", .packed_reals = FACE_REALS}
/* clang-format on */

#define FERMIONIC .su3_only = true, .has_half_precision = true, .even_extents = true, .distributed = true

#define ONTO_ONE_PARITY(choice)                                                                              \
    .version = QM_KERNEL_VERSION, .source = DIRECTORY "device_dslash.h", .choices = {choice}, FERMIONIC,     \
    .region = QM_ONE_PARITY, .sites = QM_HALF_LATTICE, .launches = 1, .max_threads_per_site = 8,             \
    .hooks = &hop_hooks, .roundings = 48

const struct qm_kernel dslash_kernel = {
    ONTO_ONE_PARITY("DSLASH"),
    .name = "dslash",
    .summary = "the Wilson hopping term onto the even sites",
    .fields = {LINKS(4, QM_BOTH_ENDS), SPINOR(QM_READ, 0.5, QM_ODD_SITES, HOP_HALO), SPINOR(QM_WRITE, 0.5)},
    .flops = {[3] = HOP_FLOPS / 2.0},
    .reference = run_dslash_reference,
};

const struct qm_kernel clover_kernel = {
    ONTO_ONE_PARITY("CLOVER"),
    .name = "clover",
    .summary = "the inverse clover term times the hopping term, onto the even sites",
    .fields = {LINKS(4, QM_BOTH_ENDS), CLOVER(QM_READ, 1), SPINOR(QM_READ, 0.5, QM_ODD_SITES, HOP_HALO),
               SPINOR(QM_WRITE, 0.5)},
    .flops = {[3] = (HOP_FLOPS + CLOVER_FLOPS) / 2.0},
    .derive = derive_even_inverse,
    .reference = run_clover_reference,
};

const struct qm_kernel sap_kernel = {
    .version = QM_KERNEL_VERSION,
    .name = "sap",
    .summary = "the Schwarz preconditioner and its image under D",
    .source = DIRECTORY "device_sap.h",
    FERMIONIC,
    .region = QM_BLOCKS,
    .sites = QM_BLOCK_BY_BLOCK,
    .fields = {LINKS(0),
               CLOVER(QM_READ, 0),
               SPINOR(QM_READ, 0),
               SPINOR(QM_WRITE, 0),
               SPINOR(QM_WRITE, 0),
               {ELEMENT_SPINOR, SAP_SCRATCH_SPINORS, QM_SCRATCH, 0, .halo = HOP_HALO}},
    .max_threads_per_site = 8,
    .hooks = &sap_hooks,
    .roundings = 96,
    .derive = derive_odd_inverse,
    .reference = run_sap_reference,
};

static void build_clover_on_host(struct qm_application *run)
{
    const struct wilson wilson = {&run->inputs[0], run->parameters.scalars[0] - 4,
                                  run->parameters.scalars[1]};
    const struct field *inverses = &run->outputs[2];
    compute_clover_field(&wilson, -1, &run->outputs[1]);
    compute_clover_field(&wilson, 1, &run->outputs[2]);
    double largest = 0;
    for (int64_t site = 0; site < lattice_volume(inverses->lattice); site++)
        for (int chirality = 0; chirality < 2 && point_parity(lattice_point(inverses->lattice, site));
             chirality++) {
            double norm2 = 0;
            for (int k = 0; k < element_reals(ELEMENT_CLOVER, MAX_COLORS); k++)
                norm2 += pow(field_at(inverses, site, chirality)[k], 2);
            largest = max_or_nan(largest, norm2);
        }
    run->totals[0] = comm_get_max(largest);
}

static void derive_clover_term(struct qm_application *run)
{
    derive_clover(run, -1);
}

static void compute_residual_on_host(struct qm_application *run)
{
    const struct wilson wilson = {&run->inputs[0], MASS, CSW};
    const double norm =
        compute_reference_residual(&wilson, &run->inputs[3], &run->inputs[2], &run->outputs[4]);
    run->totals[0] = norm * norm / (double)lattice_volume(get_global_lattice(run->inputs[0].lattice));
}

/* result = C (inner_weight H x + y_weight y) + outer_weight H x on even sites, for the clover term C. */
static void apply_clover_and_hop(const struct qm_application *run, double y_weight, double inner_weight,
                                 double outer_weight, const struct field *result)
{
    hop_onto_even(&run->inputs[0], nullptr, &run->inputs[2], result);
    for (int64_t site = 0; site < lattice_volume(result->lattice); site++) {
        const struct clover clover = clover_load(&run->inputs[1], site);
        const struct spinor hop = spinor_load(result, site);
        const struct spinor operand =
            spinor_add(spinor_scale(inner_weight, hop), y_weight, spinor_load(&run->inputs[3], site));
        if (point_parity(lattice_point(result->lattice, site)) == 0)
            spinor_store(result, site, spinor_add(clover_apply(&clover, operand), outer_weight, hop));
    }
}

static void eliminate_on_host(struct qm_application *run)
{
    apply_clover_and_hop(run, 2, 1, 0, &run->outputs[4]);
}

static void apply_schur_on_host(struct qm_application *run)
{
    const struct field *result = &run->outputs[5];
    apply_clover_and_hop(run, 1, 0, -0.25, result);
    set_mean_inner_product(run, &run->inputs[4], result, run->totals);
    set_mean_inner_product(run, result, result, run->totals + 2);
}

const struct qm_kernel build_clover_kernel = {
    .name = "build-clover",
    .source = DIRECTORY "device_clover.h",
    FERMIONIC,
    .region = QM_ALL_SITES,
    .launches = 1,
    .fields = {LINKS(0, .halo = QM_ALL_AROUND), CLOVER(QM_ADD, 0), CLOVER(QM_ADD, 0, QM_AS_ON_HOST)},
    .scalars = {4 + MASS, CSW},
    .maxima = 1,
    .roundings = 48,
    .reference = build_clover_on_host,
};

const struct qm_kernel residual_kernel = {
    .name = "residual",
    .source = DIRECTORY "device_dslash.h",
    .choices = {"RESIDUAL"},
    FERMIONIC,
    .region = QM_ALL_SITES,
    .launches = 1,
    .fields = {LINKS(0, .halo = QM_LINKS_BEHIND(false)), CLOVER(QM_READ, 0),
               SPINOR(QM_READ, 0, .halo = HOP_HALO), SPINOR(QM_READ, 0), SPINOR(QM_ADD, 0, QM_AS_ON_HOST)},
    .sums = 1,
    .roundings = 48,
    .derive = derive_clover_term,
    .reference = compute_residual_on_host,
    .hooks = &hop_hooks,
};

const struct qm_kernel eliminate_kernel = {
    ONTO_ONE_PARITY("ELIMINATE"),
    .name = "eliminate",
    .scalars = {1, 1},
    .derive = derive_even_inverse,
    .reference = eliminate_on_host,
    .fields = {LINKS(0, QM_BOTH_ENDS), CLOVER(QM_READ, 0), SPINOR(QM_READ, 0, QM_ODD_SITES, HOP_HALO),
               SPINOR(QM_READ, 0), SPINOR(QM_WRITE, 0)},
};

const struct qm_kernel schur_kernel = {
    ONTO_ONE_PARITY("SCHUR"),
    .name = "schur",
    .fields = {LINKS(0, QM_BOTH_ENDS), CLOVER(QM_READ, 0), SPINOR(QM_READ, 0, QM_ODD_SITES, HOP_HALO),
               SPINOR(QM_READ, 0), SPINOR(QM_READ, 0), SPINOR(QM_WRITE, 0)},
    .scalars = {0, 1, 1},
    .sums = 3,
    .derive = derive_clover_term,
    .reference = apply_schur_on_host,
};
