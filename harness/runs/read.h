/* Reads and validates runs, which are untrusted input. */
#ifndef HARNESS_RUNS_READ_H
#define HARNESS_RUNS_READ_H

#include "harness/support/json.h"

#include <stdio.h>

enum { MAX_RUN_BYTES = 256 << 20, MAX_RUN_CASES = 20000 };

/* Returns the rest of `stream`, NUL-terminated, to be freed. */
char *read_stream(FILE *stream, size_t *size, struct error *error);

/* A JSON document of this program's schema, from a file, a pipe, or standard input for "-". A message names
 * the file. */
json_t *document_read(const char *path, struct error *error);
json_t *document_parse(const char *text, size_t size, struct error *error);

/* After this check a run's cases, variants, axes and samples have their documented types and limits. Every
 * other member may hold anything. */
bool run_check(const json_t *document, struct error *error);

json_t *run_read(const char *path, struct error *error);

#endif
