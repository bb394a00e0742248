#include "variants/backends/cuda_compiler.h"

#include "variants/backends/diagnostic.h"
#include "variants/compile/cache.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_ARCHITECTURES = 128, FIRST_WITH_OWN_CACHE = 12090 };

#define LANGUAGE_FLAG "--std=c++17"

static void describe_compiler(const struct cuda_compiler *compiler, struct device *device)
{
    snprintf(device->compiler, sizeof device->compiler, "NVRTC %d.%d", compiler->version / 1000,
             compiler->version % 1000 / 10);
    snprintf(device->target, sizeof device->target, "sm_%d", compiler->architecture);
    snprintf(device->flags, sizeof device->flags, "--gpu-architecture=sm_%d " LANGUAGE_FLAG,
             compiler->architecture);
}

bool cuda_compiler_remember(const struct cuda_compiler *compiler, const struct device *device,
                            struct error *error)
{
    char numbers[32];
    snprintf(numbers, sizeof numbers, "%d %d", compiler->version, compiler->architecture);
    return cache_remember_compiler(device->target, numbers, error);
}

static bool recall_compiler(struct cuda_compiler *compiler, const char *architecture, struct device *device)
{
    AUTO_FREE char *numbers = cache_recall_compiler(architecture);
    if (!numbers)
        return false;
    char *rest = nullptr;
    *compiler = (struct cuda_compiler){.version = (int)strtol(numbers, &rest, 10)};
    compiler->architecture = (int)strtol(rest, nullptr, 10);
    describe_compiler(compiler, device);
    return true;
}

bool cuda_compiler_open(struct cuda_compiler *compiler, const char *architecture, struct device *device,
                        struct error *error)
{
    const struct nvrtc *nvrtc = &compiler->nvrtc;
    if (!nvrtc_load(&compiler->nvrtc, error))
        return recall_compiler(compiler, architecture, device);
    int major = 0;
    int minor = 0;
    int count = 0;
    int supported[MAX_ARCHITECTURES];
    if (nvrtc->nvrtcVersion(&major, &minor) || nvrtc->nvrtcGetNumSupportedArchs(&count) ||
        count > MAX_ARCHITECTURES || nvrtc->nvrtcGetSupportedArchs(supported))
        return FAIL(error, CODE_UNAVAILABLE, "NVRTC does not report its version and architectures");
    compiler->version = 1000 * major + 10 * minor;

    char known[512] = "";
    for (int i = 0; i < count; i++) {
        compiler->architecture = supported[i];
        describe_compiler(compiler, device);
        if (is_same_name(architecture, device->target))
            return true;
        append_text(known, sizeof known, "%s%s", i ? ", " : "", device->target);
    }
    return FAIL(error, CODE_BAD_INPUT, "%s compiles for %s, but not %s", device->compiler, known,
                architecture);
}

/* The number before `suffix` in ptxas's report, or -1. */
static int find_reported_number(const char *log, const char *suffix)
{
    const char *end = strstr(log, suffix);
    if (!end)
        return -1;
    const char *start = end;
    while (start > log && isdigit((unsigned char)start[-1]))
        start--;
    return start == end ? -1 : (int)strtol(start, nullptr, 10);
}

static bool read_resources(const char *log, struct resources *resources, struct error *error)
{
    /* Warnings come first, and may mention registers too. */
    const char *report = strstr(log, "Function properties for kernel_entry");
    if (report)
        log = report;
    *resources = (struct resources){
        .registers = find_reported_number(log, " registers"),
        .spill_bytes = find_reported_number(log, " bytes spill stores"),
        .stack_bytes = find_reported_number(log, " bytes stack frame"),
        .shared_bytes = MAX(find_reported_number(log, " bytes smem"), 0),
    };
    return (resources->registers > 0 && resources->spill_bytes >= 0 && resources->stack_bytes >= 0) ||
           fail_with_log("the compiler did not report registers and spills", log, error);
}

