/* Sizes that the Wilson kernels and their host descriptions share. */
#ifndef KERNELS_WILSON_DEVICE_SIZES_H
#define KERNELS_WILSON_DEVICE_SIZES_H

/* The two projected spins that cross a face. */
enum { FACE_REALS = 12 };

#endif
