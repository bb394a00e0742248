/* The entry point on a GPU. A block takes BLOCK_SITES consecutive sites of one time slice, and its threads
 * are grouped by their part of the site, so that a warp reads one link of neighbouring sites. */
#include "variants/device/dialect.h"

#if LOAD_READONLY
#define SOURCE_PARAMETER(k) source __restrict source_##k
#else
#define SOURCE_PARAMETER(k) source source_##k
#endif
#define TARGET_PARAMETER(k) target target_##k
#define SOURCE_ARGUMENT(k) source_##k
#define TARGET_ARGUMENT(k) target_##k

DEVICE site get_thread_site(offset block, unsigned site_index, struct counters counters)
{
#if BLOCKWISE
    (void)site_index;
    return get_item_site(block, counters, true);
#elif defined(SITE_MAP) && !defined(HALO_SHAPE)
    /* A region is one run of items. */
    const bool is_full_region = !SPLIT || counters.region == REGION_ALL;
    const offset slice_blocks = (SLICE_ITEMS + BLOCK_SITES - 1) / BLOCK_SITES;
    const offset item = (is_full_region ? block % slice_blocks : block) * BLOCK_SITES + site_index;
    return get_item_site((is_full_region ? block / slice_blocks * SLICE_ITEMS : 0) + item, counters,
                         is_full_region ? SLICE_ITEMS % BLOCK_SITES == 0 || item < SLICE_ITEMS
                                        : item < counters.items);
#else
    return get_item_site(block * BLOCK_SITES + site_index, counters, true);
#endif
}

#if REDUCTIONS
DEVICE void reduce_block(const thread *self, unsigned thread_index, SHARED double *tree,
                         GLOBAL double *partials)
{
    FOR_EACH (slot, REDUCTIONS)
        tree[slot * BLOCK + thread_index] = self->totals[slot];
    for (unsigned width = BLOCK / 2; width > 0; width /= 2) {
        BLOCK_BARRIER();
        if (thread_index < width)
            FOR_EACH (slot, REDUCTIONS) {
                SHARED double *own_entry = tree + slot * BLOCK + thread_index;
                *own_entry = combine(slot, *own_entry, own_entry[width]);
            }
    }
    if (thread_index == 0)
        FOR_EACH (slot, REDUCTIONS)
            partials[slot] = tree[slot * BLOCK];
}
#endif

ENTRY kernel_entry(struct arguments arguments, TABLE_POINTER table,
                   GLOBAL void *partials REPEAT(SOURCES, SOURCE_PARAMETER) REPEAT(TARGETS, TARGET_PARAMETER))
{
    const unsigned thread_index = THREAD_INDEX;
    const offset block = BLOCK_INDEX;
    thread self;
    self.arguments = arguments;
    self.table = table;
#if DEVICE_SCALAR_ARGUMENTS
    FOR_EACH (k, MAX_SCALARS)
        if (arguments.counters.indirect_scalars >> k & 1)
            self.arguments.scalars[k] = (scalar)((const GLOBAL double *)table)[(int)arguments.scalars[k]];
#endif
    self.member = (int)(thread_index / BLOCK_SITES % THREADS_PER_SITE);
#if THREADS_PER_SITE > 1
    DECLARE_SHARED real exchange[2 * NC * BLOCK];
    self.exchange = exchange;
#endif
    self.site_index = (int)(thread_index % BLOCK_SITES);
#if BLOCKWISE
    DECLARE_SHARED real shared[SHARED_REALS + BLOCK_SUMS * (BLOCK + SUM_GROUPS)];
    self.shared = shared;
    self.workspace = (GLOBAL real *)partials + (long_word)block * WORKSPACE_REALS;
#endif
#if REDUCTIONS
    FOR_EACH (slot, REDUCTIONS)
        self.totals[slot] = 0;
#endif
    at_site(&self, get_thread_site(block, thread_index % BLOCK_SITES, arguments.counters)
                       REPEAT(SOURCES, SOURCE_ARGUMENT) REPEAT(TARGETS, TARGET_ARGUMENT));
#if REDUCTIONS
    DECLARE_SHARED double tree[REDUCTIONS * BLOCK];
    reduce_block(&self, thread_index, tree, (GLOBAL double *)partials + block * REDUCTIONS);
#endif
}
