/* The procurement suite. Scores stay comparable for years only if nothing here changes without the version.
 */
#ifndef HARNESS_JOBS_SUITE_DEFINITION_H
#define HARNESS_JOBS_SUITE_DEFINITION_H

#include "core/geometry/schwarz.h"
#include "harness/support/json.h"

enum { SUITE_VERSION = 1, SUITE_SEED = 1, SUITE_CASES = 6, SUITE_SIZES = 3, SUITE_CACHE_MULTIPLE = 4 };

/* The `kernel` of the one case that is a whole solve. */
#define SUITE_SOLVE "solve"

/* The longest that a scored variant is sampled, once it has enough samples for an interval. */
constexpr double SUITE_SAMPLING_SECONDS = 1.0;

/* It is SAP-preconditioned GCR in single precision, restarted in double, on random links from a random
 * source. */
extern const struct suite_solve {
    double kappa, csw, tolerance;
    struct schwarz schwarz;
    int restart;
    int iterations; /* that it takes, give or take one */
} suite_solve;

/* The members of its entry, but for the lattice. */
json_t *make_suite_solve_members();

struct suite_size {
    const char *name;
    int64_t cache_bytes;   /* the largest cache that every variant's data exceed SUITE_CACHE_MULTIPLE times */
    double search_seconds; /* for each case, by default */
    struct lattice lattices[SUITE_CASES];
};

extern const struct suite_size suite_sizes[SUITE_SIZES];
extern const struct suite_size *const suite_default_size;

const struct suite_size *find_suite_size(const char *name, struct error *error);

/* The last case, the force, is not distributed, so on many ranks the suite ends before it. */
static inline int count_suite_cases(double ranks)
{
    return SUITE_CASES - (ranks > 1);
}

/* The members that a run's entry for this case must have. */
json_t *make_suite_case(const struct suite_size *size, int index);

#endif
