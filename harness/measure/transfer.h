/* The bandwidth between a device and the host, which the devices of a node share. */
#ifndef HARNESS_MEASURE_TRANSFER_H
#define HARNESS_MEASURE_TRANSFER_H

#include "harness/process/barrier.h"
#include "variants/backend.h"

/* GB/s `alone` and `together`, to and from page-locked memory; or a `reason`. Uses barrier round 0. */
json_t *measure_transfers(const struct device *device, const struct device_barrier *barrier,
                          struct watchdog *watchdog);

#endif
