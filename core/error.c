#include "core/error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void set_error(struct error *error, enum status_code status_code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status_code = status_code;
    for (char *c = error->message; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = ' ';
}

void prefix_error(struct error *error, const char *format, ...)
{
    const struct error cause = *error;
    char context[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    set_error(error, cause.status_code, "%s: %s", context, cause.message);
}

void *allocate_zeroed(size_t count, size_t size, struct error *error)
{
    void *memory = calloc(MAX(count, 1), size);
    if (!memory)
        set_error(error, CODE_UNAVAILABLE, "out of memory");
    return memory;
}

enum status_code get_worse_status(enum status_code a, enum status_code b)
{
    static const int severity[] = {
        [CODE_SUCCESS] = 0,     [CODE_INCONCLUSIVE] = 1, [CODE_SLOWER] = 2,
        [CODE_UNAVAILABLE] = 3, [CODE_WRONG] = 4,        [CODE_BAD_INPUT] = 5,
    };
    return severity[a] >= severity[b] ? a : b;
}
