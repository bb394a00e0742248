#include "variants/compile/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The preamble is the macros that precede the source. The longest has about 1200 characters. */
enum { REGISTER_FILE = 65536, PREAMBLE_SIZE = 4096 };

static void define_macro(char *out, const char *name, int64_t value)
{
    append_text(out, PREAMBLE_SIZE, "#define %s %" PRId64 "\n", name, value);
}

static void define_site_map(char *out, const struct plan *plan)
{
    const struct site_map *map = &plan->domain.map;
    append_text(out, PREAMBLE_SIZE, "#define SITE_MAP {{%u, %u, %u, %u}, {%u, %u, %u, %u}, %u, %d, %d, ",
                map->extent[0], map->extent[1], map->extent[2], map->extent[3], map->lane_bit[0],
                map->lane_bit[1], map->lane_bit[2], map->lane_bit[3], map->twisted, map->carrier,
                map->even_odd);
    append_text(out, PREAMBLE_SIZE, "%d, {%u, %u, %u, %u}, %u, %u, %u}\n", map->one_parity, map->blocks[0],
                map->blocks[1], map->blocks[2], map->blocks[3], map->cut, map->split, map->ghosts);
    const int *global = plan->problem.lattice.extent;
    append_text(out, PREAMBLE_SIZE, "#define GLOBAL_LATTICE {%d, %d, %d, %d}\n", global[0], global[1],
                global[2], global[3]);
    define_macro(out, "LAST_TIME_ORIGIN", global[DIR_T] - plan->local_lattice.extent[DIR_T]);
    define_macro(out, "WORKSPACE_REALS", plan->workspace_reals);
    define_macro(out, "SHARED_REALS", plan->shared_reals);
    bool has_both_ends = false;
    for (int i = 0; i < MAX_FIELDS; i++)
        has_both_ends |= plan->storage[i].storage_kind == QM_BOTH_ENDS;
    define_macro(out, "BOTH_ENDS", has_both_ends);
    define_macro(out, "CHECKERBOARD", plan->problem.kernel->region == QM_ONE_PARITY);
    define_macro(out, "SLICE_ITEMS", plan->grid.slice_items);
    define_macro(out, "NT", global[DIR_T]);
}

static void define_variant(char *out, const struct plan *plan)
{
    const struct problem *problem = &plan->problem;
    const struct qm_kernel *kernel = problem->kernel;
    const int *value = plan->variant.value;
    define_macro(out, "NC", problem->colors);
    define_macro(out, "SCALAR_BYTES", get_precision_bytes(problem->precision));
    define_macro(out, "FIXED_POINT", problem->precision == PRECISION_HALF);
    define_macro(out, "TILE", plan->domain.tile);
    define_macro(out, "ONE_TILE", value[AXIS_LAYOUT] == LAYOUT_SOA);
    define_macro(out, "FIRST_FIELD_REALS", element_reals(kernel->fields[0].element, problem->colors));
    define_macro(out, "FIRST_FIELD_ELEMENTS", kernel->fields[0].per_site);
    define_macro(out, "RECON", value[AXIS_RECON]);
    define_macro(out, "THREADS_PER_SITE", value[AXIS_THREADS_PER_SITE]);
    define_macro(out, "LOAD_READONLY", value[AXIS_LOAD] == LOAD_READONLY);
    define_macro(out, "LOAD_TEXTURE", value[AXIS_LOAD] == LOAD_TEXTURE);
    define_macro(out, "LANES", value[AXIS_LANES]);
    define_macro(out, "LOAD_WIDTH", value[AXIS_LOAD_WIDTH]);
    define_macro(out, "STREAMING_STORES", value[AXIS_STORES] == STORES_STREAMING);
    define_macro(out, "PREFETCH", value[AXIS_PREFETCH]);
    for (enum axis axis = FIRST_FAMILY_AXIS; axis < AXES; axis++) {
        const struct axis_definition *definition = get_axis_definition(axis);
        if (definition->macro && kernel_has_axis(kernel, definition))
            define_macro(out, definition->macro, value[axis]);
    }
    define_macro(out, "BLOCK", value[AXIS_BLOCK]);
    /* CUDA caps registers by the number of blocks that must fit on a multiprocessor. */
    define_macro(out, "MIN_BLOCKS",
                 value[AXIS_REGISTER_CAP] ? REGISTER_FILE / value[AXIS_REGISTER_CAP] / value[AXIS_BLOCK] : 1);
    define_macro(out, "SPLIT", plan->domain.map.split);
    define_macro(out, "BLOCKWISE", kernel->region == QM_BLOCKS);
    if (kernel->reads_device_scalars && !plan->domain.map.split)
        define_macro(out, "DEVICE_SCALAR_ARGUMENTS", 1);
    if (plan->short_offsets)
        define_macro(out, "SHORT_OFFSETS", 1);
    if (plan->domain.mapped)
        define_site_map(out, plan);
}

