/* Opening and describing the device on which OpenMP's target regions run. */
#ifndef VARIANTS_BACKENDS_OFFLOAD_DEVICE_H
#define VARIANTS_BACKENDS_OFFLOAD_DEVICE_H

#include "variants/backends/system_compiler.h"

/* Mirrors variants/device/offload_runtime.h. */
struct offload_runtime {
    int (*version)(void);
    int (*devices)(void);
    int (*leaves_host)(int device);
    void *(*allocate)(int device, size_t bytes);
    void (*free)(int device, void *memory);
    int (*copy)(int device, void *memory, void *host, size_t bytes, int to_device);
};

struct offload {
    struct system_compiler compiler;
    struct offload_runtime runtime;
    int number; /* OpenMP's, of the device or of the host */
    bool stays_on_host;
    struct device
        cuda_device; /* an NVIDIA GPU, as the cuda backend has opened it; otherwise it has no state */
};

bool offload_open(struct device *device, const struct device_request *request, struct error *error);
void offload_close(struct device *device);

#endif
