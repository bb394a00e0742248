/* Runs and records as text. */
#ifndef HARNESS_CLI_TABLES_H
#define HARNESS_CLI_TABLES_H

#include "harness/jobs/text.h"

/* Takes its reference. */
void write_table(FILE *out, json_t *table);

/* The `counters` and `energy` of a run or of `info`: all, or only those that are lacking. */
void write_telemetry_status(FILE *out, const json_t *document, bool all);

/* `entry` is a variant's entry in a run. The heading names its columns. */
void write_variant_heading(FILE *out, const json_t *entry);
void write_variant(FILE *out, const json_t *entry, const char *note);

/* The `gain` of a case or record, with no newline. `document` names the objective. */
void write_gain(FILE *out, const json_t *entry, const json_t *document);

/* Nothing unless it ran under MPI. */
void write_ranks(FILE *out, const json_t *machine);
void write_devices(FILE *out, const json_t *run);
void write_run(FILE *out, const json_t *run);

#endif
