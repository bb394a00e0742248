/* From a compiler's log to a one-line reason. */
#ifndef VARIANTS_BACKENDS_DIAGNOSTIC_H
#define VARIANTS_BACKENDS_DIAGNOSTIC_H

#include "core/error.h"

#include <string.h>

#define COMPILER_FAILURE "the compiler failed"

static inline bool fail_with_log(const char *summary, const char *log, struct error *error)
{
    const char *line = strstr(log, "error");
    if (!line)
        line = log;
    while (line > log && line[-1] != '\n')
        line--;
    return FAIL(error, CODE_WRONG, "%s: %.*s", summary, (int)strcspn(line, "\n"),
                *line ? line : "no message");
}

#endif
