#include "variants/backends/system_compiler.h"

#include "variants/backends/diagnostic.h"
#include "variants/compile/cache.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#define COMMON_FLAGS "-O2 -std=gnu11 -fPIC -ffp-contract=fast -fno-math-errno -fno-stack-protector"

/* Never "native", so that the flags state what a cached kernel needs. Each is a superset of those before. */
#ifdef __x86_64__
static const char *const target_flags[] = {"-march=x86-64", "-march=x86-64-v2", "-march=x86-64-v3",
                                           "-march=x86-64-v4"};
#define TARGET_NAMES "x86-64, x86-64-v2, x86-64-v3 (AVX2) or x86-64-v4 (AVX-512)"
#else
static const char *const target_flags[] = {""};
#define TARGET_NAMES "not needed on this processor"
#endif

static int detect_host_target()
{
#ifdef __x86_64__
    return __builtin_cpu_supports("x86-64-v4")   ? 3
           : __builtin_cpu_supports("x86-64-v3") ? 2
           : __builtin_cpu_supports("x86-64-v2") ? 1
                                                 : 0;
#else
    return 0;
#endif
}

static bool choose_target(const char *name, int *target, struct error *error)
{
    *target = detect_host_target();
    if (!name)
        return true;
    for (*target = 0; *target < COUNT_OF(target_flags); ++*target) {
        const char *equals = strchr(target_flags[*target], '=');
        if (equals && is_same_name(name, equals + 1))
            return true;
    }
    return FAIL(error, CODE_BAD_INPUT, "--arch %.60s: expected sm_NN for a GPU, and otherwise " TARGET_NAMES,
                name);
}

static char *read_descriptor(int descriptor)
{
    const off_t size = lseek(descriptor, 0, SEEK_END);
    char *text = size < 0 ? nullptr : calloc((size_t)size + 1, 1);
    if (!text || pread(descriptor, text, (size_t)size, 0) == size)
        return text;
    free(text);
    return nullptr;
}

static bool spawn_and_wait(char *const *words, int input, int output, bool *succeeded, struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    pid_t child = 0;
    const int cause = posix_spawnp(&child, words[0], &actions, nullptr, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (cause)
        return FAIL(error, CODE_UNAVAILABLE,
                    "cannot run the C compiler '%s': %s; install one or name it with --cc", words[0],
                    strerror(cause));
    int status = 0;
    /* A library's caller may handle signals, or have its children reaped. */
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child)
        return FAIL(error, CODE_UNAVAILABLE, "cannot wait for the C compiler, as when SIGCHLD is ignored: %s",
                    strerror(errno));
    *succeeded = status == 0;
    return true;
}

/* Runs the compiler on `source` and returns all that it printed, to be freed. The words of `command` are
 * split as a shell would split them; `destination` is one word. */
static char *run_compiler(const char *command, const char *mode, const char *destination, const char *source,
                          struct error *error)
{
    char line[2 * sizeof(struct system_compiler)];
    snprintf(line, sizeof line, "%s -x c - %s -o destination", command, mode);
    wordexp_t words;
    int split_error = 0;
#pragma omp critical(wordexp)
    split_error = wordexp(line, &words, WRDE_NOCMD);
    if (split_error)
        return FAIL_WITH_NULL(error, CODE_BAD_INPUT,
                              "--cc or --cflags has an open quote or an unquoted shell operator");
    char *placeholder = words.we_wordv[words.we_wordc - 1];
    words.we_wordv[words.we_wordc - 1] = (char *)destination;

    const int input = memfd_create("source", MFD_CLOEXEC);
    const int output = memfd_create("log", MFD_CLOEXEC);
    char *log = nullptr;
    bool succeeded = false;
    if (output < 0 || pwrite(input, source, strlen(source), 0) != (ssize_t)strlen(source))
        set_error(error, CODE_UNAVAILABLE, "cannot pass a kernel to the compiler: %s", strerror(errno));
    else if (spawn_and_wait(words.we_wordv, input, output, &succeeded, error) &&
             !(log = read_descriptor(output)))
        set_error(error, CODE_UNAVAILABLE, "cannot read the compiler's output");
    if (log && !succeeded) {
        if (strstr(log, strerror(ENOSPC)) || strstr(log, strerror(EDQUOT)))
            set_error(error, CODE_BAD_INPUT,
                      "the compiler cannot write: the disk or quota of the compile cache (XDG_CACHE_HOME) or "
                      "of TMPDIR is full");
        else
            fail_with_log(COMPILER_FAILURE, log, error);
        free(log);
        log = nullptr;
    }
    close(input);
    close(output);
    words.we_wordv[words.we_wordc - 1] = placeholder;
    wordfree(&words);
    return log;
}

static const char *find_macro_value(const char *macros, const char *name)
{
    char line[64];
    snprintf(line, sizeof line, "#define %s ", name);
    const char *found = strstr(macros, line);
    return found ? found + strlen(line) : nullptr;
}

static void describe_target(struct device *device, const char *macros)
{
    static const struct {
        const char *macro, *name;
        int vector_bytes, vector_registers;
    } targets[] = {
        {"__AVX512VL__", "AVX-512", 64, 32}, {"__AVX2__", "AVX2", 32, 16}, {"__SSE2__", "SSE", 16, 16},
        {"__ARM_NEON", "NEON", 16, 32},      {nullptr, "generic", 16, 16},
    };
    int i = 0;
    while (targets[i].macro && !find_macro_value(macros, targets[i].macro))
        i++;
    snprintf(device->target, sizeof device->target, "%s", targets[i].name);
    device->vector_bytes = targets[i].vector_bytes;
    device->vector_registers = targets[i].vector_registers;
    device->has_streaming_stores = find_macro_value(macros, "__x86_64__") != nullptr;
}

