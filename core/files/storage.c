/* Each thread transfers the body in chunks that fit a core's cache, so that a chunk is summed and converted
 * in cache and the field is the only large allocation. A local lattice is transferred by time slices, which
 * the threads convert in chunks. */
#include "core/files/storage.h"

#include "core/lanes.h"

#include <byteswap.h>
#include <endian.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 256 << 10 };

static void locate_natural_links([[maybe_unused]] struct lattice lattice, int64_t record,
                                 struct link_index indices[])
{
    for (int mu = 0; mu < DIRECTIONS; mu++)
        indices[mu] = (struct link_index){record, mu};
}

const struct link_order natural_order = {DIRECTIONS, locate_natural_links};

struct lattice mirror_lattice(struct lattice lattice)
{
    struct lattice mirrored = lattice;
    for (int mu = 0; mu < DIR_T; mu++) {
        mirrored.extent[mu] = lattice.extent[DIR_Z - mu];
        mirrored.grid[mu] = lattice.grid[DIR_Z - mu];
        mirrored.origin[mu] = lattice.origin[DIR_Z - mu];
    }
    return mirrored;
}

struct point get_z_fastest_point(struct lattice lattice, int64_t index)
{
    const struct point m = lattice_point(mirror_lattice(lattice), index);
    struct point n = {.x = {m.x[DIR_Z], m.x[DIR_Y], m.x[DIR_X], m.x[DIR_T]}};
    for (int mu = DIR_T; mu >= 0; mu--)
        n.index = n.index * lattice.extent[mu] + n.x[mu];
    return n;
}

static bool is_swapped(const struct storage *storage)
{
    return storage->big_endian != (BYTE_ORDER == BIG_ENDIAN);
}

VECTOR_CODE static void swap_reals(unsigned char *bytes, int64_t size, int real_bytes)
{
    for (int64_t i = 0; real_bytes == 4 && i < size; i += 4) {
        uint32_t word = 0;
        memcpy(&word, bytes + i, sizeof word);
        word = bswap_32(word);
        memcpy(bytes + i, &word, sizeof word);
    }
    for (int64_t i = 0; real_bytes == 8 && i < size; i += 8) {
        uint64_t word = 0;
        memcpy(&word, bytes + i, sizeof word);
        word = bswap_64(word);
        memcpy(bytes + i, &word, sizeof word);
    }
}

INLINED void decode_reals(double *restrict reals, const unsigned char *restrict bytes, int count,
                          int real_bytes)
{
    if (real_bytes == 8) {
        memcpy(reals, bytes, (size_t)count * sizeof(double));
        return;
    }
    for (int i = 0; i < count; i++) {
        float real = 0;
        memcpy(&real, bytes + (size_t)i * sizeof real, sizeof real);
        reals[i] = real;
    }
}

INLINED void encode_reals(unsigned char *restrict bytes, const double *restrict reals, int count,
                          int real_bytes)
{
    if (real_bytes == 8) {
        memcpy(bytes, reals, (size_t)count * sizeof(double));
        return;
    }
    for (int i = 0; i < count; i++) {
        const float real = (float)reals[i];
        memcpy(bytes + (size_t)i * sizeof real, &real, sizeof real);
    }
}

INLINED void complete_links(double *const link[LANES], int colors)
{
    struct matrices u;
    gather(&u, (const double *const *)link, colors - 1, colors);
    for (int j = 0; j < colors; j++) {
        const struct numbers z = compute_cofactor(&u, j, colors);
        const lanes im = -z.im;
        const lanes mixed[] = {SHUFFLE_LANES(z.re, im, 0, 4, 2, 6), SHUFFLE_LANES(z.re, im, 1, 5, 3, 7)};
        for (int lane = 0; lane < LANES; lane++)
            memcpy(link[lane] + (ptrdiff_t)2 * ((colors - 1) * colors + j),
                   (const double *)&mixed[lane % 2] + (lane & 2), 2 * sizeof(double));
    }
}

/* Exactly one of `source` and `file` is set. */
struct transfer {
    const struct storage *storage;
    struct field links;
    const struct source *source;
    struct staged_file *file;
};

