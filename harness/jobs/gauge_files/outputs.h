/* Where a job's gauge files go, and what they may replace. Side files, which lie beside a gauge file,
 * describe its links: a transformation, and provenance. */
#ifndef HARNESS_JOBS_GAUGE_FILES_OUTPUTS_H
#define HARNESS_JOBS_GAUGE_FILES_OUTPUTS_H

#include "core/io/filesystem.h"
#include "harness/jobs/gauge_files/provenance.h"
#include "harness/request.h"

/* With neither `output` nor `directory`, the output path is empty and nothing is checked or written. */
struct output_config {
    char *const *inputs;
    int input_count;
    struct gauge_writing writing;
    const char *output;    /* for one input */
    const char *directory; /* for a series */
    bool resume, save_transformation;
    const struct provenance_format *provenance_format;
};

[[nodiscard]] bool get_output_path(const struct output_config *config, int index, char path[PATH_MAX],
                                   struct error *error);

/* From headers alone, refuses two inputs with one output, an output that exists, a directory that is not
 * writable, and too little space for all outputs. An input that cannot be read is skipped. */
[[nodiscard]] bool check_outputs(const struct output_config *config, const struct request *request,
                                 struct error *error);

struct gauge_output {
    const struct output_config *config;
    const char *input;
    char path[PATH_MAX];
    struct provenance provenance;
    enum { EXISTING_NONE, EXISTING_REPLACEABLE, EXISTING_DAMAGED, EXISTING_DONE } existing;
};

typedef bool output_verifier(void *context, const struct gauge_file *file);

/* Classifies the file at the output's path, before `input` is changed. It may be replaced only if it is no
 * gauge file, is the input, or was made from it. With --resume it is done if it was made with these settings
 * and `verify`, which may be nullptr, accepts it. */
[[nodiscard]] bool check_existing_output(struct gauge_output *output, const struct gauge_file *input,
                                         output_verifier *verify, void *context, struct error *error);

/* Writes the file and its provenance, and `g` if `save_transformation` is set. Unless `is_complete`, they go
 * to a new path, OUT.partial. */
[[nodiscard]] bool write_output(struct gauge_output *output, struct gauge_file *file, const struct field *g,
                                bool is_complete, struct error *error);

/* By content. A shell pattern for gauge files may match side files too. */
bool is_side_file(const char *path);

/* Call it after writing `output`. Side files that describe other links are deleted if `is_forced`. Otherwise
 * those links were moved away, so their side files are renamed. */
void remove_stale_side_files(const char *output, const struct field *links, bool is_forced);

#endif
