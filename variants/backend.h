/* A backend compiles kernel source, holds memory and runs launches. */
#ifndef VARIANTS_BACKEND_H
#define VARIANTS_BACKEND_H

#include "variants/device/arguments.h"
#include "variants/machine/topology.h"
#include "variants/space/axes.h"

#include <limits.h>
#include <stdlib.h>

enum { NAME_SIZE = 256, FLAGS_SIZE = 2304 };

/* The dialect counts a texture's words in 32 bits, and a texel has up to four. */
enum { MAX_TEXELS = 1 << 30 };

struct device_request {
    int index;
    bool index_given;     /* if not, each MPI rank takes its own GPU */
    int threads;          /* 0 for every processor that this process may use */
    const char *compiler; /* NULL for cc */
    const char *flags;    /* appended to the compiler's */
    bool describe_only; /* open no GPU: the device then serves only to list axes, which do not depend on it */
    const char *architecture; /* open no device, and only compile for this one */
    bool fills_cache;         /* leave in the cache what a node without the compiler needs to use it */
};

/* Identifies a GPU without opening it. An unknown member is empty or 0. */
struct gpu_id {
    char bus_id[32]; /* as in 0000:17:00.0; the MIG instances of a GPU share it */
    char uuid[37];   /* 32 hexadecimal digits in five groups */
    int64_t cache_bytes;
};

void format_gpu_uuid(struct gpu_id *id, const unsigned char bytes[16]);

/* Needs no CUDA library. */
bool nvidia_device_exists();

/* By UUID where both have one, else by bus address. */
bool is_same_gpu(const struct gpu_id *a, const struct gpu_id *b);

struct device {
    const struct backend *backend;
    struct topology *topology;
    void *state;

    /* Identity, as recorded with results. */
    int index;
    int threads; /* that run kernels; 0 unless they are the host's */
    char name[NAME_SIZE];
    char driver[NAME_SIZE];
    char compiler[NAME_SIZE];
    char flags[FLAGS_SIZE];
    char target[NAME_SIZE]; /* the instruction set compiled for */
    bool is_gpu;
    bool is_emulated; /* a test driver, whose clock is no measurement */
    struct gpu_id id; /* of a device of the CUDA driver; else empty */

    /* Capabilities. */
    bool has_doubles;
    bool has_streaming_stores;
    bool uses_host_memory;
    bool locks_host_buffers;
    int vector_bytes, vector_registers;
    int max_block;
    int64_t memory_bytes, max_buffer_bytes, shared_bytes;
    int64_t max_texels;       /* 0 without textures */
    int64_t cache_bytes;      /* of the last level */
    int64_t core_cache_bytes; /* of the second level, for each thread of the cpu backend */
};

struct buffer {
    int64_t bytes;
    void *handle;
};

/* See host_buffer.h. */
struct host_buffer {
    int64_t bytes;
    void *data;
    void *handle; /* the backend's */
};

struct source_buffer {
    const struct buffer *buffer;
    int64_t bytes;   /* in use */
    int texel_bytes; /* 0 unless it is read as a texture */
};

/* Mirrors the dialect's struct of the same name, in either precision. */
struct arguments {
    struct counters counters;
    union {
        float floats[MAX_SCALARS];
        double doubles[MAX_SCALARS];
    };
};

struct launch {
    struct arguments arguments;
    struct source_buffer sources[MAX_SOURCES];
    const struct buffer *targets[MAX_TARGETS];
};

/* The outer sites that each launch visits. A slice is divided into chunks, one for each CPU thread or GPU
 * block, which write their reductions to partials[slice][chunk][slot][lane]. */
struct grid {
    int64_t slices, slice_items, chunks;
    int64_t chunk_partials;
    bool has_workspace; /* the kernel uses the partials as workspace */
    int block;
    enum traversal traversal;
    int64_t tile_items;
};

/* One application. */
struct launch_batch {
    struct program *program;
    struct grid grid;
    size_t argument_bytes;
    int source_count, target_count, launch_count;
    const struct launch *launches;
    const struct buffer *table, *partials;
    const bool *needed_slices; /* NULL, or a flag for each of the grid's slices; the others may be left out */
    int repeats;
    double *seconds; /* null, or gains the device's time for the batch, at the latest in the next `wait` */
    /* The device starts only in the next `wait`, so the time leaves out the host's cost of launching. */
    bool is_held;
};

/* A compiled kernel's use of a multiprocessor. */
struct resources {
    int registers, spill_bytes, stack_bytes, shared_bytes;
    double occupancy;
};

enum mapping { MAP_TO_READ, MAP_TO_OVERWRITE };
enum copy_direction { TO_DEVICE, FROM_DEVICE };

