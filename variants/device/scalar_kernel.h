/* One block adds the partial sums of the launch before it, in a fixed order, into device scalars. One thread
 * then runs the scalar instructions that the host has queued since. */
#include "variants/device/arguments.h"
#include "variants/device/base.h"
#include "variants/device/gpu_block.h"

#ifdef BACKEND_OPENCL
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define SCALARS_FUNCTION DEVICE
#define SCALARS_POINTER GLOBAL double *
#include "core/device_scalars.h"

struct arguments {
    struct counters counters;
    double words[MAX_SCALARS];
};

ENTRY kernel_entry(struct arguments arguments, GLOBAL double *scalars, const GLOBAL double *partials)
{
    DECLARE_SHARED double tree[MAX_SUMS * BLOCK];
    const unsigned thread = THREAD_INDEX;
    const unsigned columns = (unsigned)arguments.words[PARTIAL_COLUMNS];
    const unsigned sum_count = (unsigned)arguments.words[SUM_COUNT];
    for (unsigned column = 0; column < sum_count; column++) {
        double sum = 0;
        for (long_word row = thread; row < (long_word)arguments.words[PARTIAL_ROWS]; row += BLOCK)
            sum += partials[row * columns + column];
        tree[column * BLOCK + thread] = sum;
    }
    for (unsigned width = BLOCK / 2; width > 0; width /= 2) {
        BLOCK_BARRIER();
        FOR_EACH (column, MAX_SUMS)
            if (thread < width && (unsigned)column < sum_count)
                tree[column * BLOCK + thread] += tree[column * BLOCK + thread + width];
    }
    if (thread > 0)
        return;
    GLOBAL double *sums = scalars + (unsigned)arguments.words[SUM_DESTINATION];
    for (unsigned column = 0; column < sum_count + sum_count % 2; column++)
        sums[column] = column < sum_count ? tree[column * BLOCK] : 0;
    for (int k = FIRST_INSTRUCTION_WORD; k < MAX_SCALARS && arguments.words[k] != 0; k++) {
        const int word = (int)arguments.words[k];
        struct scalar_instruction instruction = {word >> 24, word >> 16 & 255, word >> 8 & 255, word & 255,
                                                 0};
        if (instruction.operation == SCALAR_SET)
            instruction.value = arguments.words[++k];
        execute_scalar_instruction(scalars, instruction);
    }
}
