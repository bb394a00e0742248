/* The workspace of SAP's block solver, accessed a number at a time. Each row covers one parity of the block,
 * and an even site shares its index in a row with an odd site. */
#ifndef KERNELS_WILSON_DEVICE_WORKSPACE_H
#define KERNELS_WILSON_DEVICE_WORKSPACE_H

#include "kernels/wilson/device_clover_term.h"
#include "variants/device/block_thread.h"

/* Neighbours read the first two, which are numbered by parity, as are the two of the correction. */
enum { RESIDUAL, PARTNER, CORRECTION, PRODUCT = CORRECTION + 2, ROWS };

/* A GPU thread that has one site of each parity keeps the other rows in registers. */
#define IN_REGISTERS (SITES_PER_PASS > 1 && PARITY_SITES <= SITES_PER_PASS)

typedef struct {
    spinor row[ROWS - CORRECTION];
} registers;

#define STRIDED(k) ((offset)(k) * WORKSPACE_STRIDE)

DEVICE number load_common(const thread *self, unsigned row, site n, int k)
{
    return make_number((COMMON_ROWS(self) + get_workspace_offset(n, row, SPINOR_REALS))[STRIDED(k + k)],
                       (COMMON_ROWS(self) + get_workspace_offset(n, row, SPINOR_REALS))[STRIDED(k + k + 1)]);
}

DEVICE void store_common(const thread *self, unsigned row, site n, int k, number z)
{
    (COMMON_ROWS(self) + get_workspace_offset(n, row, SPINOR_REALS))[STRIDED(k + k)] = z.re;
    (COMMON_ROWS(self) + get_workspace_offset(n, row, SPINOR_REALS))[STRIDED(k + k + 1)] = z.im;
}

/* The row must be a constant. */
DEVICE number load_private(const thread *self, const registers *state, unsigned row, site n, int k)
{
    if (IN_REGISTERS)
        return state->row[row - CORRECTION].e[k / NC].e[k % NC];
    return make_number((self->workspace + get_workspace_offset(n, row, SPINOR_REALS))[STRIDED(k + k)],
                       (self->workspace + get_workspace_offset(n, row, SPINOR_REALS))[STRIDED(k + k + 1)]);
}

DEVICE void store_private(const thread *self, registers *state, unsigned row, site n, int k, number z)
{
    if (IN_REGISTERS) {
        state->row[row - CORRECTION].e[k / NC].e[k % NC] = z;
        return;
    }
    (self->workspace + get_workspace_offset(n, row, SPINOR_REALS))[STRIDED(k + k)] = z.re;
    (self->workspace + get_workspace_offset(n, row, SPINOR_REALS))[STRIDED(k + k + 1)] = z.im;
}

/* A CPU's rows hold whole spinors. A GPU gathers one in `copy`. */
DEVICE const spinor *view_row(const thread *self, const registers *state, unsigned row, unsigned parity,
                              site n, spinor *copy)
{
#ifdef BACKEND_CPU
    (void)state, (void)copy;
    return (const spinor *)(self->workspace + get_workspace_offset(n, row + parity, SPINOR_REALS));
#else
    FOR_EACH (k, SPINS * NC)
        copy->e[k / NC].e[k % NC] = row < CORRECTION ? load_common(self, row + parity, n, k)
                                    : parity         ? load_private(self, state, row + 1, n, k)
                                                     : load_private(self, state, row, n, k);
    return copy;
#endif
}

/* For the hopping term: the first real of a neighbour. */
#if SHARED_REALS
typedef const SHARED real *operand;
#else
typedef const GLOBAL real *operand;
#endif

#include "kernels/wilson/device_hop.h"

/* A CPU's first two rows hold the block's outer sites in the same order as fields. */
DEVICE operand get_hop_operand(const thread *self, source field, site m, int mu)
{
    (void)field, (void)mu;
#ifdef BACKEND_CPU
    operand first =
        (operand)((const scalar *)self->workspace +
                  (m.index - m.outer_site.block * count_outer_sites(get_site_map()) * LANES) * SPINOR_REALS);
    MAKE_POINTER_OPAQUE(first);
    return first;
#else
    return COMMON_ROWS(self) + get_workspace_offset(m, get_outer_parity(m.outer_site), SPINOR_REALS);
#endif
}

DEVICE real get_operand_real(const thread *self, const operand *psi, int k)
{
    (void)self;
    return (*psi)[STRIDED(k)];
}

DEVICE real get_operand_scale(const operand *psi)
{
    (void)psi;
    return REAL(1);
}

#endif
