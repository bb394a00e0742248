/* Every built-in kernel on the cpu backend, against the reference. */
#include "tests/support/runs.h"
#include "tests/support/swept.h"

#include "kernels/list.h"

#define VERIFY "quarkmark verify --backend cpu --json "
/* Four different extents, which fill 16 lanes. */
#define REGULAR "--lattice 12x8x4x16 "
/* Four different extents with odd halves, and slices that do not divide among the threads. */
#define TWISTED "--lattice 6x10x14x2 --threads 3 "

static void verify_kernels(const char *cover, const char *options, const char *sample)
{
    assert_kernels_pass(VERIFY "--links random", cover, options, sample);
    assert_kernels_pass(VERIFY "--links unit", cover, options, sample);
}

TEST(test_su3_passes_in_single_precision)
{
    verify_kernels(get_main_coverage(), REGULAR,
                   "triad su3-nn su3-madd plaquette polyakov heatbath landau-or flow");
    verify_kernels("default", REGULAR, nullptr);
}

TEST(test_su2_passes_in_double_precision)
{
    verify_kernels(get_main_coverage(), TWISTED "--group su2 --precision double",
                   "su3-na plaquette mag-sa stout");
    verify_kernels("default", TWISTED "--group su2 --precision double", nullptr);
}

TEST(test_su3_passes_in_double_precision)
{
    verify_kernels(get_reduced_coverage(), REGULAR "--precision double", "su3-nn heatbath coulomb-sa");
}

TEST(test_su2_passes_in_single_precision)
{
    verify_kernels(get_reduced_coverage(), REGULAR "--group su2", "su3-projector heatbath landau-or flow");
}

TEST(test_kernels_pass_on_smallest_lattice)
{
    verify_kernels(get_reduced_coverage(), "--lattice 2", "plaquette polyakov coulomb-or stout");
}

TEST(test_kernels_pass_with_clang)
{
    require_program("clang-22");
    verify_kernels(get_reduced_coverage(), "--lattice 6x10x14x18 --cc clang-22",
                   "su3-nn polyakov landau-sa flow");
    verify_kernels(get_reduced_coverage(), REGULAR "--cc clang-22 --group su2 --precision double",
                   "triad plaquette heatbath");
}

TEST(test_kernels_compile_with_oldest_supported_gcc)
{
    require_program("gcc-12");
    const json_t *run = expect_exit(0, VERIFY REGULAR "--cc gcc-12 --cover default %s",
                                    is_full_test() ? "" : "su3-nn landau-sa clover")
                            .json;
    assert_every_variant(run, is_full_test() ? count_kernels() : 3, "ok");
    assert_contains(require_string(run, "machine.device.compiler"), "gcc 12");
}

TEST(test_compiler_warning_in_kernel_fails_in_tests)
{
    expect_exit(0, "echo 'static int unused_variable;' >warns.h");
    const json_t *run =
        expect_exit(3, VERIFY REGULAR "triad --cover default --cflags='-include warns.h'").json;
    assert_contains(require_string(run, "cases.0.variants.0.reason"), "unused_variable");
}

/* Whatever the machine's width: these flags hide x86 from the dialect, which then takes its portable forms,
 * and claim AVX-512 to the harness. */
TEST(test_kernels_pass_with_sixteen_portable_lanes)
{
    const json_t *run =
        expect_exit(0, VERIFY REGULAR "su3-nn polyakov landau-sa --cover default --set recon=12 "
                                      "--cflags='-U__x86_64__ -U__AVX__ -D__AVX512VL__ -w'")
            .json;
    assert_every_variant(run, 3, "ok");
    assert_close(require_number(run, "cases.2.variants.0.axes.lanes"), 16, 0);
}

TEST(test_odd_extents_exclude_only_checkerboard_kernels)
{
    int cases = 0;
    for (const struct qm_kernel *const *kernel = kernel_list; *kernel; kernel++)
        cases += !kernel_needs_even_extents(*kernel);
    assert_every_variant(expect_exit(0, VERIFY "--cover %s --lattice 3x4x5x7", get_reduced_coverage()).json,
                         cases, "ok");
}

TEST(test_kernels_pass_on_nersc_and_milc_samples)
{
    const char *const files[] = {"gauge-files/milc_4x4x4x4_3x2_nofp.nersc",
                                 "gauge-files/milc_4x4x4x4_le.milc"};
    for (int i = 0; i < COUNT_OF(files); i++) {
        const json_t *run = expect_exit(0, VERIFY "su3-na plaquette landau-or --cover %s --gauge '%s'",
                                        get_reduced_coverage(), get_test_data_path(files[i]))
                                .json;
        assert_every_variant(run, 3, "ok");
        assert_close(require_number(run, "links.plaquette"), 0.59485016, 1e-8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_su3_passes_in_single_precision),
        cmocka_unit_test(test_su2_passes_in_double_precision),
        cmocka_unit_test(test_su3_passes_in_double_precision),
        cmocka_unit_test(test_su2_passes_in_single_precision),
        cmocka_unit_test(test_kernels_pass_on_smallest_lattice),
        cmocka_unit_test(test_kernels_pass_with_clang),
        cmocka_unit_test(test_kernels_compile_with_oldest_supported_gcc),
        cmocka_unit_test(test_compiler_warning_in_kernel_fails_in_tests),
        cmocka_unit_test(test_kernels_pass_with_sixteen_portable_lanes),
        cmocka_unit_test(test_odd_extents_exclude_only_checkerboard_kernels),
        cmocka_unit_test(test_kernels_pass_on_nersc_and_milc_samples),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
