/* The body of a gauge file: the layout of its links, and their transfer to and from a host field. */
#ifndef CORE_FILES_STORAGE_H
#define CORE_FILES_STORAGE_H

#include "core/files/checksum.h"
#include "core/files/source.h"
#include "core/io/shared_file.h"

struct link_index {
    int64_t site; /* in natural order */
    int direction;
};

enum { MAX_RECORD_LINKS = 2 * DIRECTIONS };

/* A body is a sequence of records of `record_links` links. Time varies slowest. */
struct link_order {
    int record_links; /* 4 that leave a site, or 8 that meet at an odd one */
    /* For a local lattice `record` is a local index, and a link's site may be in the halo. */
    void (*locate)(struct lattice lattice, int64_t record, struct link_index indices[]);
    bool z_is_fastest; /* then y and x */
};

extern const struct link_order natural_order;

/* The lattice with x and z exchanged. */
struct lattice mirror_lattice(struct lattice lattice);

/* The site of that index where z runs fastest, then y, x and t. */
struct point get_z_fastest_point(struct lattice lattice, int64_t index);

struct storage {
    struct lattice lattice; /* global */
    int colors;
    int rows;       /* colors, or one fewer where the last follows from the determinant */
    int real_bytes; /* 4 or 8 */
    bool big_endian;
    bool is_last_row_invalid; /* stored, but to be rebuilt from the others */
    const struct link_order *order;
    enum checksum_kind checksum_kind;
    int64_t offset;
};

static inline int get_stored_link_bytes(const struct storage *storage)
{
    return 2 * storage->rows * storage->colors * storage->real_bytes;
}

static inline int64_t get_body_bytes(const struct storage *storage)
{
    return lattice_volume(storage->lattice) * DIRECTIONS * get_stored_link_bytes(storage);
}

/* `links` is allocated, with the storage's colours and its global or local lattice. `checksum` is global. */
bool storage_load(const struct source *source, const struct storage *storage, struct field *links,
                  struct checksum *checksum, struct error *error);
bool storage_save(struct staged_file *file, const struct storage *storage, const struct field *links,
                  struct checksum *checksum, struct error *error);

/* Whether most rows of the first site have norm 1, which requires the right offset and byte order. */
bool has_unit_rows(const struct source *source, const struct storage *storage);

/* Switches the byte order if only the other one gives unit rows. Returns whether it switched. */
bool storage_correct_byte_order(const struct source *source, struct storage *storage);

#endif
