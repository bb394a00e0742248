/* Every built-in kernel on the cuda backend against the reference: compiled by NVRTC, and run by the
 * emulator. */
#include "tests/support/emulator.h"
#include "tests/support/swept.h"

#include <stdlib.h>

#define VERIFY "quarkmark verify --backend cuda --json "
/* Slices that do not fill whole blocks. */
#define LATTICE "--lattice 2x4x6x8 "
#define SMALL_SAP "--lattice 4x4x2x4 --set sap_block=2x4x2x2 --set sap_cycles=2 --set sap_steps=2 "

static void verify_cases(int case_count, const char *cover, const char *options, const char *kernels)
{
    use_emulator();
    assert_every_variant(expect_exit(0, VERIFY "--cover %s %s %s", cover, options, kernels).json, case_count,
                         "ok");
}

static void verify_swept(const char *cover, const char *options, const char *sample)
{
    use_emulator();
    assert_kernels_pass(VERIFY, cover, options, sample);
}

TEST(test_each_axis_value_in_su3_single_precision)
{
    verify_swept(get_main_coverage(), LATTICE, "triad su3-nn plaquette landau-or");
    verify_swept("default", LATTICE, nullptr);
    verify_swept("default", LATTICE "--links unit", nullptr);
}

TEST(test_each_axis_value_in_su2_double_precision_on_sm_80)
{
    setenv("EMULATED_GPU_ARCHITECTURE", "80", 1);
    verify_swept("values", LATTICE "--group su2 --precision double", "polyakov heatbath flow");
    unsetenv("EMULATED_GPU_ARCHITECTURE");
}

TEST(test_defaults_in_su3_double_precision)
{
    verify_swept(get_reduced_coverage(), LATTICE "--precision double", "su3-na mag-sa");
}

TEST(test_wilson_kernels_in_each_precision)
{
    verify_cases(3, get_reduced_coverage(), LATTICE "--precision half,single,double", "clover");
    if (is_full_test())
        verify_cases(6, "values", SMALL_SAP "--precision half,single,double", "dslash sap");
}

TEST(test_each_axis_value_of_wilson_kernels)
{
    verify_cases(1, get_main_coverage(), LATTICE "--precision half", "dslash");
    verify_cases(1, get_reduced_coverage(), SMALL_SAP, "sap");
}

TEST(test_each_axis_value_of_fermion_force)
{
    if (is_full_test())
        verify_cases(1, "values", "--lattice 2x4x2x4", "fermion-force");
    verify_cases(1, get_main_coverage(), "--lattice 2x4x2x4 --group su2 --precision double", "fermion-force");
}

TEST(test_broken_kernels_are_detected)
{
    static const struct {
        const char *kernel, *status, *reason;
    } faults[] = {
        {"wrong-sign", "wrong", "differs from the reference"},
        {"swapped-direction", "wrong", "differs from the reference"},
        {"slightly-off", "wrong", "differs from the reference"},
        {"one-nan", "wrong", "NaN"},
        {"unwritten-site", "wrong", "not written"},
        {"wrong-total", "wrong", "differs from the reference"},
        {"nan-total", "wrong", "NaN"},
        {"no-barrier", "wrong", "NaN"},
        {"crash", "failed", "CUDA_ERROR_ILLEGAL_"},
        {"out-of-bounds", "failed", "CUDA_ERROR_ILLEGAL_ADDRESS"},
        {"hang --timeout 2", "failed", "hung"},
        {"does-not-compile", "failed", "a deliberate fault"},
    };
#define VERIFY_BROKEN                                                                                        \
    "quarkmark-broken verify --backend cuda --json --cover default --set recon=18 --set "                    \
    "threads_per_site=4 " LATTICE
    use_emulator();
    assert_every_variant(expect_exit(0, VERIFY_BROKEN "sound").json, 1, "ok");
    for (int i = 0; i < COUNT_OF(faults); i++) {
        const json_t *run = expect_exit(3, VERIFY_BROKEN "%s", faults[i].kernel).json;
        assert_every_variant(run, 1, faults[i].status);
        assert_contains(require_string(run, "message"), faults[i].reason);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_axis_value_in_su3_single_precision),
        cmocka_unit_test(test_each_axis_value_in_su2_double_precision_on_sm_80),
        cmocka_unit_test(test_defaults_in_su3_double_precision),
        cmocka_unit_test(test_wilson_kernels_in_each_precision),
        cmocka_unit_test(test_each_axis_value_of_wilson_kernels),
        cmocka_unit_test(test_each_axis_value_of_fermion_force),
        cmocka_unit_test(test_broken_kernels_are_detected),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
