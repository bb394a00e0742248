/* Initialization and shutdown of the ranks of core/comm.h. quarkmark links comm_serial.c, and quarkmark-mpi
 * links mpi/session.c. */
#ifndef HARNESS_PROCESS_COMM_H
#define HARNESS_PROCESS_COMM_H

#include "harness/support/json.h"
#include "variants/backend.h"

/* Whether this is quarkmark-mpi, on however many ranks. */
extern const bool comm_has_mpi;

/* Discards the standard output of all ranks but 0, and divides each node's processors among its ranks. */
void comm_initialize(int *argc, char ***argv, bool in_json);
void comm_request_grid(struct lattice grid);

/* For a command that is not distributed. Rank 0 continues as the only rank; the others receive false and must
 * call comm_finalize. */
bool comm_continue_serially();

/* device_open, of this rank's GPU unless the request names one. The device has the capabilities common to all
 * ranks, and this rank's share of memory and cache. */
bool comm_open_device(struct device *device, const struct backend *backend, struct topology *topology,
                      const struct device_request *request, struct error *error);

/* Local. Members for a run's `machine`, of which there are none without MPI. */
json_t *comm_to_json();

/* A command's last collective: a failure of any rank becomes that of all. A failed rank aborts the job after
 * a timeout, since the others may be blocked waiting for it. */
void comm_reduce_final_status(bool has_result, struct error *error);

/* Returns rank 0's `status_code`. */
enum status_code comm_finalize(enum status_code status_code);

#endif
