/* The emulator's handles, and the checks that every call shares. */
#ifndef TESTS_EMULATOR_CONTRACT_H
#define TESTS_EMULATOR_CONTRACT_H

#include "tests/emulator/emulator.h"
#include "tests/emulator/kernel_abi.h"

#include <cuda.h>

enum object_kind {
    UNUSED,
    CONTEXT,
    MEMORY,
    MODULE,
    TEXTURE,
    STREAM,
    EVENT,
    LOCKED_PAGES,
    FFT_PLAN,
    GRAPH,
    EXECUTABLE_GRAPH
};

/* A handle is its object's address, except for device memory. */
struct object {
    enum object_kind kind;
    struct object *context; /* that owns it; a context owns itself */
    CUdeviceptr address;    /* of memory, of locked pages, or of what a texture views */
    size_t bytes;
    union {
        struct {
            CUdevice device;
            int retain_count;
            CUresult sticky_error; /* of a kernel, which every later call returns */
            double clock_seconds;
        };
        struct {
            void *library;
            int library_descriptor;
            const struct emulated_kernel *kernel;
            unsigned block_size;
        };
        struct {
            bool is_blocking; /* it is ordered with the null stream, and so with the synchronous copies */
            bool is_held;     /* by a queued host function */
            struct operation *first, *last;
        };
        struct {
            bool is_complete;
            double event_seconds;
        };
        struct {
            struct queued_launch *nodes;
            size_t node_count;
        };
        struct emulated_texture texture;
        struct fft_plan *fft_plan;
    };
};

constexpr int MAX_OBJECTS = 1024;
extern struct object objects[MAX_OBJECTS];

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define FOR_EACH_OBJECT(name, expected_kind)                                                                 \
    for (struct object *name = objects; name < objects + MAX_OBJECTS; name++)                                \
        if (name->kind == (expected_kind))
/* NOLINTEND(bugprone-macro-parentheses) */

extern bool is_initialized;

/* The top of the calling thread's stack of contexts, or null. */
struct object *get_current_context(void);

/* The value of the environment variable EMULATED_GPU_`name`. */
long long get_setting(const char *name, long long fallback);

CUresult report_violation(const char *function, const char *rule);

/* In the current context. */
struct object *create_object(enum object_kind kind);

/* Null unless it is live, of this kind, and a context or in the current one. */
struct object *find_object(enum object_kind kind, unsigned long long handle);
#define FIND(kind, handle) find_object(kind, (uintptr_t)(handle))

/* Fails if `object` is null, or if work that may use it is queued. It then stays as it is. */
CUresult check_destroyable(const char *function, const struct object *object);

/* check_destroyable, and then frees the handle. */
CUresult destroy_object(const char *function, struct object *object);

/* A call that releases a handle succeeds after a sticky error too, so that leaks are still found. */
enum precondition { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT_TO_RELEASE, NEEDS_CONTEXT };

/* Returns a violation, a sticky error or an injected error, if there is one. */
CUresult check_call(const char *function, enum precondition precondition);

/* One call runs at a time. The lock is recursive. */
int lock_driver(void);
void unlock_driver(const int *guard);

#define LOCK_DRIVER() [[gnu::cleanup(unlock_driver), maybe_unused]] const int guard = lock_driver()

#define RETURN_IF_ERROR(call)                                                                                \
    do {                                                                                                     \
        const CUresult call_result = (call);                                                                 \
        if (call_result != CUDA_SUCCESS)                                                                     \
            return call_result;                                                                              \
    } while (0)

/* Begins every function of the API. */
#define ENTER(precondition)                                                                                  \
    LOCK_DRIVER();                                                                                           \
    RETURN_IF_ERROR(check_call(__func__, precondition))

#define REQUIRE(rule)                                                                                        \
    do {                                                                                                     \
        if (!(rule))                                                                                         \
            return report_violation(__func__, #rule);                                                        \
    } while (0)

#endif
