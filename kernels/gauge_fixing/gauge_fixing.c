#include "kernels/gauge_fixing/gauge_fixing.h"

#include "core/reference/gauge_fixing.h"

#define DIRECTORY "kernels/gauge_fixing/"

static struct gauge_update get_update(const struct qm_application *run)
{
    const int index = (int)(run->kernel - sweep_kernels[0]);
    return (struct gauge_update){(enum gauge_condition)(index / UPDATE_RULES),
                                 (enum update_rule)(index % UPDATE_RULES), run->parameters.scalars[0],
                                 run->parameters.seed, run->parameters.sweep};
}

static void run_sweep_reference(struct qm_application *run)
{
    const struct gauge_update update = get_update(run);
    apply_reference_gauge_sweep(&run->outputs[0], &update);
}

struct half_sweep {
    const struct qm_application *run;
    int parity;
};

/* Every link has one end of the launch's parity, so those sites' links are all of them. */
static double compute_site_difference(const void *context, struct point n,
                                      struct borderline_decisions *decisions)
{
    const struct half_sweep *half = context;
    if (point_parity(n) != half->parity)
        return 0;
    const struct field *before = &half->run->inputs[0];
    const struct field *after = &half->run->outputs[0];
    const struct gauge_update update = get_update(half->run);
    const struct matrix g = compute_site_transformation(before, n, &update, decisions);
    double largest = 0;
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        const int64_t behind = lattice_step(before->lattice, n, mu, -1).index;
        const struct matrix outgoing = matrix_product(g, matrix_load(before, n.index, mu));
        const struct matrix incoming = matrix_product(matrix_load(before, behind, mu), matrix_adjoint(g));
        largest = max_or_nan(largest, find_max_difference(outgoing, matrix_load(after, n.index, mu)));
        largest = max_or_nan(largest, find_max_difference(incoming, matrix_load(after, behind, mu)));
    }
    return largest;
}

static struct verification verify_step(const struct qm_application *run, int step, double tolerance)
{
    return verify_sites(run->inputs[0].lattice, compute_site_difference, &(struct half_sweep){run, step},
                        tolerance);
}

/* Every sweep is credited with cuLGT's count for Landau overrelaxation; the SU(2) count is this source's. */
#define SWEEP(condition, rule, kernel_name, description)                                                     \
    .version = QM_KERNEL_VERSION, .name = (kernel_name), .summary = (description),                           \
    .source = DIRECTORY "device_sweep.h", .choices = {condition, rule}, .region = QM_ONE_PARITY,             \
    .launches = 2, .fields = {{ELEMENT_GROUP, 4, QM_REWRITE, 16, .halo = QM_LINKS_BEHIND(true)}},            \
    .max_threads_per_site = 8, .default_threads_per_site = 4, .distributed = true,                           \
    .flops = {[2] = 310, [3] = 2274}, .roundings = 8192

#define SWEEPS(condition, prefix, gauge)                                                                     \
    {                                                                                                        \
        {SWEEP(condition, "OVERRELAX", prefix "-or",                                                         \
               "one overrelaxation sweep towards " gauge ", omega 1.7"),                                     \
         .scalars = {1.7}, .reference = run_sweep_reference, .verify_step = verify_step},                    \
        {SWEEP(condition, "ANNEAL", prefix "-sa", "one annealing sweep towards " gauge ", temperature 0.4"), \
         .scalars = {0.4}, .verify_step = verify_step},                                                      \
        {SWEEP(condition, "STOCHASTIC", prefix "-sr", "one stochastic relaxation sweep towards " gauge),     \
         .scalars = {0.8}, .verify_step = verify_step},                                                      \
    }

const struct qm_kernel sweep_kernels[GAUGE_CONDITIONS][UPDATE_RULES] = {
    SWEEPS("LANDAU", "landau", "Landau gauge"),
    SWEEPS("COULOMB", "coulomb", "Coulomb gauge"),
    SWEEPS("MAG", "mag", "maximally Abelian gauge"),
};

struct qm_kernel make_tracking_sweep_kernel(enum gauge_condition condition, enum update_rule rule)
{
    struct qm_kernel kernel = sweep_kernels[condition][rule];
    kernel.choices[2] = "TRACK";
    kernel.fields[1] = (struct qm_field){ELEMENT_GROUP, 1, QM_UPDATE};
    return kernel;
}

struct qm_kernel make_transform_kernel()
{
    struct qm_kernel kernel = make_tracking_sweep_kernel(GAUGE_LANDAU, RULE_OVERRELAX);
    kernel.choices[1] = "GIVEN";
    kernel.fields[1].access = QM_READ;
    return kernel;
}

struct qm_kernel make_step_kernel()
{
    struct qm_kernel kernel = make_tracking_sweep_kernel(GAUGE_LANDAU, RULE_OVERRELAX);
    kernel.choices[1] = "ALONG";
    kernel.fields[2] = (struct qm_field){ELEMENT_NATURAL, 1, QM_READ};
    return kernel;
}

const struct qm_kernel reproject_kernel = {
    .name = "reproject",
    .source = DIRECTORY "device_reproject.h",
    .region = QM_ALL_SITES,
    .launches = 1,
    .fields = {{ELEMENT_GROUP, 4, QM_UPDATE, 8}, {ELEMENT_GROUP, 1, QM_UPDATE, 2}},
    .distributed = true,
};

struct qm_kernel make_quality_kernel(enum gauge_condition condition, bool with_gradient)
{
    struct qm_kernel kernel = {
        .name = "gauge-quality",
        .source = DIRECTORY "device_measure.h",
        .choices = {sweep_kernels[condition][0].choices[0], with_gradient ? "GRADIENT" : nullptr},
        .region = QM_ALL_SITES,
        .launches = 1,
        .fields = {{ELEMENT_GROUP, 4, QM_READ, 4, .halo = QM_LINKS_BEHIND(false)}},
        .distributed = true,
        .sums = 2,
        .maxima = 1,
    };
    if (with_gradient)
        kernel.fields[1] = (struct qm_field){ELEMENT_NATURAL, 1, QM_WRITE};
    return kernel;
}

#define VECTOR_KERNEL(choice)                                                                                \
    .name = "conjugate-gradient", .source = DIRECTORY "device_vectors.h", .choices = {choice}, .launches = 1
#define VECTOR(access) {ELEMENT_REALS, 1, access, 0}

const struct qm_kernel filter_kernel = {VECTOR_KERNEL("FILTER"),
                                        .fields = {VECTOR(QM_READ), VECTOR(QM_UPDATE)}};

const struct qm_kernel products_kernel = {
    VECTOR_KERNEL("PRODUCTS"),
    .fields = {VECTOR(QM_READ), VECTOR(QM_READ), VECTOR(QM_READ)},
    .sums = 2,
};

const struct qm_kernel direction_kernel = {
    VECTOR_KERNEL("DIRECTION"),
    .fields = {VECTOR(QM_READ), VECTOR(QM_READ), VECTOR(QM_UPDATE), VECTOR(QM_WRITE)},
    .sums = 1,
};
