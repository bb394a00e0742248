#include "harness/cli/study.h"

#include "core/io/filesystem.h"
#include "core/io/shared_file.h"
#include "core/text.h"
#include "harness/jobs/suite/definition.h"
#include "harness/measure/telemetry/telemetry.h"
#include "harness/process/comm.h"

#include <stdlib.h>
#include <string.h>

bool check_output_differs(const char *output, const char *path, struct error *error)
{
    return !output || !path ||
           !IS_TRUE_ON_FIRST_RANK(strcmp(output, path) == 0 || is_same_file(output, path)) ||
           FAIL(error, CODE_BAD_INPUT, "--output would replace %s", path);
}

static bool check_output_is_no_input(const struct options *options, struct error *error)
{
    for (int i = 0; i < options->argument_count; i++)
        if (options->output && IS_TRUE_ON_FIRST_RANK(is_same_file(options->output, options->arguments[i])))
            return check_output_differs(options->output, options->arguments[i], error);
    return check_output_differs(options->output, options->request.gauge_path, error) &&
           check_output_differs(options->output, options->replay, error);
}

bool can_write_output(struct options *options, enum output_kind kind, struct error *error)
{
    if (!check_output_is_no_input(options, error))
        return false;
    struct staged_file file;
    const bool writes = options->output && comm_get_rank() == 0;
    if (writes && stat(options->output, &options->output_status) != 0)
        options->output_status = (struct stat){};
    const bool opened = writes &&
                        (options->writing.force || check_output_kind(options->output, kind, error)) &&
                        staged_open(&file, options->output, error);
    if (opened)
        staged_discard(&file);
    return comm_reduce_status(opened || !writes, error);
}

char *format_document(document_writer *write, const json_t *document, size_t *size, struct error *error)
{
    char *text = nullptr;
    FILE *out = open_memstream(&text, size);
    if (out)
        write(out, document);
    const bool is_written = out && !ferror(out);
    if (out && fclose(out) == 0 && is_written)
        return text;
    free(text);
    return (void)OUT_OF_MEMORY(error), nullptr;
}

bool save_output(const struct options *options, document_writer *write, const json_t *document,
                 struct error *error)
{
    size_t size = 0;
    AUTO_FREE char *text = format_document(write, document, &size, error);
    const struct stat *checked = &options->output_status;
    struct stat current;
    const bool is_unchanged = checked->st_ino && stat(options->output, &current) == 0 &&
                              current.st_ino == checked->st_ino && current.st_size == checked->st_size &&
                              current.st_mtim.tv_sec == checked->st_mtim.tv_sec &&
                              current.st_mtim.tv_nsec == checked->st_mtim.tv_nsec;
    return text && write_file(options->output, text, size, !is_unchanged && !options->writing.force, error);
}

enum status_code finish_run_command(const struct options *options, json_t *run, document_writer *write,
                                    const char *saved, struct error *error)
{
    if (run && options->output)
        ON_FIRST_RANK(save_output(options, write_json, run, error), error);
    const enum status_code status_code = finish_command(options, run, write, error);
    if (*saved && !options->json)
        printf("The run is saved as %s\n", saved);
    return status_code;
}

static bool parse_devices(struct options *options, const char *text, struct error *error)
{
    options->all_devices = is_same_name(text, "all");
    if (options->all_devices && comm_has_mpi)
        return FAIL(error, CODE_BAD_INPUT, "quarkmark-mpi gives each rank a device: start one rank for each");
    if (options->all_devices || device_option.parse(options, text, error))
        return true;
    append_text(error->message, sizeof error->message, ", or all");
    return false;
}

static bool parse_counters(struct options *options, const char *text, struct error *error)
{
    if (options->request.method.counters)
        return FAIL(error, CODE_BAD_INPUT, "the option is given twice: list the events with commas");
    options->request.method.counters = text ? text : DEFAULT_COUNTERS;
    return true;
}

static bool parse_size(struct options *options, const char *text, struct error *error)
{
    return (options->size = find_suite_size(text, error)) != nullptr;
}

const struct option_spec force_output_option = {"force", nullptr,
                                                "Let an output replace a file of another kind",
                                                OPTION_MEMBER(writing.force, SETTING_SWITCH)};
const struct option_spec devices_option = {
    "device", "N|all", "Which of the backend's devices (default 0), or all of them at once", parse_devices};
const struct option_spec size_option = {
    "size", "SIZE", "small, standard (default) or large: for caches up to 32 MiB, 128 MiB or 1 GiB",
    parse_size};
const struct option_spec objective_option = {
    "objective", "time|energy", "What the best variant has least of (default time); each has its own records",
    OPTION_MEMBER(request.method.objective, SETTING_WORD,
                  .words = {[OBJECTIVE_TIME] = "time", [OBJECTIVE_ENERGY] = "energy"})};
const struct option_spec counters_option = {
    "counters", "?EVENT,...", "Count PAPI events over all threads (default: " DEFAULT_COUNTERS ")",
    parse_counters};
const struct option_spec energy_option = {"energy", nullptr, "Meter energy, by NVML or RAPL",
                                          OPTION_MEMBER(request.method.energy, SETTING_SWITCH)};
const struct option_spec energy_events_option = {
    "energy-events", "EVENT,...", "Meter energy by the sum of these PAPI events, which count microjoules",
    OPTION_MEMBER(request.method.energy_events, SETTING_TEXT)};
