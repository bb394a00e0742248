/* The CUDA driver and NVRTC, loaded on demand so that one build also runs on machines without them. */
#ifndef VARIANTS_BACKENDS_CUDA_LIBRARY_H
#define VARIANTS_BACKENDS_CUDA_LIBRARY_H

#include "core/error.h"

#include <cuda.h>
#include <nvrtc.h>

/* The names below pass through cuda.h's macros, which pick each symbol's version. The second version of this
 * one is missing from drivers before 12.8, and the first has the same signature. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);

/* clang-format off */
#define DRIVER_FUNCTIONS(X)                                                                                    \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName)    \
    X(cuDeviceGetAttribute) X(cuDeviceGetTexture1DLinearMaxWidth) X(cuDevicePrimaryCtxRetain)                  \
    X(cuDevicePrimaryCtxRelease) X(cuCtxPushCurrent) X(cuCtxPopCurrent) X(cuMemGetInfo) X(cuMemAlloc)       \
    X(cuMemcpyHtoD) X(cuMemcpyDtoH) X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction)               \
    X(cuTexObjectCreate) X(cuTexObjectDestroy) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize)     \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventElapsedTime) X(cuLaunchKernel)                \
    X(cuLaunchHostFunc) X(cuDeviceGetPCIBusId) X(cuMemHostRegister) X(cuMemHostUnregister) X(cuMemFree)        \
    X(cuDeviceGetUuid_v2) X(cuGraphCreate) X(cuGraphAddKernelNode) X(cuGraphInstantiateWithFlags)             \
    X(cuGraphLaunch) X(cuGraphDestroy) X(cuGraphExecDestroy)

#define NVRTC_FUNCTIONS(X)                                                                                     \
    X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs)              \
    X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcCompileProgram) X(nvrtcGetProgramLogSize)              \
    X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)
/* clang-format on */

#define FUNCTION_POINTER(name) typeof(name) *(name);

/* Fills in a member of `table` from `library`, or names it in `missing`. */
#define TEXT_OF(name) #name
#define LOOK_UP(name)                                                                                        \
    if (!(table->name = (typeof(name) *)dlsym(library, TEXT_OF(name))))                                      \
        missing = TEXT_OF(name);

struct cuda_driver {
    DRIVER_FUNCTIONS(FUNCTION_POINTER)
};

struct nvrtc {
    NVRTC_FUNCTIONS(FUNCTION_POINTER)
};

/* NAME.so.MAJOR, from CUDA_HOME, the loader's path, CUDA_PATH or /usr/local/cuda. A toolkit keeps it in lib64
 * or lib. A file that is there but does not load is an error, and ends the search. */
void *open_toolkit_library(const char *name, int newest, int oldest, struct error *error);

bool cuda_driver_load(struct cuda_driver *table, struct error *error);
bool nvrtc_load(struct nvrtc *table, struct error *error);

/* A lack of memory or of launch resources is CODE_UNAVAILABLE, and any other failure CODE_WRONG. */
bool cuda_check(const struct cuda_driver *driver, CUresult result, const char *call, struct error *error);

#endif
