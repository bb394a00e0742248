/* The entry point under OpenMP's directives: one loop, distributed over the device's threads.
 *
 * An iteration is a site. With reductions it is a chunk of a time slice instead, whose sites lie a stride
 * apart, so that neighbouring threads still read neighbouring sites and no sum depends on the schedule. */
#include "variants/device/dialect.h"

#define SOURCE_ARGUMENT(k) source_##k
#define TARGET_ARGUMENT(k) target_##k
#define FIELD_ARGUMENTS REPEAT(SOURCES, SOURCE_ARGUMENT) REPEAT(TARGETS, TARGET_ARGUMENT)
#define SOURCE_PARAMETER(k) source source_##k
#define TARGET_PARAMETER(k) target target_##k

struct extent {
    offset slice_items, chunks;
};

static void run_iteration(const struct arguments *arguments, struct extent extent, offset iteration,
                          const scalar *table,
                          double *partials REPEAT(SOURCES, SOURCE_PARAMETER)
                              REPEAT(TARGETS, TARGET_PARAMETER))
{
    thread self = {.arguments = *arguments, .table = table};
#if REDUCTIONS
    const offset first = iteration / extent.chunks * extent.slice_items;
    for (offset item = iteration % extent.chunks; item < extent.slice_items; item += extent.chunks)
        at_site(&self, get_item_site(first + item, self.arguments.counters, true) FIELD_ARGUMENTS);
    FOR_EACH (slot, REDUCTIONS)
        partials[(long_word)iteration * REDUCTIONS + slot] = self.totals[slot];
#else
    at_site(&self, get_item_site(iteration, self.arguments.counters, true) FIELD_ARGUMENTS);
#endif
}

#ifdef STAYS_ON_HOST
#define TARGET_CLAUSE                                                                                        \
    if (target : 0)                                                                                          \
    num_threads(threads)
#else
#define TARGET_CLAUSE device(device)
#endif
#define QUOTED_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define PRAGMA(...) QUOTED_PRAGMA(__VA_ARGS__)

#define SOURCE_BUFFER(k) buffers[k]
#define TARGET_BUFFER(k) buffers[MAX_SOURCES + (k)]

static void run_loop(int device, int threads, struct arguments arguments, struct extent extent, offset count,
                     const scalar *table,
                     double *partials REPEAT(SOURCES, SOURCE_PARAMETER) REPEAT(TARGETS, TARGET_PARAMETER))
{
    /* gcc gives a warp to each OpenMP thread, and reaches its lanes only by `simd`. */
    PRAGMA(omp target teams distribute parallel for simd TARGET_CLAUSE map(to : arguments, extent)
           is_device_ptr(table, partials FIELD_ARGUMENTS))
    for (offset iteration = 0; iteration < count; iteration++)
        run_iteration(&arguments, extent, iteration, table, partials FIELD_ARGUMENTS);
}

/* `grid` is the slices, the items of each and its chunks. The table and the partials follow the fields. */
void kernel_entry(int device, int threads, const struct arguments *arguments, void *const *buffers,
                  const long_word *grid)
{
    const struct extent extent = {(offset)grid[1], (offset)grid[2]};
    run_loop(device, threads, *arguments, extent, (offset)(grid[0] * (REDUCTIONS ? grid[2] : grid[1])),
             buffers[MAX_SOURCES + MAX_TARGETS],
             buffers[MAX_SOURCES + MAX_TARGETS + 1] REPEAT(SOURCES, SOURCE_BUFFER)
                 REPEAT(TARGETS, TARGET_BUFFER));
}
