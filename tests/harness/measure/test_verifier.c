/* The verifier and the supervisor, against kernels with known faults. */
#include "tests/support/runs.h"
#include "tests/support/sweeps.h"

/* Without optimisation the many variants compile three times as fast. */
#define SIX_VARIANT_OPTIONS SIX_VARIANTS "--json --cflags=-O0 "

static void check_variants(const json_t *run, const char *status, const char *reason)
{
    assert_true(require_boolean(run, "complete"));
    assert_int_equal(require_length(run, "cases.0.variants"), 6);
    assert_contains(require_string(run, "message"), reason);
    size_t i = 0;
    const json_t *variant = nullptr;
    json_array_foreach (require_value(run, "cases.0.variants"), i, variant) {
        const bool faulty = require_number(variant, "axes.recon") == 18;
        assert_string_equal(require_string(variant, "status"), faulty ? status : "ok");
        if (faulty) {
            assert_contains(require_string(variant, "reason"), reason);
            assert_null(json_object_get(variant, "seconds"));
        }
    }
}

static const json_t *verify_faulty(const char *kernel, const char *status, const char *reason)
{
    const json_t *run = expect_exit(3, "quarkmark-broken verify " SIX_VARIANT_OPTIONS "%s", kernel).json;
    check_variants(run, status, reason);
    return run;
}

TEST(test_correct_kernel_passes)
{
    assert_every_variant(expect_exit(0, "quarkmark-broken verify sound " SIX_VARIANT_OPTIONS).json, 1, "ok");
}

TEST(test_wrong_sign_is_detected)
{
    verify_faulty("wrong-sign", "wrong", "differs from the reference");
}

TEST(test_swapped_direction_is_detected)
{
    verify_faulty("swapped-direction", "wrong", "differs from the reference");
}

/* The outputs have an RMS near sqrt(4 / 6), and one of them is off by 1e-4. */
TEST(test_small_error_in_one_value_is_detected)
{
    const json_t *run = verify_faulty("slightly-off", "wrong", "differs from the reference");
    assert_close(require_number(run, "cases.0.variants.0.error"), 1.22e-4, 0.05e-4);
}

TEST(test_single_nan_is_detected)
{
    assert_true(
        json_is_null(require_value(verify_faulty("one-nan", "wrong", "NaN"), "cases.0.variants.0.error")));
}

/* The correct default variant runs first, and leaves the expected result in the same memory. */
TEST(test_unwritten_site_is_detected)
{
    verify_faulty("unwritten-site", "wrong", "not written");
}

TEST(test_site_missing_from_sum_is_detected)
{
    verify_faulty("wrong-total", "wrong", "differs from the reference");
}

TEST(test_nan_in_sum_is_detected)
{
    verify_faulty("nan-total", "wrong", "NaN");
}

TEST(test_crash_is_detected)
{
    verify_faulty("crash", "failed", "crashed");
}

TEST(test_hang_is_detected)
{
    verify_faulty("hang --timeout 2", "failed", "hung");
}

TEST(test_compile_error_is_reported)
{
    verify_faulty("does-not-compile", "failed", "a deliberate fault");
}

TEST(test_budget_ends_hang_without_failing_variant)
{
    const json_t *run = expect_exit(4, "quarkmark-broken verify hang " SIX_VARIANT_OPTIONS
                                       "--set recon=18 --budget 2 --timeout 1000")
                            .json;
    assert_false(require_boolean(run, "complete"));
    assert_int_equal(require_length(run, "cases.0.variants"), 0);
}

TEST(test_tune_continues_after_crash_and_records_verified_best)
{
    const json_t *run = expect_exit(3, "quarkmark-broken tune crash --exhaustive " SIX_VARIANT_OPTIONS).json;
    check_variants(run, "failed", "crashed");
    const json_t *record = expect_exit(0, "quarkmark-broken best crash --json --cflags=-O0" SMALL_CASE).json;
    assert_true(require_number(record, "best.axes.recon") != 18);
    assert_true(require_number(record, "best.error") <= require_number(record, "best.tolerance"));
}

TEST(test_wrong_variant_is_never_timed_or_recorded)
{
    const char *const commands[] = {"bench", "tune"};
    for (int i = 0; i < COUNT_OF(commands); i++) {
        const json_t *run =
            expect_exit(3, "quarkmark-broken %s wrong-sign " SIX_VARIANT_OPTIONS "--set recon=18",
                        commands[i])
                .json;
        assert_every_variant(run, 1, "wrong");
        assert_true(json_is_null(require_value(run, "cases.0.best")));
    }
    assert_int_equal(count_files("results/best/wrong-sign*/*"), 0);
}

TEST(test_table_shows_each_fault_and_later_cases_still_run)
{
    const char *table =
        expect_exit(3, "quarkmark-broken verify crash one-nan sound --backend cpu --lattice 2x4x6x8 "
                       "--cover default --set recon=18 --set layout=aos")
            .out;
    assert_contains(table, "failed: crashed");
    assert_contains(table, "wrong: an output is NaN");
    assert_contains(table, "sound 2x4x6x8 su3 single: 1 ok");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_correct_kernel_passes),
        cmocka_unit_test(test_wrong_sign_is_detected),
        cmocka_unit_test(test_swapped_direction_is_detected),
        cmocka_unit_test(test_small_error_in_one_value_is_detected),
        cmocka_unit_test(test_single_nan_is_detected),
        cmocka_unit_test(test_unwritten_site_is_detected),
        cmocka_unit_test(test_site_missing_from_sum_is_detected),
        cmocka_unit_test(test_nan_in_sum_is_detected),
        cmocka_unit_test(test_crash_is_detected),
        cmocka_unit_test(test_hang_is_detected),
        cmocka_unit_test(test_compile_error_is_reported),
        cmocka_unit_test(test_budget_ends_hang_without_failing_variant),
        cmocka_unit_test(test_tune_continues_after_crash_and_records_verified_best),
        cmocka_unit_test(test_wrong_variant_is_never_timed_or_recorded),
        cmocka_unit_test(test_table_shows_each_fault_and_later_cases_still_run),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
