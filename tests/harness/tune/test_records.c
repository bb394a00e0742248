/* The records that tune writes, and their use by best and bench. */
#include "tests/support/bench.h"
#include "tests/support/runs.h"
#include "tests/support/sweeps.h"

#include "harness/support/statistics.h"
#include "harness/tune/record.h"

#include <stdio.h>

#define ONE_VARIANT SIX_VARIANTS "--set layout=aos --set recon=12 "
#define BEST(kernel) "quarkmark-broken best " kernel SMALL_CASE
#define LIST_RECORDS "cksum results/best/*/*"

static void reset_results(void)
{
    expect_exit(0, "rm -rf results");
}

/* The record names a variant that no search here would choose. */
static void install_old_record(void)
{
    reset_results();
    expect_exit(0, "[ -d planted ] || quarkmark-broken tune sound --results planted" ONE_VARIANT);
    expect_exit(
        0, "cp -r planted results && for record in results/best/*/*.json; do "
           "setting=$(sed -n 's/.*\"setting\": \"\\(.*\\)\",/\\1/p' $record); "
           "sed s/SETTING/$setting/ \"$QUARKMARK_SOURCE/tests/data/record-schema-1.json\" >$record; done");
}

static void assert_keeps_records(int code, const char *command)
{
    char before[1024];
    snprintf(before, sizeof before, "%s", expect_exit(0, LIST_RECORDS).out);
    expect_exit(code, "%s", command);
    assert_string_equal(expect_exit(0, LIST_RECORDS).out, before);
}

static void check_measurements(const json_t *entry, const json_t *variant)
{
    struct samples samples = {.count = require_length(variant, "samples")};
    assert_in_range(samples.count, MIN_SAMPLES, MAX_SAMPLES);
    for (int i = 0; i < samples.count; i++)
        samples.value[i] = json_number_value(json_array_get(require_value(variant, "samples"), (size_t)i));
    const struct estimate time = estimate_median(&samples);
    const double expected[] = {time.median, time.low, time.high,
                               require_number(variant, "bytes") / time.median / 1e9,
                               require_number(entry, "flops") / time.median / 1e9};
    const char *const keys[] = {"seconds", "interval.0", "interval.1", "gb_per_second", "gflop_per_second"};
    for (int i = 0; i < COUNT_OF(keys); i++)
        assert_close(require_number(variant, keys[i]), expected[i], 1e-14 * expected[i]);
    assert_true(require_number(variant, "error") <= require_number(variant, "tolerance"));
    assert_true(require_boolean(variant, "fits_in_cache"));
}

/* The budget lifts the time limit of a case, which a busy machine could reach. */
TEST(test_tune_records_variant_used_by_best_and_bench)
{
    reset_results();
    assert_true(json_is_null(
        require_value(expect_exit(4, "quarkmark best landau-or --json" SMALL_CASE).json, "best")));
    json_t *tuned = json_deep_copy(
        expect_exit(0, "quarkmark tune landau-or --budget 3000 --json --output run.json" SMALL_CASE).json);
    const json_t *entry = require_value(tuned, "cases.0");
    const json_t *best = require_value(entry, "best");
    assert_every_variant(tuned, 1, "ok");
    assert_true(require_length(entry, "variants") < require_number(entry, "space") / 4);
    assert_true(require_boolean(best, "finalist") && require_boolean(entry, "default.finalist") &&
                require_number(entry, "gain") >= 1);
    assert_true(require_number(entry, "ceilings.gb_per_second") > 0 &&
                require_number(entry, "ceilings.gflop_per_second") > 0);
    size_t i = 0;
    const json_t *variant = nullptr;
    json_array_foreach (require_value(entry, "variants"), i, variant) {
        check_measurements(entry, variant);
        assert_true(!require_boolean(variant, "finalist") ||
                    require_number(variant, "seconds") >= require_number(best, "seconds"));
    }
    assert_true(json_equal(expect_exit(0, "cmp run.json results/runs/* && cat run.json").json, tuned));
    assert_true(json_equal(
        require_value(expect_exit(0, "quarkmark best landau-or --json" SMALL_CASE).json, "best"), best));
    assert_contains(expect_exit(0, "quarkmark best landau-or" SMALL_CASE).out, "times the default's speed");

    /* This kernel works in place, so an equal error shows that tuning left its input as it was. */
    const json_t *second_result =
        require_value(expect_exit(0, "quarkmark bench landau-or --json" SMALL_CASE).json, "cases.0");
    assert_string_equal(require_string(second_result, "chosen_by"), "tuned");
    assert_true(json_equal(require_value(second_result, "best.axes"), require_value(best, "axes")));
    assert_close(require_number(second_result, "best.error"), require_number(best, "error"), 0);
    json_decref(tuned);
}

