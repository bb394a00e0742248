/* Usage: milc_application IN OUT GAUGE_DIR SWEEPS RANKS
 * Holds a NERSC file's links as MILC would, and calls gaugefix(). It places the sites itself. */
#include "generic_includes.h"

#include <quarkmark.h>
#include <stdlib.h>
#include <string.h>

site *lattice;
size_t sites_on_node;
int nx, ny, nz, nt;
static int ranks;

int numnodes(void)
{
    return ranks;
}

void terminate(int status)
{
    exit(status);
}

static void copy_links(su3_matrix (*plain)[4], int loading)
{
    size_t next_index[2] = {0, sites_on_node / 2};
    for (int n = 0; n < (int)sites_on_node; n++) {
        const site coordinates = {.x = (short)(n % nx),
                                  .y = (short)(n / nx % ny),
                                  .z = (short)(n / nx / ny % nz),
                                  .t = (short)(n / nx / ny / nz)};
        site *destination =
            &lattice[next_index[(coordinates.x + coordinates.y + coordinates.z + coordinates.t) % 2]++];
        if (loading)
            *destination = coordinates;
        memcpy(loading ? destination->link : plain[n], loading ? plain[n] : destination->link, sizeof *plain);
    }
}

int main(int argc, char **argv)
{
    static su3_matrix plain[4096][4];
    static site sites[4096];
    const struct qm_array links = {.base = plain, .precision = QM_SINGLE};
    struct qm_file *file = NULL;
    if (argc != 6 || qm_file_read(argv[1], NULL, &file, NULL))
        return 2;
    const struct qm_lattice shape = qm_file_lattice(file);
    nx = shape.extent[0], ny = shape.extent[1], nz = shape.extent[2], nt = shape.extent[3];
    sites_on_node = (size_t)((long)nx * ny * nz * nt);
    lattice = sites;
    ranks = (int)strtol(argv[5], NULL, 10);
    if (sites_on_node > sizeof sites / sizeof *sites || qm_file_links(file, &shape, &links, NULL))
        return 2;
    qm_file_free(file);
    copy_links(plain, 1);
    gaugefix((int)strtol(argv[3], NULL, 10), 1.8F, (int)strtol(argv[4], NULL, 10), 1e-12F);
    copy_links(plain, 0);
    return (int)qm_file_write(argv[2], NULL, &shape, &links, NULL);
}
