#include "harness/cli/options.h"

#include "harness/process/comm.h"
#include "harness/runs/phases.h"

#include <string.h>

enum { MAX_THREADS = 4096, MAX_DEVICE = 1023 };

bool is_option_given(const struct options *options, const char *name)
{
    return json_object_get(options->given, name) != nullptr;
}

bool parse_kernels(struct options *options, struct error *error)
{
    struct request *request = &options->request;
    char item[ITEM_SIZE] = "";
    for (int i = 0; i < options->kernel_dir_count; i++)
        if (!load_plugin_kernels(&request->plugins, options->kernel_dirs[i], request->device.compiler, error))
            return false;
    for (int i = 0; i < options->argument_count; i++)
        for (const char *cursor = options->arguments[i]; read_next_item(&cursor, ',', item);) {
            const struct qm_kernel *kernel = find_kernel_with_plugins(&request->plugins, item, error);
            if (!kernel)
                return false;
            int index = 0;
            while (index < request->kernel_count && request->kernels[index] != kernel)
                index++;
            request->kernels[index] = kernel;
            request->kernel_count += index == request->kernel_count;
        }
    return true;
}

static bool parse_lattices(struct options *options, const char *text, struct error *error)
{
    struct request *request = &options->request;
    char item[ITEM_SIZE] = "";
    while (read_next_item(&text, ',', item)) {
        struct lattice lattice;
        if (!lattice_parse(item, &lattice, error))
            return false;
        int index = 0;
        while (index < request->lattice_count && !is_same_lattice(request->lattices[index], lattice))
            index++;
        if (index == MAX_LATTICES)
            return FAIL(error, CODE_BAD_INPUT, "a command takes at most %d lattices", MAX_LATTICES);
        request->lattices[index] = lattice;
        request->lattice_count += index == request->lattice_count;
    }
    return true;
}

static bool parse_groups(struct options *options, const char *text, struct error *error)
{
    return parse_word_list(text, (const char *[]){get_group_name(2), get_group_name(3), nullptr}, 2,
                           &options->request.colors, error);
}

static bool parse_precisions(struct options *options, const char *text, struct error *error)
{
    const char *const words[] = {get_precision_name(PRECISION_SINGLE), get_precision_name(PRECISION_DOUBLE),
                                 get_precision_name(PRECISION_HALF), nullptr};
    return parse_word_list(text, words, PRECISION_SINGLE, &options->request.precisions, error);
}

static bool parse_residencies(struct options *options, const char *text, struct error *error)
{
    return residencies_parse(text, &options->request.residencies, error);
}

static bool parse_kernel_dir(struct options *options, const char *text, struct error *error)
{
    if (options->kernel_dir_count == COUNT_OF(options->kernel_dirs))
        return FAIL(error, CODE_BAD_INPUT, "a command takes at most %d", options->kernel_dir_count);
    options->kernel_dirs[options->kernel_dir_count++] = text;
    return *text || FAIL(error, CODE_BAD_INPUT, "the value is empty");
}

static bool parse_set(struct options *options, const char *text, struct error *error)
{
    char item[ITEM_SIZE] = "";
    enum axis axis = 0;
    read_next_item(&text, '=', item);
    if (!axis_parse(item, &axis, error))
        return false;
    struct axis_values *values = &options->request.restriction.allowed[axis];
    if (!text)
        return FAIL(error, CODE_BAD_INPUT, "the option takes AXIS=VALUE[,VALUE...]");
    if (values->count)
        return FAIL(error, CODE_BAD_INPUT, "%s is set twice: list its values with commas",
                    get_axis_name(axis));
    for (int value = 0; read_next_item(&text, ',', item); values_add(values, value))
        if (!axis_parse_value(axis, item, &value, error) ||
            (values->count == MAX_AXIS_VALUES &&
             !FAIL(error, CODE_BAD_INPUT, "an axis takes at most %d values", MAX_AXIS_VALUES)))
            return false;
    return true;
}

static bool parse_links(struct options *options, const char *text, struct error *error)
{
    int index = 0;
    const bool ok = parse_word(text, (const char *[]){"random", "unit", nullptr}, &index, error);
    options->request.unit_links = index == 1;
    return ok;
}

static bool parse_backend(struct options *options, const char *text, struct error *error)
{
    return (options->request.backend = find_backend(text, error)) != nullptr;
}

static bool parse_device(struct options *options, const char *text, struct error *error)
{
    options->request.device.index_given = true;
    return parse_count(text, 0, MAX_DEVICE, &options->request.device.index, error);
}

static bool parse_budget(struct options *options, const char *text, struct error *error)
{
    double seconds = 0;
    const bool valid = parse_number(text, 1e-6, 1e9, &seconds, error);
    options->request.deadline = get_time() + seconds;
    return valid;
}

