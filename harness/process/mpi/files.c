/* core/io/parallel_io.h on MPI-IO. Ranks that split the file's two fastest axes own interleaved rows, so they
 * exchange rows until each holds one contiguous run of the slice, and then use independent MPI-IO calls. The
 * collective calls of Open MPI 4.1 report success, and the full count, after a write has failed. */
#include "core/io/filesystem.h"
#include "core/io/parallel_io.h"
#include "core/memory.h"
#include "harness/process/mpi/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { REQUEST_BYTES = 64 << 20 };

/* Alltoallv counts and displacements, in rows. */
struct row_ranges {
    int *count, *start;
};

struct redistribution {
    const struct slices *slices;
    MPI_Comm comm;
    MPI_Datatype row;
    int count, rank; /* of `comm` */
    int rows;        /* in a local slice, and so in a run */
    int64_t row_bytes;
    struct row_ranges slice_ranges, run_ranges;
    int *sorted_index;     /* of each row of the run, in `sorted` */
    unsigned char *bytes;  /* the local slice, or the run */
    unsigned char *sorted; /* the run, by owner */
};

static int get_grid_coordinate(const struct lattice *local, int axis)
{
    return local->origin[axis] / local->extent[axis];
}

/* The rows of all ranks in `comm` are numbered in the file's order. */
static int get_row_owner(const struct lattice *local, int64_t row)
{
    const int across = local->grid[0];
    return (int)(row % across + across * (row / across / local->extent[1] % local->grid[1]));
}

static int64_t get_row_index(const struct lattice *local, int local_row)
{
    const int64_t plane = local_row / local->extent[1];
    const int64_t line =
        plane * local->extent[1] * local->grid[1] + local->origin[1] + local_row % local->extent[1];
    return line * local->grid[0] + get_grid_coordinate(local, 0);
}

static void compute_row_ranges(struct redistribution *state)
{
    const struct lattice *local = &state->slices->part;
    const int64_t first = (int64_t)state->rank * state->rows;
    for (int i = 0; i < state->rows; i++) {
        state->slice_ranges.count[get_row_index(local, i) / state->rows]++;
        state->sorted_index[i] = state->run_ranges.count[get_row_owner(local, first + i)]++;
    }
    for (int k = 1; k < state->count; k++) {
        state->slice_ranges.start[k] = state->slice_ranges.start[k - 1] + state->slice_ranges.count[k - 1];
        state->run_ranges.start[k] = state->run_ranges.start[k - 1] + state->run_ranges.count[k - 1];
    }
    for (int i = 0; i < state->rows; i++)
        state->sorted_index[i] += state->run_ranges.start[get_row_owner(local, first + i)];
}

/* Close it after a failure too. */
static bool open_redistribution(struct redistribution *state, const struct slices *slices,
                                struct error *error)
{
    const struct lattice *local = &slices->part;
    *state = (struct redistribution){slices, .count = local->grid[0] * local->grid[1],
                                     .rank = get_grid_coordinate(local, 0) +
                                             local->grid[0] * get_grid_coordinate(local, 1),
                                     .rows = local->extent[1] * local->extent[2],
                                     .row_bytes = (int64_t)local->extent[0] * slices->record_bytes};
    const int slab = comm_get_rank() / (state->count * local->grid[2]);
    MPI_Comm_split(world.ranks, slab * local->grid[2] + get_grid_coordinate(local, 2), state->rank,
                   &state->comm);
    MPI_Type_contiguous((int)state->row_bytes, MPI_BYTE, &state->row);
    MPI_Type_commit(&state->row);
    const size_t count = (size_t)state->count;
    state->sorted_index = allocate_zeroed((size_t)state->rows + 4 * count, sizeof(int), error);
    if (!state->sorted_index)
        return false;
    int *tables = state->sorted_index + state->rows;
    state->slice_ranges = (struct row_ranges){tables, tables + count};
    state->run_ranges = (struct row_ranges){tables + 2 * count, tables + 3 * count};
    compute_row_ranges(state);
    const int64_t size = state->rows * state->row_bytes;
    state->bytes = memory_allocate(state->count > 1 ? 2 * size : size, error);
    state->sorted = state->bytes ? state->bytes + size : nullptr;
    return state->bytes != nullptr;
}

static void close_redistribution(struct redistribution *state)
{
    MPI_Comm_free(&state->comm);
    MPI_Type_free(&state->row);
    free(state->sorted_index);
    free(state->bytes);
}

