/* A file open for random access, and the encoding of numbers. Rank 0 reads and broadcasts, so that a header
 * is read once and every rank parses the same bytes. */
#ifndef CORE_FILES_SOURCE_H
#define CORE_FILES_SOURCE_H

#include "core/io/parallel_io.h"

#include <stdio.h>

enum { SOURCE_START_BYTES = 256 };

struct source {
    const char *path;
    int descriptor; /* -1 except on rank 0 */
    int64_t size;
    unsigned char start[SOURCE_START_BYTES + 1]; /* the first bytes, then zeros */
};

bool source_open(const char *path, struct source *source, struct error *error);
void source_close(struct source *source);

/* Thread-safe if there is one rank. */
bool source_read(const struct source *source, int64_t offset, void *data, size_t size, struct error *error);

/* Each rank reads its local records. */
bool source_read_slices(const struct source *source, const struct slices *slices, struct error *error);

/* The bytes followed by a NUL. Release them with free(). */
char *source_read_text(const struct source *source, int64_t offset, int64_t size, struct error *error);

/* Fails, naming `subject`, if the file ends before `end`. */
bool source_require(const struct source *source, int64_t end, const char *subject, struct error *error);

/* Integers of `size` bytes. */
uint64_t get_unsigned(const unsigned char *bytes, int size, bool big_endian);
int64_t get_signed(const unsigned char *bytes, int size, bool big_endian);
void put_unsigned(FILE *stream, uint64_t value, int size, bool big_endian);

/* The text, cut or padded with NULs to `size` bytes of which the last is NUL. */
void put_padded(FILE *stream, const char *text, int size);

/* Parses all of `text` as one number, ignoring surrounding white space and quotes. */
bool parse_header_integer(const char *text, int base, int64_t *value);
bool parse_header_real(const char *text, double *value);
bool parse_checksum_word(const char *text, uint32_t *word); /* hexadecimal */

#endif
