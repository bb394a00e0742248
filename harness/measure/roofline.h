/* The memory bandwidth and arithmetic rate that the device reaches in this run. */
#ifndef HARNESS_MEASURE_ROOFLINE_H
#define HARNESS_MEASURE_ROOFLINE_H

#include "harness/process/supervisor.h"
#include "variants/problem.h"

/* A rate that could not be measured is null, and `reason` says why. */
json_t *measure_ceilings(struct device *device, enum precision precision, struct watchdog *watchdog);

#endif
