/* Counters, energy and throttling. The first two run in separate passes, so they do not disturb timing. */
#ifndef HARNESS_MEASURE_TELEMETRY_TELEMETRY_H
#define HARNESS_MEASURE_TELEMETRY_TELEMETRY_H

#include "harness/measure/telemetry/events.h"
#include "harness/measure/telemetry/nvml.h"
#include "harness/request.h"
#include "harness/support/json.h"
#include "variants/backend.h"

#define DEFAULT_COUNTERS "cycles,instructions,cache-misses"

enum { MAX_COUNTERS = 32 };

struct telemetry {
    const struct device *device;
    bool has_papi;
    json_t *counters; /* each event asked for -> whether it is per thread, or why it cannot be counted */
    struct nvml nvml;
    enum { METER_NONE, METER_NVML, METER_PAPI } meter;
    char meter_events[MESSAGE_SIZE];
    struct error meter_error; /* its message is empty unless energy was requested and is unavailable */
    double throttle_event_count;
};

/* `apply` runs `applications` applications, which should take some milliseconds. */
struct workload {
    bool (*apply)(void *context, struct error *error);
    void *context;
    int applications;
};

/* An unavailable counter or meter is an error only if it is the objective. Close it after a failure too. */
bool telemetry_open(struct telemetry *telemetry, const struct device *device, const struct method *method,
                    struct error *error);
void telemetry_close(struct telemetry *telemetry);

/* A run's `counters` and `energy` members, if requested, with the reason for any that is unavailable. */
json_t *telemetry_to_json(const struct telemetry *telemetry);

/* The same for `info`, as if both had been asked for on the processors. */
json_t *telemetry_list_available(struct topology *topology);

/* Clocks, power limit and ECC. */
json_t *telemetry_get_state(const struct telemetry *telemetry);

/* Whether the device is throttled, or has been since the last call. `telemetry` may be NULL. */
bool telemetry_is_throttled(struct telemetry *telemetry);

/* Each event's count for one application, over all threads; null for one that cannot be counted. */
json_t *telemetry_count_events(const struct telemetry *telemetry, struct workload work, struct error *error);

/* For one application. A meter that does not advance is CODE_UNAVAILABLE. */
bool telemetry_measure_joules(const struct telemetry *telemetry, struct workload work, double *joules,
                              struct error *error);

#endif