TEST(test_schema_1_record_loads_and_selects_bench_variant)
{
    install_old_record();
    assert_close(require_number(expect_exit(0, BEST("sound") "--json").json, "best.seconds"), 0.004, 0);
    const json_t *entry =
        require_value(expect_exit(0, "quarkmark-broken bench sound --json" SMALL_CASE).json, "cases.0");
    assert_string_equal(require_string(entry, "chosen_by"), "tuned");
    assert_int_equal(require_number(entry, "best.axes.prefetch"), 3);

    entry = require_value(
        expect_exit(0, "quarkmark-broken bench sound --json --set recon=18,12,8" SMALL_CASE).json, "cases.0");
    assert_string_equal(require_string(entry, "chosen_by"), "pinned");
    assert_int_equal(require_length(entry, "variants"), 3);
    assert_int_equal(require_number(entry, "best.axes.prefetch"), 3);
}

TEST(test_only_tune_writes_record)
{
    reset_results();
    const json_t *run = expect_exit(0, "quarkmark-broken bench sound --json" SMALL_CASE).json;
    assert_string_equal(require_string(run, "cases.0.chosen_by"), "default");
    assert_int_equal(count_files("results/best/*/*"), 0);
    install_old_record();
    assert_keeps_records(0, "quarkmark-broken bench sound" ONE_VARIANT);
    assert_keeps_records(0, "quarkmark-broken verify sound" ONE_VARIANT);
}

TEST(test_restricted_best_does_not_replace_faster_default)
{
#define CHOSEN_BY                                                                                            \
    require_string(expect_exit(0, "quarkmark-broken bench sound --brief --json" SMALL_CASE).json,            \
                   "cases.0.chosen_by")
#define SET_GAIN(value) "sed -i 's/\"gain\": [^,]*/\"gain\": " value "/' results/best/*/*"
    reset_results();
    expect_exit(0, "quarkmark-broken tune sound" ONE_VARIANT "&& " SET_GAIN("0.5"));
    assert_string_equal(CHOSEN_BY, "default");
    expect_exit(0, SET_GAIN("1.5"));
    assert_string_equal(CHOSEN_BY, "tuned");
    assert_contains(expect_exit(0, BEST("sound") "--format c").out, "QM_SOUND_RESTRICTED 1");
}

TEST(test_narrower_search_replaces_record_only_if_faster)
{
    reset_results();
    expect_exit(0, "quarkmark-broken tune dawdle --set recon=18" SIX_VARIANTS);
    assert_int_equal(require_number(expect_exit(0, BEST("dawdle") "--json").json, "best.axes.recon"), 18);

    const json_t *run = expect_exit(0, "quarkmark-broken tune dawdle --json" SIX_VARIANTS).json;
    assert_true(require_boolean(run, "cases.0.recorded") &&
                require_boolean(run, "cases.0.previous_best.finalist"));
    assert_false(require_boolean(run, "cases.0.previous_best.tie"));
    assert_int_not_equal(require_number(expect_exit(0, BEST("dawdle") "--json").json, "best.axes.recon"), 18);
    assert_int_equal(count_files("results/best/*/*"), 1);

    assert_keeps_records(0, "quarkmark-broken tune dawdle --set recon=18" SIX_VARIANTS);
}

TEST(test_narrower_search_that_only_ties_preserves_wider_record)
{
    install_old_record();
    assert_keeps_records(
        0, "quarkmark-broken tune sound --set layout=soa --set recon=8 --set lanes=1 --set prefetch=3 "
           "--set traversal=tiled" SMALL_CASE);
}

/* For any budget, every variant that the search finds is slower than the record. */
TEST(test_shorter_search_does_not_replace_better_record)
{
    reset_results();
    expect_exit(0, "quarkmark-broken tune dawdle" ONE_VARIANT);
    assert_keeps_records(4, "quarkmark-broken tune dawdle --budget 1e-6" SMALL_CASE);
    assert_keeps_records(0, "quarkmark-broken tune dawdle --budget 0.3 --set recon=18" SIX_VARIANTS
                            "|| [ $? = 4 ]");
}

