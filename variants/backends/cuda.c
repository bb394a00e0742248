/* The cuda backend, on the driver API. Every call is made by the thread to which the device is bound. */
#include "core/memory.h"
#include "variants/backends/cuda_device.h"
#include "variants/backends/fourier.h"
#include "variants/fields/host_buffer.h"

#include <stdlib.h>

constexpr int64_t MAX_STAGING_BYTES = 1 << 30;

static void cuda_release(const struct device *device, struct program *program)
{
    const struct cuda *cuda = device->state;
    if (program->module) {
        cuda_drain(device);
        cuda->driver.cuModuleUnload(program->module);
    }
    free(program->cubin.code);
    free(program);
}

static struct program *cuda_compile(const struct device *device, const char *source, struct error *error)
{
    const struct cuda *cuda = device->state;
    struct program *program = allocate_zeroed(1, sizeof *program, error);
    if (!program || cuda_compiler_build(&cuda->compiler, source, &program->cubin, error))
        return program;
    cuda_release(device, program);
    return nullptr;
}

static struct resources cuda_resources(const struct device *device, const struct program *program, int block)
{
    const struct cuda *cuda = device->state;
    struct resources resources = program->cubin.resources;
    resources.occupancy = compute_cuda_occupancy(cuda->compiler.architecture, &resources, block);
    return resources;
}

static bool cuda_allocate(const struct device *device, struct buffer *buffer, struct error *error)
{
    const struct cuda *cuda = device->state;
    CUdeviceptr address = 0;
    if (!CUDA_CALL(cuda, error, cuMemAlloc, &address, (size_t)buffer->bytes))
        return false;
    buffer->handle = (void *)address; /* NOLINT(performance-no-int-to-ptr): the host never follows it. */
    return true;
}

static void cuda_free(const struct device *device, struct buffer *buffer)
{
    const struct cuda *cuda = device->state;
    cuda_drain(device);
    cuda_destroy_textures(device, buffer);
    cuda->driver.cuMemFree(get_device_address(buffer));
}

static bool cuda_copy(const struct device *device, const struct buffer *buffer, void *host, int64_t bytes,
                      enum copy_direction direction, struct error *error)
{
    const struct cuda *cuda = device->state;
    const CUdeviceptr address = get_device_address(buffer);
    return direction == TO_DEVICE ? CUDA_CALL(cuda, error, cuMemcpyHtoD, address, host, (size_t)bytes)
                                  : CUDA_CALL(cuda, error, cuMemcpyDtoH, host, address, (size_t)bytes);
}

static bool cuda_allocate_locked(const struct device *device, struct host_buffer *buffer, struct error *error)
{
    const struct cuda *cuda = device->state;
    if ((buffer->data = memory_allocate(buffer->bytes, error)) &&
        CUDA_CALL(cuda, error, cuMemHostRegister, buffer->data, (size_t)buffer->bytes, 0))
        return true;
    free(buffer->data);
    return false;
}

static void cuda_free_locked(const struct device *device, struct host_buffer *buffer)
{
    const struct cuda *cuda = device->state;
    cuda_drain(device);
    cuda->driver.cuMemHostUnregister(buffer->data);
    free(buffer->data);
}

/* Page faults on a fresh view cost more than the copy, so one page-locked staging buffer is reused. */
static void *cuda_map(const struct device *device, const struct buffer *buffer, int64_t bytes,
                      enum mapping mapping, struct error *error)
{
    struct cuda *cuda = device->state;
    if (cuda->is_staging_mapped || bytes > MAX_STAGING_BYTES ||
        !reserve_host_buffer(device, &cuda->staging, round_up(MAX(bytes, 1), HUGE_PAGE), &(struct error){}))
        return map_by_copy(device, buffer, bytes, mapping, error);
    cuda->is_staging_mapped = mapping == MAP_TO_OVERWRITE ||
                              cuda_copy(device, buffer, cuda->staging.data, bytes, FROM_DEVICE, error);
    return cuda->is_staging_mapped ? cuda->staging.data : nullptr;
}

static bool cuda_unmap(const struct device *device, const struct buffer *buffer, void *view, int64_t bytes,
                       enum mapping mapping, struct error *error)
{
    struct cuda *cuda = device->state;
    if (view != cuda->staging.data)
        return unmap_by_copy(device, buffer, view, bytes, mapping, error);
    cuda->is_staging_mapped = false;
    return mapping == MAP_TO_READ || cuda_copy(device, buffer, view, bytes, TO_DEVICE, error);
}

const struct backend cuda_backend = {
    .name = "cuda",
    .macro = "BACKEND_CUDA",
    .gpu_shaped = true,
    .warp_size = 32,
    .max_static_shared_bytes = 48 << 10,
    .has_mpi_pointers = true,
    .has_register_cap = true,
    .textures_may_alias = true,
    .smallest_texel = 4,
    .state_bytes = sizeof(struct cuda),
    .fourier = &cufft_library,
    .sees_gpu = cuda_sees_gpu,
    .list_gpus = cuda_list_gpus,
    .open = cuda_open,
    .close = cuda_close,
    .bind = cuda_bind,
    .unbind = cuda_unbind,
    .compile = cuda_compile,
    .release = cuda_release,
    .resources = cuda_resources,
    .allocate = cuda_allocate,
    .free = cuda_free,
    .map = cuda_map,
    .unmap = cuda_unmap,
    .copy = cuda_copy,
    .allocate_locked = cuda_allocate_locked,
    .free_locked = cuda_free_locked,
    .submit = cuda_submit,
    .wait = cuda_wait,
    .recorder = &cuda_recorder,
};
