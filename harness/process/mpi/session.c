#include "harness/process/mpi/session.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* How long a failed rank waits for the others before it aborts the job. */
constexpr double TIMEOUT_SECONDS = 3;
constexpr double TIMEOUT_WITH_RESULT_SECONDS = 30;

const bool comm_has_mpi = true;

struct world world = {.size = 1, .node_size = 1, .is_oversubscribed = true};

/* For the final collectives, which must not match one that another rank is blocked in. */
static MPI_Comm shutdown_comm;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void reduce_max_or_nan(void *in, void *in_out, int *count, [[maybe_unused]] MPI_Datatype *type)
{
    for (int i = 0; i < *count; i++)
        ((double *)in_out)[i] = max_or_nan(((const double *)in)[i], ((double *)in_out)[i]);
}

static void find_node()
{
    MPI_Comm_split_type(world.ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &world.node);
    MPI_Comm_size(world.node, &world.node_size);
    MPI_Comm_rank(world.node, &world.node_rank);
    int first_rank = world.rank;
    MPI_Bcast(&first_rank, 1, MPI_INT, 0, world.node);
    world.on_first_node = first_rank == 0;
    world.node_count = (int)comm_get_sum(world.node_rank == 0);
}

/* Under another MPI's launcher, each process would take itself for the only one and measure alone. */
static void check_launcher()
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (int i = 0; world.size == 1 && i < COUNT_OF(names); i++) {
        const char *size = getenv(names[i]);
        if (!size)
            continue;
        if (strtol(size, nullptr, 10) < 2)
            return;
        struct error error;
        set_error(&error, CODE_BAD_INPUT,
                  "%.20s processes were started, but MPI joined none of them: use the launcher of the MPI "
                  "that quarkmark-mpi was built with, or give srun its --mpi",
                  size);
        session_abort(&error);
    }
}

void comm_initialize(int *argc, char ***argv, bool in_json)
{
    int provided = 0;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    world.ranks = MPI_COMM_WORLD;
    MPI_Comm_size(world.ranks, &world.size);
    MPI_Comm_rank(world.ranks, &world.rank);
    MPI_Op_create(reduce_max_or_nan, true, &world.max_or_nan);
    MPI_Comm_dup(world.ranks, &shutdown_comm);
    find_node();
    guard_start(in_json);
    check_launcher();
    placement_start();
    /* The descriptor stays, for a rank that must report its own end. */
    FILE *null_stream = world.rank ? fopen("/dev/null", "we") : nullptr;
    if (null_stream)
        stdout = null_stream;
}

void comm_request_grid(struct lattice grid)
{
    world.grid = grid;
}

bool comm_continue_serially()
{
    world.ranks = MPI_COMM_SELF;
    world.size = world.node_size = world.node_count = 1;
    return world.rank == 0;
}

static bool is_done(MPI_Request request)
{
    int done = 0;
    MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    return done;
}

void session_wait(MPI_Request *request)
{
    while (world.is_oversubscribed && !is_done(*request))
        sched_yield();
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

/* Sleeps between polls, since the wait may be long. */
static bool wait_with_timeout(MPI_Request request, double seconds)
{
    for (const double end = get_time() + seconds; !is_done(request) && get_time() < end;)
        usleep(1000);
    return is_done(request);
}

void comm_reduce_final_status(bool has_result, struct error *error)
{
    if (world.size == 1)
        return;
    MPI_Request request;
    MPI_Ibarrier(shutdown_comm, &request);
    const double timeout = has_result ? TIMEOUT_WITH_RESULT_SECONDS : TIMEOUT_SECONDS;
    if (!wait_with_timeout(request, error->status_code == CODE_SUCCESS ? INFINITY : timeout))
        session_abort(error);
    session_wait(&request);
    comm_reduce_status(error->status_code == CODE_SUCCESS, error);
}

enum status_code comm_finalize(enum status_code status_code)
{
    MPI_Request request;
    int code = (int)status_code;
    fflush(stdout);
    MPI_Ibcast(&code, 1, MPI_INT, 0, shutdown_comm, &request);
    wait_with_timeout(request, INFINITY);
    session_wait(&request);
    guard_end();
    MPI_Comm_free(&world.node);
    MPI_Comm_free(&shutdown_comm);
    MPI_Op_free(&world.max_or_nan);
    MPI_Finalize();
    return (enum status_code)code;
}
