/* Processor clocks and limits, from /proc and /sys. */
#ifndef HARNESS_MEASURE_TELEMETRY_HOST_H
#define HARNESS_MEASURE_TELEMETRY_HOST_H

#include "harness/support/json.h"
#include "variants/machine/topology.h"

/* Clock, governor, power limit and ECC. An unavailable value is null. */
json_t *read_host_state(const struct topology *topology);

/* A count that rises whenever the first processor's package is throttled for heat, or this process's control
 * group for having used its share of processor time. */
double count_host_throttle_events(const struct topology *topology);

#endif