INLINED void copy_matrices(struct transfer transfer, struct chunk chunk, int rows, int colors)
{
    const struct storage *storage = transfer.storage;
    const int reals = 2 * rows * colors;
    const int count = storage->order->record_links;
    const int real_bytes = storage->real_bytes;
    const bool completes = !transfer.file && (rows < colors || storage->is_last_row_invalid);
    unsigned char *bytes = chunk.bytes;
    for (int64_t record = chunk.first; record < chunk.first + chunk.count; record++) {
        struct link_index indices[MAX_RECORD_LINKS];
        storage->order->locate(transfer.links.lattice, record, indices);
        double *links[MAX_RECORD_LINKS];
        for (int i = 0; i < count; i++, bytes += (ptrdiff_t)reals * real_bytes) {
            links[i] = field_at(&transfer.links, indices[i].site, indices[i].direction);
            if (transfer.file)
                encode_reals(bytes, links[i], reals, real_bytes);
            else
                decode_reals(links[i], bytes, reals, real_bytes);
        }
        for (int i = 0; completes && i < count; i += LANES)
            complete_links(links + i, colors);
    }
}

/* Copies the links of a chunk, in the host's byte order, to or from the field. Constant sizes let the
 * compiler unroll the usual cases. */
VECTOR_CODE static void copy_links(struct transfer transfer, struct chunk chunk)
{
    const int rows = transfer.storage->rows;
    if (transfer.storage->colors == 2)
        copy_matrices(transfer, chunk, rows, 2);
    else if (rows == 2)
        copy_matrices(transfer, chunk, 2, 3);
    else
        copy_matrices(transfer, chunk, 3, 3);
}

/* `chunk.first` indexes the field's records, and `first_stored` the body's. */
static struct checksum convert_chunk(struct transfer transfer, struct chunk chunk, int64_t first_stored)
{
    const struct storage *storage = transfer.storage;
    const int64_t size = chunk.count * chunk.record_bytes;
    struct chunk stored = chunk;
    stored.first = first_stored;
    if (transfer.file) {
        copy_links(transfer, chunk);
        if (chunk.swapped)
            swap_reals(chunk.bytes, size, storage->real_bytes);
        return checksum_compute(storage->checksum_kind, stored);
    }
    const struct checksum checksum = checksum_compute(storage->checksum_kind, stored);
    if (chunk.swapped)
        swap_reals(chunk.bytes, size, storage->real_bytes);
    copy_links(transfer, chunk);
    return checksum;
}

static bool transfer_body(struct transfer transfer, struct checksum *checksum, struct error *error)
{
    const struct storage *storage = transfer.storage;
    const int record_bytes = storage->order->record_links * get_stored_link_bytes(storage);
    const int64_t records = get_body_bytes(storage) / record_bytes;
    const int64_t step = MIN(records, CHUNK_BYTES / record_bytes);
    bool all_ok = true;
    *checksum = (struct checksum){};
#pragma omp parallel if (records > step)
    {
        struct error thread_error;
        struct checksum thread_sum = {};
        unsigned char *bytes = malloc((size_t)(step * record_bytes));
        bool ok = bytes || OUT_OF_MEMORY(&thread_error);
#pragma omp for schedule(static)
        for (int64_t first = 0; first < records; first += step) {
            const struct chunk chunk = {bytes, first, MIN(step, records - first), record_bytes,
                                        is_swapped(storage)};
            const int64_t offset = storage->offset + first * record_bytes;
            const size_t size = (size_t)(chunk.count * record_bytes);
            ok = ok && (transfer.file || source_read(transfer.source, offset, bytes, size, &thread_error));
            if (ok)
                thread_sum =
                    checksum_join(storage->checksum_kind, thread_sum, convert_chunk(transfer, chunk, first));
            ok = ok && (!transfer.file || staged_write(transfer.file, offset, bytes, size, &thread_error));
        }
        free(bytes);
#pragma omp critical(storage_result)
        {
            *checksum = checksum_join(storage->checksum_kind, *checksum, thread_sum);
            if (!ok) {
                all_ok = false;
                *error = thread_error;
            }
        }
    }
    return all_ok;
}

