#include "variants/backends/gpu_cache.h"

#include "core/io/filesystem.h"
#include "variants/machine/placement.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

/* The largest cache of the node whose `properties` file has this path, or 0. The files give KiB. */
static int64_t read_largest_cache(const char *properties)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%.*s/caches/*/properties",
             (int)(strrchr(properties, '/') - properties), properties);
    [[gnu::cleanup(globfree)]] glob_t caches = {};
    glob(pattern, 0, nullptr, &caches);
    int64_t largest = 0;
    for (size_t i = 0; i < caches.gl_pathc; i++)
        largest = MAX(largest, read_keyed_number(caches.gl_pathv[i], "size ", 0) * 1024);
    return largest;
}

/* A node's location_id is bus << 8 | device << 3 | function, and its partitions differ in the function. */
static int64_t find_amd_cache_bytes(const struct gpu_id *id, const char *topology)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*/properties", topology);
    [[gnu::cleanup(globfree)]] glob_t nodes = {};
    glob(pattern, 0, nullptr, &nodes);
    int64_t bytes = 0;
    for (size_t i = 0; !bytes && i < nodes.gl_pathc; i++) {
        const char *path = nodes.gl_pathv[i];
        const unsigned location = (unsigned)read_keyed_number(path, "location_id ", 0);
        char prefix[sizeof id->bus_id];
        snprintf(prefix, sizeof prefix, "%04x:%02x:%02x.", (unsigned)read_keyed_number(path, "domain ", 0),
                 location >> 8, location >> 3 & 0x1f);
        if (read_keyed_number(path, "simd_count ", 0) > 0 && strncmp(id->bus_id, prefix, strlen(prefix)) == 0)
            bytes = read_largest_cache(path);
    }
    return bytes;
}

static int64_t find_nvidia_cache_bytes(const struct gpu_id *id)
{
    struct gpu_id gpus[MAX_GPUS];
    const int count = cuda_backend.list_gpus ? cuda_backend.list_gpus(gpus, MAX_GPUS) : 0;
    for (int i = 0; i < count; i++)
        if (is_same_gpu(id, &gpus[i]))
            return gpus[i].cache_bytes;
    return 0;
}

int64_t find_gpu_cache_bytes(unsigned vendor, const struct gpu_id *id, int64_t reported_bytes,
                             const char *amd_topology)
{
    if (vendor != VENDOR_AMD && vendor != VENDOR_NVIDIA)
        return reported_bytes;
    const int64_t bytes =
        vendor == VENDOR_AMD ? find_amd_cache_bytes(id, amd_topology) : find_nvidia_cache_bytes(id);
    return bytes > 0 ? bytes : LARGEST_GPU_CACHE_BYTES;
}
