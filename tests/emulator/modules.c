/* Modules, launches of their kernels, and graphs of launches. */
#include "tests/emulator/grid.h"
#include "tests/emulator/memory.h"
#include "tests/emulator/streams.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr size_t MAX_PARAMETER_BYTES = 256;

struct queued_launch {
    const struct emulated_kernel *kernel;
    unsigned grid_size, block_size;
    union {
        char bytes[MAX_PARAMETER_BYTES];
        const void *pointer;
    } arguments[EMULATED_MAX_PARAMETERS];
};

/* The block size of the kernel's launch bounds, or 0. Its section .nv.info.NAME is a list of (form,
 * attribute, 16 bits). Where the form is SIZED, those bits count the bytes that follow. */
static unsigned read_block_size(const Elf64_Ehdr *cubin)
{
    enum { SIZED = 4, MAX_THREADS = 0x05 };
    const unsigned char *bytes = (const void *)cubin;
    const Elf64_Shdr *sections = (const void *)(bytes + cubin->e_shoff);
    const char *names = (const char *)bytes + sections[cubin->e_shstrndx].sh_offset;
    unsigned block_size = 0;
    for (const Elf64_Shdr *section = sections; section < sections + cubin->e_shnum; section++) {
        if (strcmp(names + section->sh_name, ".nv.info.kernel_entry") != 0)
            continue;
        const unsigned char *end = bytes + section->sh_offset + section->sh_size;
        for (const unsigned char *entry = bytes + section->sh_offset; entry + 4 <= end;
             entry += 4 + (entry[0] == SIZED ? entry[2] + 256U * entry[3] : 0))
            if (entry[1] == MAX_THREADS)
                memcpy(&block_size, entry + 4, sizeof block_size);
    }
    return block_size;
}

