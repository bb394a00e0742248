/* openQCD's exported and DDalphaAMG's plain configurations. They share a header: four 32-bit extents, then
 * the mean of Re tr P as a double. */
#include "core/files/format.h"
#include "core/files/schroedinger.h"

enum { PLAQUETTE_OFFSET = 16, HEADER_BYTES = 24 };

/* Far above any writer's rounding error, and far below the error from assuming the other link order. */
#define PLAQUETTE_TOLERANCE 1e-9

/* Above MAX_EXTENT, so that an invalid extent is reported, but small enough to exclude text files. */
enum { MAX_PLAUSIBLE_EXTENT = (1 << 24) - 1 };

union double_bits {
    double real;
    uint64_t bits;
};

/* The largest extent in that byte order, or INT64_MAX if one is not positive. */
static int64_t find_max_extent(const struct source *source, bool big_endian)
{
    int64_t largest = 0;
    for (size_t mu = 0; mu < DIRECTIONS; mu++) {
        const int64_t extent = get_signed(source->start + 4 * mu, 4, big_endian);
        largest = extent < 1 ? INT64_MAX : MAX(largest, extent);
    }
    return largest;
}

static bool is_big_endian(const struct source *source)
{
    return find_max_extent(source, true) < find_max_extent(source, false);
}

static bool recognise_header(const struct source *source)
{
    return find_max_extent(source, is_big_endian(source)) <= MAX_PLAUSIBLE_EXTENT;
}

static const char *get_axis_order(const struct storage *storage)
{
    return storage->order->z_is_fastest ? "txyz" : "tzyx";
}

static bool parse_header(struct parser parser, struct error *error)
{
    struct header *header = parser.header;
    header->storage.big_endian = is_big_endian(parser.source);
    header->storage.offset = HEADER_BYTES;
    const union double_bits plaquette = {
        .bits = get_unsigned(parser.source->start + PLAQUETTE_OFFSET, 8, header->storage.big_endian)};
    header->plaquette = (struct expected_value){true, plaquette.real / 3, PLAQUETTE_TOLERANCE};
    return source_require(parser.source, HEADER_BYTES, "the header", error) &&
           get_extents(parser.source->start, 4, get_axis_order(&header->storage), &header->storage, error);
}

static void print_header(struct frame frame)
{
    put_extents(frame.stream, 4, get_axis_order(frame.storage), frame.storage);
    const double plaquette = frame.file->plaquette.mean + get_boundary_plaquette(frame.file);
    put_unsigned(frame.stream, (union double_bits){.real = 3 * plaquette}.bits, 8, frame.storage->big_endian);
}

/* Only odd sites are stored, with z fastest. Each has U_mu(n) and U_mu(n - mu) for mu = t, x, y, z. */
static void locate_openqcd_links(struct lattice lattice, int64_t record, struct link_index indices[])
{
    struct point n = get_z_fastest_point(lattice, 2 * record);
    if (point_parity(n) == 0)
        n = lattice_step(lattice, n, DIR_Z, 1);
    for (int i = 0; i < DIRECTIONS; i++) {
        const int mu = (DIR_T + i) % DIRECTIONS;
        *indices++ = (struct link_index){n.index, mu};
        *indices++ = (struct link_index){lattice_step(lattice, n, mu, -1).index, mu};
    }
}

/* Sites are in natural order, each with its links in the order t, z, y, x. */
static void locate_ddalphaamg_links([[maybe_unused]] struct lattice lattice, int64_t record,
                                    struct link_index indices[])
{
    for (int i = 0; i < DIRECTIONS; i++)
        indices[i] = (struct link_index){record, DIR_T - i};
}

#define PLAIN_FORMAT                                                                                         \
    .recognise = recognise_header, .parse = parse_header, .print_header = print_header,                      \
    .only_real_bytes = 8, .holds_plaquette = true

const struct gauge_format openqcd_format = {
    .name = "openqcd",
    .title = "openQCD",
    PLAIN_FORMAT,
    .order = &(const struct link_order){2 * DIRECTIONS, locate_openqcd_links, .z_is_fastest = true},
    .needs_even_extents = true,
};

const struct gauge_format ddalphaamg_format = {
    .name = "ddalphaamg",
    .title = "DDalphaAMG",
    PLAIN_FORMAT,
    .order = &(const struct link_order){DIRECTIONS, locate_ddalphaamg_links},
};
