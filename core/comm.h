/* The processes that share a lattice. quarkmark and the library link core/comm_serial.c, and quarkmark-mpi
 * its own version. Every rank must make the same calls in the same order, from its main thread, unless a call
 * says that it is local. */
#ifndef CORE_COMM_H
#define CORE_COMM_H

#include "core/error.h"

/* These six are local. */
int comm_get_size(void);
int comm_get_rank(void);
/* Among the ranks on this node. */
int comm_get_node_size(void);
int comm_get_node_rank(void);
/* The requested rank count in each direction, or NULL. */
const int *comm_get_requested_grid(void);
bool comm_accepts_device_pointers(void);

/* In place, and the same to the last bit on every rank. A NaN is larger than any number. */
void comm_reduce_sum(double *values, int count);
void comm_reduce_max(double *values, int count);

/* From rank 0. */
void comm_broadcast(void *data, int64_t bytes);

/* Whether `ok` is true on every rank. If not, all ranks receive the error of the first rank that failed. */
bool comm_reduce_status(bool ok, struct error *error);

/* Local, for a failure that cannot be reduced because other ranks may be blocked. It terminates all ranks,
 * and returns only if there is one rank. */
void comm_abort(const struct error *error);

/* Local. Registers a file to delete if the job is aborted or terminated. Only the last few are kept. */
void comm_register_temporary_file(const char *path);

/* A point-to-point send and receive of equal size. */
struct sendrecv {
    const void *sent;
    void *received;
    int64_t bytes;
    int to, from;
};

/* `tag` is below MAX_SENDRECVS, and can be reused after comm_wait_sendrecv. */
enum { MAX_SENDRECVS = 8 };
void comm_start_sendrecv(int tag, struct sendrecv sendrecv);
void comm_wait_sendrecv(int tag);

static inline void comm_sendrecv(struct sendrecv sendrecv)
{
    comm_start_sendrecv(0, sendrecv);
    comm_wait_sendrecv(0);
}

static inline double comm_get_sum(double value)
{
    comm_reduce_sum(&value, 1);
    return value;
}

static inline double comm_get_max(double value)
{
    comm_reduce_max(&value, 1);
    return value;
}

static inline bool comm_is_any(bool condition)
{
    return comm_get_max(condition) > 0;
}

static inline void comm_barrier(void)
{
    comm_is_any(false);
}

/* The slowest rank's seconds since its `start`. */
static inline double get_elapsed_seconds(double start)
{
    return comm_get_max(get_time() - start);
}

/* True if `deadline` has passed on any rank. It must be finite on all ranks or on none. */
static inline bool is_past_deadline(double deadline)
{
    return isfinite(deadline) && comm_is_any(get_time() >= deadline);
}

#endif
