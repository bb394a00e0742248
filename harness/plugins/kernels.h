/* A user's kernels, from the directories that --kernel-dir names. Each .c file describes one, as
 * `quarkmark_kernel`, and is compiled against the embedded headers. */
#ifndef HARNESS_PLUGINS_KERNELS_H
#define HARNESS_PLUGINS_KERNELS_H

#include "variants/kernel.h"

enum { MAX_PLUGIN_KERNELS = 32 };

/* What is loaded stays for the life of the process. */
struct plugin_kernels {
    int count;
    const struct qm_kernel *list[MAX_PLUGIN_KERNELS];
};

/* `compiler` is NULL for cc. It starts neither OpenMP nor a GPU runtime, so the process may still fork. */
bool load_plugin_kernels(struct plugin_kernels *plugins, const char *directory, const char *compiler,
                         struct error *error);

/* Searches `plugins`, which may be NULL, and then the built-in kernels. */
const struct qm_kernel *find_kernel_with_plugins(const struct plugin_kernels *plugins, const char *name,
                                                 struct error *error);

#endif