static const char *get_entry_path(const struct backend *backend)
{
    if (backend->by_directives)
        return "variants/device/entry_offload.h";
    return backend->gpu_shaped ? "variants/device/entry_gpu.h" : "variants/device/entry_cpu.h";
}

/* Appends to the preamble `out`. Without a `plan`, the variant's macros are omitted. */
static char *assemble_source(char *out, const struct qm_kernel *kernel, const struct backend *backend,
                             const struct plan *plan, struct error *error)
{
    const struct qm_strategy *strategy = plan ? get_strategy(&plan->problem, &plan->variant) : nullptr;
    int sources = 0;
    int targets = 0;
    for (int i = 0; i < count_kernel_fields(kernel); i++) {
        sources += field_is_source(&kernel->fields[i]);
        targets += kernel->fields[i].access != QM_READ;
    }
    if (plan)
        define_variant(out, plan);
    define_macro(out, backend->macro, 1);
    define_macro(out, "SOURCES", strategy ? strategy->sources : sources);
    define_macro(out, "TARGETS", strategy ? strategy->targets : targets);
    if (strategy)
        define_macro(out, strategy->choice, 1);
    define_macro(out, "SUMS", kernel->sums);
    define_macro(out, "MAXIMA", kernel->maxima);
    for (int i = 0; i < COUNT_OF(kernel->choices) && kernel->choices[i]; i++)
        define_macro(out, kernel->choices[i], 1);

    const char *const paths[] = {"variants/device/dialect.h", kernel->source, get_entry_path(backend)};
    return expand_files(out, kernel->files, paths, COUNT_OF(paths), error);
}

char *assemble_variant_source(const struct plan *plan, struct error *error)
{
    char preamble[PREAMBLE_SIZE] = "";
    return assemble_source(preamble, plan->problem.kernel, plan->problem.device->backend, plan, error);
}

char *assemble_halo_source(const struct plan *plan, int field, struct error *error)
{
    const struct qm_halo *halo = &plan->problem.kernel->fields[field].halo;
    const struct halo_shape shape = get_halo_shape(plan, field);
    const struct qm_kernel kernel = {
        .source = halo->pack_kernel ? halo->pack_kernel : "variants/device/halo_as_stored.h",
        .region = QM_ALL_SITES,
        .fields = {{.per_site = 1, .access = QM_ADD}},
    };
    struct plan pack_plan = {.problem = plan->problem,
                             .local_lattice = plan->local_lattice,
                             .domain = plan->domain,
                             .short_offsets = plan->short_offsets};
    pack_plan.problem.kernel = &kernel;
    pack_plan.variant.value[AXIS_THREADS_PER_SITE] = 1;
    static const enum axis kept[] = {AXIS_LAYOUT, AXIS_RECON, AXIS_LANES, AXIS_LOAD_WIDTH, AXIS_BLOCK};
    for (int i = 0; i < COUNT_OF(kept); i++)
        pack_plan.variant.value[kept[i]] = plan->variant.value[kept[i]];
    const struct layout *layout = &plan->storage[field].layout;
    char preamble[PREAMBLE_SIZE];
    snprintf(preamble, sizeof preamble, "#define HALO_SHAPE {%u, %d, %d, %d}\n", shape.faces, shape.corners,
             shape.one_parity, shape.reals);
    define_macro(preamble, "ELEMENT_REALS", layout->element_reals);
    define_macro(preamble, "ELEMENTS", layout->elements);
    define_macro(preamble, "ONLY_ACROSS", halo->elements == QM_ELEMENT_OF_DIRECTION);
    return assemble_source(preamble, &kernel, plan->problem.device->backend, &pack_plan, error);
}

char *assemble_scalar_source(const struct backend *backend, struct error *error)
{
    char preamble[PREAMBLE_SIZE];
    snprintf(preamble, sizeof preamble,
             "#define %s 1\n#define BLOCK %d\n#define MIN_BLOCKS 1\n#define MAX_SUMS %d\n", backend->macro,
             SCALAR_KERNEL_BLOCK, MAX_REDUCTIONS);
    return expand_files(preamble, nullptr, &(const char *){"variants/device/scalar_kernel.h"}, 1, error);
}

bool compute_source_digest(const struct qm_kernel *kernel, const struct backend *backend,
                           struct digest *digest, struct error *error)
{
    AUTO_FREE char *text = assemble_source((char[PREAMBLE_SIZE]){}, kernel, backend, nullptr, error);
    if (text)
        *digest = digest_bytes(text, strlen(text));
    return text != nullptr;
}

struct program *variant_compile(const struct plan *plan, struct error *error)
{
    const struct device *device = plan->problem.device;
    AUTO_FREE char *source = assemble_variant_source(plan, error);
    return source ? device->backend->compile(device, source, error) : nullptr;
}

struct program *require_program_on_all_ranks(const struct device *device, struct program *program,
                                             struct error *error)
{
    if (comm_reduce_status(program != nullptr, error))
        return program;
    release_program(device, program);
    return nullptr;
}
