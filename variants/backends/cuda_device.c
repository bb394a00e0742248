#include "variants/backends/cuda_device.h"

#include "variants/fields/host_buffer.h"

#include <stdio.h>
#include <string.h>

/* The same on every architecture that CUDA 12 supports. */
enum { MAX_BLOCK = 1024 };

bool cuda_sees_gpu()
{
    struct cuda_driver driver;
    if (!cuda_driver_load(&driver, &(struct error){}))
        return nvidia_device_exists();
    const CUresult result = driver.cuInit(0);
    if (result == CUDA_ERROR_STUB_LIBRARY)
        return nvidia_device_exists();
    int count = 0;
    if (result == CUDA_SUCCESS && driver.cuDeviceGetCount(&count) == CUDA_SUCCESS)
        return count > 0;
    return result != CUDA_ERROR_NO_DEVICE;
}

static bool get_attribute(const struct cuda *cuda, CUdevice_attribute name, int *value, struct error *error)
{
    return CUDA_CALL(cuda, error, cuDeviceGetAttribute, value, name, cuda->device);
}

static bool identify_gpu(const struct cuda *cuda, struct gpu_id *id, struct error *error)
{
    CUuuid uuid;
    int cache_bytes = 0;
    /* The first version gives a MIG instance its physical GPU's UUID. */
    if (!CUDA_CALL(cuda, error, cuDeviceGetUuid_v2, &uuid, cuda->device) ||
        !CUDA_CALL(cuda, error, cuDeviceGetPCIBusId, id->bus_id, sizeof id->bus_id, cuda->device) ||
        !get_attribute(cuda, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &cache_bytes, error))
        return false;
    format_gpu_uuid(id, (const unsigned char *)uuid.bytes);
    id->cache_bytes = cache_bytes;
    return true;
}

int cuda_list_gpus(struct gpu_id *gpus, int capacity)
{
    struct cuda cuda = {};
    struct error ignored;
    int count = 0;
    if (!cuda_driver_load(&cuda.driver, &ignored) || cuda.driver.cuInit(0) != CUDA_SUCCESS ||
        cuda.driver.cuDeviceGetCount(&count) != CUDA_SUCCESS)
        return 0;
    for (int i = 0; i < MIN(count, capacity); i++)
        if (cuda.driver.cuDeviceGet(&cuda.device, i) != CUDA_SUCCESS ||
            !identify_gpu(&cuda, &gpus[i], &ignored))
            gpus[i] = (struct gpu_id){};
    return MIN(count, capacity);
}

bool cuda_bind(const struct device *device, struct error *error)
{
    struct cuda *cuda = device->state;
    if (!cuda->context)
        return true;
    return cuda->is_bound = CUDA_CALL(cuda, error, cuCtxPushCurrent, cuda->context);
}

void cuda_unbind(const struct device *device)
{
    struct cuda *cuda = device->state;
    CUcontext popped = nullptr;
    if (cuda->is_bound)
        cuda->driver.cuCtxPopCurrent(&popped);
    cuda->is_bound = false;
}

static bool start_context(struct device *device, struct error *error)
{
    struct cuda *cuda = device->state;
    const int index = device->index;
    int count = 0;
    if (!cuda_driver_load(&cuda->driver, error) || !CUDA_CALL(cuda, error, cuInit, 0) ||
        !CUDA_CALL(cuda, error, cuDeviceGetCount, &count))
        return false;
    if (index >= count)
        return FAIL(error, CODE_UNAVAILABLE, "there is no device %d: the driver has %d", index, count);
    /* A stream made with the default flags waits for the copies, which use the null stream. */
    return CUDA_CALL(cuda, error, cuDeviceGet, &cuda->device, index) &&
           CUDA_CALL(cuda, error, cuDevicePrimaryCtxRetain, &cuda->context, cuda->device) &&
           cuda_bind(device, error) &&
           CUDA_CALL(cuda, error, cuStreamCreate, &cuda->stream, CU_STREAM_DEFAULT) &&
           CUDA_CALL(cuda, error, cuEventCreate, &cuda->timers[0].start, CU_EVENT_DEFAULT) &&
           CUDA_CALL(cuda, error, cuEventCreate, &cuda->timers[0].stop, CU_EVENT_DEFAULT);
}

