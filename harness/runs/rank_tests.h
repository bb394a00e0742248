/* Rank tests, as intervals: the ratios of times that the test would not reject. */
#ifndef HARNESS_RUNS_RANK_TESTS_H
#define HARNESS_RUNS_RANK_TESTS_H

#include "harness/support/statistics.h"

/* Each gives the Hodges-Lehmann estimate of a / b, and an interval that misses it on one given side with
 * probability at most `alpha`. With too few samples for that, the interval is 0 to infinity. */

/* By Mann and Whitney's test, for independent samples. */
struct estimate estimate_unpaired_ratio(const struct samples *a, const struct samples *b, double alpha);

/* By Wilcoxon's signed-rank test, for samples taken in pairs. */
struct estimate estimate_paired_ratio(const struct samples *a, const struct samples *b, double alpha);

#endif
