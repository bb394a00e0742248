/* A single process has only global lattices, and does not use MPI-IO. */
#include "core/io/parallel_io.h"

bool transfer_slices(const struct slices *, int, bool, struct error *error)
{
    return FAIL(error, CODE_UNAVAILABLE, "a distributed lattice needs quarkmark-mpi");
}