static bool compile_program(const struct cuda_compiler *compiler, nvrtcProgram program,
                            struct resources *resources, struct error *error)
{
    const struct nvrtc *nvrtc = &compiler->nvrtc;
    char target[32];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d", compiler->architecture);
    /* On a hit in NVRTC's own cache, ptxas would not run and so not report. */
    const char *const options[] = {target, LANGUAGE_FLAG, "--ptxas-options=-v", "--no-cache"};
    const nvrtcResult result = nvrtc->nvrtcCompileProgram(
        program, COUNT_OF(options) - (compiler->version < FIRST_WITH_OWN_CACHE), options);
    size_t size = 0;
    nvrtc->nvrtcGetProgramLogSize(program, &size);
    AUTO_FREE char *log = allocate_zeroed(size + 1, 1, error);
    if (!log)
        return false;
    nvrtc->nvrtcGetProgramLog(program, log);
    const bool compiled = result == NVRTC_SUCCESS
                              ? read_resources(log, resources, error)
                              : fail_with_log(nvrtc->nvrtcGetErrorString(result), log, error);
    /* Any other failure is the toolkit's or the machine's, and says nothing about the variant. */
    if (result != NVRTC_SUCCESS && result != NVRTC_ERROR_COMPILATION)
        error->status_code = CODE_UNAVAILABLE;
    return compiled;
}

/* A cache entry is the machine code, then its resources. */
static char *make_entry(const struct cuda_compiler *compiler, const char *source, size_t *size,
                        struct error *error)
{
    const struct nvrtc *nvrtc = &compiler->nvrtc;
    nvrtcProgram program = nullptr;
    nvrtcResult result = nvrtc->nvrtcCreateProgram(&program, source, "kernel.cu", 0, nullptr, nullptr);
    struct resources resources;
    char *entry = nullptr;
    if (result == NVRTC_SUCCESS && compile_program(compiler, program, &resources, error) &&
        (result = nvrtc->nvrtcGetCUBINSize(program, size)) == NVRTC_SUCCESS &&
        (entry = allocate_zeroed(*size + sizeof resources, 1, error))) {
        result = nvrtc->nvrtcGetCUBIN(program, entry);
        memcpy(entry + *size, &resources, sizeof resources);
        *size += sizeof resources;
    }
    if (program)
        nvrtc->nvrtcDestroyProgram(&program);
    if (result == NVRTC_SUCCESS)
        return entry;
    set_error(error, CODE_UNAVAILABLE, "%s", nvrtc->nvrtcGetErrorString(result));
    free(entry);
    return nullptr;
}

bool cuda_compiler_build(const struct cuda_compiler *compiler, const char *source, struct cubin *cubin,
                         struct error *error)
{
    char identity[64];
    char path[PATH_MAX];
    snprintf(identity, sizeof identity, "NVRTC %d sm_%d " LANGUAGE_FLAG " %zu", compiler->version,
             compiler->architecture, sizeof cubin->resources);
    if (!get_cache_path(digest_strings(identity, source, nullptr), "cubin", path, error))
        return false;
    size_t size = 0;
    cubin->code = cache_load(path, &size);
    if (!cubin->code) {
        if (!compiler->nvrtc.nvrtcCompileProgram)
            return fail_with_cache_miss("NVRTC", error);
        cubin->code = make_entry(compiler, source, &size, error);
        if (!cubin->code || !cache_store(path, cubin->code, size, error))
            return false;
    }
    memcpy(&cubin->resources, cubin->code + size - sizeof cubin->resources, sizeof cubin->resources);
    return true;
}

double compute_cuda_occupancy(int architecture, const struct resources *resources, int block)
{
    /* Limits of one multiprocessor, for this architecture and those up to the next row. */
    static const struct limits {
        int architecture, warps, blocks, shared_kibibytes;
    } table[] = {
        {0, 64, 32, 96},   {75, 32, 16, 64},  {80, 64, 32, 164}, {86, 48, 16, 100},  {87, 48, 16, 164},
        {88, 48, 16, 100}, {89, 48, 24, 100}, {90, 64, 32, 228}, {110, 48, 24, 228}, {120, 48, 24, 100},
    };
    enum { WARP = 32, QUARTERS = 4, QUARTER_REGISTERS = 16384, REGISTER_UNIT = 256, SHARED_UNIT = 128 };
    const struct limits *limits = table + COUNT_OF(table) - 1;
    while (limits->architecture > architecture)
        limits--;
    const int64_t warps = block / WARP;
    const int64_t register_warps =
        QUARTERS * (QUARTER_REGISTERS / round_up((int64_t)resources->registers * WARP, REGISTER_UNIT));
    const int64_t shared = round_up(resources->shared_bytes + (architecture >= 80 ? 1024 : 0), SHARED_UNIT);
    int64_t blocks = MIN(MIN(limits->warps, register_warps) / warps, limits->blocks);
    if (shared > 0)
        blocks = MIN(blocks, limits->shared_kibibytes * INT64_C(1024) / shared);
    return (double)(blocks * warps) / limits->warps;
}
