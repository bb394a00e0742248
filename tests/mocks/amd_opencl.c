/* When preloaded, any OpenCL device claims to be an AMD GPU whose global cache is its 32 KiB first level. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): cl.h has other names. */
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *written)
{
    auto original = (typeof(&clGetDeviceInfo))dlsym(RTLD_NEXT, "clGetDeviceInfo");
    const cl_int status = original(device, name, size, value, written);
    if (name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    else if (name == CL_DEVICE_VENDOR_ID)
        *(cl_uint *)value = 0x1002;
    else if (name == CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)
        *(cl_ulong *)value = 32 << 10;
    return status;
}
