/* The descriptions of the kernels, with their references. */
#include "kernels/blas/blas.h"

static int count_site_numbers(const struct field *field)
{
    return field->per_site * element_reals(field->element, field->colors) / 2;
}

static double complex *get_site_numbers(const struct field *field, int64_t site)
{
    return (double complex *)field_at(field, site, 0);
}

/* A verified launch on half the lattice is the even one. */
static bool is_visited(const struct qm_application *run, int64_t site)
{
    return run->kernel->sites != QM_HALF_LATTICE ||
           point_parity(lattice_point(run->inputs[0].lattice, site)) == 0;
}

void set_mean_inner_product(struct qm_application *run, const struct field *a, const struct field *b,
                            double mean[2])
{
    double complex sum = 0;
    double site_count = 0;
    for (int64_t site = 0; site < lattice_volume(a->lattice); site++) {
        site_count += is_visited(run, site);
        for (int k = 0; is_visited(run, site) && k < count_site_numbers(a); k++)
            sum += conj(get_site_numbers(a, site)[k]) * get_site_numbers(b, site)[k];
    }
    site_count = comm_get_sum(site_count);
    mean[0] = comm_get_sum(creal(sum)) / site_count;
    mean[1] = comm_get_sum(cimag(sum)) / site_count;
}

static void combine_on_host(struct qm_application *run)
{
    const double *arguments = run->parameters.scalars;
    const struct field *y = &run->outputs[FUSED_VECTORS + 1];
    for (int64_t site = 0; site < lattice_volume(y->lattice); site++)
        for (int k = 0; k < count_site_numbers(y); k++) {
            double complex sum = CMPLX(arguments[2], arguments[3]) * get_site_numbers(y, site)[k];
            for (int i = 0; i < (int)arguments[0]; i++)
                sum += CMPLX(arguments[4 + 2 * i], arguments[5 + 2 * i]) *
                       get_site_numbers(&run->inputs[i], site)[k];
            get_site_numbers(y, site)[k] = is_visited(run, site) ? sum : 0;
        }
    set_mean_inner_product(run, &run->inputs[FUSED_VECTORS], y, run->totals);
    set_mean_inner_product(run, y, y, run->totals + 2);
}

static void compute_inner_products_on_host(struct qm_application *run)
{
    for (int i = 0; i < (int)run->parameters.scalars[0]; i++)
        set_mean_inner_product(run, &run->inputs[i], &run->inputs[FUSED_VECTORS], &run->totals[i + i]);
}

static void transfer_on_host(struct qm_application *run)
{
    const double *arguments = run->parameters.scalars;
    const int to = arguments[0] == TRANSFER_COPY_OUT;
    for (int64_t site = 0; site < lattice_volume(run->inputs[0].lattice); site++)
        for (int k = 0; is_visited(run, site) && k < count_site_numbers(&run->inputs[0]); k++) {
            double complex *value = &get_site_numbers(&run->outputs[to], site)[k];
            *value = (arguments[0] == TRANSFER_ADD_IN ? *value : 0) +
                     arguments[1] * arguments[2] * get_site_numbers(&run->inputs[1 - to], site)[k];
        }
}

struct qm_kernel make_blas_kernel(enum blas_operation operation, enum element element, int per_site,
                                  enum qm_sites sites, const struct kernel_hooks *hooks)
{
    const struct qm_field input = {element, per_site, QM_READ};
    const struct qm_field output = {element, per_site, QM_ADD};
    const struct qm_kernel kernels[BLAS_OPERATIONS] = {
        [BLAS_COMBINE] = {.name = "combine",
                          .choices = {"COMBINE"},
                          .fields = {input, input, input, input, input, output},
                          .scalars = {4, 1, 0.5, -0.25, 1, 2, -0.75, 0.5, 0.25, -1, 1.5, 0.125},
                          .sums = 3,
                          .reference = combine_on_host,
                          .reads_device_scalars = true},
        [BLAS_INNER_PRODUCTS] = {.name = "inner-products",
                                 .choices = {"INNER_PRODUCTS"},
                                 .fields = {input, input, input, input, input},
                                 .scalars = {4},
                                 .sums = 8,
                                 .reference = compute_inner_products_on_host},
        [BLAS_TRANSFER] = {.name = "transfer",
                           .fields = {output, {element, per_site, QM_ADD, 0, QM_AS_ON_HOST}},
                           .scalars = {TRANSFER_ADD_IN, 0.5, 3},
                           .reference = transfer_on_host},
    };
    struct qm_kernel kernel = kernels[operation];
    kernel.source = "kernels/blas/device.h";
    kernel.has_half_precision = kernel.even_extents = kernel.distributed = true;
    kernel.su3_only = element == ELEMENT_SPINOR || element == ELEMENT_CLOVER;
    kernel.sites = sites;
    kernel.region = sites == QM_HALF_LATTICE ? QM_ONE_PARITY : QM_ALL_SITES;
    kernel.launches = 1;
    kernel.roundings = 32;
    kernel.hooks = hooks;
    return kernel;
}