/* The lattice of this rank's records, with the axes in the file's order. */
static struct lattice get_record_lattice(struct lattice local, const struct link_order *order)
{
    struct lattice records = order->z_is_fastest ? mirror_lattice(local) : local;
    records.extent[0] /= order->record_links / DIRECTIONS;
    records.origin[0] /= order->record_links / DIRECTIONS;
    return records;
}

struct local_transfer {
    struct transfer transfer;
    struct slices slices;
    struct checksum checksum;
};

/* A chunk is a row or a plane, whichever is contiguous in the file. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the chunks are written. */
static void convert_slice(void *context, int t, unsigned char *bytes)
{
    struct local_transfer *state = context;
    const struct storage *storage = state->transfer.storage;
    const struct lattice records = state->slices.part;
    const int record_bytes = state->slices.record_bytes;
    const int64_t count = get_slice_volume(records);
    const int64_t step = (int64_t)records.extent[0] * (lattice_is_split(records, 0) ? 1 : records.extent[1]);
#pragma omp parallel
    {
        struct checksum sum = {};
#pragma omp for schedule(static)
        for (int64_t done = 0; done < count; done += step) {
            const struct chunk chunk = {bytes + done * record_bytes, t * count + done, step, record_bytes,
                                        is_swapped(storage)};
            const int64_t first = get_global_point(records, lattice_point(records, chunk.first)).index;
            sum = checksum_join(storage->checksum_kind, sum, convert_chunk(state->transfer, chunk, first));
        }
#pragma omp critical(storage_result)
        state->checksum = checksum_join(storage->checksum_kind, state->checksum, sum);
    }
}

static bool transfer_links(struct transfer transfer, struct checksum *checksum, struct error *error)
{
    if (!lattice_is_local(transfer.links.lattice))
        return transfer_body(transfer, checksum, error);
    const struct storage *storage = transfer.storage;
    const bool holds_neighbours_links = storage->order->record_links > DIRECTIONS;
    struct local_transfer state = {transfer,
                                   {get_record_lattice(transfer.links.lattice, storage->order),
                                    storage->order->record_links * get_stored_link_bytes(storage),
                                    storage->offset, convert_slice, &state}};
    if (transfer.file && holds_neighbours_links)
        field_exchange(&transfer.links);
    if (!(transfer.file ? shared_write_slices(transfer.file, &state.slices, error)
                        : source_read_slices(transfer.source, &state.slices, error)))
        return false;
    if (!transfer.file && holds_neighbours_links)
        field_return_links(&transfer.links, 0);
    *checksum = checksum_reduce(storage->checksum_kind, state.checksum);
    return true;
}

bool storage_load(const struct source *source, const struct storage *storage, struct field *links,
                  struct checksum *checksum, struct error *error)
{
    return transfer_links((struct transfer){storage, *links, .source = source}, checksum, error);
}

bool storage_save(struct staged_file *file, const struct storage *storage, const struct field *links,
                  struct checksum *checksum, struct error *error)
{
    return transfer_links((struct transfer){storage, *links, .file = file}, checksum, error);
}

bool has_unit_rows(const struct source *source, const struct storage *storage)
{
    double reals[DIRECTIONS * MAX_ELEMENT_REALS] = {};
    unsigned char bytes[sizeof reals];
    const int size = DIRECTIONS * get_stored_link_bytes(storage);
    struct error ignored;
    if (!source_read(source, storage->offset, bytes, (size_t)size, &ignored))
        return false;
    if (is_swapped(storage))
        swap_reals(bytes, size, storage->real_bytes);
    decode_reals(reals, bytes, size / storage->real_bytes, storage->real_bytes);

    const int rows = DIRECTIONS * storage->rows;
    int unit_rows = 0;
    const double *real = reals;
    for (int row = 0; row < rows; row++) {
        double norm2 = 0;
        for (int i = 0; i < 2 * storage->colors; i++, real++)
            norm2 += *real * *real;
        unit_rows += fabs(norm2 - 1) < 1e-2;
    }
    return 2 * unit_rows > rows;
}

bool storage_correct_byte_order(const struct source *source, struct storage *storage)
{
    struct storage other = *storage;
    other.big_endian = !other.big_endian;
    if (has_unit_rows(source, storage) || !has_unit_rows(source, &other))
        return false;
    *storage = other;
    return true;
}
