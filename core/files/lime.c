#include "core/files/lime.h"

#include <inttypes.h>
#include <string.h>

enum { MAGIC = 0x456789ab, VERSION = 1, HEADER_BYTES = 144, ALIGNMENT = 8 };
enum { SIZE_OFFSET = 8, TYPE_OFFSET = 16 };

bool lime_recognise(const struct source *source)
{
    return get_unsigned(source->start, 4, true) == MAGIC;
}

bool lime_read_record(const struct source *source, struct lime_record *record, bool *found,
                      struct error *error)
{
    const int64_t start = record->offset + round_up(record->size, ALIGNMENT);
    const int64_t remaining = source->size - start;
    unsigned char bytes[HEADER_BYTES] = {};
    if (remaining > 0 && !source_read(source, start, bytes, (size_t)MIN(remaining, HEADER_BYTES), error))
        return false;
    /* The last record may lack its padding, or be followed by a stray byte or a tape's zeros. */
    const uint64_t magic = get_unsigned(bytes, 4, true);
    *found = magic == MAGIC;
    if (!*found)
        return remaining < HEADER_BYTES ||
               memcmp(bytes, (unsigned char[HEADER_BYTES]){}, HEADER_BYTES) == 0 ||
               FAIL(error, CODE_BAD_INPUT,
                    "a record should start at byte %" PRId64 " with %08x, but %08" PRIx64
                    " is there; the file is damaged",
                    start, MAGIC, magic);
    if (!source_require(source, start + HEADER_BYTES, "a record's header", error))
        return false;
    memcpy(record->type, bytes + TYPE_OFFSET, LIME_TYPE_BYTES);
    record->offset = start + HEADER_BYTES;
    const uint64_t size = get_unsigned(bytes + SIZE_OFFSET, 8, true);
    if (size > (uint64_t)(source->size - record->offset))
        return FAIL(error, CODE_BAD_INPUT,
                    "the record %s promises %" PRIu64 " bytes, but the file ends after %" PRId64
                    "; copy it again",
                    record->type, size, source->size - record->offset);
    record->size = (int64_t)size;
    return true;
}

void lime_put_header(FILE *stream, const char *type, unsigned flags, int64_t size)
{
    put_unsigned(stream, MAGIC, 4, true);
    put_unsigned(stream, VERSION, 2, true);
    put_unsigned(stream, flags, 2, true);
    put_unsigned(stream, (uint64_t)size, 8, true);
    put_padded(stream, type, LIME_TYPE_BYTES);
}

void lime_put_padding(FILE *stream, int64_t size)
{
    put_padded(stream, "", (int)(round_up(size, ALIGNMENT) - size));
}

void lime_put_text(FILE *stream, const char *type, unsigned flags, const char *text)
{
    const int64_t size = (int64_t)strlen(text) + 1;
    lime_put_header(stream, type, flags, size);
    fwrite(text, 1, (size_t)size, stream);
    lime_put_padding(stream, size);
}
