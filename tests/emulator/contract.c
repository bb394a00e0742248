#include "tests/emulator/contract.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct object objects[MAX_OBJECTS];
bool is_initialized;

static int violation_count;
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

int lock_driver(void)
{
    return pthread_mutex_lock(&mutex);
}

void unlock_driver([[maybe_unused]] const int *guard)
{
    pthread_mutex_unlock(&mutex);
}

long long get_setting(const char *name, long long fallback)
{
    char variable[64];
    snprintf(variable, sizeof variable, "EMULATED_GPU_%s", name);
    const char *text = getenv(variable);
    return text ? strtoll(text, nullptr, 10) : fallback;
}

CUresult report_violation(const char *function, const char *rule)
{
    fprintf(stderr, "emulated driver: %s requires %s\n", function, rule);
    violation_count++;
    return CUDA_ERROR_INVALID_VALUE;
}

/* The variable names the function without its version suffix. */
static CUresult get_injected_error(const char *function)
{
    static long call_count;
    const char *plan = getenv("EMULATED_GPU_FAIL");
    const size_t length = strcspn(function, "_");
    if (!plan || strncmp(plan, function, length) != 0 || plan[length] != ':')
        return CUDA_SUCCESS;
    char *end = nullptr;
    const CUresult result = (CUresult)strtol(plan + length + 1, &end, 10);
    return *end != ':' || ++call_count == strtol(end + 1, nullptr, 10) ? result : CUDA_SUCCESS;
}

CUresult check_call(const char *function, enum precondition precondition)
{
    static pid_t owner;
    if (is_initialized && owner && owner != getpid())
        return report_violation(function, "no fork after cuInit");
    owner = getpid();
    if (precondition >= NEEDS_INIT && !is_initialized)
        return report_violation(function, "cuInit first");
    const struct object *context = get_current_context();
    if (precondition >= NEEDS_CONTEXT_TO_RELEASE && !(context && context->kind == CONTEXT))
        return report_violation(function, "a live context that is current on this thread");
    return precondition == NEEDS_CONTEXT && context->sticky_error ? context->sticky_error
                                                                  : get_injected_error(function);
}

struct object *create_object(enum object_kind kind)
{
    FOR_EACH_OBJECT (object, UNUSED) {
        *object = (struct object){.kind = kind, .context = kind == CONTEXT ? object : get_current_context()};
        return object;
    }
    report_violation("a process", "fewer live handles");
    abort();
}

struct object *find_object(enum object_kind kind, unsigned long long handle)
{
    FOR_EACH_OBJECT (object, kind)
        if ((kind == MEMORY ? object->address : (uintptr_t)object) == handle)
            return kind == CONTEXT || object->context == get_current_context() ? object : nullptr;
    return nullptr;
}

CUresult check_destroyable(const char *function, const struct object *object)
{
    if (!object)
        return report_violation(function, "a live handle of the current context");
    FOR_EACH_OBJECT (stream, STREAM)
        if (stream->context == object->context && stream->first)
            return report_violation(function, "that queued work is waited for first");
    return CUDA_SUCCESS;
}

CUresult destroy_object(const char *function, struct object *object)
{
    RETURN_IF_ERROR(check_destroyable(function, object));
    memset(object, 0, sizeof *object);
    return CUDA_SUCCESS;
}

int emulator_take_violations(void)
{
    const int count = violation_count;
    violation_count = 0;
    return count;
}

int emulator_count_handles(void)
{
    int count = MAX_OBJECTS;
    FOR_EACH_OBJECT (object, UNUSED)
        count--;
    return count;
}

[[gnu::destructor]] static void check_at_exit(void)
{
    if (emulator_count_handles())
        report_violation("exit", "that every handle is released");
    if (violation_count)
        _exit(99);
}
