/* The opencl backend. The runtime keeps its own cache of compiled programs. */
#include "variants/backends/diagnostic.h"
#include "variants/backends/opencl_device.h"
#include "variants/kernel.h"

#include <stdio.h>
#include <stdlib.h>

enum { TEXEL_BYTES = 16 };

constexpr int MAX_PENDING_IMAGES = 8 * MAX_LAUNCHES * MAX_SOURCES;

struct opencl {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    int timed_count; /* of launches since the last wait */
    struct {
        cl_event event;
        double *seconds;
    } timed[MAX_TIMED_LAUNCHES];
    /* Released only after a wait, since PoCL does not retain an image for a queued launch. */
    int image_count;
    cl_mem images[MAX_PENDING_IMAGES];
};

struct program {
    cl_program program;
    cl_kernel kernel;
};

static bool opencl_open(struct device *device, const struct device_request *request, struct error *error)
{
    struct opencl *opencl = device->state;
    if (!opencl_find_device(request->index, &opencl->id, error))
        return false;
    opencl_describe_device(opencl->id, device);
    snprintf(device->flags, sizeof device->flags, "-cl-std=CL1.2 -w");
    cl_int status = CL_SUCCESS;
    opencl->context = clCreateContext(nullptr, 1, &opencl->id, nullptr, nullptr, &status);
    if (status == CL_SUCCESS)
        opencl->queue = clCreateCommandQueue(opencl->context, opencl->id, CL_QUEUE_PROFILING_ENABLE, &status);
    return status == CL_SUCCESS ||
           FAIL(error, CODE_UNAVAILABLE, "cannot open %s: OpenCL error %d", device->name, status);
}

static void release_images(struct opencl *opencl)
{
    while (opencl->image_count > 0)
        clReleaseMemObject(opencl->images[--opencl->image_count]);
}

static void opencl_close(struct device *device)
{
    struct opencl *opencl = device->state;
    if (opencl->queue) {
        clFinish(opencl->queue);
        clReleaseCommandQueue(opencl->queue);
    }
    release_images(opencl);
    if (opencl->context)
        clReleaseContext(opencl->context);
}

static void opencl_release(const struct device *, struct program *program)
{
    if (program->kernel)
        clReleaseKernel(program->kernel);
    if (program->program)
        clReleaseProgram(program->program);
    free(program);
}

