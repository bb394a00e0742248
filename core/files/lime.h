/* LIME, the container of ILDG and SciDAC files: a sequence of records, each a 144-byte big-endian header and
 * a payload padded to a multiple of 8 bytes. */
#ifndef CORE_FILES_LIME_H
#define CORE_FILES_LIME_H

#include "core/files/source.h"

enum { LIME_TYPE_BYTES = 128, LIME_BEGINS_MESSAGE = 0x8000, LIME_ENDS_MESSAGE = 0x4000 };

struct lime_record {
    char type[LIME_TYPE_BYTES + 1];
    int64_t offset, size; /* of the payload */
};

bool lime_recognise(const struct source *source);

/* Advances `record`, which starts as zero, to the next record. `found` is false after the last. */
bool lime_read_record(const struct source *source, struct lime_record *record, bool *found,
                      struct error *error);

/* The header and padding of a payload of `size` bytes. Links never need padding. */
void lime_put_header(FILE *stream, const char *type, unsigned flags, int64_t size);
void lime_put_padding(FILE *stream, int64_t size);

/* A complete record. Its length includes the NUL, as QIO expects. */
void lime_put_text(FILE *stream, const char *type, unsigned flags, const char *text);

#endif
