/* NVIDIA's management library, which comes with the driver and is loaded when first needed. */
#ifndef HARNESS_MEASURE_TELEMETRY_NVML_H
#define HARNESS_MEASURE_TELEMETRY_NVML_H

#include "harness/support/json.h"

struct nvml {
    void *library;
    void *gpu;
};

/* By UUID, because NVML and CUDA number the GPUs differently, and a bus address would give a MIG instance the
 * energy of its whole GPU. */
bool nvml_open(struct nvml *nvml, const char *uuid, struct error *error);
void nvml_close(struct nvml *nvml);

/* Since the driver was loaded. */
bool nvml_read_joules(const struct nvml *nvml, double *joules, struct error *error);

/* Whether a power or thermal limit is reducing the clocks now. */
bool nvml_is_throttled(const struct nvml *nvml);

/* Clocks, power limit, ECC and the PCIe link. An unavailable value is null. */
json_t *nvml_read_state(const struct nvml *nvml);

#endif
