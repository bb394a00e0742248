#include "variants/backends/cuda_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The libraries stay loaded: the driver starts threads that outlive its contexts. */
bool cuda_driver_load(struct cuda_driver *table, struct error *error)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return FAIL(error, CODE_UNAVAILABLE, "no NVIDIA driver: %s", dlerror());
    const char *missing = nullptr;
    DRIVER_FUNCTIONS(LOOK_UP)
    return !missing ||
           FAIL(error, CODE_UNAVAILABLE, "the NVIDIA driver lacks %s: CUDA 12 or later is needed", missing);
}

void *open_toolkit_library(const char *name, int newest, int oldest, struct error *error)
{
    const char *const roots[] = {getenv("CUDA_HOME"), "", getenv("CUDA_PATH"), "/usr/local/cuda"};
    static const char *const directories[] = {"/lib64/", "/lib/"};
    for (int i = 0; i < COUNT_OF(roots); i++)
        for (int major = newest; roots[i] && major >= oldest; major--)
            for (int k = 0; k < COUNT_OF(directories); k++) {
                char path[PATH_MAX];
                snprintf(path, sizeof path, "%s%s%s.so.%d", roots[i], *roots[i] ? directories[k] : "", name,
                         major);
                void *library = dlopen(path, RTLD_NOW);
                if (library)
                    return library;
                if (*roots[i] && access(path, F_OK) == 0)
                    return set_error(error, CODE_UNAVAILABLE, "the CUDA Toolkit is broken: %s", dlerror()),
                           nullptr;
            }
    return FAIL_WITH_NULL(error, CODE_UNAVAILABLE,
                          "no %s of CUDA 12 or 13: install the CUDA Toolkit or set CUDA_HOME", name);
}

/* NVRTC opens this library by name, which fails outside the search path unless it is already loaded. */
static bool load_nvrtc_builtins(const struct nvrtc *nvrtc, struct error *error)
{
    int major = 0;
    int minor = 0;
    Dl_info location;
    if (nvrtc->nvrtcVersion(&major, &minor) != NVRTC_SUCCESS ||
        !dladdr((void *)nvrtc->nvrtcVersion, &location))
        return FAIL(error, CODE_UNAVAILABLE, "NVRTC does not report its version");
    char path[PATH_MAX];
    const int directory_length = (int)(basename(location.dli_fname) - location.dli_fname);
    snprintf(path, sizeof path, "%.*slibnvrtc-builtins.so.%d.%d", directory_length, location.dli_fname, major,
             minor);
    return dlopen(path, RTLD_NOW) || dlopen(path + directory_length, RTLD_NOW) ||
           FAIL(error, CODE_UNAVAILABLE, "the CUDA Toolkit is broken: NVRTC needs %s, which does not load",
                path);
}

bool nvrtc_load(struct nvrtc *table, struct error *error)
{
    void *library = open_toolkit_library("libnvrtc", 13, 12, error);
    if (!library)
        return false;
    const char *missing = nullptr;
    NVRTC_FUNCTIONS(LOOK_UP)
    return missing ? FAIL(error, CODE_UNAVAILABLE, "NVRTC lacks %s", missing)
                   : load_nvrtc_builtins(table, error);
}

bool cuda_check(const struct cuda_driver *driver, CUresult result, const char *call, struct error *error)
{
    if (result == CUDA_SUCCESS)
        return true;
    const char *name = nullptr;
    if (driver->cuGetErrorName(result, &name) != CUDA_SUCCESS)
        name = "unknown error";
    const bool is_out_of_resources =
        result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    return FAIL(error, is_out_of_resources ? CODE_UNAVAILABLE : CODE_WRONG, "%s: %s (%d)", call, name,
                (int)result);
}
