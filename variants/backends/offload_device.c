#include "variants/backends/offload_device.h"

#include "variants/compile/includes.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* gcc 12's PTX targets that have usable double precision. The driver compiles PTX for any later GPU. */
static const int ptx_targets[] = {80, 75, 70, 53};

enum { TARGET_FLAGS_SIZE = 320 };

/* gcc would have any ptxas on the PATH check its code, and a new one knows no old GPU. */
#define NO_PTXAS_CHECK "-foffload-options=-Wa,--no-verify "

/* A function that a `simd` loop calls has 128 bytes of stack unless more is reserved, and nothing else would
 * notice an overflow. */
#define LANE_STACK                                                                                           \
    "-foffload-options=-msoft-stack-reserve-local=2048 -foffload-options=-Werror=frame-larger-than=2000"

static bool format_nvptx_flags(const char *architecture, char flags[TARGET_FLAGS_SIZE], struct error *error)
{
    char *end = nullptr;
    const long number = strncasecmp(architecture, "sm_", 3) == 0 ? strtol(architecture + 3, &end, 10) : 0;
    for (int i = 0; i < COUNT_OF(ptx_targets) && end && !*end; i++)
        if (number >= ptx_targets[i]) {
            snprintf(flags, TARGET_FLAGS_SIZE,
                     "-fopenmp -fcf-protection=none -foffload=nvptx-none -foffload-options=-misa=sm_%d "
                     "-foffload-options=-lm " NO_PTXAS_CHECK LANE_STACK,
                     ptx_targets[i]);
            return true;
        }
    return FAIL(error, CODE_BAD_INPUT, "gcc compiles for sm_53 and later, but not %.60s", architecture);
}

/* The library is never unloaded, since that would unload the OpenMP runtime while its threads run. */
static bool load_runtime(struct offload *offload, struct error *error)
{
    AUTO_FREE char *source = expand_includes(nullptr, "variants/device/offload_runtime.h", error);
    void *library = source ? system_compiler_load(&offload->compiler, source, error) : nullptr;
    if (!library && error->status_code == CODE_WRONG) {
        prefix_error(error, "OpenMP's target directives do not compile (for NVIDIA GPUs, --cc must name a "
                            "gcc with nvptx offloading, such as Debian's gcc-12 with gcc-12-offload-nvptx)");
        error->status_code = CODE_UNAVAILABLE;
    }
    if (!library)
        return false;
    struct offload_runtime *runtime = &offload->runtime;
#define LOOK_UP(name) (runtime->name = (typeof(runtime->name))dlsym(library, "runtime_" #name))
    return (LOOK_UP(version) && LOOK_UP(devices) && LOOK_UP(leaves_host) && LOOK_UP(allocate) &&
            LOOK_UP(free) && LOOK_UP(copy)) ||
           FAIL(error, CODE_UNAVAILABLE, "%s", dlerror());
}

/* `architecture` is NULL unless it compiles for an NVIDIA GPU. Other targets are named in --cflags. */
static bool open_toolchain(struct offload *offload, struct device *device,
                           const struct device_request *request, const char *architecture,
                           struct error *error)
{
    const bool user_chooses = request->flags && strstr(request->flags, "-foffload=");
    char flags[TARGET_FLAGS_SIZE];
    snprintf(flags, sizeof flags, "-fopenmp%s", user_chooses ? "" : " -foffload=disable");
    if (architecture && !format_nvptx_flags(architecture, flags, error))
        return false;
    const struct compiler_config config = {flags, "-fopenmp", "-lm",
                                           .any_processor = architecture != nullptr};
    return system_compiler_open(&offload->compiler, config, device, request, error) &&
           load_runtime(offload, error);
}

