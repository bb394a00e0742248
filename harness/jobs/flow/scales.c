#include "harness/jobs/flow/scales.h"

constexpr int MAX_NODES = 4;

/* t^2 E or, if `is_derivative`, t d/dt of it, from the polynomial through `nodes` in Newton's form. */
static double interpolate(const struct flow_sample *nodes, int node_count, bool is_derivative, double t)
{
    double differences[MAX_NODES] = {};
    for (int i = 0; i < node_count; i++)
        differences[i] = nodes[i].energy;
    for (int order = 1; order < node_count; order++)
        for (int i = node_count - 1; i >= order; i--)
            differences[i] = (differences[i] - differences[i - 1]) / (nodes[i].time - nodes[i - order].time);
    double energy = 0;
    double slope = 0;
    for (int i = node_count - 1; i >= 0; i--) {
        slope = slope * (t - nodes[i].time) + energy;
        energy = energy * (t - nodes[i].time) + differences[i];
    }
    return t * t * (is_derivative ? 2 * energy + t * slope : energy);
}

/* Both functions are 0 at t = 0, so the first sample that reaches `threshold` brackets the crossing. */
static double find_crossing(const struct flow_sample *history, int sample_count, bool is_derivative,
                            double threshold)
{
    /* Dividing by a very short last step would amplify the rounding errors of E, so the final sample then
     * replaces its predecessor. */
    const struct flow_sample *last = &history[sample_count - 1];
    const int count = sample_count - (sample_count > 2 && last->time - last[-1].time < history[1].time / 4);
    const int node_count = MIN(count, MAX_NODES);
    for (int i = 1; i < count; i++) {
        const int first = MAX(0, MIN(i - 2, count - node_count));
        struct flow_sample nodes[MAX_NODES] = {};
        for (int k = 0; k < node_count; k++)
            nodes[k] = first + k == count - 1 ? *last : history[first + k];
        double low = history[i - 1].time;
        double high = nodes[i - first].time;
        if (interpolate(nodes, node_count, is_derivative, high) < threshold)
            continue;
        for (int bisection = 0; bisection < 60; bisection++) {
            const double middle = (low + high) / 2;
            *(interpolate(nodes, node_count, is_derivative, middle) < threshold ? &low : &high) = middle;
        }
        return high;
    }
    return NAN;
}

struct flow_scales compute_flow_scales(const struct flow_sample *history, int sample_count, double threshold)
{
    return (struct flow_scales){find_crossing(history, sample_count, false, threshold),
                                sqrt(find_crossing(history, sample_count, true, threshold))};
}
