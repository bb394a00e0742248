/* The cuda backend's stream: launches, their timing, and graphs of them. */
#include "variants/backends/cuda_device.h"
#include "variants/kernel.h"

#include <sched.h>
#include <stdlib.h>

/* Timeout of a held stream. A profiler that makes launches synchronous would otherwise deadlock. */
constexpr double GATE_SECONDS = 0.05;

struct cuda_texture {
    struct cuda_texture *next;
    CUdeviceptr address;
    int64_t bytes;
    int texel_bytes;
    CUtexObject object;
};

static bool load_module(const struct cuda *cuda, struct program *program, struct error *error)
{
    return program->function ||
           ((program->module ||
             CUDA_CALL(cuda, error, cuModuleLoadData, &program->module, program->cubin.code)) &&
            CUDA_CALL(cuda, error, cuModuleGetFunction, &program->function, program->module, "kernel_entry"));
}

/* A texture object lasts until its buffer is freed, since queued launches and graphs refer to it. */
static bool get_texture(struct cuda *cuda, const struct source_buffer *source, CUtexObject *object,
                        struct error *error)
{
    const CUdeviceptr address = get_device_address(source->buffer);
    for (const struct cuda_texture *texture = cuda->textures; texture; texture = texture->next)
        if (texture->address == address && texture->bytes == source->bytes &&
            texture->texel_bytes == source->texel_bytes) {
            *object = texture->object;
            return true;
        }
    /* An empty initializer zeroes a whole union, as the driver requires of the reserved members. */
    CUDA_RESOURCE_DESC resource = {};
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear.devPtr = address;
    resource.res.linear.format = CU_AD_FORMAT_UNSIGNED_INT32;
    resource.res.linear.numChannels = (unsigned)source->texel_bytes / 4;
    resource.res.linear.sizeInBytes = (size_t)source->bytes;
    const CUDA_TEXTURE_DESC sampling = {.filterMode = CU_TR_FILTER_MODE_POINT,
                                        .flags = CU_TRSF_READ_AS_INTEGER};
    struct cuda_texture *texture = allocate_zeroed(1, sizeof *texture, error);
    if (!texture || !CUDA_CALL(cuda, error, cuTexObjectCreate, object, &resource, &sampling, nullptr)) {
        free(texture);
        return false;
    }
    *texture = (struct cuda_texture){cuda->textures, address, source->bytes, source->texel_bytes, *object};
    cuda->textures = texture;
    return true;
}

void cuda_destroy_textures(const struct device *device, const struct buffer *buffer)
{
    struct cuda *cuda = device->state;
    for (struct cuda_texture **link = &cuda->textures, *texture; (texture = *link);) {
        if (texture->address != get_device_address(buffer)) {
            link = &texture->next;
            continue;
        }
        *link = texture->next;
        cuda->driver.cuTexObjectDestroy(texture->object);
        free(texture);
    }
}

/* A handle is a texture object or a device pointer, which are both 64-bit numbers. */
constexpr int MAX_HANDLES = 2 + MAX_SOURCES + MAX_TARGETS;

static bool collect_handles(struct cuda *cuda, const struct launch_batch *batch, const struct launch *launch,
                            unsigned long long *handle, struct error *error)
{
    *handle++ = get_device_address(batch->table);
    *handle++ = get_device_address(batch->partials);
    for (int i = 0; i < batch->source_count; i++, handle++) {
        *handle = get_device_address(launch->sources[i].buffer);
        if (launch->sources[i].texel_bytes && !get_texture(cuda, &launch->sources[i], handle, error))
            return false;
    }
    for (int i = 0; i < batch->target_count; i++)
        *handle++ = get_device_address(launch->targets[i]);
    return true;
}

/* While a graph is recorded, the launch becomes a node that depends on the one before. */
static bool enqueue_launch(struct cuda *cuda, const struct launch_batch *batch, struct arguments arguments,
                           unsigned long long *handles, struct error *error)
{
    void *parameters[1 + MAX_HANDLES] = {&arguments};
    for (int i = 0; i < 2 + batch->source_count + batch->target_count; i++)
        parameters[i + 1] = &handles[i];
    const unsigned blocks = (unsigned)(batch->grid.slices * batch->grid.chunks);
    const unsigned threads = (unsigned)batch->grid.block;
    if (!cuda->graph)
        return CUDA_CALL(cuda, error, cuLaunchKernel, batch->program->function, blocks, 1, 1, threads, 1, 1,
                         0, cuda->stream, parameters, nullptr);
    const CUDA_KERNEL_NODE_PARAMS node = {batch->program->function,  blocks, 1, 1, threads, 1, 1,
                                          .kernelParams = parameters};
    CUgraphNode previous = cuda->last_node;
    return CUDA_CALL(cuda, error, cuGraphAddKernelNode, &cuda->last_node, cuda->graph,
                     previous ? &previous : nullptr, previous != nullptr, &node);
}

