#include "harness/support/statistics.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void sort_ascending(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
}

/* The median lies below sample k, counted from 0, with probability P(Binomial(n, 1/2) <= k). */
static int find_interval_rank(int n)
{
    double term = ldexp(1, -n);
    double tail = term;
    int k = 0;
    for (;; k++) {
        term *= (double)(n - k) / (k + 1);
        tail += term;
        if (tail > 0.025)
            return k;
    }
}

struct estimate estimate_median(const struct samples *samples)
{
    const int n = samples->count;
    if (n == 0)
        return (struct estimate){NAN, NAN, NAN};
    struct samples sorted = *samples;
    sort_ascending(sorted.value, (size_t)n);
    const int k = find_interval_rank(n);
    return (struct estimate){(sorted.value[(n - 1) / 2] + sorted.value[n / 2]) / 2, sorted.value[k],
                             sorted.value[n - 1 - k]};
}

double estimate_spread(struct estimate estimate)
{
    return (estimate.high - estimate.low) / (2 * estimate.median);
}

bool is_clearly_costlier(const struct samples *a, const struct samples *b)
{
    struct samples ratios = {.count = MIN(a->count, b->count)};
    for (int i = 0; i < ratios.count; i++)
        ratios.value[i] = a->value[i] / b->value[i];
    const struct estimate ratio = estimate_median(&ratios);
    return ratio.low > 1 && ratio.median > 1 + TIGHT_SPREAD;
}

bool run_round_robin(int count, void (*sample)(void *context, int index),
                     bool (*needs_round)(void *context, int round_count), void *context)
{
    int round_count = 0;
    for (; round_count < MAX_SAMPLES && needs_round(context, round_count); round_count++)
        for (int i = 0; i < count; i++)
            sample(context, (i + round_count) % count);
    return round_count >= MIN_SAMPLES;
}
