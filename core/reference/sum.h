/* Sums over sites that are accurate to a few roundings and the same for any thread count. */
#ifndef CORE_REFERENCE_SUM_H
#define CORE_REFERENCE_SUM_H

#include "core/field.h"

#include <complex.h>

/* A term is complex so that two real sums can share one pass. */
typedef double complex site_term(const struct field *field, struct point n);

struct site_summary {
    double complex mean;
    double largest_imaginary;
};

/* Of the term over `count` sites from `first`, in natural order. */
struct site_summary summarize_sites(const struct field *field, int64_t first, int64_t count, site_term *term);

/* Over every rank's sites. The term may read their neighbours. */
struct site_summary summarize_lattice(const struct field *field, site_term *term);

#endif
