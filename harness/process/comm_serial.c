#include "harness/process/comm.h"

const bool comm_has_mpi = false;

void comm_initialize(int *, char ***, bool)
{
}

void comm_request_grid([[maybe_unused]] struct lattice grid)
{
}

bool comm_continue_serially()
{
    return true;
}

bool comm_open_device(struct device *device, const struct backend *backend, struct topology *topology,
                      const struct device_request *request, struct error *error)
{
    return device_open(device, backend, topology, request, error);
}

json_t *comm_to_json()
{
    return json_object();
}

void comm_reduce_final_status([[maybe_unused]] bool has_result, [[maybe_unused]] struct error *error)
{
}

enum status_code comm_finalize(enum status_code status_code)
{
    return status_code;
}
