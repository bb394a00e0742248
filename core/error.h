/* Errors are returned, never printed: a function that can fail returns false (or NULL) and fills one in. */
#ifndef CORE_ERROR_H
#define CORE_ERROR_H

#include "core/common.h"

#include <stdlib.h>

/* The values are the command's exit codes. */
enum status_code {
    CODE_SUCCESS = 0,
    CODE_SLOWER = 1,
    CODE_BAD_INPUT = 2,
    CODE_WRONG = 3,
    CODE_INCONCLUSIVE = 4,
    CODE_UNAVAILABLE = 5,
};

enum { MESSAGE_SIZE = 1024 };

struct error {
    enum status_code status_code;
    char message[MESSAGE_SIZE];
};

/* The message becomes one line: control characters, which may come from a file, turn into spaces. */
__attribute__((format(printf, 3, 4))) void set_error(struct error *error, enum status_code status_code,
                                                     const char *format, ...);

/* Prepends "CONTEXT: " to the message. */
__attribute__((format(printf, 2, 3))) void prefix_error(struct error *error, const char *format, ...);

#define FAIL(error, status_code, ...) (set_error(error, status_code, __VA_ARGS__), false)
#define FAIL_WITH_NULL(error, ...) (set_error(error, __VA_ARGS__), nullptr)
#define FAIL_WITH_PREFIX(error, ...) (prefix_error(error, __VA_ARGS__), false)
#define OUT_OF_MEMORY(error) FAIL(error, CODE_UNAVAILABLE, "out of memory")

/* calloc, with the error filled in on failure. */
void *allocate_zeroed(size_t count, size_t size, struct error *error);

/* Before the declaration of a pointer to heap memory, which is then freed at the end of its scope. */
#define AUTO_FREE [[gnu::cleanup(free_at_scope_exit)]]

static inline void free_at_scope_exit(void *pointer_address)
{
    free(*(void **)pointer_address);
}

/* The more severe of two status codes, which is the one that a command exits with. */
enum status_code get_worse_status(enum status_code a, enum status_code b);

/* Copies `other` to `error` if its status is the more severe. */
static inline void keep_worse_error(struct error *error, const struct error *other)
{
    if (get_worse_status(error->status_code, other->status_code) != error->status_code)
        *error = *other;
}

#endif