static bool build_program(const struct device *device, cl_program program, struct error *error)
{
    const struct opencl *opencl = device->state;
    const cl_int status = clBuildProgram(program, 1, &opencl->id, device->flags, nullptr, nullptr);
    if (status == CL_COMPILER_NOT_AVAILABLE)
        return FAIL(error, CODE_UNAVAILABLE, "%s has no OpenCL compiler", device->name);
    if (status != CL_BUILD_PROGRAM_FAILURE)
        return opencl_check(status, "clBuildProgram", error);
    size_t size = 0;
    clGetProgramBuildInfo(program, opencl->id, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    AUTO_FREE char *log = allocate_zeroed(size + 1, 1, error);
    if (!log)
        return false;
    clGetProgramBuildInfo(program, opencl->id, CL_PROGRAM_BUILD_LOG, size, log, nullptr);
    return fail_with_log(COMPILER_FAILURE, log, error);
}

static struct program *make_program(const struct device *device, const char *source, struct error *error)
{
    const struct opencl *opencl = device->state;
    struct program *program = allocate_zeroed(1, sizeof *program, error);
    if (!program)
        return nullptr;
    cl_int status = CL_SUCCESS;
    program->program = clCreateProgramWithSource(opencl->context, 1, &source, nullptr, &status);
    if (opencl_check(status, "clCreateProgramWithSource", error) &&
        build_program(device, program->program, error)) {
        program->kernel = clCreateKernel(program->program, "kernel_entry", &status);
        if (opencl_check(status, "clCreateKernel", error))
            return program;
    }
    opencl_release(device, program);
    return nullptr;
}

/* Oclgrind's compiler corrupts memory when two threads use it, and PoCL's serializes itself anyway. */
static struct program *opencl_compile(const struct device *device, const char *source, struct error *error)
{
    if (device->is_gpu)
        return make_program(device, source, error);
    struct program *program = nullptr;
#pragma omp critical(opencl_compiler)
    program = make_program(device, source, error);
    return program;
}

static bool opencl_allocate(const struct device *device, struct buffer *buffer, struct error *error)
{
    const struct opencl *opencl = device->state;
    cl_int status = CL_SUCCESS;
    buffer->handle =
        clCreateBuffer(opencl->context, CL_MEM_READ_WRITE, (size_t)buffer->bytes, nullptr, &status);
    return opencl_check(status, "clCreateBuffer", error);
}

static void opencl_free(const struct device *, struct buffer *buffer)
{
    clReleaseMemObject(buffer->handle);
}

static void *opencl_map(const struct device *device, const struct buffer *buffer, int64_t bytes,
                        enum mapping mapping, struct error *error)
{
    const struct opencl *opencl = device->state;
    const cl_map_flags flags = mapping == MAP_TO_READ ? CL_MAP_READ : CL_MAP_WRITE_INVALIDATE_REGION;
    cl_int status = CL_SUCCESS;
    void *view = clEnqueueMapBuffer(opencl->queue, buffer->handle, CL_TRUE, flags, 0, (size_t)bytes, 0,
                                    nullptr, nullptr, &status);
    return opencl_check(status, "clEnqueueMapBuffer", error) ? view : nullptr;
}

static bool opencl_unmap(const struct device *device, const struct buffer *buffer, void *view, int64_t,
                         enum mapping, struct error *error)
{
    const struct opencl *opencl = device->state;
    return OPENCL_CALL(error, clEnqueueUnmapMemObject, opencl->queue, buffer->handle, view, 0, nullptr,
                       nullptr) &&
           OPENCL_CALL(error, clFinish, opencl->queue);
}

static bool opencl_copy(const struct device *device, const struct buffer *buffer, void *host, int64_t bytes,
                        enum copy_direction direction, struct error *error)
{
    const struct opencl *opencl = device->state;
    if (direction == FROM_DEVICE)
        return OPENCL_CALL(error, clEnqueueReadBuffer, opencl->queue, buffer->handle, CL_TRUE, 0,
                           (size_t)bytes, host, 0, nullptr, nullptr);
    /* A blocking write promises only that the host's memory may be used again. */
    return OPENCL_CALL(error, clEnqueueWriteBuffer, opencl->queue, buffer->handle, CL_TRUE, 0, (size_t)bytes,
                       host, 0, nullptr, nullptr) &&
           OPENCL_CALL(error, clFinish, opencl->queue);
}

/* Implementations page-lock the buffers that they allocate on the host. */
static bool opencl_allocate_locked(const struct device *device, struct host_buffer *buffer,
                                   struct error *error)
{
    const struct opencl *opencl = device->state;
    const size_t size = (size_t)buffer->bytes;
    cl_int status = CL_SUCCESS;
    buffer->handle = clCreateBuffer(opencl->context, CL_MEM_ALLOC_HOST_PTR, size, nullptr, &status);
    if (!opencl_check(status, "clCreateBuffer", error))
        return false;
    buffer->data = clEnqueueMapBuffer(opencl->queue, buffer->handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                      size, 0, nullptr, nullptr, &status);
    if (status != CL_SUCCESS)
        clReleaseMemObject(buffer->handle);
    return opencl_check(status, "clEnqueueMapBuffer", error);
}

static void opencl_free_locked(const struct device *device, struct host_buffer *buffer)
{
    const struct opencl *opencl = device->state;
    clEnqueueUnmapMemObject(opencl->queue, buffer->handle, buffer->data, 0, nullptr, nullptr);
    clFinish(opencl->queue);
    clReleaseMemObject(buffer->handle);
}

static bool make_image(struct opencl *opencl, const struct source_buffer *source, cl_mem *image,
                       struct error *error)
{
    if (!source->texel_bytes)
        return true;
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT32};
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER,
        .image_width = (size_t)source->bytes / TEXEL_BYTES,
        .buffer = source->buffer->handle,
    };
    cl_int status = CL_SUCCESS;
    *image = clCreateImage(opencl->context, CL_MEM_READ_ONLY, &format, &shape, nullptr, &status);
    if (*image)
        opencl->images[opencl->image_count++] = *image;
    return opencl_check(status, "clCreateImage", error);
}

