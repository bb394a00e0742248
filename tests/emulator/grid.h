/* Runs a launch on the calling thread: its blocks in turn, and a block's threads as fibers. */
#ifndef TESTS_EMULATOR_GRID_H
#define TESTS_EMULATOR_GRID_H

#include "tests/emulator/kernel_abi.h"

#include <cuda.h>

constexpr unsigned MAX_BLOCK_SIZE = 1024;

/* An invalid memory access, a trap, and a barrier that some thread does not reach each end the launch with an
 * error. */
CUresult run_grid(const struct emulated_kernel *kernel, void *const *parameters, unsigned grid_size,
                  unsigned block_size);

#endif
