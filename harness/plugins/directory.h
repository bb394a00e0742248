/* The C sources in a --kernel-dir directory. */
#ifndef HARNESS_PLUGINS_DIRECTORY_H
#define HARNESS_PLUGINS_DIRECTORY_H

#include "variants/compile/includes.h"

/* The .c and .h files, sorted by name, with normalized line endings and without comments. */
struct embedded_file *read_plugin_sources(const char *directory, struct error *error);
void free_plugin_sources(struct embedded_file *files);

#endif
