/* Device memory, copies, page-locked host memory and textures. */
#include "tests/emulator/memory.h"

#include "tests/emulator/streams.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr size_t ALIGNMENT = 512;
constexpr size_t GUARD_BYTES = 64 << 20;

/* No user-space address has this bit, on x86-64 or on Arm. */
constexpr CUdeviceptr DEVICE_ADDRESS_TAG = 1ULL << 55;

static char *get_host_address(CUdeviceptr address)
{
    return (char *)(address ^ DEVICE_ADDRESS_TAG); /* NOLINT(performance-no-int-to-ptr) */
}

static size_t align_up(size_t bytes, size_t alignment)
{
    return (bytes + alignment - 1) / alignment * alignment;
}

/* The pages that are accessible. An allocation ends as near to their end as its alignment allows. */
static size_t get_mapped_bytes(size_t bytes)
{
    return align_up(bytes, (size_t)getpagesize());
}

void *translate_address(CUdeviceptr address, size_t bytes)
{
    FOR_EACH_OBJECT (memory, MEMORY)
        if (memory->context == get_current_context() && address >= memory->address &&
            address + bytes <= memory->address + memory->bytes)
            return get_host_address(address);
    return nullptr;
}

static size_t get_total_bytes(void)
{
    return (size_t)get_setting("MEMORY", 1LL << 31);
}

static size_t get_free_bytes(void)
{
    size_t bytes = get_total_bytes();
    FOR_EACH_OBJECT (memory, MEMORY)
        bytes -= memory->context == get_current_context() ? memory->bytes : 0;
    return bytes;
}

static size_t get_texel_limit(void)
{
    return (size_t)get_setting("TEXELS", 1 << 28);
}

static bool is_supported_texel(CUarray_format format, unsigned channels)
{
    return format == CU_AD_FORMAT_UNSIGNED_INT32 && (channels == 1 || channels == 2 || channels == 4);
}

/* Those that overlap the range. */
static struct object *find_locked_pages(const void *host, size_t bytes)
{
    FOR_EACH_OBJECT (pages, LOCKED_PAGES)
        if ((uintptr_t)host < pages->address + pages->bytes && pages->address < (uintptr_t)host + bytes)
            return pages;
    return nullptr;
}

static CUresult copy_synchronously(void *destination, const void *source, const void *host, size_t bytes)
{
    const char *path = getenv("EMULATED_GPU_COPIES");
    FILE *log = path ? fopen(path, "ae") : nullptr;
    if (log) {
        fprintf(log, "%zu %s\n", bytes, find_locked_pages(host, bytes) ? "locked" : "pageable");
        fclose(log);
    }
    RETURN_IF_ERROR(wait_for_stream(nullptr));
    memcpy(destination, source, bytes);
    return CUDA_SUCCESS;
}

static bool is_all_zero(const void *begin, const void *end)
{
    for (const char *byte = begin; byte < (const char *)end; byte++)
        if (*byte)
            return false;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h has another style. */

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    ENTER(NEEDS_CONTEXT);
    *free_bytes = get_free_bytes();
    *total_bytes = get_total_bytes();
    return CUDA_SUCCESS;
}

/* New memory reads as NaN. */
CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(bytes > 0);
    if (bytes > get_free_bytes())
        return CUDA_ERROR_OUT_OF_MEMORY;
    const size_t mapped_bytes = get_mapped_bytes(bytes);
    char *region =
        mmap(nullptr, mapped_bytes + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED || mprotect(region + GUARD_BYTES, mapped_bytes, PROT_READ | PROT_WRITE) != 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memset(region + GUARD_BYTES, 0xff, mapped_bytes);
    struct object *memory = create_object(MEMORY);
    memory->address = *address =
        (uintptr_t)(region + GUARD_BYTES + mapped_bytes - align_up(bytes, ALIGNMENT)) ^ DEVICE_ADDRESS_TAG;
    memory->bytes = bytes;
    return CUDA_SUCCESS;
}

/* A real driver waits for the device here. */
CUresult cuMemFree(CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT_TO_RELEASE);
    struct object *memory = FIND(MEMORY, address);
    RETURN_IF_ERROR(check_destroyable(__func__, memory));
    wait_for_stream(nullptr);
    const size_t mapped_bytes = get_mapped_bytes(memory->bytes);
    munmap(get_host_address(address) + align_up(memory->bytes, ALIGNMENT) - mapped_bytes - GUARD_BYTES,
           mapped_bytes + 2 * GUARD_BYTES);
    return destroy_object(__func__, memory);
}

CUresult cuMemcpyHtoD(CUdeviceptr destination, const void *source, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(translate_address(destination, bytes));
    return copy_synchronously(get_host_address(destination), source, source, bytes);
}

CUresult cuMemcpyDtoH(void *destination, CUdeviceptr source, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(translate_address(source, bytes));
    return copy_synchronously(destination, get_host_address(source), destination, bytes);
}

CUresult cuMemHostRegister(void *host, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(host && bytes > 0 && flags == 0 && !find_locked_pages(host, bytes));
    struct object *pages = create_object(LOCKED_PAGES);
    pages->address = (uintptr_t)host;
    pages->bytes = bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *host)
{
    ENTER(NEEDS_CONTEXT_TO_RELEASE);
    struct object *pages = find_locked_pages(host, 1);
    REQUIRE(pages && pages->address == (uintptr_t)host && pages->context == get_current_context());
    return destroy_object(__func__, pages);
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t *texels, CUarray_format format, unsigned channels,
                                            CUdevice device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(device >= 0 && device < get_setting("DEVICES", 1) && is_supported_texel(format, channels));
    *texels = get_texel_limit();
    return CUDA_SUCCESS;
}

CUresult cuTexObjectCreate(CUtexObject *handle, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(resource->resType == CU_RESOURCE_TYPE_LINEAR && resource->flags == 0 && !view);
    REQUIRE(is_all_zero(&resource->res.linear + 1, &resource->res + 1) &&
            is_all_zero(sampling->reserved, sampling + 1));
    REQUIRE(is_supported_texel(resource->res.linear.format, resource->res.linear.numChannels));
    REQUIRE(sampling->filterMode == CU_TR_FILTER_MODE_POINT && sampling->flags == CU_TRSF_READ_AS_INTEGER);
    const CUdeviceptr address = resource->res.linear.devPtr;
    const size_t bytes = resource->res.linear.sizeInBytes;
    const size_t texel_bytes = sizeof(unsigned) * resource->res.linear.numChannels;
    REQUIRE(translate_address(address, bytes) && address % ALIGNMENT == 0);
    REQUIRE(bytes > 0 && bytes % texel_bytes == 0 && bytes / texel_bytes <= get_texel_limit());
    struct object *texture = create_object(TEXTURE);
    texture->address = address;
    texture->bytes = bytes;
    texture->texture = (struct emulated_texture){get_host_address(address), texel_bytes, bytes / texel_bytes};
    *handle = (uintptr_t)texture;
    return CUDA_SUCCESS;
}

CUresult cuTexObjectDestroy(CUtexObject texture)
{
    ENTER(NEEDS_CONTEXT_TO_RELEASE);
    return destroy_object(__func__, FIND(TEXTURE, texture));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
