/* Per-thread state: the launch's arguments, the thread's share of a site, and its partial reductions. */
#ifndef VARIANTS_DEVICE_THREAD_H
#define VARIANTS_DEVICE_THREAD_H

#include "variants/device/arguments.h"
#include "variants/device/compression.h"
#include "variants/device/gpu_block.h"
#include "variants/device/sites.h"

#define REDUCTIONS (SUMS + MAXIMA)
#define BLOCK_SITES (BLOCK / THREADS_PER_SITE)

#if REDUCTIONS && LANES > 1
typedef double total __attribute__((vector_size(LANES * 8)));
#define WIDEN(value) __builtin_convertvector(value, total)
#elif REDUCTIONS
typedef double total;
#define WIDEN(value) ((double)(value))
#endif

struct arguments {
    struct counters counters;
    scalar scalars[MAX_SCALARS];
};

/* Where the lattice is split among ranks, the halo buffer is passed as the table. */
#if SPLIT
#define TABLE_POINTER GLOBAL scalar *
#else
#define TABLE_POINTER const GLOBAL scalar *__restrict
#endif

typedef struct {
    struct arguments arguments;
#if SPLIT
    GLOBAL scalar *table;
#else
    const GLOBAL scalar *table;
#endif
    int member;     /* which of the site's threads this is */
    int site_index; /* which of the block's sites it works on */
#if THREADS_PER_SITE > 1
    SHARED real *exchange;
#endif
#if BLOCKWISE
    GLOBAL real *workspace;
#ifndef BACKEND_CPU
    SHARED real *shared; /* SHARED_REALS for the kernel, then storage for sums */
#endif
#endif
#if REDUCTIONS
    total totals[REDUCTIONS];
#endif
} thread;

/* Runs over those k below `count` that fall to this thread. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the second argument is declared. */
#define FOR_MY_SHARE(self, k, count)                                                                         \
    UNROLL for (int turn = 0, k = (self)->member; turn * THREADS_PER_SITE < (count);                         \
                turn++, k += THREADS_PER_SITE) if (k < (count))
/* NOLINTEND(bugprone-macro-parentheses) */

DEVICE real scalar_argument(const thread *self, int index)
{
    return REAL(self->arguments.scalars[index]);
}

#ifdef SITE_MAP
/* The number, in the whole lattice, of the site in this lane. */
DEVICE long_word get_global_index(const thread *self, site n, unsigned lane)
{
    if (!SPLIT)
        return get_natural_index(get_site_map(), n.outer_site, lane);
    const unsigned global_extent[DIRECTIONS] = GLOBAL_LATTICE;
    const struct outer_site outer_site = get_natural_coordinates(get_site_map(), n.outer_site, lane);
    long_word index = 0;
    FOR_EACH (k, DIRECTIONS)
        index = index * global_extent[DIR_T - k] + self->arguments.counters.origin[DIR_T - k] +
                outer_site.x[DIR_T - k];
    return index;
}

/* Whether this rank holds the last time slice, or the first. */
DEVICE bool is_at_time_edge(const thread *self, bool ahead)
{
    return !(SPLIT >> DIR_T) || self->arguments.counters.origin[DIR_T] == (ahead ? LAST_TIME_ORIGIN : 0);
}

/* Real k of a slot, in a run of `slots` that starts at slot `first`. A GPU's threads read side by side. */
DEVICE GLOBAL real *get_halo_real(GLOBAL real *halo_data, offset first, offset slots, offset slot, int reals,
                                  int k)
{
#ifdef BACKEND_CPU
    (void)slots;
    return halo_data + (first + slot) * (offset)reals + k;
#else
    return halo_data + first * (offset)reals + (offset)k * slots + slot;
#endif
}
#endif

/* One of the matrices that are the same at every site. */
DEVICE matrix table_matrix(const thread *self, int index)
{
    const int first = index * MATRIX_REALS;
    real reals[MATRIX_REALS];
    FOR_EACH (k, MATRIX_REALS)
        reals[k] = REAL(self->table[first + k]);
    return decode(reals, MATRIX_REALS);
}

/* The sum of NC numbers over the site's threads, the same to the last bit on each. Every thread of the block
 * must call it. */
DEVICE void sum_row_over_site(const thread *self, number *row)
{
#if THREADS_PER_SITE > 1
    SHARED real *own_entry = self->exchange + self->member * BLOCK_SITES + self->site_index;
    FOR_EACH (j, NC) {
        own_entry[j * BLOCK] = row[j].re;
        own_entry[(NC + j) * BLOCK] = row[j].im;
    }
    BLOCK_BARRIER();
    FOR_EACH (member, THREADS_PER_SITE) {
        const SHARED real *other_entry = self->exchange + member * BLOCK_SITES + self->site_index;
        FOR_EACH (j, NC) {
            const number term = make_number(other_entry[j * BLOCK], other_entry[(NC + j) * BLOCK]);
            row[j] = member == 0 ? term : plus(row[j], term);
        }
    }
    BLOCK_BARRIER();
#endif
    (void)self, (void)row;
}

DEVICE matrix sum_over_site(const thread *self, matrix m)
{
    FOR_EACH (i, NC)
        sum_row_over_site(self, m.e[i]);
    return m;
}

#if REDUCTIONS
/* The first SUMS slots add. The rest keep the largest of values that are not negative, or a NaN. */
DEVICE double combine(int slot, double a, double b)
{
    if (slot < SUMS)
        return a + b;
    return a > b || a != a ? a : b;
}

DEVICE void reduce(thread *self, site n, int slot, real value)
{
    if (n.active && slot < SUMS)
        self->totals[slot] += WIDEN(value);
    else if (n.active)
        FOR_EACH (lane, LANES)
            LANE(self->totals[slot], lane) = combine(slot, LANE(self->totals[slot], lane), LANE(value, lane));
}
#else
/* The name is undeclared, so that the compiler's message says what is lacking. */
#define reduce(self, n, slot, value) reduce_needs_sums_or_maxima_in_the_description
#endif

#endif
