/* The interface between the emulated driver and a kernel compiled for the host. Valid as both C and C++. */
#ifndef TESTS_EMULATOR_KERNEL_ABI_H
#define TESTS_EMULATOR_KERNEL_ABI_H

enum { EMULATED_WARP_SIZE = 32, EMULATED_MAX_PARAMETERS = 16 };

struct emulated_index {
    unsigned x, y, z;
};

/* The GPU thread that is running, and the driver's services to it. */
struct emulated_thread {
    struct emulated_index thread_index, block_index, block_size, grid_size;
    void (*synchronize_block)(void);
    /* Returns the `value` that `source_lane` passed, once all the lanes of `mask` have called it. */
    unsigned long long (*shuffle)(unsigned mask, unsigned long long value, unsigned source_lane);
};

/* A kernel's texture handle is the address of one. */
struct emulated_texture {
    const char *data;
    unsigned long texel_bytes, texel_count;
};

enum emulated_parameter_kind { EMULATED_VALUE, EMULATED_POINTER, EMULATED_TEXTURE };

struct emulated_parameter {
    enum emulated_parameter_kind kind;
    unsigned long bytes;
};

/* A module exports one, under this name. */
struct emulated_kernel {
    int parameter_count;
    struct emulated_parameter parameters[EMULATED_MAX_PARAMETERS];
    void (*run_thread)(void *const *parameters);
    struct emulated_thread *thread;
    char *shared_begin, *shared_end;
};

/* What the emulated NVRTC returns as a cubin: this header, the real cubin, and a shared object for the host.
 */
struct emulated_image {
    char magic[8];
    unsigned long cubin_bytes, library_bytes;
};

#define EMULATED_IMAGE_MAGIC "emulate"

#endif
