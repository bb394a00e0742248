/* A gauge file's provenance: the settings of the job that wrote it, and its input's fingerprint. It is kept
 * in the file's metadata or, where the format has none, in a JSON side file. */
#ifndef HARNESS_JOBS_GAUGE_FILES_PROVENANCE_H
#define HARNESS_JOBS_GAUGE_FILES_PROVENANCE_H

#include "core/files/gauge_file.h"
#include "harness/support/settings.h"

/* Stale side files are found by these suffixes. Every job but gauge fixing uses the first. */
#define PROVENANCE_SUFFIX ".settings.json"
#define FIX_PROVENANCE_SUFFIX ".fix.json"

/* A new side file has this further suffix until its output is in place. So a failure leaves the old one as it
 * was, and no kill leaves an output without provenance. */
#define PENDING_SUFFIX ".new"

struct provenance_format {
    const struct setting *settings;
    const char *key_prefix; /* GAUGE_NAME; the metadata keys are PREFIX_INPUT, PREFIX_1 and so on */
    const char *suffix;
    const char *description; /* as in "the file records no settings of a gauge fixing" */
};

struct provenance {
    uint64_t input;
    json_t *settings; /* to be released; nullptr if the provenance is unknown */
};

/* Writes `file`, whose links have been rounded for the output, at `path` with its provenance. */
[[nodiscard]] bool provenance_write(const struct provenance_format *format, const char *path,
                                    const struct gauge_writing *writing, struct gauge_file *file,
                                    const struct provenance *provenance, struct error *error);

/* `file` has been read from `path`, with or without its links. With them, a side file counts only if it has
 * their fingerprint. */
struct provenance read_provenance(const struct provenance_format *format, const char *path,
                                  const struct gauge_file *file);

/* Finishes a write that was killed between the output, which has been read into `file`, and its side file. */
void provenance_recover(const struct provenance_format *format, const char *path,
                        const struct gauge_file *file);

/* Whether `path` is the provenance of other links. */
bool is_stale_provenance(const char *path, const struct field *links);

bool is_provenance_file(const char *path);

/* For --settings: returns the settings of an output, or of JSON that is or holds a "settings" object. */
[[nodiscard]] json_t *read_settings_file(const struct provenance_format *format, const char *path,
                                         struct error *error);

#endif
