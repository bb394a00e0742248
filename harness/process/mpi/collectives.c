/* core/comm.h on MPI. An error in MPI itself ends the job, which is its default. */
#include "harness/process/mpi/session.h"

#include <dlfcn.h>
#include <limits.h>

static MPI_Request sendrecv_requests[MAX_SENDRECVS][2];

int comm_get_size()
{
    return world.size;
}

int comm_get_rank()
{
    return world.rank;
}

int comm_get_node_size()
{
    return world.node_size;
}

int comm_get_node_rank()
{
    return world.node_rank;
}

const int *comm_get_requested_grid()
{
    return world.grid.extent[0] ? world.grid.extent : nullptr;
}

/* Whether Open MPI has CUDA support built in but switched off. Other libraries have no such variable. */
static bool is_cuda_support_disabled()
{
    int provided = 0;
    int index = 0;
    int count = 0;
    MPI_T_cvar_handle handle;
    long long enabled = 1; /* wide enough for a bool or an int */
    if (MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS)
        return true;
    if (MPI_T_cvar_get_index("opal_cuda_support", &index) == MPI_SUCCESS &&
        MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) == MPI_SUCCESS) {
        enabled = 0;
        MPI_T_cvar_read(handle, &enabled);
        MPI_T_cvar_handle_free(&handle);
    }
    MPI_T_finalize();
    return !enabled;
}

/* Not every library has the query. Open MPI 4 answers it with how it was built, whatever its settings. */
bool comm_accepts_device_pointers()
{
    static int is_supported = -1;
    if (is_supported < 0) {
        int (*query)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
        is_supported = query && query() == 1 && !is_cuda_support_disabled();
    }
    return is_supported;
}

static void reduce_in_place(void *values, int count, MPI_Datatype type, MPI_Op operation)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (world.is_oversubscribed)
        MPI_Iallreduce(MPI_IN_PLACE, values, count, type, operation, world.ranks, &request);
    else
        MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, world.ranks);
    session_wait(&request);
}

static void broadcast_bytes(void *data, int64_t bytes, int from)
{
    for (int64_t done = 0; done < bytes; done += INT_MAX) {
        MPI_Request request;
        MPI_Ibcast((char *)data + done, (int)MIN(bytes - done, INT_MAX), MPI_BYTE, from, world.ranks,
                   &request);
        session_wait(&request);
    }
}

void comm_reduce_sum(double *values, int count)
{
    reduce_in_place(values, count, MPI_DOUBLE, MPI_SUM);
}

void comm_reduce_max(double *values, int count)
{
    reduce_in_place(values, count, MPI_DOUBLE, world.max_or_nan);
}

void comm_broadcast(void *data, int64_t bytes)
{
    broadcast_bytes(data, bytes, 0);
}

bool comm_reduce_status(bool ok, struct error *error)
{
    int first = ok ? world.size : world.rank;
    reduce_in_place(&first, 1, MPI_INT, MPI_MIN);
    if (first > 0 && first == world.rank)
        prefix_error(error, "rank %d", first);
    if (first < world.size)
        broadcast_bytes(error, sizeof *error, first);
    return first == world.size;
}

void comm_abort(const struct error *error)
{
    if (world.size > 1)
        session_abort(error);
}

/* Every message is an integer of 32-bit words, which an int then counts up to 8 GiB. */
void comm_start_sendrecv(int tag, struct sendrecv sendrecv)
{
    if (sendrecv.bytes / 4 > INT_MAX)
        comm_abort(&(struct error){CODE_UNAVAILABLE, "a face is over the limit of 8 GiB: use more ranks"});
    const int words = (int)(sendrecv.bytes / 4);
    MPI_Irecv(sendrecv.received, words, MPI_UINT32_T, sendrecv.from, tag, world.ranks,
              &sendrecv_requests[tag][0]);
    MPI_Isend(sendrecv.sent, words, MPI_UINT32_T, sendrecv.to, tag, world.ranks, &sendrecv_requests[tag][1]);
}

void comm_wait_sendrecv(int tag)
{
    session_wait(&sendrecv_requests[tag][0]);
    session_wait(&sendrecv_requests[tag][1]);
}
