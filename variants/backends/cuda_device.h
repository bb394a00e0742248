/* The state and functions that the files of the cuda backend share. */
#ifndef VARIANTS_BACKENDS_CUDA_DEVICE_H
#define VARIANTS_BACKENDS_CUDA_DEVICE_H

#include "variants/backends/cuda_compiler.h"

#include <stdatomic.h>

constexpr int MAX_CUDA_TIMERS = 128;

struct cuda {
    struct cuda_driver driver;
    struct cuda_compiler compiler;
    CUdevice device;
    CUcontext context;          /* NULL when it only compiles */
    bool is_bound;              /* the context is on top of the calling thread's stack */
    struct host_buffer staging; /* behind `map` */
    bool is_staging_mapped;
    CUstream stream;
    bool is_busy;        /* the stream has had work since the last wait */
    atomic_bool is_held; /* a host function in the stream spins on it */
    int timer_count;     /* in use since the last wait */
    struct cuda_timer {
        CUevent start, stop; /* created when first needed */
        double *seconds;
    } timers[MAX_CUDA_TIMERS];
    struct cuda_texture *textures;
    CUgraph graph; /* that is being recorded, or null */
    CUgraphNode last_node;
};

#define CUDA_CALL(cuda, error, name, ...)                                                                    \
    cuda_check(&(cuda)->driver, (cuda)->driver.name(__VA_ARGS__), #name, error)

bool cuda_sees_gpu();
int cuda_list_gpus(struct gpu_id *gpus, int capacity);
bool cuda_open(struct device *device, const struct device_request *request, struct error *error);
void cuda_close(struct device *device);
bool cuda_bind(const struct device *device, struct error *error);
void cuda_unbind(const struct device *device);

struct program {
    struct cubin cubin;
    CUmodule module; /* loaded by the first launch */
    CUfunction function;
};

static inline CUdeviceptr get_device_address(const struct buffer *buffer)
{
    return (uintptr_t)buffer->handle;
}

bool cuda_submit(const struct device *device, const struct launch_batch *batch, struct error *error);
bool cuda_wait(const struct device *device, struct error *error);

/* Waits before destroying something that queued work may use. Kernel errors are sticky, so none is lost. */
void cuda_drain(const struct device *device);
void cuda_destroy_textures(const struct device *device, const struct buffer *buffer);

extern const struct recorder cuda_recorder;

#endif