static bool parse_cflags(struct options *options, const char *text, struct error *error)
{
    if (options->request.device.flags)
        return FAIL(error, CODE_BAD_INPUT,
                    "the option is given twice: put all the flags in one quoted value");
    options->request.device.flags = text;
    return true;
}

static bool parse_grid([[maybe_unused]] struct options *options, const char *text, struct error *error)
{
    struct lattice grid;
    char name[ITEM_SIZE];
    if (!comm_has_mpi)
        return FAIL(error, CODE_BAD_INPUT, "only quarkmark-mpi splits a lattice, under mpirun or srun");
    snprintf(name, sizeof name, "%s", text);
    for (char *comma; (comma = strchr(name, ','));)
        *comma = 'x';
    if (!lattice_parse(name, &grid, error))
        return FAIL(error, CODE_BAD_INPUT, "the option takes the ranks along x, y, z and t, as in 1x1x2x4");
    comm_request_grid(grid);
    return true;
}

const struct option_spec json_option = {"json", nullptr, "Print one JSON document, on failure too",
                                        OPTION_MEMBER(json, SETTING_SWITCH)};
const struct option_spec grid_option = {
    "grid", "G", "For quarkmark-mpi: ranks along x, y, z, t, as in 1x1x2x4 (default: least surface)",
    parse_grid};
const struct option_spec output_option = {"output", "FILE", "Save the run here as well",
                                          OPTION_MEMBER(output, SETTING_TEXT)};
const struct option_spec results_option = {
    "results", "DIR",
    "Where runs and best variants are kept (default: $QUARKMARK_RESULTS, else ~/.local/share/quarkmark)",
    OPTION_MEMBER(request.results, SETTING_TEXT)};
const struct option_spec lattice_option = {
    "lattice", "L[,L...]", "Extents x, y, z, t, as in 16x16x16x32, 16^3x32, 16.16.16.32 or 16",
    parse_lattices};
const struct option_spec group_option = {"group", "G[,G]", "su3 (default) or su2", parse_groups};
const struct option_spec precision_option = {
    "precision", "P[,P]", "single (default), double, or half where a kernel has it", parse_precisions};
const struct option_spec residency_option = {"residency", "R[,R...]",
                                             "Where fields are between applications: device (default); "
                                             "transfer, on the host; convert, in MILC's site structs",
                                             parse_residencies};
const struct option_spec kernel_dir_option = {
    "kernel-dir", "DIR",
    "A folder of your own kernels, which are meant if none is named; once for each folder", parse_kernel_dir};
const struct option_spec set_option = {"set", "AXIS=V[,V...]", "Restrict an axis; once for each axis",
                                       parse_set};
const struct option_spec gauge_option = {"gauge", "FILE",
                                         "Use this configuration, with its lattice and group",
                                         OPTION_MEMBER(request.gauge_path, SETTING_TEXT)};
const struct option_spec ignore_checksum_option = {
    "ignore-checksum", nullptr, "Accept a gauge file whose checksum or header plaquette is wrong",
    OPTION_MEMBER(request.ignore_checksum, SETTING_SWITCH)};
const struct option_spec links_option = {"links", "KIND", "Without --gauge: random (default) or unit",
                                         parse_links};
const struct option_spec seed_option = {"seed", "N", "Seed of all random numbers (default 1)",
                                        OPTION_MEMBER(request.seed, SETTING_SEED)};
const struct option_spec backend_option = {
    "backend", "NAME", "cpu, cuda, opencl or offload (default: a compute GPU if there is one, else cpu)",
    parse_backend};
const struct option_spec device_option = {"device", "N", "Which of the backend's devices (default 0)",
                                          parse_device};
const struct option_spec threads_option = {
    "threads", "N", "CPU threads (default: OMP_NUM_THREADS, else the processors available)",
    OPTION_MEMBER(request.device.threads, SETTING_COUNT, .low = 1, MAX_THREADS)};
const struct option_spec cc_option = {"cc", "COMPILER",
                                      "C compiler for the kernels of cpu and offload (default cc)",
                                      OPTION_MEMBER(request.device.compiler, SETTING_TEXT)};
const struct option_spec cflags_option = {"cflags", "FLAGS", "Appended to that compiler's flags",
                                          parse_cflags};
const struct option_spec budget_option = {"budget", "SECONDS",
                                          "Time for the whole command, compiling included", parse_budget};
const struct option_spec timeout_option = {
    "timeout", "SECONDS",
    "When a silent variant counts as hung (default: 30 plus 100 times the reference's time)",
    OPTION_MEMBER(request.timeout, SETTING_NUMBER, .low = 0.1, 1e9)};
