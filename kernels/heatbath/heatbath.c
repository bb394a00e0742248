#include "kernels/heatbath/heatbath.h"

#include "core/reference/heatbath.h"

struct launch_result {
    const struct qm_application *run;
    int step;
    bool overrelaxed;
};

static double compute_site_difference(const void *context, struct point n,
                                      struct borderline_decisions *decisions)
{
    const struct launch_result *result = context;
    const struct qm_parameters *parameters = &result->run->parameters;
    const struct field *links = &result->run->inputs[0];
    const struct draw draw = {.seed = parameters->seed, .sweep = parameters->sweep};
    double largest = 0;
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        struct matrix expected = matrix_load(links, n.index, mu);
        if (result->step == 2 * mu + point_parity(n))
            expected = result->overrelaxed
                           ? compute_overrelaxed_link(links, n, mu)
                           : sample_heatbath_link(links, n, mu, parameters->scalars[0], draw, decisions);
        largest = max_or_nan(
            largest, find_max_difference(expected, matrix_load(&result->run->outputs[0], n.index, mu)));
    }
    return largest;
}

static struct verification verify_heatbath(const struct qm_application *run, int step, double tolerance)
{
    return verify_sites(run->inputs[0].lattice, compute_site_difference,
                        &(struct launch_result){run, step, false}, tolerance);
}

static struct verification verify_overrelaxation(const struct qm_application *run, int step, double tolerance)
{
    return verify_sites(run->inputs[0].lattice, compute_site_difference,
                        &(struct launch_result){run, step, true}, tolerance);
}

/* A launch reads every link once and writes an eighth of them. The flops are those of the staples, 4 (13
 * products and 5 sums), and leave out the sampling. */
#define LINK_UPDATE                                                                                          \
    .version = QM_KERNEL_VERSION, .source = "kernels/heatbath/device.h", .region = QM_ONE_PARITY,            \
    .launches = 8, .distributed = true,                                                                      \
    .fields = {{ELEMENT_GROUP, 4, QM_UPDATE, 36, .halo = QM_ALL_AROUND}}, .max_threads_per_site = 8,         \
    .flops = {[2] = 4 * (13 * 56 + 5 * 8), [3] = 4 * (13 * 198 + 5 * 18)}, .roundings = 8192

const struct qm_kernel heatbath_kernel = {
    LINK_UPDATE,
    .name = "heatbath",
    .summary = "one heatbath update of every link, Wilson action, beta 6",
    .scalars = {6},
    .verify_step = verify_heatbath,
};

const struct qm_kernel overrelax_kernel = {
    LINK_UPDATE,
    .name = "overrelax",
    .summary = "one microcanonical update of every link",
    .choices = {"OVERRELAX"},
    .verify_step = verify_overrelaxation,
};
