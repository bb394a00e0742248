/* The cpu backend: kernels are shared objects that pinned OpenMP threads call on ranges of outer sites. */
#include "core/memory.h"
#include "variants/backends/cpu_schedule.h"
#include "variants/backends/fourier.h"
#include "variants/backends/system_compiler.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cpu {
    struct system_compiler compiler;
    int allocation_count;
};

/* Buffers start at different offsets within a page, or their streams would compete for cache sets. */
enum { PAGE_BYTES = 4096, STAGGER_BYTES = 1088 };

/* Only the dialect vectorises, so that one lane means scalar code. gcc needs a higher limit before it keeps a
 * matrix of vectors in registers, and spills less if it schedules before it allocates them. */
static const struct compiler_config config = {
    .gcc_flags = "-fno-tree-vectorize --param=sra-max-scalarization-size-Ospeed=16384 -fschedule-insns "
                 "-fsched-pressure",
    .clang_flags = "-fno-vectorize",
    .libraries = "-nostdlib",
};

static bool cpu_open(struct device *device, const struct device_request *request, struct error *error)
{
    if (request->index != 0)
        return FAIL(error, CODE_UNAVAILABLE, "there is no device %d: the processors together are device 0",
                    request->index);
    struct cpu *cpu = device->state;
    device->threads = omp_get_max_threads();
    if (!system_compiler_open(&cpu->compiler, config, device, request, error) ||
        !topology_pin(device->topology, device->threads, error))
        return false;
    snprintf(device->name, sizeof device->name, "%s", topology_get_model(device->topology));
    device->has_doubles = device->uses_host_memory = true;
    device->cache_bytes = topology_get_cache_bytes(device->topology);
    device->core_cache_bytes = sum_second_level_cache_bytes(device->topology) / device->threads;
    return true;
}

static struct program *cpu_compile(const struct device *device, const char *source, struct error *error)
{
    const struct cpu *cpu = device->state;
    return load_shared_program(&cpu->compiler, source, error);
}

static char *get_page_start(const struct buffer *buffer)
{
    return (char *)buffer->handle - (uintptr_t)buffer->handle % PAGE_BYTES;
}

static bool cpu_allocate(const struct device *device, struct buffer *buffer, struct error *error)
{
    struct cpu *cpu = device->state;
    char *memory = memory_allocate(buffer->bytes + PAGE_BYTES, error);
    if (memory)
        buffer->handle = memory + cpu->allocation_count++ % PAGE_BYTES * STAGGER_BYTES % PAGE_BYTES;
    return memory != nullptr;
}

static void cpu_free(const struct device *, struct buffer *buffer)
{
    free(get_page_start(buffer));
}

static void *cpu_map(const struct device *device, const struct buffer *buffer, int64_t bytes,
                     enum mapping mapping, struct error *)
{
    if (mapping == MAP_TO_OVERWRITE && bytes >= HUGE_PAGE)
        topology_reset_page_placement(device->topology, get_page_start(buffer),
                                      bytes / PAGE_BYTES * PAGE_BYTES);
    return buffer->handle;
}

static bool cpu_unmap(const struct device *, const struct buffer *, void *, int64_t, enum mapping,
                      struct error *)
{
    return true;
}

static bool cpu_copy(const struct device *, const struct buffer *buffer, void *host, int64_t bytes,
                     enum copy_direction direction, struct error *)
{
    memcpy(direction == TO_DEVICE ? buffer->handle : host, direction == TO_DEVICE ? host : buffer->handle,
           (size_t)bytes);
    return true;
}

const struct backend cpu_backend = {
    .name = "cpu",
    .macro = "BACKEND_CPU",
    .state_bytes = sizeof(struct cpu),
    .fourier = &fftw_library,
    .open = cpu_open,
    .compile = cpu_compile,
    .release = release_shared_program,
    .allocate = cpu_allocate,
    .free = cpu_free,
    .map = cpu_map,
    .unmap = cpu_unmap,
    .copy = cpu_copy,
    .submit = cpu_submit,
};
