/* OUT.g: a text header that names the links before and after, then g(n) as doubles in the order of a host
 * field. */
#ifndef HARNESS_JOBS_GAUGE_FILES_TRANSFORMATION_H
#define HARNESS_JOBS_GAUGE_FILES_TRANSFORMATION_H

#include "core/io/shared_file.h"

#define TRANSFORMATION_SUFFIX ".g"
#define TRANSFORMATION_PATH "%s" TRANSFORMATION_SUFFIX

/* Writes the file of `output` under its temporary name, to be committed once the output is in place. `input`
 * is the fingerprint of the links that g took to `links`. Call shared_discard after a failure too. */
bool transformation_stage(struct staged_file *file, const char *output, const struct field *g, uint64_t input,
                          const struct field *links, struct error *error);

/* Whether the file of `output` is complete, and is that of this input and these links. */
bool transformation_is_saved(const char *output, uint64_t input, const struct field *links);

/* Whether `path` is a transformation that leads to other links. */
bool is_stale_transformation(const char *path, const struct field *links);

bool is_transformation_file(const char *path);

#endif
