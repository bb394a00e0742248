#ifndef KERNELS_CEILINGS_DEVICE_SIZES_H
#define KERNELS_CEILINGS_DEVICE_SIZES_H

enum {
    BLOCK_REALS = 8,
    TRIAD_BLOCKS = 3, /* 24 reals a site, the size of a Wilson spinor */
    CHAINS = 12,      /* enough independent operations to fill two pipelines, few enough for 16 registers */
    CHAIN_STEPS = 512,
};

#endif
