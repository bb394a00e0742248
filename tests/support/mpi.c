#include "tests/support/mpi.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each implementation ignores the other's. Both keep to shared memory and the loopback interface, and leave
 * binding to the program, since other tests run beside this one. */
#define OPEN_MPI_SETTINGS                                                                                    \
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader "    \
    "OMPI_MCA_osc=sm OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_rmaps_base_oversubscribe=1 "                    \
    "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none "          \
    "OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_orte_execute_quiet=1 OMPI_MCA_odls_base_sigkill_timeout=0"
#define MPICH_SETTINGS "HYDRA_LAUNCHER=fork HYDRA_IFACE=lo UCX_TLS=self,sm FI_PROVIDER=shm"
/* Both leak by design. */
#define SANITIZER_SETTINGS "ASAN_OPTIONS=detect_leaks=0"

struct launcher make_launcher(int count)
{
    char path[PATH_MAX];
    char program[256] = "";
    snprintf(path, sizeof path, "%s/tests/launcher", getenv("QUARKMARK_BUILD"));
    FILE *file = fopen(path, "re");
    const bool found = file && fgets(program, sizeof program, file);
    if (file)
        fclose(file);
    skip_unless(found, "built without MPI, or its mpiexec is not installed");
    struct launcher launcher;
    snprintf(launcher.text, sizeof launcher.text,
             "env " OPEN_MPI_SETTINGS " " MPICH_SETTINGS " " SANITIZER_SETTINGS
             " timeout 300 '%.*s' -host localhost:%d -n %d",
             (int)strcspn(program, "\n"), program, count, count);
    return launcher;
}
