/* compare and bench --replay. The tests compare mock runs, so that no result depends on the machine. */
#include "tests/support/mock_runs.h"
#include "tests/support/runs.h"

#include "harness/measure/trial.h"
#include "harness/runs/compare.h"
#include "harness/runs/rank_tests.h"

#include <stdlib.h>
#include <string.h>

#define COMPARE "quarkmark compare base.json new.json"

static json_t *make_timed_run(double seconds)
{
    json_t *run = make_mock_run("node1", "CPU");
    add_mock_case(run, "su3-nn", 8, seconds);
    add_mock_case(run, "triad", 8, 1e-3);
    return run;
}

static const json_t *compare_with_base(int code, json_t *new_run, const char *verdict)
{
    save_json(make_timed_run(1e-3), "base.json");
    save_json(new_run, "new.json");
    const json_t *comparison = expect_exit(code, COMPARE " --json").json;
    assert_string_equal(require_string(comparison, "verdict"), verdict);
    return comparison;
}

static json_t *make_edited_run(const char *path, const char *json)
{
    json_t *run = make_timed_run(1e-3);
    edit_json(run, path, json);
    return run;
}

/* The published two-sided 5% critical values are U = 23 for 10 and 10 samples, and W = 8 for 10 pairs. */
TEST(test_intervals_end_at_tabulated_critical_values)
{
    struct samples a = {.count = 10};
    struct samples b = {.count = 10};
    for (int i = 0; i < 10; i++) {
        a.value[i] = exp(0.1 * i);
        b.value[i] = exp(-0.01 * i);
    }
    struct estimate ratio = estimate_unpaired_ratio(&a, &b, 0.025);
    assert_close(log(ratio.low), 0.23, 1e-12);
    assert_close(log(ratio.median), 0.495, 1e-12);
    assert_close(log(ratio.high), 0.76, 1e-12);

    /* The sums of two powers of 2 rise as 2, 3, 4, 5, 6, 8, 9, 10, 12. */
    for (int i = 0; i < 10; i++) {
        a.value[i] = exp(ldexp(0.002, i));
        b.value[i] = 1;
    }
    assert_close(log(estimate_paired_ratio(&a, &b, 0.025).low), 0.012, 1e-12);
    a.count = b.count = 5;
    assert_true(isinf(estimate_paired_ratio(&a, &b, 0.025).high));
}

static json_t *make_noisy_run(int cases, double factor, unsigned short random[3])
{
    json_t *run = make_mock_run("node1", "CPU");
    for (int i = 0; i < cases; i++) {
        struct samples samples = {};
        while (samples.count < 12)
            samples.value[samples.count++] = factor * (1 - 0.5 * log(erand48(random)));
        json_object_update_new(json_object_get(add_mock_case(run, "triad", 2 + i, 1), "best"),
                               samples_to_json(&samples, 1, 1));
    }
    return run;
}

/* With 20 cases and no multiple-comparison correction, two comparisons in five would be false positives. */
TEST(test_noisy_cases_give_few_false_positives_and_no_missed_slowdown)
{
    unsigned short random[3] = {1, 2, 3};
    int false_positives = 0;
    int passed_slowdowns = 0;
    for (int trial = 0; trial < 200; trial++)
        for (int slowed = 0; slowed < 2; slowed++) {
            json_t *base = make_noisy_run(slowed ? 1 : 20, 1, random);
            json_t *new_run = make_noisy_run(slowed ? 1 : 20, slowed ? 1.05 : 1, random);
            struct error verdict;
            json_decref(compare_runs(base, new_run, (struct gate){0.05, false}, &verdict));
            false_positives += !slowed && verdict.status_code == CODE_SLOWER;
            passed_slowdowns += slowed && verdict.status_code == CODE_SUCCESS;
            json_decref(base);
            json_decref(new_run);
        }
    assert_in_range(false_positives, 0, 10);
    assert_in_range(passed_slowdowns, 0, 10);
}

TEST(test_slowdown_fails_only_above_threshold)
{
    compare_with_base(0, make_timed_run(1.03e-3), "pass");
    expect_exit(1, COMPARE " --threshold 2%%");
    assert_string_equal(
        require_string(compare_with_base(0, make_timed_run(0.8e-3), "pass"), "cases.0.verdict"), "faster");
    compare_with_base(4, make_timed_run(1.049e-3), "inconclusive");
    const json_t *comparison = compare_with_base(1, make_timed_run(1.1e-3), "slower");
    assert_close(require_number(comparison, "cases.0.ratio"), 1.1, 1e-6);
    assert_string_equal(require_string(comparison, "cases.1.verdict"), "pass");
    char repeat[512];
    snprintf(repeat, sizeof repeat, "%s", require_string(comparison, "cases.0.repeat"));
    assert_int_equal(
        require_number(expect_exit(0, "%s --brief --json", repeat).json, "cases.0.best.axes.recon"), 12);
    expect_exit(0, COMPARE " --threshold 15");
    assert_command_rejected(2, COMPARE " --threshold 0.05", "write 5% or 0.05%");
}

TEST(test_incomparable_runs_never_pass)
{
    static const char *const changes[][3] = {
        {"cases.1", nullptr, "missing"},
        {"cases.0.best", "null", "missing"},
        {"cases.0.best.axes.recon", "8", "not comparable"},
        {"cases.0.backend", "\"opencl\"", "not comparable"},
        {"machine.device.name", "\"Another\"", "not comparable"},
        {"machine.device.threads", "4", "not comparable"},
        {"machine.ranks", "2", "not comparable"},
        {"cases.0.grid", "[1, 1, 2, 1]", "not comparable"},
        {"cases.0.best.samples", "[0.001]", "inconclusive"},
    };
    for (int i = 0; i < COUNT_OF(changes); i++)
        compare_with_base(4, make_edited_run(changes[i][0], changes[i][1]), changes[i][2]);
    compare_with_base(3, make_edited_run("cases.0.variants.1.status", "\"wrong\""), "wrong");
    save_json(make_edited_run("cases.0.best.seconds", "1e-4"), "new.json");
    assert_command_rejected(2, COMPARE, "not the median of its samples");
}