static bool enqueue_launch(const struct opencl *opencl, const struct launch_batch *batch,
                           const struct launch *launch, const cl_mem *images, cl_event *event,
                           struct error *error)
{
    cl_mem buffers[2 + MAX_SOURCES + MAX_TARGETS] = {batch->table->handle, batch->partials->handle};
    cl_uint count = 2;
    for (int i = 0; i < batch->source_count; i++)
        buffers[count++] = images[i] ? images[i] : launch->sources[i].buffer->handle;
    for (int i = 0; i < batch->target_count; i++)
        buffers[count++] = launch->targets[i]->handle;

    cl_kernel kernel = batch->program->kernel;
    cl_int status = clSetKernelArg(kernel, 0, batch->argument_bytes, &launch->arguments);
    for (cl_uint i = 0; i < count && status == CL_SUCCESS; i++)
        status = clSetKernelArg(kernel, i + 1, sizeof(cl_mem), &buffers[i]);
    if (!opencl_check(status, "clSetKernelArg", error))
        return false;
    const size_t block = (size_t)batch->grid.block;
    const size_t threads = block * (size_t)(batch->grid.slices * batch->grid.chunks);
    status = clEnqueueNDRangeKernel(opencl->queue, kernel, 1, nullptr, &threads, &block, 0, nullptr, event);
    if (status == CL_INVALID_WORK_GROUP_SIZE)
        return FAIL(error, CODE_UNAVAILABLE, "the device cannot run this kernel in blocks of %zu", block);
    return opencl_check(status, "clEnqueueNDRangeKernel", error);
}

/* A time is the sum of the device's own clock for each launch, which leaves out the gaps between them. */
static bool opencl_wait(const struct device *device, struct error *error)
{
    struct opencl *opencl = device->state;
    bool ok = OPENCL_CALL(error, clFinish, opencl->queue);
    for (int i = 0; i < opencl->timed_count; i++) {
        cl_event event = opencl->timed[i].event;
        cl_ulong start = 0;
        cl_ulong end = 0;
        ok = ok &&
             OPENCL_CALL(error, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START, sizeof start,
                         &start, nullptr) &&
             OPENCL_CALL(error, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof end, &end,
                         nullptr);
        *opencl->timed[i].seconds += 1e-9 * (double)(end - start);
        clReleaseEvent(event);
    }
    opencl->timed_count = 0;
    release_images(opencl);
    return ok;
}

static bool opencl_submit(const struct device *device, const struct launch_batch *batch, struct error *error)
{
    struct opencl *opencl = device->state;
    const int count = batch->repeats * batch->launch_count;
    cl_mem images[MAX_LAUNCHES][MAX_SOURCES] = {};
    const bool is_full = (batch->seconds && opencl->timed_count + count > MAX_TIMED_LAUNCHES) ||
                         opencl->image_count + MAX_LAUNCHES * MAX_SOURCES > MAX_PENDING_IMAGES;
    if (is_full && !opencl_wait(device, error))
        return false;
    for (int k = 0; k < batch->launch_count; k++)
        for (int i = 0; i < batch->source_count; i++)
            if (!make_image(opencl, &batch->launches[k].sources[i], &images[k][i], error))
                return false;
    for (int n = 0; n < count; n++) {
        const int k = n % batch->launch_count;
        if (!enqueue_launch(opencl, batch, &batch->launches[k], images[k],
                            batch->seconds ? &opencl->timed[opencl->timed_count].event : nullptr, error))
            return false;
        if (batch->seconds)
            opencl->timed[opencl->timed_count++].seconds = batch->seconds;
    }
    return OPENCL_CALL(error, clFlush, opencl->queue);
}

const struct backend opencl_backend = {
    .name = "opencl",
    .macro = "BACKEND_OPENCL",
    .gpu_shaped = true,
    .warp_size = 32,
    .max_static_shared_bytes = 48 << 10,
    .smallest_texel = TEXEL_BYTES,
    .state_bytes = sizeof(struct opencl),
    .sees_gpu = opencl_sees_gpu,
    .list_gpus = opencl_list_gpus,
    .open = opencl_open,
    .close = opencl_close,
    .compile = opencl_compile,
    .release = opencl_release,
    .allocate = opencl_allocate,
    .free = opencl_free,
    .map = opencl_map,
    .unmap = opencl_unmap,
    .copy = opencl_copy,
    .allocate_locked = opencl_allocate_locked,
    .free_locked = opencl_free_locked,
    .submit = opencl_submit,
    .wait = opencl_wait,
};
