/* Times the variant that a fixture has loaded. */
#ifndef HARNESS_MEASURE_TIMING_H
#define HARNESS_MEASURE_TIMING_H

#include "harness/measure/fixture.h"
#include "harness/measure/telemetry/telemetry.h"
#include "harness/process/supervisor.h"
#include "harness/support/statistics.h"

/* Sampling stops when the interval is tight, or after `seconds`, but never before it has an interval. */
struct sampling_limits {
    int min_samples;
    double seconds;
    double prune_threshold;      /* stop as soon as the interval lies above this time */
    struct telemetry *telemetry; /* flags throttled samples; may be NULL */
};

struct timing {
    struct samples samples; /* seconds an application */
    int repeats;            /* applications a sample */
    bool throttled[MAX_SAMPLES];
    double phase_seconds[PHASES]; /* each one's share of a sample, summed over the samples */
};

/* Fills the fields, runs until caches and clocks have settled, and chooses the repeats. */
bool warm_up_fixture(struct fixture *fixture, struct watchdog *watchdog, int *repeats, struct error *error);

/* Adds one sample. */
bool add_timing_sample(struct fixture *fixture, struct telemetry *telemetry, struct timing *timing,
                       struct error *error);

bool measure(struct fixture *fixture, struct watchdog *watchdog, struct sampling_limits limits,
             struct timing *timing, struct error *error);

#endif