TEST(test_axis_missing_from_base_is_ignored)
{
    compare_with_base(0, make_edited_run("cases.0.best.axes.spin_passes", "2"), "pass");
}

TEST(test_environment_changes_are_reported_and_pass)
{
    assert_int_equal(
        require_length(compare_with_base(0, make_edited_run("machine.host", "\"node2\""), "pass"), "notes"),
        0);
    assert_contains(
        require_string(compare_with_base(0, make_edited_run("machine.device.compiler", "\"gcc 14\""), "pass"),
                       "notes.0"),
        "from 'gcc 12' to 'gcc 14'");
    assert_contains(
        require_string(compare_with_base(0, make_edited_run("machine.device.driver", "\"580\""), "pass"),
                       "notes.0"),
        "driver");
    assert_contains(
        require_string(compare_with_base(0, make_edited_run("cases.0.ceilings.gb_per_second", "64"), "pass"),
                       "notes.0"),
        "memory bandwidth drifted by -20.0%");
}

TEST(test_markdown_and_junit_contain_failure_and_command)
{
    compare_with_base(1, make_timed_run(1.2e-3), "slower");
    const char *markdown = expect_exit(1, COMPARE " --format markdown").out;
    assert_contains(markdown, "| su3-nn 8x8x8x8 su3 single | 1.00 ms | 1.20 ms | +20.0% |");
    assert_contains(markdown, "\n\n    quarkmark bench --lattice 8x8x8x8");
    assert_contains(expect_exit(1, COMPARE " --format junit --output gate.xml").out, "Verdict: slower");
    const char *junit = expect_exit(0, "cat gate.xml").out;
    assert_contains(junit, "tests=\"2\" failures=\"1\"");
    assert_contains(junit, "--set recon=12 su3-nn</failure>");
}

TEST(test_interleaved_commands_alternate_and_stop_when_conclusive)
{
    compare_with_base(1, make_timed_run(1.1e-3), "slower");
    const json_t *comparison = expect_exit(1, "quarkmark compare --json --run 'printf o >>order; cat "
                                              "base.json' 'printf n >>order; cat new.json'")
                                   .json;
    assert_int_equal(require_number(comparison, "rounds"), 9);
    assert_string_equal(expect_exit(0, "cat order").out, "onnoonnoonnoonnoon");
    expect_exit(0, "quarkmark compare --run 'cat base.json' 'cat base.json'");
    assert_command_rejected(2, "quarkmark compare --run 'cat base.json' 'echo table'", "it needs --json");
    assert_command_rejected(2, "quarkmark compare --run 'cat base.json' 'exit 7'", "exited with 7");
}

TEST(test_replay_pins_variants_and_samples_in_several_processes)
{
    expect_exit(0,
                "quarkmark bench su3-na --backend cpu --lattice 4 --set recon=8 --threads 1 --seed 5 --brief "
                "--output base.json");
    const json_t *run =
        expect_exit(0, "quarkmark bench --replay base.json --processes 6 --output new.json --json").json;
    assert_int_equal(require_number(run, "cases.0.best.axes.recon"), 8);
    assert_int_equal(require_number(run, "cases.0.best.processes"), 6);
    assert_int_equal(require_length(run, "cases.0.best.samples"), 6);
    assert_int_equal(require_number(run, "machine.device.threads"), 1);
    assert_int_equal(require_number(run, "seed"), 5);
    expect_exit(0, "quarkmark compare new.json new.json --threshold 1000%%");
    assert_command_rejected(2, "quarkmark bench --replay base.json --lattice 8", "--replay gives the cases");
}

TEST(test_inspections_fail_on_new_spills_or_lost_occupancy)
{
    require_cuda_toolkit();
    expect_exit(0, "quarkmark inspect su3-na --arch sm_90 --cover default --output base.json");
    expect_exit(0, "quarkmark compare base.json base.json");
    static const char *const changes[][2] = {{"cases.0.variants.0.spill_bytes", "16"},
                                             {"cases.0.variants.0.occupancy", "0.125"}};
    for (int i = 0; i < COUNT_OF(changes); i++) {
        json_t *run = json_load_file("base.json", 0, nullptr);
        edit_json(run, changes[i][0], changes[i][1]);
        save_json(run, "new.json");
        assert_contains(expect_exit(1, COMPARE).out, "quarkmark inspect --lattice 16x16x16x16");
        expect_exit(0, "quarkmark compare new.json base.json");
    }
    expect_exit(0, "sed s/sm_90/sm_80/ base.json >new.json");
    expect_exit(4, COMPARE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_intervals_end_at_tabulated_critical_values),
        cmocka_unit_test(test_noisy_cases_give_few_false_positives_and_no_missed_slowdown),
        cmocka_unit_test(test_slowdown_fails_only_above_threshold),
        cmocka_unit_test(test_incomparable_runs_never_pass),
        cmocka_unit_test(test_axis_missing_from_base_is_ignored),
        cmocka_unit_test(test_environment_changes_are_reported_and_pass),
        cmocka_unit_test(test_markdown_and_junit_contain_failure_and_command),
        cmocka_unit_test(test_interleaved_commands_alternate_and_stop_when_conclusive),
        cmocka_unit_test(test_replay_pins_variants_and_samples_in_several_processes),
        cmocka_unit_test(test_inspections_fail_on_new_spills_or_lost_occupancy),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
