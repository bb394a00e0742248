/* The implementation for a single process. */
#include "core/comm.h"

#include <string.h>

int comm_get_size()
{
    return 1;
}

int comm_get_rank()
{
    return 0;
}

int comm_get_node_size()
{
    return 1;
}

int comm_get_node_rank()
{
    return 0;
}

const int *comm_get_requested_grid()
{
    return nullptr;
}

bool comm_accepts_device_pointers()
{
    return false;
}

/* NOLINTBEGIN(readability-non-const-parameter): other ranks would change the values. */
void comm_reduce_sum([[maybe_unused]] double *values, [[maybe_unused]] int count)
{
}

void comm_reduce_max([[maybe_unused]] double *values, [[maybe_unused]] int count)
{
}
/* NOLINTEND(readability-non-const-parameter) */

void comm_broadcast([[maybe_unused]] void *data, [[maybe_unused]] int64_t bytes)
{
}

bool comm_reduce_status(bool ok, [[maybe_unused]] struct error *error)
{
    return ok;
}

void comm_abort([[maybe_unused]] const struct error *error)
{
}

void comm_register_temporary_file([[maybe_unused]] const char *path)
{
}

void comm_start_sendrecv([[maybe_unused]] int tag, struct sendrecv sendrecv)
{
    memcpy(sendrecv.received, sendrecv.sent, (size_t)sendrecv.bytes);
}

void comm_wait_sendrecv([[maybe_unused]] int tag)
{
}
