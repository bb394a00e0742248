/* cuLGT's VOGT: seven 16-bit integers in the writer's byte order (dimensions, Nc, extents t x y z, bytes a
 * real), then sites with z fastest, each with full matrices in the order t, x, y, z. */
#include "core/files/format.h"

enum { COLORS_OFFSET = 2, EXTENTS_OFFSET = 4, REAL_BYTES_OFFSET = 12, HEADER_BYTES = 14 };

static void locate_links(struct lattice lattice, int64_t record, struct link_index indices[])
{
    const int64_t site = get_z_fastest_point(lattice, record).index;
    for (int i = 0; i < DIRECTIONS; i++)
        indices[i] = (struct link_index){site, (DIR_T + i) % DIRECTIONS};
}

static bool is_header(const struct source *source, bool big_endian)
{
    const int64_t real_bytes = get_signed(source->start + REAL_BYTES_OFFSET, 2, big_endian);
    return get_signed(source->start, 2, big_endian) == DIRECTIONS &&
           get_signed(source->start + COLORS_OFFSET, 2, big_endian) > 0 &&
           (real_bytes == 4 || real_bytes == 8);
}

static bool recognise_header(const struct source *source)
{
    return is_header(source, false) || is_header(source, true);
}

static bool parse_header(struct parser parser, struct error *error)
{
    const unsigned char *bytes = parser.source->start;
    struct storage *storage = &parser.header->storage;
    storage->big_endian = is_header(parser.source, true);
    storage->real_bytes = (int)get_signed(bytes + REAL_BYTES_OFFSET, 2, storage->big_endian);
    storage->offset = HEADER_BYTES;
    if (!source_require(parser.source, HEADER_BYTES, "the header", error) ||
        !set_colors(storage, get_signed(bytes + COLORS_OFFSET, 2, storage->big_endian), error) ||
        !get_extents(bytes + EXTENTS_OFFSET, 2, "txyz", storage, error))
        return false;
    /* cuLGT stores an SU(2) link as its first row, and has written files with an uninitialised second row. */
    storage->is_last_row_invalid = storage->colors == 2 && !has_unit_rows(parser.source, storage);
    if (storage->is_last_row_invalid)
        add_warning(parser.file,
                    "the second rows of the links are not those of SU(2), and are rebuilt from the first");
    return true;
}

static void print_header(struct frame frame)
{
    const struct storage *storage = frame.storage;
    put_unsigned(frame.stream, DIRECTIONS, 2, storage->big_endian);
    put_unsigned(frame.stream, (uint64_t)storage->colors, 2, storage->big_endian);
    put_extents(frame.stream, 2, "txyz", storage);
    put_unsigned(frame.stream, (uint64_t)storage->real_bytes, 2, storage->big_endian);
}

const struct gauge_format vogt_format = {
    .name = "vogt",
    .title = "VOGT",
    .recognise = recognise_header,
    .parse = parse_header,
    .print_header = print_header,
    .order = &(const struct link_order){DIRECTIONS, locate_links, .z_is_fastest = true},
    .holds_su2 = true,
};
