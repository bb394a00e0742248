/* `gauge info` and `gauge convert`, and the options for gauge files. */
#include "harness/cli/gauge_files.h"

#include "core/files/format.h"
#include "harness/jobs/gauge_files/summary.h"

#include <omp.h>

bool parse_one_lattice(struct options *options, const char *text, struct error *error)
{
    options->request.lattice_count = 1;
    return lattice_parse(text, &options->request.lattices[0], error);
}

static bool parse_input_format(struct options *options, const char *text, struct error *error)
{
    options->request.gauge_format = text;
    return find_gauge_format(text, error) != nullptr;
}

static bool parse_format(struct options *options, const char *text, struct error *error)
{
    options->writing.format = text;
    return find_gauge_format(text, error) != nullptr;
}

static bool parse_output_precision(struct options *options, const char *text, struct error *error)
{
    int index = 0;
    const bool known = parse_word(text, (const char *[]){"single", "double", nullptr}, &index, error);
    options->writing.real_bytes = index == 0 ? 4 : 8;
    return known;
}

const struct option_spec file_lattice_option = {
    "lattice", "L", "Extents x, y, z, t of a file that does not state them, as in 16^3x32",
    parse_one_lattice};
const struct option_spec input_format_option = {
    "input-format", "F", "openqcd or ddalphaamg, for a file that fits both", parse_input_format};
const struct option_spec format_option = {
    "format", "F", GAUGE_FORMAT_NAMES " (default: the input's, else nersc)", parse_format};
const struct option_spec output_precision_option = {
    "output-precision", "P", "single or double (default: double where the format has it)",
    parse_output_precision};
const struct option_spec force_option = {"force", nullptr, "Replace OUT if it exists",
                                         OPTION_MEMBER(writing.force, SETTING_SWITCH)};

static bool read_input(const struct options *options, struct gauge_file *file, struct error *error)
{
    const struct gauge_reading reading = get_requested_reading(&options->request);
    if (options->request.device.threads)
        omp_set_num_threads(options->request.device.threads);
    char path[PATH_MAX];
    return format_path(path, error, "%s", options->arguments[0]) && gauge_read(path, &reading, file, error);
}

/* Returns the document of `gauge info`, and shows its warnings. */
static json_t *describe_gauge_file(const struct options *options, const char *path,
                                   const struct gauge_file *file, struct error *error)
{
    json_t *document = gauge_file_to_json(path, file);
    EACH_ITEM (warning, json_object_get(document, "warnings")) {
        set_error(error, CODE_SUCCESS, "%s: warning: %s", get_string(document, "file"),
                  json_string_value(warning));
        observer_notify(&options->request.observer, error->message);
    }
    return document || OUT_OF_MEMORY(error) ? document : nullptr;
}

static enum status_code run_gauge_info(struct options *options)
{
    struct error error;
    [[gnu::cleanup(gauge_file_free)]] struct gauge_file file = {};
    json_t *document = read_input(options, &file, &error)
                           ? describe_gauge_file(options, options->arguments[0], &file, &error)
                           : nullptr;
    return finish_command(options, document, write_gauge_summary, document ? nullptr : &error);
}

const struct command gauge_info_command = {
    .name = "gauge info",
    .arguments = "FILE",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Check a gauge file and show its format and observables",
    .details = "The content decides the format: " GAUGE_FORMAT_NAMES
               ". Observables are means of tr / Nc over the links as stored. A file that fails a check gives "
               "exit code 2.\n\nExamples:\n"
               "  quarkmark gauge info ckpoint_lat.500\n"
               "  quarkmark gauge info bare.ildg --lattice 16^3x32 --json",
    .options = {&file_lattice_option, &input_format_option, &ignore_checksum_option, &threads_option},
    .distributed = true,
    .run = run_gauge_info,
};

/* From the header alone, so that a large file is not read in vain. */
static bool check_output(const struct options *options, struct error *error)
{
    const struct gauge_reading reading = get_requested_reading(&options->request);
    [[gnu::cleanup(gauge_file_free)]] struct gauge_file header = {};
    return gauge_read_header(options->arguments[0], &reading, &header, error) &&
           gauge_check_output(options->arguments[1], &options->writing, &header, error);
}

static json_t *convert_file(const struct options *options, struct error *error)
{
    [[gnu::cleanup(gauge_file_free)]] struct gauge_file file = {};
    if (!check_output(options, error) || !read_input(options, &file, error))
        return nullptr;
    /* The input's warnings are shown too. */
    json_decref(describe_gauge_file(options, options->arguments[0], &file, error));
    return gauge_write_and_reload(options->arguments[1], &options->writing, &file, error)
               ? describe_gauge_file(options, options->arguments[1], &file, error)
               : nullptr;
}

static enum status_code run_gauge_convert(struct options *options)
{
    struct error error;
    json_t *document = convert_file(options, &error);
    return finish_command(options, document, write_gauge_summary, document ? nullptr : &error);
}

const struct command gauge_convert_command = {
    .name = "gauge convert",
    .arguments = "IN OUT",
    .min_arguments = 2,
    .max_arguments = 2,
    .summary = "Write a gauge file in another format or precision",
    .details = "The links are copied as they are, and descriptive metadata is kept where the format has "
               "room. OUT appears whole or not at all, and with --force it may be IN.\n\nExamples:\n"
               "  quarkmark gauge convert ckpoint_lat.500 conf.ildg --format ildg\n"
               "  quarkmark gauge convert conf conf --output-precision single --force",
    .options = {&format_option, &output_precision_option, &force_option, &file_lattice_option,
                &input_format_option, &ignore_checksum_option, &threads_option},
    .distributed = true,
    .run = run_gauge_convert,
};
