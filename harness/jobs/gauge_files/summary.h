/* What is reported of a gauge file. */
#ifndef HARNESS_JOBS_GAUGE_FILES_SUMMARY_H
#define HARNESS_JOBS_GAUGE_FILES_SUMMARY_H

#include "core/files/gauge_file.h"
#include "core/io/filesystem.h"
#include "harness/support/json.h"

#include <stdio.h>

/* The document of `gauge info`, to which a command may add keys. */
json_t *gauge_file_to_json(const char *path, const struct gauge_file *file);
void write_gauge_summary(FILE *out, const json_t *document);

/* Leaves in `file`, which was written to `path`, only the metadata that the output holds. */
[[nodiscard]] bool reload_metadata(const char *path, struct gauge_file *file, struct error *error);

/* gauge_write, then reload_metadata. */
bool gauge_write_and_reload(const char *path, const struct gauge_writing *writing, struct gauge_file *file,
                            struct error *error);

#endif