static void send_rows(const struct redistribution *state, const void *from, struct row_ranges sent, void *to,
                      struct row_ranges received)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ialltoallv(from, sent.count, sent.start, state->row, to, received.count, received.start, state->row,
                   state->comm, &request);
    session_wait(&request);
}

/* Converts the local slice into the run, or back. */
static void redistribute_rows(const struct redistribution *state, bool into_run)
{
    if (state->count == 1)
        return;
    if (into_run)
        send_rows(state, state->bytes, state->slice_ranges, state->sorted, state->run_ranges);
#pragma omp parallel for
    for (int i = 0; i < state->rows; i++) {
        unsigned char *in_run = state->bytes + i * state->row_bytes;
        unsigned char *sorted = state->sorted + state->sorted_index[i] * state->row_bytes;
        memcpy(into_run ? in_run : sorted, into_run ? sorted : in_run, (size_t)state->row_bytes);
    }
    if (!into_run)
        send_rows(state, state->sorted, state->run_ranges, state->bytes, state->slice_ranges);
}

/* errno, cleared before the call, says more than MPI's classes of error do. */
static bool check_io_result(int code, struct error *error)
{
    if (code == MPI_SUCCESS)
        return true;
    if (errno)
        return FAIL(error, CODE_BAD_INPUT, "%s", strerror(errno));
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, text, &length);
    return FAIL(error, CODE_BAD_INPUT, "%s", text);
}

static bool transfer_run(const struct redistribution *state, MPI_File file, int t, bool writing,
                         struct error *error)
{
    const struct lattice *local = &state->slices->part;
    const int64_t size = state->rows * state->row_bytes;
    const int64_t slab = (int64_t)(local->origin[DIR_T] + t) * local->grid[2] + get_grid_coordinate(local, 2);
    const int64_t offset = state->slices->offset + (slab * state->count + state->rank) * size;
    for (int64_t done = 0; done < size;) {
        const int count = (int)MIN(size - done, REQUEST_BYTES);
        unsigned char *bytes = state->bytes + done;
        MPI_Status status;
        errno = 0;
        if (!check_io_result(writing ? MPI_File_write_at(file, offset + done, bytes, count, MPI_BYTE, &status)
                                     : MPI_File_read_at(file, offset + done, bytes, count, MPI_BYTE, &status),
                             error))
            return false;
        /* Open MPI reports a failure as a success that moved nothing. */
        const int cause = errno;
        int moved = 0;
        MPI_Get_count(&status, MPI_BYTE, &moved);
        if (moved <= 0)
            return FAIL(error, CODE_BAD_INPUT, "%s", cause ? strerror(cause) : "the file ends too early");
        done += moved;
    }
    return true;
}

static bool transfer_slice(const struct redistribution *state, MPI_File file, int t, bool writing,
                           struct error *error)
{
    const struct slices *slices = state->slices;
    if (writing) {
        slices->convert(slices->context, t, state->bytes);
        redistribute_rows(state, true);
    }
    if (!comm_reduce_status(transfer_run(state, file, t, writing, error), error))
        return false;
    if (!writing) {
        redistribute_rows(state, false);
        slices->convert(slices->context, t, state->bytes);
    }
    return true;
}

/* By its descriptor, since MPICH takes what comes before a colon in a name for a type of file system. */
static bool open_file(int descriptor, bool writing, MPI_File *file, struct error *error)
{
    const int mode = writing ? MPI_MODE_RDWR : MPI_MODE_RDONLY;
    errno = 0;
    return check_io_result(
        MPI_File_open(MPI_COMM_SELF, get_descriptor_path(descriptor).text, mode, MPI_INFO_NULL, file), error);
}

/* Closing flushes, and NFS reports a full disk only then. */
static bool close_file(MPI_File *file, bool writing, struct error *error)
{
    errno = 0;
    const bool flushed = !writing || check_io_result(MPI_File_sync(*file), error);
    return check_io_result(MPI_File_close(file), error) && flushed;
}

bool transfer_slices(const struct slices *slices, int descriptor, bool writing, struct error *error)
{
    [[gnu::cleanup(close_redistribution)]] struct redistribution state;
    MPI_File file = MPI_FILE_NULL;
    const bool opened =
        open_redistribution(&state, slices, error) && open_file(descriptor, writing, &file, error);
    bool moved = comm_reduce_status(opened, error) && opened;
    for (int t = 0; moved && t < slices->part.extent[DIR_T]; t++)
        moved = transfer_slice(&state, file, t, writing, error);
    const bool closed = !opened || close_file(&file, writing && moved, moved ? error : &(struct error){});
    return moved && comm_reduce_status(closed, error);
}
