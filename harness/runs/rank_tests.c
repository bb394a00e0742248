#include "harness/runs/rank_tests.h"

#include "core/error.h"

/* Up to this many samples in all, every count of orderings is exact in a double. */
enum { EXACT_SAMPLES = 54 };

/* The largest k with P(statistic <= k) <= alpha, or -1. */
static int find_critical_value(const double *counts, int largest, double alpha)
{
    double total = 0;
    for (int k = 0; k <= largest; k++)
        total += counts[k];
    int k = 0;
    for (double tail = 0; k <= largest && (tail += counts[k]) <= alpha * total;)
        k++;
    return k - 1;
}

/* U has the generating function prod_(i = 1..m) (1 - q^(n + i)) / (1 - q^i). Past EXACT_SAMPLES it is taken
 * as normal, which in the tails errs towards a wider interval. */
static void count_orderings(int m, int n, double *counts)
{
    const int largest = m * n;
    if (m + n > EXACT_SAMPLES) {
        const double variance = largest * (m + n + 1) / 12.0;
        for (int u = 0; u <= largest; u++)
            counts[u] = exp(-pow(u - largest / 2.0, 2) / (2 * variance));
        return;
    }
    counts[0] = 1;
    for (int i = 1; i <= m; i++) {
        for (int u = largest; u >= n + i; u--)
            counts[u] -= counts[u - n - i];
        for (int u = i; u <= largest; u++)
            counts[u] += counts[u - i];
    }
}

/* W has the generating function prod_(i = 1..n) (1 + q^i). */
static void count_signs(int n, double *counts)
{
    counts[0] = 1;
    for (int i = 1; i <= n; i++)
        for (int w = i * (i + 1) / 2; w >= i; w--)
            counts[w] += counts[w - i];
}

/* Either statistic counts the ratios below the true one. */
static struct estimate compute_interval(double *ratios, int count, const double *counts, double alpha)
{
    sort_ascending(ratios, (size_t)count);
    const int k = find_critical_value(counts, count, alpha);
    return (struct estimate){sqrt(ratios[(count - 1) / 2] * ratios[count / 2]), k < 0 ? 0 : ratios[k],
                             k < 0 ? INFINITY : ratios[count - 1 - k]};
}

struct estimate estimate_unpaired_ratio(const struct samples *a, const struct samples *b, double alpha)
{
    const int count = a->count * b->count;
    AUTO_FREE double *ratios = allocate_zeroed((size_t)count + 1, sizeof *ratios, &(struct error){});
    AUTO_FREE double *counts = allocate_zeroed((size_t)count + 1, sizeof *counts, &(struct error){});
    if (!ratios || !counts || count == 0)
        return (struct estimate){NAN, 0, INFINITY};
    for (int i = 0; i < count; i++)
        ratios[i] = a->value[i / b->count] / b->value[i % b->count];
    count_orderings(a->count, b->count, counts);
    return compute_interval(ratios, count, counts, alpha);
}

struct estimate estimate_paired_ratio(const struct samples *a, const struct samples *b, double alpha)
{
    const int n = MIN(a->count, b->count);
    const int count = n * (n + 1) / 2;
    AUTO_FREE double *ratios = allocate_zeroed((size_t)count + 1, sizeof *ratios, &(struct error){});
    AUTO_FREE double *counts = allocate_zeroed((size_t)count + 1, sizeof *counts, &(struct error){});
    if (!ratios || !counts || count == 0)
        return (struct estimate){NAN, 0, INFINITY};
    double *next = ratios;
    for (int i = 0; i < n; i++)
        for (int j = i; j < n; j++)
            *next++ = sqrt(a->value[i] / b->value[i] * (a->value[j] / b->value[j]));
    count_signs(n, counts);
    return compute_interval(ratios, count, counts, alpha);
}
