/* MILC's gaugefix() through libquarkmark. Compile it with the application's flags, in place of gaugefix2.c.
 */
#include "generic_includes.h"

#include <quarkmark.h>

/* MILC stops when a sweep changes F by less than its tolerance. This many times that is a theta no larger
 * than the one at which MILC stops. */
#define THETA_PER_CHANGE 10.0
/* Rounding the links to 32 bits, or to 64, leaves about a tenth of this. */
#define LEAST_THETA (sizeof(Real) == sizeof(float) ? 2e-14 : 1e-26)

static void stop(const char *cause)
{
    printf("gaugefix: %s\n", cause);
    terminate(1);
}

/* The library reaches sites by base, stride and order, so one rank must hold them all, even ones first. */
static void check_layout(void)
{
    if (numnodes() != 1)
        stop("libquarkmark needs the whole lattice on one rank");
    for (size_t i = 0; i < sites_on_node; i++) {
        const site *s = &lattice[i];
        const size_t lexical = (size_t)(s->x + (long)nx * (s->y + (long)ny * (s->z + (long)nz * s->t)));
        if (i != (lexical + (size_t)(s->x + s->y + s->z + s->t) % 2 * sites_on_node) / 2)
            stop("libquarkmark needs the site order of layout_hyper_prime.c");
    }
}

/* As in MILC, the links keep what was reached when the sweeps run out. relax_boost is not used: the library
 * takes the method and omega that were tuned for this lattice, else its default. */
void gaugefix(int gauge_dir, Real relax_boost, int max_gauge_iter, Real gauge_fix_tol)
{
    (void)relax_boost;
    check_layout();
    const int coulomb = gauge_dir >= XUP && gauge_dir <= TUP;
    const double theta = THETA_PER_CHANGE * gauge_fix_tol;
    char settings[128];
    snprintf(settings, sizeof settings, "to=%s normal=%c theta=%g max-sweeps=%d unconverged=keep",
             coulomb ? "coulomb" : "landau", "xyzt"[coulomb ? gauge_dir : TUP],
             theta > LEAST_THETA ? theta : LEAST_THETA, max_gauge_iter);
    const struct qm_lattice shape = {{nx, ny, nz, nt}, 3};
    const struct qm_array links = {lattice->link, sizeof(site), sizeof(su3_matrix),
                                   (enum qm_precision)sizeof(Real), QM_EVEN_FIRST};

    struct qm_context *context = NULL;
    struct qm_fixing result = {0};
    struct qm_error error;
    if (qm_open(NULL, &context, &error) != QM_OK ||
        qm_gauge_fix(context, settings, &shape, &links, NULL, &result, &error) != QM_OK)
        stop(error.message);
    qm_close(context);
    printf("GFIX: Ended at step %d. Av gf action %.8e, theta %.3e%s\n", result.sweeps, result.functional,
           result.theta, result.converged ? "" : ", not converged");
}
