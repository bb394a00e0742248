/* The last-level cache of a GPU, from its vendor's own driver. OpenCL's CL_DEVICE_GLOBAL_MEM_CACHE_SIZE is
 * the first level on AMD and NVIDIA: 32 KiB on an MI300X, whose last level has 256 MiB. */
#ifndef VARIANTS_BACKENDS_GPU_CACHE_H
#define VARIANTS_BACKENDS_GPU_CACHE_H

#include "variants/backend.h"

/* PCI vendor ids. */
enum { VENDOR_AMD = 0x1002, VENDOR_NVIDIA = 0x10de };

#define AMD_TOPOLOGY_DIRECTORY "/sys/class/kfd/kfd/topology/nodes"

/* Assumed where the driver does not answer: the largest of any AMD or NVIDIA GPU, so that a bandwidth test
 * still exceeds the cache. */
constexpr int64_t LARGEST_GPU_CACHE_BYTES = 256 << 20;

/* `reported_bytes` is OpenCL's value, which is right for other vendors. `amd_topology` is the directory of
 * the AMD kernel driver's nodes. */
int64_t find_gpu_cache_bytes(unsigned vendor, const struct gpu_id *id, int64_t reported_bytes,
                             const char *amd_topology);

#endif
