/* The commands that are built from the list of jobs. */
#include "core/io/shared_file.h"
#include "core/text.h"
#include "harness/cli/gauge_files.h"
#include "harness/cli/study.h"
#include "harness/process/supervisor.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool check_required_settings(const struct options *options, struct error *error)
{
    const struct command *command = options->command;
    char names[256] = "";
    bool is_complete = true;
    for (const struct option_spec *const *spec = command->options; *spec; spec++)
        if ((*spec)->setting && ((*spec)->setting->flags & SETTING_REQUIRED)) {
            append_text(names, sizeof names, "%s--%s", *names ? " and " : "", (*spec)->name);
            is_complete &= json_object_get(options->values, (*spec)->name) != nullptr;
        }
    return is_complete || FAIL(error, CODE_BAD_INPUT, "%s needs %s", command->name, names);
}

static bool check_output_paths(const struct options *options, struct error *error)
{
    for (const struct option_spec *const *spec = options->command->options; *spec; spec++)
        if ((*spec)->setting && ((*spec)->setting->flags & SETTING_OUTPUT_PATH) &&
            !check_output_differs(options->output,
                                  json_string_value(json_object_get(options->values, (*spec)->name)), error))
            return false;
    return true;
}

static enum status_code run_job(void *context, [[maybe_unused]] struct watchdog *watchdog)
{
    const struct options *options = context;
    const struct job_input input = {options->command->job, options->arguments, options->argument_count,
                                    &options->request,     options->writing,   options->values};
    struct error error = {};
    json_t *document = options->command->description->run(&input, &error);
    /* Two spellings of one path can be recognised only once the file exists. */
    struct error save_error;
    if (document && options->output &&
        !(check_output_paths(options, &save_error) &&
          ON_FIRST_RANK(save_output(options, write_json, document, &save_error), &save_error)))
        error = save_error;
    return finish_command(options, document, options->command->description->write_text, &error);
}

static enum status_code run_job_command(struct options *options)
{
    const struct job *job = options->command->job;
    struct error error;
    if (!check_required_settings(options, &error) || !check_output_paths(options, &error) ||
        (options->output && !can_write_output(options, job->output_kind, &error)))
        return finish_command(options, nullptr, nullptr, &error);
    if (!job->is_supervised || options->command->description == &job->best)
        return run_job(options, nullptr);
    enum status_code status_code = CODE_SUCCESS;
    return run_supervised(run_job, options, INFINITY, &status_code, &error)
               ? status_code
               : finish_command(options, nullptr, nullptr, &error);
}

struct built_command {
    struct command command;
    struct option_spec specs[MAX_COMMAND_OPTIONS];
};

static struct built_command *copy_command(const struct command *command)
{
    static struct built_command commands[2 * MAX_JOBS];
    static int count;
    commands[count].command = *command;
    return &commands[count++];
}

/* Of two options with one name, the first counts. */
static void add_option(struct built_command *built, struct option_spec spec)
{
    int index = 0;
    for (; built->command.options[index]; index++)
        if (strcmp(built->command.options[index]->name, spec.name) == 0)
            return;
    assert(index + 1 < MAX_COMMAND_OPTIONS);
    built->specs[index] = spec;
    built->command.options[index] = &built->specs[index];
}

/* Adds those that have all of `flags`. */
static void add_settings(struct built_command *built, const struct job *job, unsigned flags)
{
    const struct setting *const tables[] = {job->settings, job->options};
    for (int i = 0; i < COUNT_OF(tables); i++)
        for (const struct setting *setting = tables[i]; setting && setting->name; setting++)
            if (setting->help && (setting->flags & flags) == flags)
                add_option(built, (struct option_spec){setting->name, setting->placeholder, setting->help,
                                                       .setting = setting});
}

const struct command *make_job_command(const struct job *job, const struct job_command *description)
{
    static const struct {
        unsigned flag; /* 0 for those of every job */
        const struct option_spec *specs[6];
    } shared[] = {
        {OPTION_LATTICE, {&lattice_option}},
        {OPTION_FILE_LATTICE, {&file_lattice_option}},
        {OPTION_GROUP, {&group_option}},
        {OPTION_PRECISION, {&precision_option}},
        {OPTION_GAUGE, {&gauge_option}},
        {OPTION_LINKS, {&links_option}},
        {OPTION_SEED, {&seed_option}},
        {OPTION_GAUGE_INPUT, {&input_format_option, &ignore_checksum_option}},
        {OPTION_GAUGE_OUTPUT, {&format_option, &output_precision_option}},
        {OPTION_FORCE, {&force_option}},
        {OPTION_OUTPUT, {&output_option}},
        {OPTION_BUDGET, {&budget_option}},
        {OPTION_SET, {&set_option}},
        {0, {DEVICE_OPTIONS, &results_option}},
    };
    struct built_command *built = copy_command(&(struct command){
        description->name, description->arguments, description->min_arguments, description->max_arguments,
        description->summary, description->details, .distributed = true, .run = run_job_command, .job = job,
        .description = description});
    add_settings(built, job, description == &job->best ? SETTING_RECORD_KEY : 0);
    for (int i = 0; i < COUNT_OF(shared); i++)
        for (int k = 0; k < COUNT_OF(shared[i].specs) && shared[i].specs[k]; k++)
            if ((description->shared_options & shared[i].flag) == shared[i].flag)
                add_option(built, *shared[i].specs[k]);
    return &built->command;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const struct command *make_cache_fill_command()
{
    static char arguments[512] = "[KERNEL";
    struct built_command *built = copy_command(&cache_fill_command);
    const char *identifiers[MAX_JOBS];
    size_t count = 0;
    for (; job_list[count]; count++) {
        identifiers[count] = job_list[count]->identifier;
        add_settings(built, job_list[count], SETTING_SELECTS_KERNELS);
    }
    qsort(identifiers, count, sizeof *identifiers, compare_strings);
    for (size_t i = 0; i < count; i++)
        append_text(arguments, sizeof arguments, "|%s%s", identifiers[i], i + 1 == count ? "...]" : "");
    built->command.arguments = arguments;
    return &built->command;
}
