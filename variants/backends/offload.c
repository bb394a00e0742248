/* The offload backend: kernels are shared objects that hold one loop under OpenMP's target directives. */
#include "core/memory.h"
#include "variants/backends/offload_device.h"
#include "variants/fields/host_buffer.h"

#include <stdio.h>

typedef void offload_entry(int device, int threads, const struct arguments *arguments, void *const *buffers,
                           const unsigned long long *grid);

static struct program *offload_compile(const struct device *device, const char *source, struct error *error)
{
    const struct offload *offload = device->state;
    AUTO_FREE char *text = nullptr;
    if (asprintf(&text, "%s%s", offload->stays_on_host ? "#define STAYS_ON_HOST 1\n" : "", source) < 0)
        return (void)OUT_OF_MEMORY(error), nullptr;
    return load_shared_program(&offload->compiler, text, error);
}

/* Host memory is the project's own, so that it is aligned, on huge pages and checked against the limits. */
static bool offload_allocate(const struct device *device, struct buffer *buffer, struct error *error)
{
    const struct offload *offload = device->state;
    if (offload->stays_on_host)
        return (buffer->handle = memory_allocate(buffer->bytes, error)) != nullptr;
    buffer->handle = offload->runtime.allocate(offload->number, (size_t)buffer->bytes);
    return buffer->handle || FAIL(error, CODE_UNAVAILABLE, "cannot allocate %.3g GB on the device",
                                  (double)buffer->bytes / 1e9);
}

static void offload_free(const struct device *device, struct buffer *buffer)
{
    const struct offload *offload = device->state;
    if (offload->stays_on_host)
        free(buffer->handle);
    else
        offload->runtime.free(offload->number, buffer->handle);
}

static bool offload_copy(const struct device *device, const struct buffer *buffer, void *host, int64_t bytes,
                         enum copy_direction direction, struct error *error)
{
    const struct offload *offload = device->state;
    return offload->runtime.copy(offload->number, buffer->handle, host, (size_t)bytes,
                                 direction == TO_DEVICE) == 0 ||
           FAIL(error, CODE_WRONG, "omp_target_memcpy failed");
}

/* libgomp works in the context of the GPU's cuda device, which therefore binds it and locks its pages. */
static const struct device *get_cuda_device(const struct device *device)
{
    static const struct device host = {.backend = &cpu_backend};
    const struct offload *offload = device->state;
    return offload->cuda_device.state ? &offload->cuda_device : &host;
}

static bool offload_bind(const struct device *device, struct error *error)
{
    return bind_device(get_cuda_device(device), error);
}

static void offload_unbind(const struct device *device)
{
    unbind_device(get_cuda_device(device));
}

static bool offload_allocate_locked(const struct device *device, struct host_buffer *buffer,
                                    struct error *error)
{
    const int64_t bytes = buffer->bytes;
    *buffer = (struct host_buffer){};
    return reserve_host_buffer(get_cuda_device(device), buffer, bytes, error);
}

static void offload_free_locked(const struct device *device, struct host_buffer *buffer)
{
    free_host_buffer(get_cuda_device(device), buffer);
}

/* The time is the host's, so it includes the runtime's cost of starting each region. */
static bool offload_submit(const struct device *device, const struct launch_batch *batch, struct error *)
{
    const struct offload *offload = device->state;
    const unsigned long long grid[] = {(uint64_t)batch->grid.slices, (uint64_t)batch->grid.slice_items,
                                       (uint64_t)batch->grid.chunks};
    void *buffers[] = {[MAX_SOURCES + MAX_TARGETS] = batch->table->handle, batch->partials->handle};
    const double start = get_time();
    for (int n = 0; n < batch->repeats * batch->launch_count; n++) {
        const struct launch *launch = &batch->launches[n % batch->launch_count];
        for (int i = 0; i < batch->source_count; i++)
            buffers[i] = launch->sources[i].buffer->handle;
        for (int i = 0; i < batch->target_count; i++)
            buffers[MAX_SOURCES + i] = launch->targets[i]->handle;
        ((offload_entry *)batch->program->entry)(offload->number, device->threads, &launch->arguments,
                                                 buffers, grid);
    }
    if (batch->seconds)
        *batch->seconds += get_time() - start;
    return true;
}

const struct backend offload_backend = {
    .name = "offload",
    .macro = "BACKEND_OFFLOAD",
    .gpu_shaped = true,
    .warp_size = 32,
    .by_directives = true,
    .state_bytes = sizeof(struct offload),
    .open = offload_open,
    .close = offload_close,
    .bind = offload_bind,
    .unbind = offload_unbind,
    .compile = offload_compile,
    .release = release_shared_program,
    .allocate = offload_allocate,
    .free = offload_free,
    .map = map_by_copy,
    .unmap = unmap_by_copy,
    .copy = offload_copy,
    .allocate_locked = offload_allocate_locked,
    .free_locked = offload_free_locked,
    .submit = offload_submit,
};
