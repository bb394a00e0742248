/* What a kernel on blocks has: a loop over the block's sites, sums over them, and memory to work in. A CPU
 * thread takes a whole block, which stays in its cache. On a GPU a block of threads shares one. */
#ifndef VARIANTS_DEVICE_BLOCK_THREAD_H
#define VARIANTS_DEVICE_BLOCK_THREAD_H

#include "variants/device/thread.h"

#ifdef BACKEND_CPU
#define SITES_PER_PASS 1
#define WORKSPACE_BARRIER() (void)0
#elif defined(BACKEND_CUDA)
#define SITES_PER_PASS BLOCK_SITES
#define WORKSPACE_BARRIER() __syncthreads()
#else
#define SITES_PER_PASS BLOCK_SITES
#define WORKSPACE_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

#define PARITY_SITES (count_outer_sites(get_site_map()) / 2)

/* Every thread takes every turn, so the body may hold barriers. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared. */
#define FOR_BLOCK_SITES(turn) for (offset turn = 0; turn * SITES_PER_PASS < PARITY_SITES; turn++)

DEVICE site get_site_in_block(const thread *self, site origin, unsigned parity, offset turn)
{
    const offset count = turn * SITES_PER_PASS + (offset)self->site_index;
    const bool active = origin.active && (PARITY_SITES % SITES_PER_PASS == 0 || count < PARITY_SITES);
    struct site_map single_block = get_site_map();
    FOR_EACH (mu, DIRECTIONS)
        single_block.blocks[mu] = 1;
    struct outer_site outer_site = get_outer_site_of_parity(single_block, active ? count : 0, parity);
    outer_site.block = origin.active ? origin.outer_site.block : 0;
    site n = make_site(outer_site, active);
    n.cached = true;
    return n;
}

/* The workspace holds rows of `count` reals for each site of one parity. This is a site's first real. */
DEVICE offset get_workspace_offset(site n, unsigned row, int count)
{
    const offset site_index = get_lexical_index(get_site_map(), n.outer_site) / 2;
    return SITES_PER_PASS == 1 ? (row * PARITY_SITES + site_index) * (offset)count
                               : row * PARITY_SITES * (offset)count + site_index;
}

#define WORKSPACE_STRIDE (SITES_PER_PASS == 1 ? 1 : PARITY_SITES)

/* The first rows, which neighbours read, are in a GPU's shared memory if they fit. */
#if SHARED_REALS
#define COMMON_ROWS(self) ((self)->shared)
#else
#define COMMON_ROWS(self) ((self)->workspace)
#endif

/* BLOCK_SUMS sums over all that the block's threads and lanes hold, the same to the last bit on each. */
DEVICE void sum_over_block(const thread *self, real *sums)
{
#ifdef BACKEND_CPU
    FOR_EACH (k, BLOCK_SUMS)
        FOR_EACH (level, 4)
            if (1 << level < LANES)
                sums[k] += swap_lanes(sums[k], 1 << level);
    (void)self;
#else
    SHARED real *parts = self->shared + SHARED_REALS;
    SHARED real *groups = parts + BLOCK_SUMS * BLOCK;
    const int thread_index = self->member * BLOCK_SITES + self->site_index;
    FOR_EACH (k, BLOCK_SUMS)
        parts[k * BLOCK + thread_index] = sums[k];
    BLOCK_BARRIER();
    if (thread_index < BLOCK_SUMS * SUM_GROUPS) {
        real sum = 0;
        FOR_EACH (i, BLOCK / SUM_GROUPS)
            sum += parts[thread_index / SUM_GROUPS * BLOCK + i * SUM_GROUPS + thread_index % SUM_GROUPS];
        groups[thread_index] = sum;
    }
    BLOCK_BARRIER();
    FOR_EACH (k, BLOCK_SUMS) {
        sums[k] = 0;
        FOR_EACH (i, SUM_GROUPS)
            sums[k] += groups[k * SUM_GROUPS + i];
    }
#endif
}

#endif
