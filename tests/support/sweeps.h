/* Small sweeps of the kernels in tests/broken. */
#ifndef TESTS_SUPPORT_SWEEPS_H
#define TESTS_SUPPORT_SWEEPS_H

#define SMALL_CASE " --backend cpu --threads 1 --lattice 2x4x6x8 "

/* Two layouts times three values of recon. The two variants with recon 18 have the kernel's fault. */
#define SIX_VARIANTS SMALL_CASE "--set lanes=1 --set prefetch=0 --set traversal=lexical --set stores=cached "

#endif
