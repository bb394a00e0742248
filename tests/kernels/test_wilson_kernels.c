/* dslash, clover and sap against the reference, on each backend. */
#include "tests/support/runs.h"

#define VERIFY "quarkmark verify --json "
/* Blocks that have boundaries in two directions and are periodic in the others. */
#define SMALL "--lattice 4x4x2x4 --set sap_block=2x4x2x2 --set sap_cycles=2 --set sap_steps=2 "

static void verify_kernels(int cases, const char *cover, const char *options)
{
    assert_every_variant(expect_exit(0, VERIFY "--cover %s %s", cover, options).json, cases, "ok");
}

TEST(test_every_axis_passes_on_cpu)
{
    verify_kernels(1, get_main_coverage(), "clover --backend cpu --lattice 8x4x12x8");
    verify_kernels(1, is_full_test() ? "mission" : "default",
                   "sap --backend cpu --lattice 8x4x12x8 --set sap_block=4x4x6x4");
}

TEST(test_twisted_lanes_pass_in_each_precision)
{
#define TWISTED " --backend cpu --lattice 6x12x4x2 --threads 3 --precision "
    verify_kernels(3, get_reduced_coverage(), "dslash" TWISTED "half,single,double");
    verify_kernels(1, get_reduced_coverage(), "sap" TWISTED "half");
    if (is_full_test())
        verify_kernels(2, "values", "sap" TWISTED "single,double");
}

TEST(test_single_block_without_faces_passes)
{
    verify_kernels(1, get_reduced_coverage(), "sap --backend cpu --lattice 6x10x2x2");
}

TEST(test_talk_block_size_passes)
{
    require_full_test();
    verify_kernels(1, get_reduced_coverage(),
                   "sap --backend cpu --lattice 8x4x12x12 --set sap_block=8x2x6x6 --set sap_cycles=2 "
                   "--set layout=aosoa --set recon=18 --set lanes=4 --set prefetch=0");
    verify_kernels(1, "values",
                   "sap --backend cpu --lattice 8x4x4x20 --set sap_block=8x2x2x10 --set sap_cycles=2");
}

TEST(test_sixteen_portable_lanes_pass_with_clang)
{
#define PORTABLE                                                                                             \
    " --backend cpu --lattice 8x4x4x8 --cflags='-U__x86_64__ -U__AVX__ -U__AVX2__ -U__FMA__ -D__AVX512VL__ " \
    "-w' "
    verify_kernels(1, "default", "dslash" PORTABLE "--precision half");
    if (is_full_test())
        verify_kernels(1, "default", "sap" PORTABLE "--precision half --set sap_block=4");
    require_program("clang-22");
    verify_kernels(2, get_reduced_coverage(), "clover sap --backend cpu --cc clang-22 " SMALL);
}

TEST(test_kernels_match_reference_on_opencl)
{
    require_opencl();
    verify_kernels(1, get_reduced_coverage(), "clover --backend opencl --lattice 6x4x2x4 --precision half");
    verify_kernels(1, get_reduced_coverage(), "sap --backend opencl " SMALL);
}

TEST(test_oclgrind_finds_no_races)
{
    static const char *const variants[] = {"--set block=64",
                                           "--set block=64 --set threads_per_site=8 --set load=texture"};
    require_opencl();
    require_program("oclgrind");
    for (int i = 0; i < COUNT_OF(variants); i++) {
        const struct command_result result = expect_exit(
            0,
            "oclgrind --local-mem-size 49152 --data-races --uniform-writes --check-api --max-errors 3 " VERIFY
            "dslash sap --backend opencl --cover default " SMALL "%s",
            variants[i]);
        assert_string_equal(result.err, "");
        assert_every_variant(result.json, 2, "ok");
    }
}

TEST(test_cuda_defaults_do_not_spill)
{
    require_cuda_toolkit();
    const json_t *run =
        expect_exit(0, "quarkmark inspect dslash clover sap --json --arch sm_90 --cover default --lattice 32")
            .json;
    assert_every_variant(run, 3, "ok");
    EACH_ITEM (entry, require_value(run, "cases"))
        assert_close(require_number(entry, "variants.0.spill_bytes"), 0, 0);
}

TEST(test_avx512_code_compiles)
{
#ifndef __x86_64__
    skip_unless(false, "an x86-64 compiler");
#endif
    expect_exit(0,
                "quarkmark cache fill clover --json --arch x86-64-v4 --lattice 8 "
                "--precision %s --cover default",
                is_full_test() ? "half,double" : "double");
}

TEST(test_sap_rates_depend_on_settings)
{
    const json_t *run = expect_exit(0, "quarkmark bench sap --json --backend cpu --brief " SMALL).json;
    const double step = 1320 * 0.75 + 504 + 240;
    const double flops = 128 * 2 * (2 * step + (step - 240) / 2 + 1320 * 0.25);
    assert_close(require_number(run, "cases.0.flops"), flops, 1e-6);
    assert_close(require_number(run, "cases.0.best.gflop_per_second") *
                     require_number(run, "cases.0.best.seconds"),
                 1e-9 * flops, 1e-9);
}

TEST(test_nonexistent_combination_is_omitted)
{
    const struct command_result result = expect_exit(
        0, VERIFY "dslash su3-na --backend cpu --lattice 4 --cover default --precision half,single");
    assert_every_variant(result.json, 3, "ok");
    assert_string_equal(result.err,
                        "quarkmark: left out: su3-na 4x4x4x4 su3 half: su3-na has no half precision\n");
}

TEST(test_unsupported_options_are_rejected)
{
    assert_command_rejected(2, "quarkmark verify su3-na --backend cpu --precision half,single",
                            "no half precision");
    assert_command_rejected(2, "quarkmark verify dslash su3-na --backend cpu --precision half",
                            "no half precision");
    assert_command_rejected(2, "quarkmark verify dslash --backend cpu --group su2", "su3 only");
    assert_command_rejected(2, "quarkmark verify su3-nn --backend cpu --precision half", "no half precision");
    assert_command_rejected(2, "quarkmark verify sap --backend cpu --lattice 16 --set sap_block=8x2x6x6",
                            "z: 2, 4, 8, 16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_axis_passes_on_cpu),
        cmocka_unit_test(test_twisted_lanes_pass_in_each_precision),
        cmocka_unit_test(test_single_block_without_faces_passes),
        cmocka_unit_test(test_talk_block_size_passes),
        cmocka_unit_test(test_sixteen_portable_lanes_pass_with_clang),
        cmocka_unit_test(test_kernels_match_reference_on_opencl),
        cmocka_unit_test(test_oclgrind_finds_no_races),
        cmocka_unit_test(test_cuda_defaults_do_not_spill),
        cmocka_unit_test(test_avx512_code_compiles),
        cmocka_unit_test(test_sap_rates_depend_on_settings),
        cmocka_unit_test(test_nonexistent_combination_is_omitted),
        cmocka_unit_test(test_unsupported_options_are_rejected),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
