/* Cases whose fields live on the host. */
#include "tests/support/bench.h"
#include "tests/support/runs.h"

#include "harness/runs/phases.h"

#include <string.h>

#define CASE " --lattice 2x4x6x8 "
#define ON_CPU CASE "--backend cpu --threads 1 "

enum { SITES = 2 * 4 * 6 * 8 };

static void check_phase_times(const json_t *entry, enum residency residency)
{
    const json_t *best = require_value(entry, "best");
    double seconds[PHASES];
    double sum = 0;
    assert_string_equal(require_string(entry, "residency"), get_residency_name(residency));
    phases_from_json(best, seconds);
    for (enum phase phase = 0; phase < PHASES; phase++) {
        const bool converts = phase == PHASE_CONVERT_IN || phase == PHASE_CONVERT_OUT;
        assert_int_equal(seconds[phase] > 0, !converts || residency == RESIDENCY_CONVERT);
        sum += seconds[phase];
    }
    assert_close(sum / require_number(best, "seconds"), 1, 1e-9);
    const double bytes =
        require_number(best, "bus.bytes_to_device") + require_number(best, "bus.bytes_from_device");
    assert_close(bytes / (seconds[PHASE_TO_DEVICE] + seconds[PHASE_FROM_DEVICE]) / 1e9 /
                     require_number(best, "bus.gb_per_second"),
                 1, 1e-9);
}

TEST(test_phase_times_sum_to_total)
{
    const json_t *run =
        expect_exit(0, "quarkmark bench su3-na --brief --json --residency device,transfer,convert" ON_CPU)
            .json;
    assert_every_variant(run, 3, "ok");
    assert_null(json_object_get(require_value(run, "cases.0.best"), "parts"));
    check_phase_times(require_value(run, "cases.1"), RESIDENCY_TRANSFER);
    check_phase_times(require_value(run, "cases.2"), RESIDENCY_CONVERT);
    assert_int_equal(require_number(run, "cases.2.best.bus.bytes_to_device"), 2 * SITES * 12 * 4);
    assert_int_equal(require_number(run, "cases.2.best.bus.bytes_from_device"), SITES * 12 * 4);

    const char *table = expect_exit(0, "quarkmark bench su3-na --brief --residency convert" ON_CPU).out;
    assert_contains(table, "convert out");
    assert_contains(table, "(no bus)");
}

TEST(test_results_are_copied_to_host_on_every_backend)
{
#define VERIFY "quarkmark verify --json --residency transfer,convert --cover default" CASE
    assert_every_variant(expect_exit(0, VERIFY "--backend cpu").json, 2 * 6, "ok");
    assert_every_variant(expect_exit(0, VERIFY "--backend offload su3-nn su3-projector").json, 4, "ok");
    assert_every_variant(expect_exit(0,
                                     "quarkmark verify su3-adjoint --json --residency convert --cover values "
                                     "--backend cpu --lattice 3x5x1x7 --precision double --group su2")
                             .json,
                         1, "ok");
    require_opencl();
    assert_every_variant(expect_exit(0, VERIFY "--backend opencl su3-nn su3-projector").json, 4, "ok");
}

static enum copy_direction dropped_direction;

static bool copy_unless_dropped(const struct device *device, const struct buffer *buffer, void *host,
                                int64_t bytes, enum copy_direction copy_direction, struct error *error)
{
    return copy_direction == dropped_direction ||
           cpu_backend.copy(device, buffer, host, bytes, copy_direction, error);
}

TEST(test_missing_copy_is_detected)
{
    struct backend faulty = cpu_backend;
    faulty.copy = copy_unless_dropped;
    struct bench bench;
    struct check check;
    bench_open(&bench, &cpu_backend, 1, "su3-na", (struct lattice){{2, 4, 6, 8}}, PRECISION_SINGLE);
    for (enum residency residency = RESIDENCY_TRANSFER; residency < RESIDENCIES; residency++) {
        bench.fixture.problem.residency = residency;
        bench_load(&bench, &bench.space.variants[space_find_default(&bench.space)]);
        for (dropped_direction = TO_DEVICE; dropped_direction <= FROM_DEVICE; dropped_direction++) {
            ASSERT_OK(fixture_verify(&bench.fixture, &check, &error));
            assert_close(check.error, 0, get_problem_tolerance(&bench.fixture.problem));
            bench.device.backend = &faulty;
            ASSERT_OK(fixture_verify(&bench.fixture, &check, &error));
            assert_true(isnan(check.error));
            bench.device.backend = &cpu_backend;
        }
    }
    bench_close(&bench);
}

TEST(test_each_residency_has_separate_best_variant)
{
    expect_exit(0,
                "quarkmark tune su3-na --residency transfer --set layout=aosoa --set recon=12 --set lanes=4 "
                "--set stores=cached --set prefetch=0 --budget 3.5" ON_CPU);
    expect_exit(0, "quarkmark best su3-na --residency transfer" ON_CPU);
    expect_exit(4, "quarkmark best su3-na --residency convert" ON_CPU);
    expect_exit(4, "quarkmark best su3-na" ON_CPU);
}

TEST(test_replay_preserves_residency_and_compare_distinguishes_it)
{
    expect_exit(0, "quarkmark bench su3-na --brief --residency convert --output base.json" ON_CPU);
    const json_t *run =
        expect_exit(0, "quarkmark bench --replay base.json --processes 6 --brief --json").json;
    assert_every_variant(run, 1, "ok");
    check_phase_times(require_value(run, "cases.0"), RESIDENCY_CONVERT);
    expect_exit(0, "quarkmark bench su3-na --brief --output new.json" ON_CPU);
    assert_contains(expect_exit(4, "quarkmark compare base.json new.json").out, "--residency convert");
}

TEST(test_invalid_residency_options_are_reported)
{
    assert_command_rejected(2, "quarkmark bench su3-na --residency host", "device, transfer, convert");
    assert_command_rejected(2, "quarkmark bench landau-or --residency transfer" ON_CPU, "fermion-force");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_phase_times_sum_to_total),
        cmocka_unit_test(test_results_are_copied_to_host_on_every_backend),
        cmocka_unit_test(test_missing_copy_is_detected),
        cmocka_unit_test(test_each_residency_has_separate_best_variant),
        cmocka_unit_test(test_replay_preserves_residency_and_compare_distinguishes_it),
        cmocka_unit_test(test_invalid_residency_options_are_reported),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
