/* Streams, events and the counts of launches and waits. */
#include "tests/emulator/streams.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The version of this function that every driver has. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);

struct operation {
    struct operation *next;
    CUresult (*execute)(void *data);
    double seconds;
    alignas(max_align_t) char data[];
};

enum counter { LAUNCH_COUNTER, WAIT_COUNTER, COUNTER_COUNT };

/* The file is mapped, so the counts of a process that crashes are kept. */
static void increment_counter(enum counter counter)
{
    static atomic_ullong *counters;
    const char *path = getenv("EMULATED_GPU_COUNTS");
    if (!path)
        return;
    if (!counters) {
        const int descriptor = open(path, O_RDWR | O_CLOEXEC);
        if (descriptor < 0 ||
            (counters = mmap(nullptr, COUNTER_COUNT * sizeof *counters, PROT_READ | PROT_WRITE, MAP_SHARED,
                             descriptor, 0)) == MAP_FAILED)
            abort();
        close(descriptor);
    }
    counters[counter]++;
}

void enqueue_operation(struct object *stream, CUresult (*execute)(void *data), const void *data, size_t bytes)
{
    struct operation *operation = calloc(1, sizeof *operation + bytes);
    if (!operation)
        abort();
    operation->execute = execute;
    memcpy(operation->data, data, bytes);
    *(stream->first ? &stream->last->next : &stream->first) = operation;
    stream->last = operation;
}

void enqueue_launch(struct object *stream, CUresult (*execute)(void *data), const void *data, size_t bytes)
{
    enqueue_operation(stream, execute, data, bytes);
    stream->last->seconds = (stream->is_held ? 1 : 11) * EMULATED_KERNEL_SECONDS;
    increment_counter(LAUNCH_COUNTER);
}

static void run_queue(struct object *stream)
{
    struct object *context = stream->context;
    while (stream->first) {
        struct operation *operation = stream->first;
        stream->first = operation->next;
        if (!context->sticky_error)
            context->sticky_error = operation->execute(operation->data);
        context->clock_seconds += operation->seconds;
        free(operation);
    }
    stream->is_held = false;
}

CUresult wait_for_stream(struct object *stream)
{
    const struct object *context = get_current_context();
    increment_counter(WAIT_COUNTER);
    FOR_EACH_OBJECT (other, STREAM)
        if (stream ? other == stream : other->context == context && other->is_blocking)
            run_queue(other);
    return context->sticky_error;
}

static CUresult complete_event(void *data)
{
    struct object *event = *(struct object **)data;
    event->is_complete = true;
    event->event_seconds = event->context->clock_seconds;
    return CUDA_SUCCESS;
}

struct host_call {
    CUhostFn function;
    void *argument;
};

static CUresult call_host_function(void *data)
{
    const struct host_call *call = data;
    call->function(call->argument);
    return CUDA_SUCCESS;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h has another style. */

CUresult cuStreamCreate(CUstream *handle, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    struct object *stream = create_object(STREAM);
    stream->is_blocking = flags == CU_STREAM_DEFAULT;
    *handle = (CUstream)stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream)
{
    ENTER(NEEDS_CONTEXT_TO_RELEASE);
    return destroy_object(__func__, FIND(STREAM, stream));
}

/* The queue is run even where an injected error says that it failed. */
CUresult cuStreamSynchronize(CUstream handle)
{
    LOCK_DRIVER();
    struct object *stream = FIND(STREAM, handle);
    if (stream)
        wait_for_stream(stream);
    RETURN_IF_ERROR(check_call(__func__, NEEDS_CONTEXT));
    REQUIRE(stream);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(!(flags & CU_EVENT_DISABLE_TIMING));
    *event = (CUevent)create_object(EVENT);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    ENTER(NEEDS_CONTEXT_TO_RELEASE);
    return destroy_object(__func__, FIND(EVENT, event));
}

CUresult cuEventRecord(CUevent event_handle, CUstream stream_handle)
{
    ENTER(NEEDS_CONTEXT);
    struct object *event = FIND(EVENT, event_handle);
    struct object *stream = FIND(STREAM, stream_handle);
    REQUIRE(event && stream);
    event->is_complete = false;
    enqueue_operation(stream, complete_event, (const void *)&event, sizeof(struct object *));
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    ENTER(NEEDS_CONTEXT);
    const struct object *first = FIND(EVENT, start);
    const struct object *last = FIND(EVENT, end);
    REQUIRE(first && first->is_complete && last && last->is_complete);
    *milliseconds = (float)(1e3 * (last->event_seconds - first->event_seconds));
    return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void *argument)
{
    ENTER(NEEDS_CONTEXT);
    struct object *stream = FIND(STREAM, handle);
    REQUIRE(stream && function);
    enqueue_operation(stream, call_host_function, &(struct host_call){function, argument},
                      sizeof(struct host_call));
    stream->is_held = true;
    return CUDA_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