static bool read_limits(const struct cuda *cuda, struct device *device, struct error *error)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    int integrated = 0;
    if (!CUDA_CALL(cuda, error, cuMemGetInfo, &free_bytes, &total_bytes) ||
        !identify_gpu(cuda, &device->id, error) ||
        !get_attribute(cuda, CU_DEVICE_ATTRIBUTE_INTEGRATED, &integrated, error))
        return false;
    device->memory_bytes = device->max_buffer_bytes = (int64_t)free_bytes;
    device->cache_bytes = device->id.cache_bytes;
    device->uses_host_memory = integrated;
    for (unsigned channels = 1; channels <= 4; channels *= 2) {
        size_t texels = 0;
        if (!CUDA_CALL(cuda, error, cuDeviceGetTexture1DLinearMaxWidth, &texels, CU_AD_FORMAT_UNSIGNED_INT32,
                       channels, cuda->device))
            return false;
        device->max_texels = MIN(device->max_texels, (int64_t)texels);
    }
    return true;
}

static bool open_gpu(struct cuda *cuda, struct device *device, struct error *error)
{
    int version = 0;
    int major = 0;
    int minor = 0;
    if (!start_context(device, error) || !read_limits(cuda, device, error) ||
        !CUDA_CALL(cuda, error, cuDeviceGetName, device->name, NAME_SIZE, cuda->device) ||
        !CUDA_CALL(cuda, error, cuDriverGetVersion, &version) ||
        !get_attribute(cuda, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major, error) ||
        !get_attribute(cuda, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor, error))
        return false;
    snprintf(device->driver, sizeof device->driver, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    device->is_emulated = strcasestr(device->name, "emulated") != nullptr;
    device->is_gpu = !device->is_emulated;
    char architecture[32];
    snprintf(architecture, sizeof architecture, "sm_%d%d", major, minor);
    if (!cuda_compiler_open(&cuda->compiler, architecture, device, error))
        return false;
    return version / 1000 >= cuda->compiler.version / 1000 ||
           FAIL(error, CODE_UNAVAILABLE,
                "the driver runs %s, which cannot load code from %s: set CUDA_HOME to an older toolkit",
                device->driver, device->compiler);
}

bool cuda_open(struct device *device, const struct device_request *request, struct error *error)
{
    struct cuda *cuda = device->state;
    device->has_doubles = device->locks_host_buffers = true;
    device->max_block = MAX_BLOCK;
    device->shared_bytes = device->backend->max_static_shared_bytes;
    device->memory_bytes = device->max_buffer_bytes = INT64_MAX;
    device->max_texels = MAX_TEXELS;
    if (request->architecture) {
        snprintf(device->name, sizeof device->name, "none (compiled only)");
        if (!cuda_compiler_open(&cuda->compiler, request->architecture, device, error))
            return false;
    } else if (!open_gpu(cuda, device, error)) {
        error->status_code = CODE_UNAVAILABLE;
        return false;
    }
    return !request->fills_cache || cuda_compiler_remember(&cuda->compiler, device, error);
}

void cuda_close(struct device *device)
{
    struct cuda *cuda = device->state;
    free_host_buffer(device, &cuda->staging);
    for (const struct cuda_timer *timer = cuda->timers;
         timer < cuda->timers + MAX_CUDA_TIMERS && timer->start; timer++) {
        cuda->driver.cuEventDestroy(timer->start);
        if (timer->stop)
            cuda->driver.cuEventDestroy(timer->stop);
    }
    if (cuda->stream)
        cuda->driver.cuStreamDestroy(cuda->stream);
    cuda_unbind(device);
    if (cuda->context)
        cuda->driver.cuDevicePrimaryCtxRelease(cuda->device);
}
