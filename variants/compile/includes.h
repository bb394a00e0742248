/* Expands #include "..." lines, so that every compiler receives one self-contained source. */
#ifndef VARIANTS_COMPILE_INCLUDES_H
#define VARIANTS_COMPILE_INCLUDES_H

#include "core/error.h"

#include <stdio.h>

enum { MAX_PLUGIN_FILES = 128 };

struct embedded_file {
    const char *path;
    const char *text;
};

/* The embedded device sources and plugin headers. A NULL path ends a list of files. */
extern const struct embedded_file embedded_files[];

/* Returns `preamble` and then each file, to be freed. A header replaces its first #include, so one that two
 * branches of an #if both need must be included before it. `plugin_files` may be NULL. */
char *expand_files(const char *preamble, const struct embedded_file *plugin_files, const char *const *paths,
                   int count, struct error *error);

static inline char *expand_includes(const struct embedded_file *plugin_files, const char *path,
                                    struct error *error)
{
    return expand_files("", plugin_files, &path, 1, error);
}

#endif
