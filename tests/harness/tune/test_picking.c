/* best: its formats, the effect of each axis, and copied records. */
#include "tests/support/mock_runs.h"
#include "tests/support/runs.h"

#include "harness/runs/effects.h"

#include <glob.h>

#define CASE " su3-na --backend cpu --lattice 4 "

static void tune_once(void)
{
    expect_exit(0, "[ -d results/best ] || quarkmark tune" CASE
                   "--exhaustive --set layout=aos --set prefetch=0 --budget 600");
}

TEST(test_axis_effect_compares_variants_differing_in_one_axis)
{
    json_t *variants =
        json_loads("[{\"axes\": {\"a\": 1, \"b\": \"x\", \"c\": 0}, \"status\": \"ok\", \"seconds\": 2},"
                   " {\"axes\": {\"a\": 2, \"b\": \"x\", \"c\": 0}, \"status\": \"ok\", \"seconds\": 3},"
                   " {\"axes\": {\"a\": 2, \"b\": \"y\", \"c\": 0}, \"status\": \"ok\", \"seconds\": 8},"
                   " {\"axes\": {\"a\": 2, \"b\": \"y\", \"c\": 1}, \"status\": \"wrong\", \"seconds\": 1}]",
                   0, nullptr);
    json_t *effects = compute_axis_effects(variants);
    assert_int_equal(json_array_size(effects), 2);
    assert_string_equal(require_string(effects, "0.axis"), "b");
    assert_close(require_number(effects, "0.worth"), 8.0 / 3, 1e-15);
    assert_close(require_number(effects, "1.worth"), 1.5, 0);
    json_decref(effects);
    json_decref(variants);
}

TEST(test_every_format_reports_same_best_variant)
{
    tune_once();
    const json_t *record = expect_exit(0, "quarkmark best" CASE "--format json").json;
    char expected_line[32];
    snprintf(expected_line, sizeof expected_line, "aos %g 0\n", require_number(record, "best.axes.recon"));
    assert_int_equal(require_length(record, "accuracy"), 4);
    assert_true(require_number(record, "accuracy.2.error") > 0);
    assert_string_equal(require_string(record, "accuracy.3.precision"), "double");
    assert_true(json_is_null(require_value(record, "accuracy.3.error")));
    assert_contains(expect_exit(0, "quarkmark best" CASE).out, "time with each value");
    assert_string_equal(expect_exit(0, "eval \"$(quarkmark best" CASE "--format shell)\"; "
                                       "echo $QM_SU3_NA_LAYOUT $QM_SU3_NA_RECON $QM_SU3_NA_NEAREST")
                            .out,
                        expected_line);
    assert_string_equal(expect_exit(0, "{ quarkmark best" CASE
                                       "--format c; echo QM_SU3_NA_LAYOUT QM_SU3_NA_RECON "
                                       "QM_SU3_NA_NEAREST; } | cc -E -P -Werror -xc - | tr -d '\"'")
                            .out,
                        expected_line);
    const char *combined_output =
        expect_exit(0, "quarkmark best" CASE "--lattice 6 --nearest --format shell").out;
    assert_contains(combined_output, "QM_SU3_NA_4X4X4X4_NEAREST=0\n");
    assert_contains(combined_output,
                    "QM_SU3_NA_6X6X6X6_NEAREST=1\nQM_SU3_NA_6X6X6X6_TUNED_LATTICE=4x4x4x4\n");
    assert_string_equal(expect_exit(4, "quarkmark best su3-na --backend cpu --lattice 6 --format c").out, "");
}

TEST(test_copied_records_are_used_and_escaped)
{
    tune_once();
    expect_exit(0, "mkdir merged && cp -r results/best merged");
    glob_t found;
    assert_int_equal(glob("merged/best/*/*.json", 0, nullptr, &found), 0);
    json_t *record = json_load_file(found.gl_pathv[0], 0, nullptr);
    edit_json(record, "device.name", "\"a'$(touch hit)\\\"\\n\\\\\"");
    edit_json(record, "best.axes.x;touch hit;", "1");
    save_json(record, found.gl_pathv[0]);
    globfree(&found);
    assert_string_equal(expect_exit(0, "eval \"$(quarkmark best" CASE "--results merged --format shell)\"; "
                                       "test ! -e hit && printf %%s \"$QM_SU3_NA_DEVICE\"")
                            .out,
                        "a'$(touch hit)\" \\");
    expect_exit(0, "{ quarkmark best" CASE
                   "--results merged --format c; echo 'char name[] = QM_SU3_NA_DEVICE;'; } | "
                   "cc -Werror -fsyntax-only -xc -");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_axis_effect_compares_variants_differing_in_one_axis),
        cmocka_unit_test(test_every_format_reports_same_best_variant),
        cmocka_unit_test(test_copied_records_are_used_and_escaped),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
