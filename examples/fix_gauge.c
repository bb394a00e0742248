/* Reads a configuration into an application's own site structs, fixes Landau gauge there, and writes it.
 *
 *     cc fix_gauge.c $(pkg-config --cflags --libs quarkmark) -o fix_gauge
 *     ./fix_gauge conf.200 conf.200.landau
 */
#include <quarkmark.h>
#include <stdio.h>
#include <stdlib.h>

struct site {
    int label; /* stands for whatever else the application keeps */
    double link[4][3][3][2];
};

static void check(enum qm_status status, const struct qm_error *error)
{
    if (status == QM_OK)
        return;
    fprintf(stderr, "fix_gauge: %s\n", error->message);
    exit((int)status);
}

int main(int argc, char **argv)
{
    struct qm_error error = {"usage: fix_gauge IN OUT"};
    check(argc == 3 ? QM_OK : QM_BAD_INPUT, &error);

    struct qm_file *file = NULL;
    check(qm_file_read(argv[1], NULL, &file, &error), &error);
    struct qm_lattice lattice = qm_file_lattice(file);
    lattice.colors = 3;
    const int *extent = lattice.extent;
    struct site *sites = calloc((size_t)((long)extent[0] * extent[1] * extent[2] * extent[3]), sizeof *sites);
    check(sites ? QM_OK : QM_UNAVAILABLE, &(struct qm_error){"out of memory"});
    const struct qm_array links = {
        .base = sites->link, .site_stride = sizeof *sites, .precision = QM_DOUBLE, .order = QM_LEXICAL};
    check(qm_file_links(file, &lattice, &links, &error), &error);
    qm_file_free(file);

    struct qm_context *context = NULL;
    struct qm_variant variant;
    struct qm_fixing fixing;
    check(qm_open(NULL, &context, &error), &error);
    check(qm_best_variant(context, "landau-or", &lattice, QM_SINGLE, &variant, &error), &error);
    printf("%s variant: %s\n", variant.tuned ? "tuned" : "default", variant.axes);
    check(qm_gauge_fix(context, "to=landau theta=1e-14", &lattice, &links, NULL, &fixing, &error), &error);
    printf("F %.10f, theta %.2e after %d sweeps\n", fixing.functional, fixing.theta, fixing.sweeps);
    qm_close(context);

    check(qm_file_write(argv[2], &(struct qm_writing){.format = "nersc"}, &lattice, &links, &error), &error);
    free(sites);
    return 0;
}
