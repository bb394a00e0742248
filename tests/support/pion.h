/* Pion correlators on which openQCD and DDalphaAMG agree to 5e-13. */
#ifndef TESTS_SUPPORT_PION_H
#define TESTS_SUPPORT_PION_H

#include "tests/support/runs.h"

struct pion {
    const char *file, *physics;
    double slices[5];
};

static const struct pion wilson_pion = {"gauge-files/ddalphaamg_4x4x4x4.ddamg",
                                        "--mass -0.7 --csw 0",
                                        {1.423372511083, 0.1696142765181, 0.07731728687100, 0.1680769607690}};
static const struct pion clover_pion = {"gauge-files/ddalphaamg_4x4x4x4.ddamg",
                                        "--mass -0.2 --csw 1.769",
                                        {1.283352813753, 0.1433083184033, 0.06457947909914, 0.1386053804402}};
static const struct pion larger_pion = {
    "gauge-files/ddalphaamg_8x8x8x8.ddamg",
    "--mass -0.2 --csw 1.769",
    {1.275570754922, 0.1354005949728, 0.03050964988973, 0.01070616621876, 0.007357425858238}};

/* `program` may begin with a launcher. */
static inline const json_t *assert_pion(const char *program, const struct pion *pion, const char *options)
{
    const json_t *solve = expect_exit(0, "%s solve --json --source point --gauge '%s' %s %s", program,
                                      get_test_data_path(pion->file), pion->physics, options)
                              .json;
    assert_true(require_boolean(solve, "converged"));
    assert_true(require_number(solve, "true_residual") <= 1e-10);
    for (size_t t = 0; t < 5 && pion->slices[t] > 0; t++)
        assert_close(json_number_value(json_array_get(require_value(solve, "pion"), t)) / pion->slices[t], 1,
                     1e-9);
    return solve;
}

#endif
