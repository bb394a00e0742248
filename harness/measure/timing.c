#include "harness/measure/timing.h"

/* Long compared with the clock's resolution and the start of a parallel region. */
constexpr double SAMPLE_SECONDS = 2e-3;
constexpr double WARM_UP_SECONDS = 5e-3;
enum { WARM_UP_RUNS = 2 };

bool warm_up_fixture(struct fixture *fixture, struct watchdog *watchdog, int *repeats, struct error *error)
{
    if (!fixture_fill(fixture, error))
        return false;
    const double start = get_time();
    *repeats = 1;
    for (int run = 0; run < WARM_UP_RUNS || get_elapsed_seconds(start) < WARM_UP_SECONDS; run++) {
        double seconds = 0;
        watchdog_send_heartbeat(watchdog);
        if (!fixture_sample(fixture, *repeats, &seconds, error))
            return false;
        if (!(seconds > 0))
            return FAIL(error, CODE_WRONG, "the device's clock gave a time of %g s", seconds);
        *repeats = (int)fmin(ceil(SAMPLE_SECONDS / seconds), get_max_repeats(fixture));
    }
    return true;
}

bool add_timing_sample(struct fixture *fixture, struct telemetry *telemetry, struct timing *timing,
                       struct error *error)
{
    struct samples *samples = &timing->samples;
    if (!fixture_sample(fixture, timing->repeats, &samples->value[samples->count], error))
        return false;
    for (enum phase phase = 0; phase < PHASES; phase++)
        timing->phase_seconds[phase] = (samples->count ? timing->phase_seconds[phase] : 0) +
                                       fixture->phase_seconds[phase] / samples->value[samples->count];
    timing->throttled[samples->count++] = telemetry_is_throttled(telemetry);
    return true;
}

static bool has_enough_samples(const struct samples *samples, struct sampling_limits limits, double elapsed)
{
    if (samples->count < MIN_SAMPLES)
        return false;
    const struct estimate estimate = estimate_median(samples);
    return samples->count == MAX_SAMPLES || elapsed >= limits.seconds ||
           estimate.low > limits.prune_threshold ||
           (samples->count >= limits.min_samples && estimate_spread(estimate) <= TIGHT_SPREAD);
}

bool measure(struct fixture *fixture, struct watchdog *watchdog, struct sampling_limits limits,
             struct timing *timing, struct error *error)
{
    struct samples *samples = &timing->samples;
    samples->count = 0;
    if (!warm_up_fixture(fixture, watchdog, &timing->repeats, error))
        return false;
    telemetry_is_throttled(limits.telemetry);
    for (const double start = get_time(); !has_enough_samples(samples, limits, get_elapsed_seconds(start));) {
        watchdog_send_heartbeat(watchdog);
        if (!add_timing_sample(fixture, limits.telemetry, timing, error))
            return false;
    }
    return true;
}
