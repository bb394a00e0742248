/* What the commands that make, compare and present runs have in common. */
#ifndef HARNESS_CLI_STUDY_H
#define HARNESS_CLI_STUDY_H

#include "harness/cli/command.h"

extern const struct option_spec force_output_option, bandwidth_option, arithmetic_option, efficiency_option;
extern const struct option_spec devices_option, objective_option, counters_option, energy_option,
    energy_events_option, size_option;

#define NODE_OPTIONS &backend_option, &devices_option, &threads_option, &cc_option, &cflags_option
#define TELEMETRY_OPTIONS &counters_option, &energy_option, &energy_events_option

/* Either may be nullptr. */
bool check_output_differs(const char *output, const char *path, struct error *error);

/* Refuses an --output that is not writable, is an input or, without --force, is a file of another kind. Call
 * it before any work. Without --force, saving then fails if another job has written the file meanwhile. */
bool can_write_output(struct options *options, enum output_kind kind, struct error *error);

/* Returns the text, to be freed, or nullptr. */
char *format_document(document_writer *write, const json_t *document, size_t *size, struct error *error);

/* Saves the text atomically as --output. */
bool save_output(const struct options *options, document_writer *write, const json_t *document,
                 struct error *error);

/* Like finish_command, for a run that may also go to --output. `saved` is its path in the results
 * directory, or "". */
enum status_code finish_run_command(const struct options *options, json_t *run, document_writer *write,
                                    const char *saved, struct error *error);

#endif
