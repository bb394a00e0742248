/* The commands. */
#ifndef HARNESS_CLI_COMMAND_H
#define HARNESS_CLI_COMMAND_H

#include "harness/cli/options.h"
#include "harness/support/json.h"

enum { MAX_COMMAND_OPTIONS = 64 };

struct command {
    const char *name; /* one word, or two as in "gauge info" */
    const char *arguments;
    int min_arguments, max_arguments;
    const char *summary;
    const char *details; /* shown after the options; it ends with examples */
    const struct option_spec *options[MAX_COMMAND_OPTIONS]; /* besides --json and --help */
    bool distributed; /* under MPI every rank runs it, and not only the first; it takes --grid */
    /* Returns the result of finish_command. */
    enum status_code (*run)(struct options *options);
    const struct task *task; /* only for a command that sweeps over variants */
    /* Only for a command that was built from a job. */
    const struct job *job;
    const struct job_command *description;
};

typedef void document_writer(FILE *out, const json_t *document);

void write_json(FILE *out, const json_t *document);

/* Prints a command's result and gives its exit code. `document` may be nullptr after a failure, and its
 * reference is taken. Without --json, `write` shows it. `error` is nullptr or holds the status; the message
 * of any but success goes to standard error and into the document. */
enum status_code finish_command(const struct options *options, json_t *document, document_writer *write,
                                const struct error *error);

/* Returns false, with CODE_SUCCESS in the error, when it has printed the help. */
bool command_parse(const struct command *command, int count, char **words, struct options *options,
                   struct error *error);

void print_manual(const struct command *const *commands, int count);

/* These build commands that live as long as the process. `description` is the job's `command` or `best`. The
 * second adds the jobs' identifiers, and the settings that select their kernels, to cache_fill_command. */
const struct command *make_job_command(const struct job *job, const struct job_command *description);
const struct command *make_cache_fill_command();

extern const struct option_spec cover_option;

extern const struct command cache_fill_command, cache_list_command, cache_clear_command;
extern const struct command info_command, list_command, verify_command, bench_command, tune_command,
    best_command, inspect_command, gauge_info_command, gauge_convert_command;
extern const struct command halo_command, model_scaling_command, model_sap_command;
extern const struct command compare_command, export_command, model_command, report_command, suite_command,
    validate_command;

#endif
