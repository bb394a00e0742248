/* A libnvrtc in front of the real one, which it links. A program must pass the real compiler, whose log and
 * resource figures are the caller's. Its text is then compiled for the host too, and the image holds both
 * results. */
#include "tests/emulator/kernel_abi.h"

#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))

/* A misaligned access is a fault on a GPU. Pragmas are CUDA's, and parameters go unused as in
 * tests/compilers. */
#define HOST_COMPILER                                                                                        \
    "c++ -std=c++17 -O1 -shared -fPIC -fvisibility=hidden -fno-strict-aliasing -fno-math-errno "             \
    "-fno-exceptions "                                                                                       \
    "-fsanitize=alignment -fsanitize-undefined-trap-on-error -nostdlib -pipe "                               \
    "-Wall -Werror -Wno-unknown-pragmas -Wno-unused -Wno-maybe-uninitialized"

static const char prelude[] = {
#embed "kernel_abi.h"
    ,
#embed "cuda_builtins.cuh"
    , '\0'};

/* A thread works on one program at a time. */
static thread_local struct program {
    nvrtcProgram handle;
    char *source;
    char *library;
    size_t library_bytes;
} current;

static bool read_library(const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    const long bytes = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    current.library_bytes = (size_t)bytes;
    const bool ok = bytes > 0 && fseek(file, 0, SEEK_SET) == 0 && (current.library = malloc((size_t)bytes)) &&
                    fread(current.library, (size_t)bytes, 1, file) == 1;
    fclose(file);
    return ok;
}

/* The compiler's messages go to standard error. */
static bool compile_for_host(void)
{
    char source_path[] = "/tmp/emulated-gpu-XXXXXX";
    char library_path[sizeof source_path + 3];
    char command[sizeof HOST_COMPILER + PATH_MAX];
    const int descriptor = mkstemp(source_path);
    if (descriptor < 0)
        return false;
    snprintf(library_path, sizeof library_path, "%s.so", source_path);
    snprintf(command, sizeof command, HOST_COMPILER " -x c++ %s -o %s -lm -lc >&2", source_path,
             library_path);
    /* NOLINTBEGIN(bugprone-command-processor, cert-env33-c): the command holds no outside text. */
    const bool ok =
        dprintf(descriptor, "%s%s\nEMULATED_EXPORT(kernel_entry)\n", prelude, current.source) > 0 &&
        system(command) == 0 && read_library(library_path);
    /* NOLINTEND(bugprone-command-processor, cert-env33-c) */
    close(descriptor);
    unlink(source_path);
    unlink(library_path);
    return ok;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): nvrtc.h has another style. */

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name, int header_count,
                               const char *const *headers, const char *const *header_names)
{
    if (current.handle)
        return NVRTC_ERROR_PROGRAM_CREATION_FAILURE;
    const nvrtcResult result =
        REAL(nvrtcCreateProgram)(program, source, name, header_count, headers, header_names);
    if (result == NVRTC_SUCCESS) {
        current.handle = *program;
        current.source = strdup(source);
    }
    return result;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program)
{
    free(current.source);
    free(current.library);
    current = (struct program){};
    return REAL(nvrtcDestroyProgram)(program);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *bytes)
{
    if (program != current.handle)
        return NVRTC_ERROR_INVALID_PROGRAM;
    if (!current.library && !compile_for_host())
        return NVRTC_ERROR_INTERNAL_ERROR;
    const nvrtcResult result = REAL(nvrtcGetCUBINSize)(program, bytes);
    *bytes += sizeof(struct emulated_image) + current.library_bytes;
    return result;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *image)
{
    struct emulated_image header = {EMULATED_IMAGE_MAGIC, 0, current.library_bytes};
    if (program != current.handle || !current.library ||
        REAL(nvrtcGetCUBINSize)(program, &header.cubin_bytes) != NVRTC_SUCCESS)
        return NVRTC_ERROR_INVALID_PROGRAM;
    memcpy(image, &header, sizeof header);
    memcpy(image + sizeof header + header.cubin_bytes, current.library, current.library_bytes);
    return REAL(nvrtcGetCUBIN)(program, image + sizeof header);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