/* The compiler's predefined macros, to be freed. Where it cannot be run, they are those that `cache fill`
 * left for the newest target that this processor has, which `target` then becomes. */
static char *query_macros(struct system_compiler *compiler, const char *program, const char *extra,
                          int *target, struct error *error)
{
    snprintf(compiler->command, sizeof compiler->command, "%s %s %s", program, target_flags[*target], extra);
    char *macros = run_compiler(compiler->command, "-dM -E", "-", "", error);
    compiler->is_absent = !macros;
    for (; compiler->is_absent && *target >= 0; --*target) {
        snprintf(compiler->command, sizeof compiler->command, "%s %s %s", program, target_flags[*target],
                 extra);
        if ((macros = cache_recall_compiler(compiler->command)))
            break;
    }
    return macros;
}

bool system_compiler_open(struct system_compiler *compiler, struct compiler_config config,
                          struct device *device, const struct device_request *request, struct error *error)
{
    const char *program = request->compiler ? request->compiler : "cc";
    const char *extra = request->flags ? request->flags : "";
    if (strlen(program) >= NAME_SIZE || strlen(extra) >= FLAGS_SIZE - 2 * NAME_SIZE)
        return FAIL(error, CODE_BAD_INPUT, "--cc is limited to %d characters, and --cflags to %d",
                    NAME_SIZE - 1, FLAGS_SIZE - 2 * NAME_SIZE - 1);
    int target = 0;
    if (!config.any_processor && !choose_target(request->architecture, &target, error))
        return false;
    AUTO_FREE char *macros = query_macros(compiler, program, extra, &target, error);
    const char *version = macros ? find_macro_value(macros, "__VERSION__") : nullptr;
    if (!version) {
        if (macros)
            set_error(error, CODE_UNAVAILABLE, "'%s' does not answer as gcc or clang would", program);
        else if (error->status_code == CODE_WRONG)
            error->status_code = *extra ? CODE_BAD_INPUT : CODE_UNAVAILABLE;
        return false;
    }
    if (request->fills_cache && !cache_remember_compiler(compiler->command, macros, error))
        return false;
    const bool clang = find_macro_value(macros, "__clang__") != nullptr;
    snprintf(device->compiler, sizeof device->compiler, "%s%.*s%s", clang ? "" : "gcc ",
             (int)strcspn(version + 1, "\""), version + 1,
             strstr(program, " -") ? strstr(program, " -") : "");
    snprintf(device->flags, sizeof device->flags, COMMON_FLAGS " %s %s%s%s",
             clang ? config.clang_flags : config.gcc_flags, target_flags[target], *extra ? " " : "", extra);
    snprintf(compiler->command, sizeof compiler->command, "%s %s", program, device->flags);
    compiler->libraries = config.libraries;
    describe_target(device, macros);
    compiler->identity = digest_strings(compiler->command, macros, nullptr);
    return true;
}

static bool build_shared_object(const struct system_compiler *compiler, const char *source,
                                char path[PATH_MAX], struct error *error)
{
    char temporary[PATH_MAX];
    size_t size = 0;
    if (!get_cache_path(digest_strings(compiler->identity.text, source, nullptr), "so", path, error) ||
        !format_path(temporary, error, "%s.XXXXXX", path))
        return false;
    AUTO_FREE char *object = cache_load(path, &size);
    if (object)
        return true;
    if (compiler->is_absent)
        return fail_with_cache_miss("C compiler", error);
    const int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(error, CODE_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    close(descriptor);
    char mode[NAME_SIZE];
    snprintf(mode, sizeof mode, "-pipe -shared %s", compiler->libraries);
    AUTO_FREE char *log = run_compiler(compiler->command, mode, temporary, source, error);
    /* A fault of the source is reported with a line number. Any other is the toolchain's or the machine's. */
    if (!log && error->status_code == CODE_WRONG && fnmatch("*:[0-9]*: *error*", error->message, 0) != 0)
        error->status_code = CODE_UNAVAILABLE;
    object = log ? read_file(temporary, &size, error) : nullptr;
    unlink(temporary);
    return object && cache_store(path, object, size, error);
}

void *system_compiler_load(const struct system_compiler *compiler, const char *source, struct error *error)
{
    char path[PATH_MAX];
    if (!build_shared_object(compiler, source, path, error))
        return nullptr;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library)
        return library;
    const char *cause = dlerror();
    const char *symbol = strstr(cause, "undefined symbol");
    if (symbol)
        set_error(error, CODE_WRONG, "cannot load the compiled code: %s", symbol);
    else
        set_error(error, CODE_UNAVAILABLE,
                  "cannot load the compiled code: %s; if the cache is on a noexec mount, set "
                  "XDG_CACHE_HOME to another directory",
                  cause);
    return nullptr;
}

struct program *load_shared_program(const struct system_compiler *compiler, const char *source,
                                    struct error *error)
{
    struct program *program = allocate_zeroed(1, sizeof *program, error);
    if (!program || !(program->library = system_compiler_load(compiler, source, error))) {
        free(program);
        return nullptr;
    }
    if ((program->entry = dlsym(program->library, "kernel_entry")))
        return program;
    set_error(error, CODE_WRONG, "cannot load the kernel: %s", dlerror());
    release_shared_program(nullptr, program);
    return nullptr;
}

void release_shared_program(const struct device *, struct program *program)
{
    dlclose(program->library);
    free(program);
}
