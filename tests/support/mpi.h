/* Ranks on this machine alone, under Open MPI or MPICH. */
#ifndef TESTS_SUPPORT_MPI_H
#define TESTS_SUPPORT_MPI_H

#include "tests/support/support.h"

/* Returns the shell prefix that starts a program on `count` ranks, regardless of the processor count:
 *     expect_exit(0, "%s quarkmark-mpi verify dslash", make_launcher(4).text);
 * Skips the test if MPI is unavailable. The timeout is five minutes, and gives exit code 124. */
struct launcher {
    char text[1024];
};

struct launcher make_launcher(int count);

/* A shell prefix that runs `action` on rank 1 only, and then the command on every rank. */
#define ON_RANK_1(action)                                                                                    \
    "sh -c 'if [ \"${OMPI_COMM_WORLD_RANK:-$PMI_RANK}\" = 1 ]; then " action "; fi; exec \"$@\"' -"

#endif
