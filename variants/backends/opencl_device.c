#include "variants/backends/opencl_device.h"

#include "variants/backends/gpu_cache.h"

#include <CL/cl_ext.h>
#include <hwloc/opencl.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

bool opencl_check(cl_int status, const char *call, struct error *error)
{
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
        return FAIL(error, CODE_UNAVAILABLE, "%s: the device is out of memory", call);
    return status == CL_SUCCESS || FAIL(error, CODE_WRONG, "%s failed with OpenCL error %d", call, status);
}

static int64_t query_info(cl_device_id id, cl_device_info name)
{
    union {
        cl_uint narrow;
        cl_ulong wide;
    } value = {.wide = 0};
    size_t size = 0;
    clGetDeviceInfo(id, name, sizeof value, &value, &size);
    return size == sizeof value.narrow ? value.narrow : (int64_t)MIN(value.wide, INT64_MAX);
}

/* A simulator claims every type at once. */
static bool is_gpu(cl_device_id id)
{
    return (query_info(id, CL_DEVICE_TYPE) & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) == CL_DEVICE_TYPE_GPU;
}

/* As opposed to the graphics built into a processor. Accelerators that share its memory are far larger. */
static bool is_compute_gpu(cl_device_id id)
{
    return is_gpu(id) && query_info(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0 &&
           (!query_info(id, CL_DEVICE_HOST_UNIFIED_MEMORY) ||
            query_info(id, CL_DEVICE_MAX_COMPUTE_UNITS) > 128);
}

static int list_devices(cl_device_id ids[MAX_DEVICES])
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    cl_device_id found[MAX_DEVICES];
    cl_uint count = 0;
    for (cl_uint i = 0; i < MIN(platform_count, MAX_PLATFORMS) && count < MAX_DEVICES; i++) {
        cl_uint device_count = 0;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES - count, found + count,
                           &device_count) == CL_SUCCESS)
            count = MIN(count + device_count, MAX_DEVICES);
    }
    int listed = 0;
    for (int rank = 2; rank >= 0; rank--)
        for (cl_uint i = 0; i < count; i++)
            if (is_gpu(found[i]) + is_compute_gpu(found[i]) == rank)
                ids[listed++] = found[i];
    return listed;
}

bool opencl_sees_gpu()
{
    /* Loading the platforms is slow, and without a kernel driver none of them has a GPU. */
    if (access("/dev/dri", F_OK) != 0 && access("/dev/kfd", F_OK) != 0 && access("/dev/dxg", F_OK) != 0)
        return false;
    cl_device_id ids[MAX_DEVICES];
    return list_devices(ids) > 0 && is_compute_gpu(ids[0]);
}

static struct gpu_id identify_gpu(cl_device_id device)
{
    struct gpu_id id = {};
    unsigned address[4];
    cl_uchar uuid[CL_UUID_SIZE_KHR];
    if (hwloc_opencl_get_device_pci_busid(device, address, address + 1, address + 2, address + 3) == 0)
        snprintf(id.bus_id, sizeof id.bus_id, "%04x:%02x:%02x.%x", address[0], address[1], address[2],
                 address[3]);
    if (clGetDeviceInfo(device, CL_DEVICE_UUID_KHR, sizeof uuid, uuid, nullptr) == CL_SUCCESS)
        format_gpu_uuid(&id, uuid);
    return id;
}

static int64_t get_cache_bytes(cl_device_id device)
{
    const int64_t reported_bytes = query_info(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    if (!is_gpu(device))
        return reported_bytes;
    const struct gpu_id id = identify_gpu(device);
    return find_gpu_cache_bytes((unsigned)query_info(device, CL_DEVICE_VENDOR_ID), &id, reported_bytes,
                                AMD_TOPOLOGY_DIRECTORY);
}

int opencl_list_gpus(struct gpu_id *gpus, int capacity)
{
    cl_device_id ids[MAX_DEVICES];
    const int found = list_devices(ids);
    int count = 0;
    for (; count < MIN(found, capacity) && is_compute_gpu(ids[count]); count++)
        gpus[count] = identify_gpu(ids[count]);
    return count;
}

bool opencl_find_device(int index, cl_device_id *id, struct error *error)
{
    cl_device_id ids[MAX_DEVICES];
    const int count = list_devices(ids);
    if (count == 0)
        return FAIL(error, CODE_UNAVAILABLE, "no OpenCL platform with a device is installed");
    if (index >= count)
        return FAIL(error, CODE_UNAVAILABLE, "there is no device %d: the last is %d", index, count - 1);
    *id = ids[index];
    return true;
}

void opencl_describe_device(cl_device_id id, struct device *device)
{
    cl_platform_id platform = nullptr;
    char platform_name[NAME_SIZE / 2] = "";
    char version[NAME_SIZE / 2] = "";
    clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, nullptr);
    clGetDeviceInfo(id, CL_DRIVER_VERSION, sizeof version, version, nullptr);
    snprintf(device->driver, sizeof device->driver, "%s %s", platform_name, version);
    clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof device->name, device->name, nullptr);
    clGetDeviceInfo(id, CL_DEVICE_OPENCL_C_VERSION, sizeof device->compiler, device->compiler, nullptr);
    snprintf(device->target, sizeof device->target, "%d compute units",
             (int)query_info(id, CL_DEVICE_MAX_COMPUTE_UNITS));

    device->is_gpu = device->locks_host_buffers = is_gpu(id);
    device->has_doubles = query_info(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
    device->uses_host_memory = !device->is_gpu || query_info(id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    device->max_block = (int)query_info(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    device->memory_bytes = query_info(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    device->max_buffer_bytes = query_info(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    device->shared_bytes = query_info(id, CL_DEVICE_LOCAL_MEM_SIZE);
    device->cache_bytes = get_cache_bytes(id);
    if (query_info(id, CL_DEVICE_IMAGE_SUPPORT))
        device->max_texels = MIN(query_info(id, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE), MAX_TEXELS);
}
