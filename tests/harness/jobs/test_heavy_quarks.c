/* The distant slices of a heavy quark's correlator, against the free field's sum over momenta. */
#include "tests/support/mpi.h"
#include "tests/support/runs.h"

#include <math.h>

#define SOLVE                                                                                                \
    " solve --json --backend cpu --threads 1 --csw 1 --source point --lattice 4x4x4x80 --links unit --mass " \
    "1.5 "

enum { SPACE_EXTENT = 4, TIME_EXTENT = 80 };

/* The sum over the time momentum is taken by residues, since its terms cancel to 1e-16. With
 * a = 1 + m + sum (1 - cos p_i), the denominator is 2 a (cosh E - cos p_t). */
static double sum_free_correlator(double mass, int t)
{
    double sum = 0;
    for (int index = 0; index < SPACE_EXTENT * SPACE_EXTENT * SPACE_EXTENT; index++) {
        double a = 1 + mass;
        double sine_squares = 0;
        for (int rest = index, mu = 0; mu < 3; mu++, rest /= SPACE_EXTENT) {
            const double momentum = 2 * M_PI * (rest % SPACE_EXTENT) / SPACE_EXTENT;
            a += 1 - cos(momentum);
            sine_squares += pow(sin(momentum), 2);
        }
        const double energy = acosh((a * a + 1 + sine_squares) / (2 * a));
        const double forward = exp(-energy * t);
        const double backward = exp(-energy * (TIME_EXTENT - t));
        const double norm = 2 * a * sinh(energy) * (1 + exp(-energy * TIME_EXTENT));
        sum += ((pow(a - cosh(energy), 2) + sine_squares) * pow(forward - backward, 2) +
                pow(sinh(energy) * (forward + backward), 2)) /
               (norm * norm);
    }
    return 12 * sum / pow(SPACE_EXTENT, 3);
}

static void assert_free_correlator(const json_t *solve)
{
    for (int t = 1; t < TIME_EXTENT; t++)
        assert_close(json_number_value(json_array_get(require_value(solve, "pion"), (size_t)t)) /
                         sum_free_correlator(1.5, t),
                     1, 1e-7);
}

TEST(test_every_slice_is_accurate_with_every_solver_and_precision)
{
    static const char *const solvers[] = {"cg", "bicgstab", "sap-gcr", "sap-fgmres-dr"};
    static const char *const precisions[] = {"single", "half", "double"};
    for (int i = 0; i < COUNT_OF(solvers) * COUNT_OF(precisions); i++)
        /* The quick test has each solver in single precision, and BiCGStab in half. */
        if (is_full_test() || i < COUNT_OF(solvers) || i == COUNT_OF(solvers) + 1)
            assert_free_correlator(expect_exit(0, "quarkmark" SOLVE "--solver %s --precision %s",
                                               solvers[i % COUNT_OF(solvers)],
                                               precisions[i / COUNT_OF(solvers)])
                                       .json);
}

TEST(test_every_slice_is_accurate_when_time_is_split)
{
    assert_free_correlator(
        expect_exit(0, "%s quarkmark-mpi" SOLVE "--grid 1x1x1x2", make_launcher(2).text).json);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_slice_is_accurate_with_every_solver_and_precision),
        cmocka_unit_test(test_every_slice_is_accurate_when_time_is_split),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