/* The descriptor stays open, since the loader would take a later module under the same path for this one. */
static bool load_library(struct object *module, const char *contents, size_t bytes)
{
    char path[32];
    module->library_descriptor = memfd_create("emulated-kernel", MFD_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d", module->library_descriptor);
    return write(module->library_descriptor, contents, bytes) == (ssize_t)bytes &&
           (module->library = dlopen(path, RTLD_NOW)) &&
           (module->kernel = dlsym(module->library, "emulated_kernel"));
}

/* A pointer or a texture becomes the host's address of what it refers to, which must be live. */
static bool copy_argument(struct queued_launch *launch, int index, const void *value)
{
    const struct emulated_parameter parameter = launch->kernel->parameters[index];
    if (!value || parameter.bytes > MAX_PARAMETER_BYTES)
        return false;
    if (parameter.kind == EMULATED_VALUE) {
        memcpy(launch->arguments[index].bytes, value, parameter.bytes);
        return true;
    }
    const unsigned long long handle = *(const unsigned long long *)value;
    if (parameter.kind == EMULATED_POINTER)
        return (launch->arguments[index].pointer = translate_address(handle, 1)) != nullptr;
    const struct object *texture = FIND(TEXTURE, handle);
    if (texture)
        launch->arguments[index].pointer = &texture->texture;
    return texture && translate_address(texture->address, texture->bytes);
}

static CUresult make_launch(const CUDA_KERNEL_NODE_PARAMS *node, struct queued_launch *launch)
{
    const struct object *module = FIND(MODULE, node->func);
    REQUIRE(module && node->kernelParams && !node->extra && node->sharedMemBytes == 0);
    REQUIRE(node->gridDimX > 0 && node->gridDimX <= INT32_MAX && node->gridDimY == 1 && node->gridDimZ == 1);
    REQUIRE(node->blockDimX == module->block_size && node->blockDimX <= MAX_BLOCK_SIZE &&
            node->blockDimY == 1 && node->blockDimZ == 1);
    *launch = (struct queued_launch){module->kernel, node->gridDimX, node->blockDimX};
    for (int i = 0; i < module->kernel->parameter_count; i++)
        REQUIRE(copy_argument(launch, i, node->kernelParams[i]));
    return CUDA_SUCCESS;
}

static CUresult execute_launch(void *data)
{
    struct queued_launch *launch = data;
    void *parameters[EMULATED_MAX_PARAMETERS];
    for (int i = 0; i < EMULATED_MAX_PARAMETERS; i++)
        parameters[i] = &launch->arguments[i];
    return run_grid(launch->kernel, parameters, launch->grid_size, launch->block_size);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h has another style. */

CUresult cuModuleLoadData(CUmodule *handle, const void *data)
{
    ENTER(NEEDS_CONTEXT);
    const struct emulated_image *image = data;
    REQUIRE(strncmp(image->magic, EMULATED_IMAGE_MAGIC, sizeof image->magic) == 0);
    const Elf64_Ehdr *cubin = (const void *)(image + 1);
    REQUIRE(memcmp(cubin->e_ident, ELFMAG, SELFMAG) == 0 && cubin->e_machine == EM_CUDA);
    const unsigned architecture =
        (cubin->e_ident[EI_ABIVERSION] < 8 ? cubin->e_flags : cubin->e_flags >> 8) & 0xff;
    REQUIRE(architecture == get_setting("ARCHITECTURE", 90));
    struct object *module = create_object(MODULE);
    module->block_size = read_block_size(cubin);
    REQUIRE(load_library(module, (const char *)cubin + image->cubin_bytes, image->library_bytes));
    *handle = (CUmodule)module;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule handle)
{
    ENTER(NEEDS_CONTEXT_TO_RELEASE);
    struct object *module = FIND(MODULE, handle);
    RETURN_IF_ERROR(check_destroyable(__func__, module));
    dlclose(module->library);
    close(module->library_descriptor);
    return destroy_object(__func__, module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(FIND(MODULE, module) && strcmp(name, "kernel_entry") == 0);
    *function = (CUfunction)module;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream handle, void **parameters, void **extra)
{
    ENTER(NEEDS_CONTEXT);
    struct object *stream = FIND(STREAM, handle);
    REQUIRE(stream);
    struct queued_launch launch;
    RETURN_IF_ERROR(make_launch(&(CUDA_KERNEL_NODE_PARAMS){function, grid_x, grid_y, grid_z, block_x, block_y,
                                                           block_z, shared_bytes, parameters, extra},
                                &launch));
    enqueue_launch(stream, execute_launch, &launch, sizeof launch);
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(flags == 0);
    *graph = (CUgraph)create_object(GRAPH);
    return CUDA_SUCCESS;
}

/* Only a chain is supported. A node's handle is its number, from 1. */
CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph handle, const CUgraphNode *dependencies,
                              size_t dependency_count, const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    ENTER(NEEDS_CONTEXT);
    struct object *graph = FIND(GRAPH, handle);
    REQUIRE(graph && dependency_count == (graph->node_count > 0));
    REQUIRE(dependency_count == 0 || (uintptr_t)dependencies[0] == graph->node_count);
    struct queued_launch *nodes = reallocarray(graph->nodes, graph->node_count + 1, sizeof *nodes);
    if (!nodes)
        abort();
    graph->nodes = nodes;
    RETURN_IF_ERROR(make_launch(parameters, &nodes[graph->node_count]));
    *node = (CUgraphNode)++graph->node_count; /* NOLINT(performance-no-int-to-ptr) */
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable_handle, CUgraph handle, unsigned long long flags)
{
    ENTER(NEEDS_CONTEXT);
    const struct object *graph = FIND(GRAPH, handle);
    REQUIRE(graph && graph->node_count > 0 && flags == 0);
    struct object *executable = create_object(EXECUTABLE_GRAPH);
    executable->node_count = graph->node_count;
    if (!(executable->nodes = calloc(graph->node_count, sizeof *graph->nodes)))
        abort();
    memcpy(executable->nodes, graph->nodes, graph->node_count * sizeof *graph->nodes);
    *executable_handle = (CUgraphExec)executable;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable_handle, CUstream handle)
{
    ENTER(NEEDS_CONTEXT);
    const struct object *executable = FIND(EXECUTABLE_GRAPH, executable_handle);
    struct object *stream = FIND(STREAM, handle);
    REQUIRE(executable && stream);
    for (size_t i = 0; i < executable->node_count; i++)
        enqueue_launch(stream, execute_launch, &executable->nodes[i], sizeof *executable->nodes);
    return CUDA_SUCCESS;
}

/* An executable graph is a copy, so queued work does not use this one. */
CUresult cuGraphDestroy(CUgraph handle)
{
    ENTER(NEEDS_CONTEXT_TO_RELEASE);
    struct object *graph = FIND(GRAPH, handle);
    REQUIRE(graph);
    free(graph->nodes);
    *graph = (struct object){};
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec handle)
{
    ENTER(NEEDS_CONTEXT_TO_RELEASE);
    struct object *executable = FIND(EXECUTABLE_GRAPH, handle);
    RETURN_IF_ERROR(check_destroyable(__func__, executable));
    free(executable->nodes);
    return destroy_object(__func__, executable);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
