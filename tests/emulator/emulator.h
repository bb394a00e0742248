/* An emulated NVIDIA driver, NVRTC and cuFFT, which run the cuda backend's kernels on the host.
 *
 * It checks the driver API's contract. A violation is printed and fails the call, and a process that ends
 * with one, or with a live handle, exits with status 99.
 *
 *     EMULATED_GPU_FAIL=cuMemAlloc:2    that function returns that error
 *     EMULATED_GPU_FAIL=cuMemAlloc:2:5  only on its fifth call in the process
 *     EMULATED_GPU_COUNTS=FILE          all processes add to its two 64-bit counts: launches, waits
 *     EMULATED_GPU_COPIES=FILE          gains a line for each copy: bytes, and "locked" or "pageable"
 *
 * EMULATED_GPU_DEVICES, _VERSION, _ARCHITECTURE, _MEMORY, _TEXELS and _CACHE describe the machine. With
 * EMULATED_GPU_MIG=1 the devices are instances of one card, and share its bus address. */
#ifndef TESTS_EMULATOR_EMULATOR_H
#define TESTS_EMULATOR_EMULATOR_H

/* On the emulator's clock a kernel takes this long, and ten times as long to launch unless a host function
 * holds its stream. */
constexpr double EMULATED_KERNEL_SECONDS = 1e-3;

/* The number of violations since the last call, which then no longer affect the exit status. */
int emulator_take_violations(void);
int emulator_count_handles(void);

#endif