/* Between `begin` and `end`, batches are recorded, untimed, and not run. After a failure, `end` without
 * `is_complete` discards them. */
struct recorder {
    bool (*begin)(const struct device *device, struct error *error);
    struct recording *(*end)(const struct device *device, bool is_complete, struct error *error);
    /* `seconds` is as in a batch. */
    bool (*replay)(const struct device *device, const struct recording *recording, double *seconds,
                   struct error *error);
    void (*free)(const struct device *device, struct recording *recording);
};

struct backend {
    const char *name;
    const char *macro; /* that selects its dialect */
    bool gpu_shaped;
    bool by_directives; /* the system's compiler shapes the launches, and threads cannot work together */
    bool has_register_cap;
    bool textures_may_alias; /* a texture may view a buffer that the launch writes */
    bool has_mpi_pointers;   /* a buffer's handle is a pointer that a GPU-aware MPI accepts */
    int warp_size;
    int max_static_shared_bytes; /* that a kernel may declare */
    int smallest_texel;          /* in bytes */
    size_t state_bytes;          /* of a device's `state`, which is all zero before `open` */

    const struct fourier_library *fourier; /* NULL where it has none */

    /* Whether it is the default on this machine: there is a compute GPU for it, usable or not. */
    bool (*sees_gpu)(void);
    /* NULL, or lists the GPUs by index, without opening them. */
    int (*list_gpus)(struct gpu_id *gpus, int capacity);
    /* `close` may be null, and is called after a failed `open` too. */
    bool (*open)(struct device *device, const struct device_request *request, struct error *error);
    void (*close)(struct device *device);
    /* NULL, or makes the device the calling thread's current one, and restores the one that was. `open`
     * leaves it bound, and `close` needs it so. */
    bool (*bind)(const struct device *device, struct error *error);
    void (*unbind)(const struct device *device);

    /* Many threads may compile at once. */
    struct program *(*compile)(const struct device *device, const char *source, struct error *error);
    void (*release)(const struct device *device, struct program *program);
    /* NULL where the compiler does not report them. */
    struct resources (*resources)(const struct device *device, const struct program *program, int block);

    bool (*allocate)(const struct device *device, struct buffer *buffer, struct error *error);
    void (*free)(const struct device *device, struct buffer *buffer);
    /* The host's view of the first `bytes` of a buffer, until `unmap`. */
    void *(*map)(const struct device *device, const struct buffer *buffer, int64_t bytes,
                 enum mapping mapping, struct error *error);
    bool (*unmap)(const struct device *device, const struct buffer *buffer, void *view, int64_t bytes,
                  enum mapping mapping, struct error *error);
    /* Between the first `bytes` of a buffer and the host's memory. It waits for the end. */
    bool (*copy)(const struct device *device, const struct buffer *buffer, void *host, int64_t bytes,
                 enum copy_direction direction, struct error *error);
    /* NULL, or page-locked host memory, which speeds `copy`. */
    bool (*allocate_locked)(const struct device *device, struct host_buffer *buffer, struct error *error);
    void (*free_locked)(const struct device *device, struct host_buffer *buffer);

    /* Appends the batch to the device's one queue. A timed batch has at most MAX_TIMED_LAUNCHES launches.
     * Copies and mappings are ordered with the queue. */
    bool (*submit)(const struct device *device, const struct launch_batch *batch, struct error *error);
    /* Returns when the queue is empty. Null where `submit` completes the batch itself. */
    bool (*wait)(const struct device *device, struct error *error);
    const struct recorder *recorder; /* null where replaying would cost as much as submitting */
};

enum { BACKENDS = 4, MAX_TIMED_LAUNCHES = 256 };

extern const struct backend cpu_backend, cuda_backend, opencl_backend, offload_backend;
extern const struct backend *const backends[BACKENDS];

const struct backend *find_backend(const char *name, struct error *error);
const struct backend *get_default_backend();

/* Starts OpenMP or a GPU runtime, after which the process must not fork. */
bool device_open(struct device *device, const struct backend *backend, struct topology *topology,
                 const struct device_request *request, struct error *error);
void device_close(struct device *device);

/* `program` may be null. */
void release_program(const struct device *device, struct program *program);

[[nodiscard]] static inline bool wait_for_device(const struct device *device, struct error *error)
{
    return !device->backend->wait || device->backend->wait(device, error);
}

/* For a library, whose caller has its own current device. Both ignore a closed device. */
[[nodiscard]] bool bind_device(const struct device *device, struct error *error);
void unbind_device(const struct device *device);

#endif