static void CUDA_CB wait_at_gate(void *is_held)
{
    const double deadline = get_time() + GATE_SECONDS;
    while (atomic_load((atomic_bool *)is_held) && get_time() < deadline)
        sched_yield();
}

static bool record_event(const struct cuda *cuda, CUevent *event, struct error *error)
{
    return (*event || CUDA_CALL(cuda, error, cuEventCreate, event, CU_EVENT_DEFAULT)) &&
           CUDA_CALL(cuda, error, cuEventRecord, *event, cuda->stream);
}

/* Both do nothing for null `seconds`. */
static bool start_timer(const struct device *device, const double *seconds, struct error *error)
{
    struct cuda *cuda = device->state;
    const bool ok = !seconds || cuda->timer_count < MAX_CUDA_TIMERS || cuda_wait(device, error);
    cuda->is_busy = true;
    return ok && (!seconds || record_event(cuda, &cuda->timers[cuda->timer_count].start, error));
}

static bool stop_timer(struct cuda *cuda, double *seconds, struct error *error)
{
    if (!seconds)
        return true;
    if (!record_event(cuda, &cuda->timers[cuda->timer_count].stop, error))
        return false;
    cuda->timers[cuda->timer_count++].seconds = seconds;
    return true;
}

bool cuda_submit(const struct device *device, const struct launch_batch *batch, struct error *error)
{
    struct cuda *cuda = device->state;
    double *seconds = cuda->graph ? nullptr : batch->seconds;
    unsigned long long handles[MAX_LAUNCHES][MAX_HANDLES];
    bool ok = load_module(cuda, batch->program, error);
    for (int k = 0; ok && k < batch->launch_count; k++)
        ok = collect_handles(cuda, batch, &batch->launches[k], handles[k], error);
    if (ok && batch->is_held) {
        cuda->is_held = true;
        ok = CUDA_CALL(cuda, error, cuLaunchHostFunc, cuda->stream, wait_at_gate, &cuda->is_held);
    }
    ok = ok && start_timer(device, seconds, error);
    for (int repeat = 0; repeat < batch->repeats; repeat++)
        for (int k = 0; ok && k < batch->launch_count; k++)
            ok = enqueue_launch(cuda, batch, batch->launches[k].arguments, handles[k], error);
    return ok && stop_timer(cuda, seconds, error);
}

bool cuda_wait(const struct device *device, struct error *error)
{
    struct cuda *cuda = device->state;
    cuda->is_held = cuda->is_busy = false;
    bool ok = !cuda->stream || CUDA_CALL(cuda, error, cuStreamSynchronize, cuda->stream);
    for (int i = 0; ok && i < cuda->timer_count; i++) {
        float milliseconds = 0;
        ok = CUDA_CALL(cuda, error, cuEventElapsedTime, &milliseconds, cuda->timers[i].start,
                       cuda->timers[i].stop);
        *cuda->timers[i].seconds += 1e-3 * milliseconds;
    }
    cuda->timer_count = 0;
    return ok;
}

void cuda_drain(const struct device *device)
{
    const struct cuda *cuda = device->state;
    if (cuda->is_busy)
        cuda_wait(device, &(struct error){});
}

/* The graph is built node by node. Capturing the stream would break other threads' use of the null stream. */
static bool begin_recording(const struct device *device, struct error *error)
{
    struct cuda *cuda = device->state;
    cuda->last_node = nullptr;
    return CUDA_CALL(cuda, error, cuGraphCreate, &cuda->graph, 0);
}

/* A pointer to a recording is a CUgraphExec. */
static struct recording *end_recording(const struct device *device, bool is_complete, struct error *error)
{
    struct cuda *cuda = device->state;
    CUgraphExec executable = nullptr;
    const bool ok =
        is_complete && CUDA_CALL(cuda, error, cuGraphInstantiateWithFlags, &executable, cuda->graph, 0);
    cuda->driver.cuGraphDestroy(cuda->graph);
    cuda->graph = nullptr;
    return ok ? (struct recording *)executable : nullptr;
}

static bool replay_recording(const struct device *device, const struct recording *recording, double *seconds,
                             struct error *error)
{
    struct cuda *cuda = device->state;
    return start_timer(device, seconds, error) &&
           CUDA_CALL(cuda, error, cuGraphLaunch, (CUgraphExec)recording, cuda->stream) &&
           stop_timer(cuda, seconds, error);
}

static void free_recording(const struct device *device, struct recording *recording)
{
    const struct cuda *cuda = device->state;
    cuda_drain(device);
    cuda->driver.cuGraphExecDestroy((CUgraphExec)recording);
}

const struct recorder cuda_recorder = {begin_recording, end_recording, replay_recording, free_recording};
