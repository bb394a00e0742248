/* The system's C compiler, which builds kernels as shared objects. */
#ifndef VARIANTS_BACKENDS_SYSTEM_COMPILER_H
#define VARIANTS_BACKENDS_SYSTEM_COMPILER_H

#include "core/text.h"
#include "variants/backend.h"

/* The flags for one kind of shared object, besides the common ones. */
struct compiler_config {
    const char *gcc_flags, *clang_flags;
    const char *libraries; /* a constant */
    bool any_processor;    /* its host code need not be fast, and should run on every node */
};

struct system_compiler {
    const char *libraries;
    char command[NAME_SIZE + FLAGS_SIZE];
    struct digest identity; /* of the command and its predefined macros */
    bool is_absent;         /* this node has only what `cache fill` compiled */
};

/* Also fills in the device's compiler, flags, target and vector width. */
bool system_compiler_open(struct system_compiler *compiler, struct compiler_config config,
                          struct device *device, const struct device_request *request, struct error *error);

/* Opens the shared object in the cache, compiling it if it is not there. Release it with dlclose. */
void *system_compiler_load(const struct system_compiler *compiler, const char *source, struct error *error);

/* A program of the cpu or offload backend. */
struct program {
    void *library, *entry;
};
struct program *load_shared_program(const struct system_compiler *compiler, const char *source,
                                    struct error *error);
void release_shared_program(const struct device *device, struct program *program);

#endif
