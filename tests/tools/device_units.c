/* Usage: device_units DIRECTORY
 * For each kernel, writes files that define a variant's choices and include its source, so that a linter can
 * read the device code as the C and OpenCL compilers do. */
#include "core/io/filesystem.h"
#include "kernels/list.h"
#include "variants/compile/source.h"
#include "variants/space/search_space.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool write_unit(const char *directory, const struct plan *plan, struct error *error)
{
    const struct problem *problem = &plan->problem;
    const bool gpu_shaped = problem->device->backend->gpu_shaped;
    char path[PATH_MAX];
    char unit[4096];
    char *source = assemble_variant_source(plan, error);
    if (!source)
        return false;
    snprintf(unit, sizeof unit, "%.*s#include \"%s\"\n#include \"variants/device/entry_%s.h\"\n",
             (int)(strstr(source, "#line") - source), source, problem->kernel->source,
             gpu_shaped ? "gpu" : "cpu");
    free(source);
    return format_path(path, error, "%s/%s-%.8s.%s", directory, problem->kernel->name,
                       digest_strings(unit, nullptr).text, gpu_shaped ? "cl" : "c") &&
           replace_file(path, unit, strlen(unit), error);
}

/* The first variant has the simplest value of every axis and the last the most complex, so the two take
 * opposite branches of each #if. */
static bool write_units(const char *directory, const struct qm_kernel *kernel, struct error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < 4; i++) {
        const bool plain = i % 2;
        struct device device = {.backend = i < 2 ? &cpu_backend : &opencl_backend,
                                .threads = 1,
                                .vector_bytes = 16,
                                .has_streaming_stores = true};
        const struct problem problem = {.kernel = kernel,
                                        .lattice = {{4, 6, 8, 10}},
                                        .colors = plain && !kernel->su3_only ? 2 : 3,
                                        .precision = plain              ? PRECISION_DOUBLE
                                                     : kernel->su3_only ? PRECISION_HALF
                                                                        : PRECISION_SINGLE,
                                        .device = &device};
        struct space space;
        if (!space_make(&space, &problem, nullptr, error))
            return false;
        const struct plan plan = plan_make(&problem, &space.variants[plain ? 0 : space.count - 1]);
        ok = write_unit(directory, &plan, error);
        space_free(&space);
    }
    return ok;
}

int main(int argc, char **argv)
{
    struct error error = {CODE_BAD_INPUT, "usage: device_units FOLDER"};
    bool ok = argc == 2;
    struct qm_kernel helpers[MAX_HELPER_KERNELS];
    const int helper_count = list_helper_kernels(helpers);
    for (const struct qm_kernel *const *kernel = kernel_list; ok && *kernel; kernel++)
        ok = write_units(argv[1], *kernel, &error);
    for (int i = 0; ok && i < helper_count; i++)
        ok = write_units(argv[1], &helpers[i], &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return !ok;
}
