/* MILC version 5: a 96-byte header, then single-precision links in natural order, all in the byte order that
 * the magic number shows. */
#include "core/files/format.h"

#include <inttypes.h>

enum { MAGIC = 20103, OLD_MAGIC = 59354, OLDER_MAGIC = 53546 };
enum { EXTENTS_OFFSET = 4, STAMP_OFFSET = 20, ORDER_OFFSET = 84, CHECKSUM_OFFSET = 88 };
enum { STAMP_BYTES = 64, HEADER_BYTES = 96 };

#define STAMP_KEY "time_stamp"

static bool has_magic(const struct source *source, bool big_endian)
{
    const int64_t magic = get_signed(source->start, 4, big_endian);
    return magic == MAGIC || magic == OLD_MAGIC || magic == OLDER_MAGIC;
}

static bool recognise_header(const struct source *source)
{
    return has_magic(source, true) || has_magic(source, false);
}

static bool parse_header(struct parser parser, struct error *error)
{
    const unsigned char *bytes = parser.source->start;
    struct header *header = parser.header;
    const bool big_endian = has_magic(parser.source, true);
    const int64_t magic = get_signed(bytes, 4, big_endian);
    if (magic != MAGIC)
        return FAIL(error, CODE_BAD_INPUT,
                    "the magic number %" PRId64 " is that of a format older than version 5 (%d); load and "
                    "save the file with MILC",
                    magic, MAGIC);
    if (!source_require(parser.source, HEADER_BYTES, "the header", error))
        return false;
    const int64_t order = get_signed(bytes + ORDER_OFFSET, 4, big_endian);
    if (order != 0)
        return FAIL(error, CODE_BAD_INPUT,
                    "the site order is %" PRId64 ", a checkpoint's, not the natural order 0; load the file "
                    "with MILC and write it with save_serial",
                    order);
    header->storage.big_endian = big_endian;
    header->storage.offset = HEADER_BYTES;
    header->has_checksum = true;
    for (size_t i = 0; i < 2; i++)
        header->checksum.word[i] = (uint32_t)get_unsigned(bytes + CHECKSUM_OFFSET + 4 * i, 4, big_endian);
    return get_extents(bytes + EXTENTS_OFFSET, 4, "xyzt", &header->storage, error) &&
           (!bytes[STAMP_OFFSET] || metadata_set(&parser.file->metadata, STAMP_KEY, error, "%.*s",
                                                 STAMP_BYTES, (const char *)bytes + STAMP_OFFSET));
}

static void print_header(struct frame frame)
{
    const bool big_endian = frame.storage->big_endian;
    const char *stamp = metadata_get(&frame.file->metadata, STAMP_KEY);
    put_unsigned(frame.stream, MAGIC, 4, big_endian);
    put_extents(frame.stream, 4, "xyzt", frame.storage);
    put_padded(frame.stream, stamp ? stamp : "", STAMP_BYTES);
    put_unsigned(frame.stream, 0, 4, big_endian);
    for (int i = 0; i < 2; i++)
        put_unsigned(frame.stream, frame.checksum.word[i], 4, big_endian);
}

const struct gauge_format milc_format = {
    .name = "milc",
    .title = "MILC",
    .recognise = recognise_header,
    .parse = parse_header,
    .print_header = print_header,
    .order = &natural_order,
    .checksum_kind = CHECKSUM_MILC,
    .only_real_bytes = 4,
};
