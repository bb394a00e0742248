#include "variants/backend.h"

#include "core/text.h"

#include <glob.h>
#include <omp.h>

const struct backend *const backends[BACKENDS] = {&cpu_backend, &cuda_backend, &opencl_backend,
                                                  &offload_backend};

const struct backend *find_backend(const char *name, struct error *error)
{
    for (int i = 0; i < BACKENDS; i++)
        if (is_same_name(name, backends[i]->name))
            return backends[i];
    return FAIL_WITH_NULL(error, CODE_BAD_INPUT, "the backend is one of cpu, cuda, opencl, offload");
}

const struct backend *get_default_backend()
{
    for (int i = 0; i < BACKENDS; i++)
        if (backends[i]->sees_gpu && backends[i]->sees_gpu())
            return backends[i];
    return &cpu_backend;
}

bool device_open(struct device *device, const struct backend *backend, struct topology *topology,
                 const struct device_request *request, struct error *error)
{
    *device = (struct device){.backend = backend, .topology = topology, .index = request->index};
    omp_set_dynamic(0);
    omp_set_num_threads(request->threads ? request->threads : get_default_thread_count(topology));
    if (request->describe_only && backend->gpu_shaped)
        return true;
    device->state = allocate_zeroed(1, backend->state_bytes, error);
    if (device->state && backend->open(device, request, error))
        return true;
    prefix_error(error, "backend %s", backend->name);
    device_close(device);
    return false;
}

void device_close(struct device *device)
{
    if (device->state && device->backend->close)
        device->backend->close(device);
    free(device->state);
    device->state = nullptr;
}

bool bind_device(const struct device *device, struct error *error)
{
    return !device->state || !device->backend->bind || device->backend->bind(device, error);
}

void unbind_device(const struct device *device)
{
    if (device->state && device->backend->unbind)
        device->backend->unbind(device);
}

void release_program(const struct device *device, struct program *program)
{
    if (program)
        device->backend->release(device, program);
}

bool nvidia_device_exists()
{
    [[gnu::cleanup(globfree)]] glob_t found = {};
    return glob("/dev/nvidia[0-9]*", 0, nullptr, &found) == 0;
}

void format_gpu_uuid(struct gpu_id *id, const unsigned char bytes[16])
{
    id->uuid[0] = '\0';
    for (int i = 0; i < 16; i++)
        append_text(id->uuid, sizeof id->uuid, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                    bytes[i]);
}

bool is_same_gpu(const struct gpu_id *a, const struct gpu_id *b)
{
    return *a->uuid && *b->uuid ? is_same_name(a->uuid, b->uuid)
                                : *a->bus_id && is_same_name(a->bus_id, b->bus_id);
}
