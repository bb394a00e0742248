/* The GPU variants on the first OpenCL device. Without a GPU that is PoCL, which verifies correctness but not
 * performance. */
#include "tests/support/runs.h"
#include "tests/support/swept.h"

#include <string.h>

/* Four different extents, whose slices fill no block exactly. PoCL finishes compiling in the first launch,
 * which on a busy machine could exceed the hang timeout. */
#define CASE "--backend opencl --lattice 4x6x10x2 --timeout 300 --json "

static void verify_kernels(const char *cover, const char *options, const char *sample)
{
    require_opencl();
    assert_kernels_pass("quarkmark verify " CASE, cover, options, sample);
}

TEST(test_su3_passes_in_single_precision)
{
    verify_kernels(get_main_coverage(), "", "su3-adjoint landau-or");
    verify_kernels("default", "", nullptr);
}

TEST(test_su3_passes_on_unit_links)
{
    verify_kernels(get_main_coverage(), "--links unit", "su3-adjoint landau-or");
}

TEST(test_su3_passes_in_double_precision)
{
    verify_kernels(get_reduced_coverage(), "--precision double", "su3-nn plaquette");
}

TEST(test_su2_passes_in_both_precisions)
{
    verify_kernels(get_reduced_coverage(), "--group su2", "mag-or stout");
    verify_kernels(get_reduced_coverage(), "--group su2 --precision double", "polyakov heatbath");
}

/* glibc overwrites freed memory, so that an image that is released too early crashes PoCL. */
TEST(test_images_outlive_queued_launches)
{
    require_opencl();
    for (int i = 0; i < 5; i++)
        expect_exit(0, "MALLOC_PERTURB_=165 GLIBC_TUNABLES=glibc.malloc.tcache_count=0 "
                       "quarkmark verify su3-adjoint " CASE "--cover default --set load=texture");
}

TEST(test_timed_run_records_device)
{
    require_opencl();
    const json_t *run = expect_exit(0, "quarkmark bench landau-or " CASE).json;
    assert_true(require_number(run, "cases.0.best.seconds") > 0);
    assert_true(require_number(run, "cases.0.ceilings.gb_per_second") > 0);
    const bool is_gpu = require_boolean(run, "machine.device.is_gpu");
    assert_true(!is_gpu || !strstr(require_string(run, "machine.device.name"), "pthread"));
    const char *table =
        expect_exit(0, "quarkmark verify triad --backend opencl --lattice 2 --cover default").out;
    assert_int_equal(strstr(table, "(not a GPU)") == nullptr, is_gpu);
    if (!is_gpu)
        assert_string_not_equal(
            require_string(expect_exit(0, "quarkmark info --json").json, "default_backend"), "opencl");
}

TEST(test_compile_error_is_attributed_to_variant)
{
    require_opencl();
    const json_t *run =
        expect_exit(3, "quarkmark-broken verify does-not-compile " CASE "--cover default --set recon=18")
            .json;
    assert_every_variant(run, 1, "failed");
    assert_contains(require_string(run, "cases.0.variants.0.reason"), "a deliberate fault");
}

TEST(test_missing_platform_or_device_is_reported)
{
    require_opencl();
    assert_command_rejected(5, "quarkmark verify --backend opencl --device 999", "there is no device 999");
    assert_command_rejected(
        5, "mkdir -p none; OCL_ICD_VENDORS=none OCL_ICD_FILENAMES= quarkmark verify --backend opencl",
        "no OpenCL platform");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_su3_passes_in_single_precision),
        cmocka_unit_test(test_su3_passes_on_unit_links),
        cmocka_unit_test(test_su3_passes_in_double_precision),
        cmocka_unit_test(test_su2_passes_in_both_precisions),
        cmocka_unit_test(test_images_outlive_queued_launches),
        cmocka_unit_test(test_timed_run_records_device),
        cmocka_unit_test(test_compile_error_is_attributed_to_variant),
        cmocka_unit_test(test_missing_platform_or_device_is_reported),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
