/* Stubs for backends whose headers were missing at build time. */
#include "variants/backend.h"

#ifndef HAVE_CUDA
static bool fail_without_cuda(struct device *, const struct device_request *, struct error *error)
{
    return FAIL(error, CODE_UNAVAILABLE,
                "built without the CUDA Toolkit: install it and run make CUDA_HOME=...");
}

const struct backend cuda_backend = {.name = "cuda",
                                     .gpu_shaped = true,
                                     .warp_size = 32,
                                     .has_register_cap = true,
                                     .textures_may_alias = true,
                                     .sees_gpu = nvidia_device_exists,
                                     .open = fail_without_cuda};
#endif

#ifndef HAVE_OPENCL
static bool fail_without_opencl(struct device *, const struct device_request *, struct error *error)
{
    return FAIL(error, CODE_UNAVAILABLE,
                "built without OpenCL: install its headers and ICD loader and run make");
}

const struct backend opencl_backend = {
    .name = "opencl", .gpu_shaped = true, .warp_size = 32, .open = fail_without_opencl};
#endif
