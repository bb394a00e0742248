/* Machine code for one NVIDIA architecture, from NVRTC. It needs no GPU. */
#ifndef VARIANTS_BACKENDS_CUDA_COMPILER_H
#define VARIANTS_BACKENDS_CUDA_COMPILER_H

#include "variants/backend.h"
#include "variants/backends/cuda_library.h"

struct cuda_compiler {
    struct nvrtc nvrtc;
    int version;      /* as the driver counts: 1000 major + 10 minor */
    int architecture; /* 90 for sm_90 */
};

struct cubin {
    char *code; /* to be freed */
    struct resources resources;
};

/* `architecture` is spelt sm_90. Also fills in the device's compiler, flags and target. */
bool cuda_compiler_open(struct cuda_compiler *compiler, const char *architecture, struct device *device,
                        struct error *error);

/* Lets a node that has no NVRTC open the compiler, and take its variants from the cache. */
bool cuda_compiler_remember(const struct cuda_compiler *compiler, const struct device *device,
                            struct error *error);

bool cuda_compiler_build(const struct cuda_compiler *compiler, const char *source, struct cubin *cubin,
                         struct error *error);

/* The share of a multiprocessor's warps that blocks of this size can fill. */
double compute_cuda_occupancy(int architecture, const struct resources *resources, int block);

#endif