/* The threads are not pinned: gcc starts a team for each region, which would inherit one processor. */
static bool describe_host(struct device *device, struct error *error)
{
    struct topology *topology = device->topology;
    if (device->index != 0)
        return FAIL(error, CODE_UNAVAILABLE,
                    "there is no device %d: OpenMP offloads to none here, and the host is device 0",
                    device->index);
    struct topology unpinned = *topology;
    unpinned.pinned = topology->allowed;
    device->cache_bytes = topology_get_cache_bytes(&unpinned);
    device->threads = omp_get_max_threads();
    device->uses_host_memory = true;
    snprintf(device->name, sizeof device->name, "%.200s (stayed on the host)", topology_get_model(topology));
    return true;
}

static void describe_gpu(const struct device *cuda_device, struct device *device)
{
    device->is_gpu = true;
    snprintf(device->name, sizeof device->name, "OpenMP device %d", device->index);
    snprintf(device->target, sizeof device->target, "as the flags say");
    if (!cuda_device->state)
        return;
    memcpy(device->name, cuda_device->name, sizeof device->name);
    memcpy(device->target, cuda_device->target, sizeof device->target);
    device->id = cuda_device->id;
    device->locks_host_buffers = true;
    append_text(device->driver, sizeof device->driver, ", %s", cuda_device->driver);
    device->uses_host_memory = cuda_device->uses_host_memory;
    device->memory_bytes = device->max_buffer_bytes = cuda_device->memory_bytes;
    device->cache_bytes = cuda_device->cache_bytes;
}

static bool select_target_device(struct offload *offload, struct device *device, bool disabled,
                                 struct error *error)
{
    const struct offload_runtime *runtime = &offload->runtime;
    const int count = runtime->devices();
    snprintf(device->driver, sizeof device->driver, "OpenMP %d", runtime->version());
    offload->stays_on_host = disabled || device->index >= count || !runtime->leaves_host(device->index);
    offload->number = offload->stays_on_host ? count : device->index;
    if (!offload->stays_on_host) {
        describe_gpu(&offload->cuda_device, device);
        return true;
    }
    if (offload->cuda_device.state)
        return FAIL(error, CODE_UNAVAILABLE,
                    "target regions stay on the host, though the machine has %s: install libgomp's nvptx "
                    "plugin, or set OMP_TARGET_OFFLOAD=DISABLED to run on the host",
                    offload->cuda_device.name);
    return describe_host(device, error);
}

bool offload_open(struct device *device, const struct device_request *request, struct error *error)
{
    struct offload *offload = device->state;
    device->has_doubles = true;
    device->max_block = INT_MAX;
    device->memory_bytes = device->max_buffer_bytes = device->shared_bytes = INT64_MAX;
    if (request->architecture) {
        if (!open_toolchain(offload, device, request, request->architecture, error))
            return false;
        snprintf(device->name, sizeof device->name, "none (compiled only)");
        snprintf(device->target, sizeof device->target, "%s", request->architecture);
        return true;
    }
    /* OpenMP cannot tell a GPU's name or cache. libgomp shares the context that the cuda backend makes. */
    const char *policy = getenv("OMP_TARGET_OFFLOAD");
    const bool disabled = policy && is_same_name(policy, "disabled");
    const struct device_request cuda_request = {.index = request->index, .threads = request->threads};
    if (!disabled && cuda_backend.sees_gpu() &&
        !device_open(&offload->cuda_device, &cuda_backend, device->topology, &cuda_request, error))
        return false;
    if (!open_toolchain(offload, device, request,
                        offload->cuda_device.state ? offload->cuda_device.target : nullptr, error) ||
        !select_target_device(offload, device, disabled, error))
        return false;
    return !offload->stays_on_host || !policy || !is_same_name(policy, "mandatory") ||
           FAIL(error, CODE_UNAVAILABLE,
                "OMP_TARGET_OFFLOAD is MANDATORY, but target regions stay on the host");
}

void offload_close(struct device *device)
{
    struct offload *offload = device->state;
    /* libgomp keeps the context until the process ends. */
    if (device->is_gpu)
        unbind_device(&offload->cuda_device);
    else
        device_close(&offload->cuda_device);
}
