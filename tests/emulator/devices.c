/* Devices and their contexts. */
#include "tests/emulator/contract.h"

#include <stdio.h>

constexpr int MAX_CONTEXT_DEPTH = 16;

static thread_local struct object *context_stack[MAX_CONTEXT_DEPTH];
static thread_local int context_depth;

struct object *get_current_context(void)
{
    return context_depth ? context_stack[context_depth - 1] : nullptr;
}

static int get_device_count(void)
{
    return (int)get_setting("DEVICES", 1);
}

static bool is_device(CUdevice device)
{
    return device >= 0 && device < get_device_count();
}

static struct object *find_primary_context(CUdevice device)
{
    FOR_EACH_OBJECT (context, CONTEXT)
        if (context->device == device)
            return context;
    return nullptr;
}

static int count_owned_handles(const struct object *context)
{
    int count = 0;
    for (int i = 0; i < MAX_OBJECTS; i++)
        count += objects[i].context == context && objects[i].kind != CONTEXT;
    return count;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h has another style. */

CUresult cuInit(unsigned flags)
{
    ENTER(NEEDS_NOTHING);
    REQUIRE(flags == 0);
    is_initialized = get_device_count() > 0;
    return is_initialized ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version)
{
    ENTER(NEEDS_NOTHING);
    *version = (int)get_setting("VERSION", CUDA_VERSION);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
#define NAME_OF(code)                                                                                        \
    case code:                                                                                               \
        *name = #code;                                                                                       \
        return CUDA_SUCCESS
    switch (error) {
        NAME_OF(CUDA_ERROR_INVALID_VALUE);
        NAME_OF(CUDA_ERROR_OUT_OF_MEMORY);
        NAME_OF(CUDA_ERROR_NO_DEVICE);
        NAME_OF(CUDA_ERROR_ILLEGAL_ADDRESS);
        NAME_OF(CUDA_ERROR_ILLEGAL_INSTRUCTION);
        NAME_OF(CUDA_ERROR_LAUNCH_FAILED);
    default:
        *name = nullptr;
        return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER(NEEDS_INIT);
    *count = get_device_count();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER(NEEDS_INIT);
    REQUIRE(is_device(ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

/* The harness identifies the emulator by the word "emulated" in the device name. */
CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(is_device(device) && size > 0);
    snprintf(name, (size_t)size, "emulated CUDA device");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *name, int size, CUdevice device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(is_device(device) && size >= 13);
    snprintf(name, (size_t)size, "0000:%02X:00.0", get_setting("MIG", 0) ? 1 : device + 1);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(is_device(device));
    *uuid = (CUuuid){{[0] = 0x0e, [15] = (char)device}};
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(is_device(device));
    const int architecture = (int)get_setting("ARCHITECTURE", 90);
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        *value = architecture / 10;
        return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        *value = architecture % 10;
        return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
        *value = (int)get_setting("CACHE", 1 << 20);
        return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
        *value = 0;
        return CUDA_SUCCESS;
    default:
        return report_violation(__func__, "an attribute that the emulator knows");
    }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(is_device(device));
    struct object *context = find_primary_context(device);
    if (!context)
        context = create_object(CONTEXT);
    context->device = device;
    context->retain_count++;
    *handle = (CUcontext)context;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ENTER(NEEDS_INIT);
    struct object *context = find_primary_context(device);
    REQUIRE(context);
    if (--context->retain_count > 0)
        return CUDA_SUCCESS;
    REQUIRE(count_owned_handles(context) == 0);
    return destroy_object(__func__, context);
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(FIND(CONTEXT, context) && context_depth < MAX_CONTEXT_DEPTH);
    context_stack[context_depth++] = (struct object *)context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context_depth > 0);
    *context = (CUcontext)context_stack[--context_depth];
    return CUDA_SUCCESS;
}

/* As cudaSetDevice does, it replaces the top of the stack. */
CUresult cuCtxSetCurrent(CUcontext context)
{
    ENTER(NEEDS_INIT);
    context_depth -= context_depth > 0;
    return context ? cuCtxPushCurrent(context) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    ENTER(NEEDS_INIT);
    *context = (CUcontext)get_current_context();
    return CUDA_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
