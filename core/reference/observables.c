#include "core/reference/observables.h"

#include "core/reference/matrix.h"
#include "core/reference/sum.h"

/* U_mu(n) U_nu(n + mu) */
static struct matrix multiply_corner(const struct field *links, struct point n, int mu, int nu)
{
    return matrix_product(matrix_load(links, n.index, mu),
                          matrix_load(links, lattice_step(links->lattice, n, mu, 1).index, nu));
}

/* Re tr[U_mu(n) U_nu(n + mu) U_mu(n + nu)^+ U_nu(n)^+]: spatial planes in the real part, temporal in the
 * imaginary. */
static double complex compute_plaquette_term(const struct field *links, struct point n)
{
    double sum[2] = {0, 0};
    for (int nu = 0; nu < DIRECTIONS; nu++)
        for (int mu = 0; mu < nu; mu++)
            sum[nu == DIR_T] +=
                matrix_dot(multiply_corner(links, n, mu, nu), multiply_corner(links, n, nu, mu));
    return sum[0] + sum[1] * I;
}

struct plaquette compute_reference_plaquette(const struct field *links)
{
    const double complex mean = summarize_lattice(links, compute_plaquette_term).mean / (3.0 * links->colors);
    return (struct plaquette){(creal(mean) + cimag(mean)) / 2, creal(mean), cimag(mean)};
}

static double complex compute_trace_term(const struct field *links, struct point n)
{
    double complex sum = 0;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        sum += matrix_trace(matrix_load(links, n.index, mu));
    return sum;
}

double compute_reference_link_trace(const struct field *links)
{
    return creal(summarize_lattice(links, compute_trace_term).mean) / (DIRECTIONS * links->colors);
}

/* U_t(n) U_t(n + t) ... over the slices that the field holds, from a site of the first. */
static struct matrix multiply_time_links(const struct field *links, int64_t site)
{
    struct matrix product = matrix_unit(links->colors);
    for (int t = 0; t < links->lattice.extent[DIR_T]; t++, site += get_slice_volume(links->lattice))
        product = matrix_product(product, matrix_load(links, site, DIR_T));
    return product;
}

static double complex compute_polyakov_term(const struct field *links, struct point n)
{
    return matrix_trace(multiply_time_links(links, n.index));
}

/* The ranks pass their segments of each line round a ring, LINES lines at a time. */
static double complex sum_split_polyakov(const struct field *links)
{
    enum { LINES = 128 };
    const struct lattice local = links->lattice;
    double complex sum = 0;
    for (int64_t first = 0; first < get_slice_volume(local); first += LINES) {
        const int64_t count = MIN(LINES, get_slice_volume(local) - first);
        struct matrix lines[LINES];
        struct matrix segments[2][LINES];
#pragma omp parallel for
        for (int64_t k = 0; k < count; k++)
            lines[k] = segments[0][k] = multiply_time_links(links, first + k);
        for (int shift = 1; shift < local.grid[DIR_T]; shift++) {
            comm_sendrecv((struct sendrecv){
                segments[1 - shift % 2], segments[shift % 2], count * (int64_t)sizeof *lines,
                get_neighbour_rank(local, DIR_T, -1), get_neighbour_rank(local, DIR_T, 1)});
            for (int64_t k = 0; k < count; k++)
                lines[k] = matrix_product(lines[k], segments[shift % 2][k]);
        }
        for (int64_t k = 0; k < count; k++)
            sum += matrix_trace(lines[k]);
    }
    return (comm_get_sum(creal(sum)) + I * comm_get_sum(cimag(sum))) / comm_get_size();
}

double complex compute_reference_polyakov(const struct field *links)
{
    const int64_t lines = get_slice_volume(links->lattice);
    return (lattice_is_local(links->lattice) ? sum_split_polyakov(links) / (double)lines
                                             : summarize_sites(links, 0, lines, compute_polyakov_term).mean) /
           links->colors;
}

static double complex compute_distance_term(const struct field *links, struct point n)
{
    double largest = 0;
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        const struct matrix u = matrix_load(links, n.index, mu);
        largest = max_or_nan(largest, matrix_distance(u, matrix_project(u, links->colors)));
    }
    return largest * I;
}

double compute_max_group_distance(const struct field *links)
{
    return summarize_lattice(links, compute_distance_term).largest_imaginary;
}

bool project_and_verify_links(struct field *links, double device_plaquette, double tolerance,
                              struct error *error)
{
    if (!field_project(links, error)) {
        error->status_code = CODE_WRONG;
        return false;
    }
    const double plaquette = compute_reference_plaquette(links).mean;
    return fabs(plaquette - device_plaquette) <= tolerance ||
           FAIL(error, CODE_WRONG, "the device's plaquette is %.12f, but the reference's is %.12f",
                device_plaquette, plaquette);
}
