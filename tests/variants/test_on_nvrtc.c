/* What NVRTC reports of the CUDA variants, through `inspect`. */
#include "tests/support/runs.h"
#include "tests/support/swept.h"

#include "harness/runs/label.h"

static void check_defaults(const char *architecture, const char *sample)
{
    const struct kernel_names kernels = select_kernels(sample);
    require_cuda_toolkit();
    const json_t *run = expect_exit(0,
                                    "quarkmark inspect --json --cover default --group su3,su2 "
                                    "--precision single,double --arch %s%s",
                                    architecture, kernels.text)
                            .json;
    assert_every_variant(run, 4 * kernels.count, "ok");
    assert_false(require_boolean(run, "machine.device.is_gpu"));
    size_t i = 0;
    const json_t *entry = nullptr;
    json_array_foreach (require_value(run, "cases"), i, entry) {
        assert_in_range(require_number(entry, "best.registers"), 1, 255);
        assert_true(require_number(entry, "best.occupancy") > 0 &&
                    require_number(entry, "best.occupancy") <= 1);
        if (require_number(entry, "best.spill_bytes") + require_number(entry, "best.stack_bytes") != 0)
            fail_msg("the default of %s uses local memory on %s", format_case_label(entry).text,
                     architecture);
    }
}

TEST(test_defaults_do_not_spill_on_sm_80)
{
    check_defaults("sm_80", "landau-or");
}

TEST(test_defaults_do_not_spill_on_sm_90)
{
    check_defaults("sm_90", "su3-nn plaquette heatbath mag-sa flow");
}

TEST(test_64_bit_offsets_compile)
{
    require_cuda_toolkit();
    assert_every_variant(expect_exit(0,
                                     "quarkmark inspect su3-nn landau-or --json --cover default --arch sm_90 "
                                     "--lattice 74 --set recon=18")
                             .json,
                         2, "ok");
}

/* Eight links of 18 doubles do not fit in 64 registers. */
TEST(test_register_limit_is_applied_and_spills_are_reported)
{
    require_cuda_toolkit();
    const json_t *run =
        expect_exit(0, "quarkmark inspect landau-or --json --cover default --arch sm_90 --precision double "
                       "--set recon=18 --set threads_per_site=1 --set register_cap=64")
            .json;
    assert_int_equal(require_number(run, "cases.0.best.registers"), 64);
    assert_true(require_number(run, "cases.0.best.spill_bytes") > 0);
    assert_close(require_number(run, "cases.0.best.occupancy"), 0.5, 0);
}

TEST(test_compile_error_is_attributed_to_variant)
{
    require_cuda_toolkit();
    const json_t *run =
        expect_exit(
            3, "quarkmark-broken inspect does-not-compile --json --cover default --arch sm_90 --set recon=18")
            .json;
    assert_every_variant(run, 1, "failed");
    assert_contains(require_string(run, "message"), "a deliberate fault");
}

TEST(test_unknown_architecture_is_rejected)
{
    require_cuda_toolkit();
    assert_command_rejected(2, "quarkmark inspect --arch sm_1", "but not sm_1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_defaults_do_not_spill_on_sm_80),
        cmocka_unit_test(test_defaults_do_not_spill_on_sm_90),
        cmocka_unit_test(test_64_bit_offsets_compile),
        cmocka_unit_test(test_register_limit_is_applied_and_spills_are_reported),
        cmocka_unit_test(test_compile_error_is_attributed_to_variant),
        cmocka_unit_test(test_unknown_architecture_is_rejected),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
