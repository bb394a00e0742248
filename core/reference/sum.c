#include "core/reference/sum.h"

enum { CHUNKS = 256, LEAF_SITES = 16, PARALLEL_SITES = 512 };

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the count. */
static double complex sum_pairwise(const struct field *field, int64_t first, int64_t count, site_term *term,
                                   double *largest)
{
    if (count > LEAF_SITES)
        return sum_pairwise(field, first, count / 2, term, largest) +
               sum_pairwise(field, first + count / 2, count - count / 2, term, largest);
    double complex sum = 0;
    for (int64_t n = first; n < first + count; n++) {
        const double complex value = term(field, lattice_point(field->lattice, n));
        *largest = max_or_nan(*largest, cimag(value));
        sum += value;
    }
    return sum;
}

struct site_summary summarize_sites(const struct field *field, int64_t first, int64_t count, site_term *term)
{
    double complex sums[CHUNKS];
    double largest[CHUNKS];
#pragma omp parallel for if (count >= PARALLEL_SITES)
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        const int64_t begin = count * chunk / CHUNKS;
        largest[chunk] = -INFINITY;
        sums[chunk] =
            sum_pairwise(field, first + begin, count * (chunk + 1) / CHUNKS - begin, term, &largest[chunk]);
    }
    for (int half = CHUNKS / 2; half > 0; half /= 2)
        for (int chunk = 0; chunk < half; chunk++) {
            sums[chunk] += sums[chunk + half];
            largest[chunk] = max_or_nan(largest[chunk], largest[chunk + half]);
        }
    return (struct site_summary){sums[0] / (double)count, largest[0]};
}

struct site_summary summarize_lattice(const struct field *field, site_term *term)
{
    field_exchange(field);
    const struct site_summary local = summarize_sites(field, 0, lattice_volume(field->lattice), term);
    if (!lattice_is_local(field->lattice))
        return local;
    double sums[] = {creal(local.mean), cimag(local.mean)};
    comm_reduce_sum(sums, COUNT_OF(sums));
    return (struct site_summary){(sums[0] + I * sums[1]) / comm_get_size(),
                                 comm_get_max(local.largest_imaginary)};
}
