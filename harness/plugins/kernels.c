#include "harness/plugins/kernels.h"

#include "harness/plugins/description.h"
#include "harness/plugins/directory.h"
#include "kernels/list.h"
#include "variants/backends/system_compiler.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>

#define SYMBOL "quarkmark_kernel"

/* Names that commands accept instead of a kernel name. */
static const char *const reserved_names[] = {"solve", "gauge-fix", "gauge-generate"};

const struct qm_kernel *find_kernel_with_plugins(const struct plugin_kernels *plugins, const char *name,
                                                 struct error *error)
{
    char known[MESSAGE_SIZE] = "";
    const int plugin_count = plugins ? plugins->count : 0;
    for (int i = 0; i < plugin_count || kernel_list[i - plugin_count]; i++) {
        const struct qm_kernel *kernel = i < plugin_count ? plugins->list[i] : kernel_list[i - plugin_count];
        if (is_same_name(name, kernel->name))
            return kernel;
        append_text(known, sizeof known, "%s%s", *known ? ", " : "", kernel->name);
    }
    set_error(error, CODE_BAD_INPUT, "unknown kernel '%.100s': the kernels are %s%s", name, known,
              !plugins || plugin_count ? "" : "; one of your own needs --kernel-dir");
    return nullptr;
}

static bool check_name(const struct plugin_kernels *plugins, const char *name, struct error *error)
{
    bool taken = find_kernel_with_plugins(plugins, name, &(struct error){}) != nullptr;
    for (int i = 0; i < COUNT_OF(reserved_names); i++)
        taken |= is_same_name(name, reserved_names[i]);
    return !taken || FAIL(error, CODE_BAD_INPUT, "the name %s is taken: give the kernel another", name);
}

static const struct qm_kernel *compile_description(const struct system_compiler *compiler,
                                                   const struct embedded_file *files, const char *name,
                                                   struct error *error)
{
    AUTO_FREE char *source = expand_includes(files, name, error);
    void *library = source ? system_compiler_load(compiler, source, error) : nullptr;
    if (!library && error->status_code == CODE_WRONG)
        error->status_code = CODE_BAD_INPUT;
    const struct qm_kernel *kernel = library ? dlsym(library, SYMBOL) : nullptr;
    if (library && !kernel)
        set_error(error, CODE_BAD_INPUT,
                  "%s does not define `const struct qm_kernel " SYMBOL
                  "`: each .c file describes one kernel, and other code belongs in headers",
                  name);
    return kernel;
}

static bool add_kernel(struct plugin_kernels *plugins, const struct system_compiler *compiler,
                       const struct embedded_file *files, const char *name, struct error *error)
{
    if (plugins->count == MAX_PLUGIN_KERNELS)
        return FAIL(error, CODE_BAD_INPUT, "a command takes at most %d kernels of your own",
                    MAX_PLUGIN_KERNELS);
    const struct qm_kernel *described = compile_description(compiler, files, name, error);
    struct qm_kernel *kernel = described ? allocate_zeroed(1, sizeof *kernel, error) : nullptr;
    if (!kernel)
        return false;
    *kernel = *described;
    kernel->files = files;
    if (description_complete(kernel, error) && check_name(plugins, kernel->name, error)) {
        plugins->list[plugins->count++] = kernel;
        return true;
    }
    free(kernel);
    return FAIL_WITH_PREFIX(error, "%s", name);
}

/* The user's --cflags are left out, so that they cannot change the reference too. */
static bool add_kernels(struct plugin_kernels *plugins, const struct embedded_file *files,
                        const char *program, struct error *error)
{
#define STRICT "-D_GNU_SOURCE -Werror=implicit-function-declaration -Werror=incompatible-pointer-types"
    const struct compiler_config config = {STRICT, STRICT, "-Wl,-Bsymbolic -lm", .any_processor = true};
    const struct device_request request = {.compiler = program, .fills_cache = true};
    struct system_compiler compiler;
    if (!system_compiler_open(&compiler, config, &(struct device){}, &request, error))
        return false;
    const int before = plugins->count;
    for (const struct embedded_file *file = files; file->path; file++)
        if (fnmatch("*.c", file->path, 0) == 0 && !add_kernel(plugins, &compiler, files, file->path, error))
            return false;
    return plugins->count > before || FAIL(error, CODE_BAD_INPUT, "there is no .c file to describe a kernel");
}

bool load_plugin_kernels(struct plugin_kernels *plugins, const char *directory, const char *compiler,
                         struct error *error)
{
    const int before = plugins->count;
    struct embedded_file *files = read_plugin_sources(directory, error);
    if (files && add_kernels(plugins, files, compiler, error))
        return true;
    while (plugins->count > before)
        free((void *)plugins->list[--plugins->count]);
    free_plugin_sources(files);
    return FAIL_WITH_PREFIX(error, "--kernel-dir %.200s", directory);
}