TEST(test_corrupt_record_is_reported_and_renamed_by_tune)
{
    const char *const damages[][2] = {
        {"truncate -s 100", "line"},
        {"sed -i 's/\"schema\": 1/\"schema\": 99/'", "schema"},
        {"sed -i 's/\"sound\"/\"other\"/'", "its kernel"},
        {"sed -i 's/\"setting\": \"/&0/'", "its setting"},
        {"sed -i 's/\"ok\"/\"wrong\"/'", "no verified best"},
        {"sed -i 's/\"seconds\": /&-/'", "no verified best"},
        {"sed -i 's/\"recon\": 8/\"recon\": 10/'", "recon is one of"},
        {"sed -i 's/\"soa\"/\"aosoa\"/'", "name no variant"},
    };
    for (int i = 0; i < COUNT_OF(damages); i++) {
        install_old_record();
        expect_exit(0, "%s results/best/*/*.json", damages[i][0]);
        assert_command_rejected(2, BEST("sound"), damages[i][1]);
    }
    assert_command_rejected(2, "quarkmark-broken bench sound" SMALL_CASE, ".json is damaged");
    assert_contains(expect_exit(0, "quarkmark-broken tune sound" ONE_VARIANT).err,
                    "damaged record has been moved");
    assert_int_equal(count_files("results/best/*/*.damaged"), 1);
    expect_exit(0, BEST("sound"));
}

TEST(test_record_applies_only_to_its_case_device_and_compiler)
{
    install_old_record();
    const char *const other_options[] = {"--threads 2", "--cflags -O1", "--cc 'cc -fno-inline'",
                                         "--group su2", "--precision double"};
    for (int i = 0; i < COUNT_OF(other_options); i++)
        assert_contains(expect_exit(4, BEST("sound") "--nearest %s", other_options[i]).err,
                        "has not been tuned");
    expect_exit(4, BEST("dawdle") "--nearest");
}

TEST(test_nearest_uses_and_reports_closest_tuned_volume)
{
    install_old_record();
    expect_exit(0, "quarkmark-broken tune sound --lattice 6" ONE_VARIANT);
#define UNTUNED "quarkmark-broken best sound --backend cpu --threads 1 --lattice "
    assert_contains(expect_exit(4, UNTUNED "4").err, "--nearest");
    const json_t *nearest_record = expect_exit(0, UNTUNED "4 --nearest --json").json;
    assert_true(require_boolean(nearest_record, "nearest"));
    assert_int_equal(require_number(nearest_record, "lattice.3"), 4);
    assert_int_equal(require_number(nearest_record, "tuned_lattice.3"), 8);
    assert_contains(expect_exit(0, UNTUNED "16 --nearest").out, "the nearest that was, 6x6x6x6");
}

TEST(test_each_device_identity_field_changes_key)
{
    struct device device = make_mock_device(&cpu_backend);
    const struct problem problem = {
        get_built_in_kernel("triad"), {{4, 4, 4, 4}}, 3, PRECISION_SINGLE, &device};
    char *const identity_fields[] = {device.name, device.driver, device.compiler, device.flags,
                                     device.target};
    for (int i = 0; i < COUNT_OF(identity_fields); i++) {
        struct digest before;
        struct digest after;
        ASSERT_OK(compute_environment_digest(&problem, &before, &error));
        identity_fields[i][0] = 'x';
        ASSERT_OK(compute_environment_digest(&problem, &after, &error));
        assert_string_not_equal(before.text, after.text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tune_records_variant_used_by_best_and_bench),
        cmocka_unit_test(test_schema_1_record_loads_and_selects_bench_variant),
        cmocka_unit_test(test_only_tune_writes_record),
        cmocka_unit_test(test_restricted_best_does_not_replace_faster_default),
        cmocka_unit_test(test_narrower_search_replaces_record_only_if_faster),
        cmocka_unit_test(test_narrower_search_that_only_ties_preserves_wider_record),
        cmocka_unit_test(test_shorter_search_does_not_replace_better_record),
        cmocka_unit_test(test_corrupt_record_is_reported_and_renamed_by_tune),
        cmocka_unit_test(test_record_applies_only_to_its_case_device_and_compiler),
        cmocka_unit_test(test_nearest_uses_and_reports_closest_tuned_volume),
        cmocka_unit_test(test_each_device_identity_field_changes_key),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
