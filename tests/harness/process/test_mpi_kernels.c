/* Kernels and solvers on lattices that are split among ranks. A kernel is checked against the reference on
 * the same ranks, and that reference against one process's. */
#include "tests/support/mpi.h"
#include "tests/support/pion.h"

#include <stdio.h>

#define STENCILS "plaquette polyakov heatbath landau-or dslash flow "
#define CHEAP_SAP "--set sap_cycles=2 --set sap_steps=2 "

static void verify_kernels(int ranks, int cases, const char *options)
{
    assert_every_variant(
        expect_exit(0, "%s quarkmark-mpi verify --json %s", make_launcher(ranks).text, options).json, cases,
        "ok");
}

TEST(test_kernels_pass_on_two_ranks_in_time)
{
    require_full_test();
    verify_kernels(
        2, 7, STENCILS "sap " CHEAP_SAP "--backend cpu --cover default --lattice 4x6x4x16 --grid 1x1x1x2");
}

/* The directions that are split are also halved among the lanes, and twisted. */
TEST(test_kernels_pass_on_eight_ranks_in_three_directions)
{
#define ON_EIGHT_RANKS "--backend cpu --cover default --lattice 6x12x4x12 --grid 1x2x2x2"
    verify_kernels(8, 6, STENCILS ON_EIGHT_RANKS);
    if (is_full_test())
        verify_kernels(8, 1, "sap " CHEAP_SAP ON_EIGHT_RANKS);
}

TEST(test_each_halo_setting_passes_on_four_ranks_in_x_and_z)
{
    verify_kernels(
        4, 3,
        "coulomb-sa clover sap " CHEAP_SAP "--backend cpu --cover values --lattice 16x2x8x4 --grid 2x1x2x1 "
        "--set layout=aosoa --set recon=12 --set lanes=4 --set prefetch=0 --set stores=cached --set "
        "traversal=lexical");
}

TEST(test_gpu_code_path_passes_on_two_ranks)
{
    require_opencl();
#define ON_OPENCL "--backend opencl --cover default --lattice 4x2x4x12 --grid 1x1x1x2"
    verify_kernels(2, 2, "landau-or dslash " ON_OPENCL);
    if (is_full_test())
        verify_kernels(2, 2, "sap flow " CHEAP_SAP ON_OPENCL);
}

TEST(test_halos_may_be_three_sites_deep)
{
#define VERIFY_DEEP                                                                                          \
    "%s \"$QUARKMARK_BUILD/tests/quarkmark-deep-halo\" verify --json --backend cpu --group su2 --cover "     \
    "default "
    /* Split directions are also halved among the lanes, down to the depth of the halo, and twisted. */
    static const char *const cases[] = {"--lattice 12x6x2x12 --grid 2x1x1x2",
                                        "--lattice 4x4x20x8 --grid 1x1x2x2"};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_every_variant(expect_exit(0, VERIFY_DEEP "%s", make_launcher(4).text, cases[i]).json, 2, "ok");
    assert_contains(expect_exit(2, VERIFY_DEEP "--lattice 4 --grid 1x1x1x2", make_launcher(2).text).err,
                    "halo depth 3");
}

static const char *make_mpi_command(int ranks)
{
    static char words[sizeof(struct launcher) + 32];
    snprintf(words, sizeof words, "%s quarkmark-mpi", make_launcher(ranks).text);
    return words;
}

TEST(test_reference_matches_correlator_with_each_direction_split)
{
    static const char *const grids[] = {"2x1x1x1", "1x2x1x1", "1x1x2x1", "1x1x1x2"};
    static const char *const solvers[] = {"cg", "bicgstab", "sap-gcr", "sap-fgmres-dr"};
    /* CG is the slowest. */
    for (int i = is_full_test() ? 0 : 1; i < COUNT_OF(grids); i++) {
        char options[128];
        snprintf(options, sizeof options, "--backend cpu --reference --grid %s --solver %s", grids[i],
                 solvers[i]);
        assert_pion(make_mpi_command(2), &clover_pion, options);
    }
}

TEST(test_each_device_solver_matches_correlator)
{
    assert_pion(make_mpi_command(2), &larger_pion, "--backend cpu --solver sap-gcr");
    assert_pion(make_mpi_command(2), &larger_pion, "--backend cpu --solver sap-fgmres-dr --restart 4");
    if (!is_full_test())
        return;
    assert_pion(make_mpi_command(4), &clover_pion, "--backend cpu --grid 2x2x1x1 --solver bicgstab");
    assert_pion(make_mpi_command(4), &clover_pion, "--backend cpu --grid 2x2x1x1 --solver cg");
}

TEST(test_solve_converges_on_three_ranks_without_block_checkerboard)
{
    require_full_test();
    const json_t *run = expect_exit(0, "%s solve --json --backend cpu --lattice 2x2x2x6 --mass 0 --csw 1",
                                    make_mpi_command(3))
                            .json;
    assert_string_equal(require_string(run, "solver"), "bicgstab");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_kernels_pass_on_two_ranks_in_time),
        cmocka_unit_test(test_kernels_pass_on_eight_ranks_in_three_directions),
        cmocka_unit_test(test_each_halo_setting_passes_on_four_ranks_in_x_and_z),
        cmocka_unit_test(test_halos_may_be_three_sites_deep),
        cmocka_unit_test(test_gpu_code_path_passes_on_two_ranks),
        cmocka_unit_test(test_reference_matches_correlator_with_each_direction_split),
        cmocka_unit_test(test_each_device_solver_matches_correlator),
        cmocka_unit_test(test_solve_converges_on_three_ranks_without_block_checkerboard),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
