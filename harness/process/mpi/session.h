/* State and functions shared by the sources of quarkmark-mpi. */
#ifndef HARNESS_PROCESS_MPI_SESSION_H
#define HARNESS_PROCESS_MPI_SESSION_H

#include "harness/process/comm.h"
#include "harness/process/watchdog.h"

#include <mpi.h>

struct world {
    MPI_Comm ranks; /* that share the lattice */
    int size, rank;
    MPI_Comm node; /* those of them that share this one's memory */
    int node_size, node_rank;
    int node_count;
    bool on_first_node;
    struct lattice grid; /* zeros without --grid */
    MPI_Op max_or_nan;
    bool is_oversubscribed; /* some node has more ranks than processors */
};

extern struct world world;

/* MPI_Wait, which yields the processor if a node is oversubscribed. */
void session_wait(MPI_Request *request);

void placement_start();

/* From here on a crash, or a step of `session_watchdog` that hangs, ends every rank with one message. */
void guard_start(bool in_json);
void guard_end();
extern struct watchdog session_watchdog;

/* Local. Aborts all ranks and prints `error`, unless another rank is already printing its own. */
[[noreturn]] void session_abort(const struct error *error);

#endif
