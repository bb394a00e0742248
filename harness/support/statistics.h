/* Medians and their confidence intervals, with no assumption about the distribution. */
#ifndef HARNESS_SUPPORT_STATISTICS_H
#define HARNESS_SUPPORT_STATISTICS_H

#include "core/common.h"

/* Fewer than MIN_SAMPLES have no 95% interval. */
enum { MIN_SAMPLES = 6, MAX_SAMPLES = 200 };

/* An interval within this fraction of its median is tight, and a difference below it is a tie. */
constexpr double TIGHT_SPREAD = 0.01;

/* A candidate is re-timed if its cost is below this multiple of the least. */
constexpr double FINALIST_RATIO = 1.1;

struct samples {
    int count;
    double value[MAX_SAMPLES];
};

struct estimate {
    double median, low, high;
};

void sort_ascending(double *values, size_t count);

/* The interval is the narrowest symmetric pair of order statistics that holds the true median 95% of the
 * time. */
struct estimate estimate_median(const struct samples *samples);

/* Half the interval's width, over the median. */
double estimate_spread(struct estimate estimate);

/* For paired samples: whether the median of a[i] / b[i] is above 1 with 95% confidence, and by more than
 * TIGHT_SPREAD. Noise common to a pair cancels. */
bool is_clearly_costlier(const struct samples *a, const struct samples *b);

/* Each round calls `sample` once for each index, starting one later than the round before. Returns whether
 * there were at least MIN_SAMPLES rounds. */
[[nodiscard]] bool run_round_robin(int count, void (*sample)(void *context, int index),
                                   bool (*needs_round)(void *context, int round_count), void *context);

#endif
