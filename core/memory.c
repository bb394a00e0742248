#include "core/memory.h"

#include "core/comm.h"
#include "core/control_group.h"
#include "core/io/filesystem.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static int64_t read_kibibyte_entry(const char *path, const char *key, int64_t fallback)
{
    const int64_t value = read_keyed_number(path, key, INT64_MAX);
    return value == INT64_MAX ? fallback : value * 1024;
}

/* The memory available to this process, by the kernel's estimate and the limits of its control groups. */
static int64_t get_available_bytes()
{
    const int64_t system = read_kibibyte_entry("/proc/meminfo", "MemAvailable:", INT64_MAX);
    const int64_t used = read_kibibyte_entry("/proc/self/status", "RssAnon:", 0) * comm_get_node_size();
    const double group = get_memory_limit_bytes() - (double)used;
    return group < (double)system ? (int64_t)fmax(group, 0) : system;
}

static bool check_available_bytes(int64_t bytes, int rank_count, struct error *error)
{
    const int64_t available = get_available_bytes();
    char rank_note[64] = "";
    if (rank_count > 1)
        snprintf(rank_note, sizeof rank_note, " for the %d ranks of a node", rank_count);
    /* The two sizes are rounded in opposite directions, so that they differ in the message. */
    return bytes <= available / rank_count ||
           FAIL(error, CODE_UNAVAILABLE, "needs %.3f GB of memory%s, but %.3f GB are available",
                ceil((double)bytes * rank_count / 1e6) / 1e3, rank_note,
                floor((double)available / 1e6) / 1e3);
}

bool memory_require(int64_t bytes, struct error *error)
{
    return comm_reduce_status(check_available_bytes(bytes, comm_get_node_size(), error), error);
}

void *memory_allocate(int64_t bytes, struct error *error)
{
    const bool large = bytes >= HUGE_PAGE;
    if (large && !check_available_bytes(bytes, 1, error))
        return nullptr;
    const int64_t alignment = large ? HUGE_PAGE : 4096;
    const size_t size = (size_t)round_up(bytes, alignment);
    void *memory = aligned_alloc((size_t)alignment, size);
    if (!memory)
        set_error(error, CODE_UNAVAILABLE, "cannot allocate %.3g GB of memory", (double)bytes / 1e9);
    else if (large)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}
