/* The commands `gauge flow` and `gauge smear`. The lattice is that of test_flow, so that both share kernels.
 */
#include "harness/jobs/flow/scales.h"
#include "kernels/flow/flow.h"
#include "tests/support/bench.h"
#include "tests/support/emulator.h"
#include "tests/support/mpi.h"

#define OPTIONS " --backend cpu --threads 1 --json "
#define FLOW "quarkmark gauge flow" OPTIONS
#define SMEAR "quarkmark gauge smear" OPTIONS

static void copy_sample()
{
    expect_exit(0, "rm -rf conf* out* && cp '%s' conf",
                get_test_data_path("gauge-files/milc_4x4x4x8_be.milc"));
}

/* The expected values are from an independent NumPy implementation, at t = 1 with steps of 0.02. */
static void assert_flowed_sample(const json_t *result, double tolerance)
{
    assert_close(require_number(result, "plaquette"), 0.997078028986, tolerance);
    assert_close(require_number(result, "energy"), 0.082413404889, tolerance);
    assert_close(require_number(result, "charge"), 0.000479995468, tolerance);
}

TEST(test_default_flow_matches_known_results)
{
    copy_sample();
    const json_t *result = expect_exit(0, FLOW "conf out --format nersc").json;
    assert_flowed_sample(result, 1e-10);
    assert_int_equal(require_length(result, "history"), 51);
    assert_close(require_number(result, "history.0.energy"), 2.088800931149, 1e-10);
    assert_close(require_number(result, "history.50.time"), 1, 1e-15);
    assert_true(json_is_null(require_value(result, "t0")) && json_is_null(require_value(result, "w0")));
    assert_flowed_sample(expect_exit(0, FLOW "out --time 0").json, 1e-10);
    assert_contains(expect_exit(0, "quarkmark gauge flow conf --backend cpu --threads 1").out,
                    "plaquette 0.9970780290");
}

TEST(test_flow_matches_known_results_on_two_ranks)
{
    copy_sample();
    assert_flowed_sample(
        expect_exit(0, "%s quarkmark-mpi gauge flow" OPTIONS "conf --grid 1x1x1x2", make_launcher(2).text)
            .json,
        1e-10);
}

TEST(test_smearing_matches_known_results)
{
    copy_sample();
    const json_t *result = expect_exit(0, SMEAR "conf out --rho 0.1 --steps 6 --format nersc").json;
    assert_close(require_number(result, "plaquette"), 0.991829194558, 1e-10);
    json_auto_t *smeared = json_deep_copy(result);
    const char *key = nullptr;
    json_t *expected = nullptr;
    json_auto_t *info = json_deep_copy(expect_exit(0, "quarkmark gauge info out --json").json);
    json_object_foreach (info, key, expected)
        assert_true(json_equal(json_object_get(smeared, key), expected));
    assert_close(require_number(expect_exit(0, FLOW "out --time 0").json, "energy"), 0.198326704319, 1e-10);
}

TEST(test_last_step_ends_at_requested_time)
{
    copy_sample();
    const json_t *result = expect_exit(0, FLOW "conf --time 1 --step 0.03").json;
    assert_int_equal(require_number(result, "steps"), 34);
    assert_close(require_number(result, "history.34.time"), 1, 1e-15);
    assert_flowed_sample(result, 1e-5);
    assert_int_equal(require_number(expect_exit(0, FLOW "conf --time 0.07 --step 0.01").json, "steps"), 7);
}

/* With E = a / (1 + t), t^2 E is a / 2 at t = 1, and t d/dt of it is 3 a / 4. */
TEST(test_scales_match_analytic_history)
{
    struct flow_sample history[60];
    for (int i = 0; i < COUNT_OF(history); i++)
        history[i] = (struct flow_sample){.time = 0.03 * i, .energy = 1 / (1 + 0.03 * i)};
    assert_close(compute_flow_scales(history, COUNT_OF(history), 0.5).t0, 1, 1e-7);
    assert_close(compute_flow_scales(history, COUNT_OF(history), 0.75).w0, 1, 1e-6);
    assert_true(isnan(compute_flow_scales(history, 34, 0.5).t0));
    assert_close(compute_flow_scales(history, 35, 0.5).t0, 1, 1e-7);
    assert_true(isnan(compute_flow_scales(history, 1, 0.5).w0));
}

TEST(test_short_last_step_does_not_amplify_rounding_errors)
{
    struct flow_sample history[36];
    for (int i = 0; i < COUNT_OF(history); i++)
        history[i] = (struct flow_sample){.time = 0.03 * i, .energy = 1 / (1 + 0.03 * i)};
    history[35] = (struct flow_sample){.time = history[34].time + 1e-7, .energy = history[34].energy + 1e-7};
    assert_close(compute_flow_scales(history, COUNT_OF(history), 0.5).t0, 1, 1e-6);
    assert_true(isnan(compute_flow_scales(history, COUNT_OF(history), 0.8).w0));
}

TEST(test_output_drops_provenance_of_earlier_job)
{
    copy_sample();
    expect_exit(0, FLOW "conf conf2 --time 0.02 --format nersc && grep -aq GAUGE_FLOW_1 conf2");
    expect_exit(0, SMEAR "conf2 out && grep -aq GAUGE_SMEAR_1 out && ! grep -aq GAUGE_FLOW out");
}

TEST(test_resumed_series_preserves_results)
{
    static const char *const formats[] = {"nersc", "milc"};
    for (int i = 0; i < COUNT_OF(formats); i++) {
        copy_sample();
        expect_exit(0, SMEAR "conf conf2");
        json_auto_t *first = json_deep_copy(
            expect_exit(0, FLOW "conf --output-dir out --scale-threshold 0.03 --format %s", formats[i]).json);
        const double t0 = require_number(first, "results.0.t0");
        assert_true(t0 > 0.14 && t0 < 0.18);
        const json_t *second =
            expect_exit(0, FLOW "conf* --output-dir out --scale-threshold 0.03 --format %s --resume",
                        formats[i])
                .json;
        assert_int_equal(require_length(second, "results"), 2);
        assert_true(require_boolean(second, "results.0.skipped"));
        assert_close(require_number(second, "results.0.t0"), t0, 1e-14);
        assert_close(require_number(second, "results.0.w0"), require_number(first, "results.0.w0"), 1e-14);
        assert_flowed_sample(require_value(second, "results.0"), 1e-6);
        assert_int_equal(require_length(second, "results.1.history"), 51);
        assert_contains(expect_exit(2, FLOW "conf --output-dir out --time 0.5 --resume").err, "--force");
    }
}

TEST(test_resume_does_not_treat_input_copy_as_output)
{
    copy_sample();
    expect_exit(0, SMEAR "conf conf2 --format nersc && cp conf2 out");
    assert_null(json_object_get(expect_exit(0, SMEAR "conf2 out --resume").json, "skipped"));
    assert_true(require_boolean(expect_exit(0, SMEAR "conf2 out --resume").json, "skipped"));
}

TEST(test_report_plots_measured_series)
{
    require_program("gnuplot");
    copy_sample();
    expect_exit(0, SMEAR "conf conf2 --format nersc");
    expect_exit(0, FLOW "conf conf2 --measure-only --time 0.1 >out.json");
    assert_int_equal(count_files("conf*"), 2);
    const char *page = expect_exit(0, "quarkmark report out.json --output out.html >&2 && cat out.html").out;
    assert_contains(page, "t² E");
    assert_contains(page, "conf2");
}

TEST(test_invalid_input_writes_nothing)
{
    static const struct {
        const char *arguments, *cause;
    } refusals[] = {
        {"flow conf out --step -0.02", "--step"},
        {"flow conf out --step 0", "--step"},
        {"flow conf out --step nan", "--step"},
        {"flow conf out --step 0.2", "unstable"},
        {"flow conf out --time -1", "--time"},
        {"flow conf out --time inf", "--time"},
        {"flow conf out --time 1000 --step 1e-6", "the limit is 1000000"},
        {"flow conf --measure-only --output-dir out", "--measure-only"},
        {"smear conf out --rho -0.1", "--rho"},
        {"smear conf out --rho nan", "--rho"},
        {"smear conf out --steps -1", "--steps"},
        {"smear conf", "IN OUT"},
        {"flow conf-open out", "periodic links"},
        {"smear conf-open out", "periodic links"},
    };
    copy_sample();
    expect_exit(0, "cp '%s' conf-open", get_test_data_path("gauge-files/openqcd_8x8x8x8_open.openqcd"));
    for (int i = 0; i < COUNT_OF(refusals); i++) {
        assert_contains(expect_exit(2, "quarkmark gauge %s --backend cpu", refusals[i].arguments).err,
                        refusals[i].cause);
        assert_int_equal(count_files("out*"), 0);
    }
}

/* The command rejects this step size before it gets here. */
TEST(test_decreasing_plaquette_is_an_error)
{
    struct bench bench;
    struct gauge_file file;
    struct flow_sample history[21];
    struct error error;
    read_sample("milc_4x4x4x8_be.milc", &file);
    bench_open_kernel(&bench, &cpu_backend, 1, &flow_kernel, file.links.lattice, PRECISION_DOUBLE);
    const struct smoothing_task task = {&(struct request){}, bench.space.problem, 20, 0.25, 0.25, history};
    assert_false(smooth_links(&task, &file.links, nullptr, &error));
    assert_contains(error.message, "--step 0.25 is unstable");
    bench_close(&bench);
    gauge_file_free(&file);
}

TEST(test_reference_detects_wrong_kernel)
{
    copy_sample();
    assert_contains(expect_exit(3, FLOW "conf out --cflags=-DSTOUT").err, "after step 1");
    assert_int_equal(count_files("out*"), 0);
}

TEST(test_flow_matches_known_results_on_emulated_gpu)
{
    copy_sample();
    use_emulator();
    const json_t *result = expect_exit(0, "quarkmark gauge flow conf --backend cuda --time 0.1 --json").json;
    assert_close(require_number(result, "energy"), 1.5538570012, 1e-10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_default_flow_matches_known_results),
        cmocka_unit_test(test_flow_matches_known_results_on_two_ranks),
        cmocka_unit_test(test_smearing_matches_known_results),
        cmocka_unit_test(test_last_step_ends_at_requested_time),
        cmocka_unit_test(test_scales_match_analytic_history),
        cmocka_unit_test(test_short_last_step_does_not_amplify_rounding_errors),
        cmocka_unit_test(test_output_drops_provenance_of_earlier_job),
        cmocka_unit_test(test_resumed_series_preserves_results),
        cmocka_unit_test(test_resume_does_not_treat_input_copy_as_output),
        cmocka_unit_test(test_report_plots_measured_series),
        cmocka_unit_test(test_invalid_input_writes_nothing),
        cmocka_unit_test(test_decreasing_plaquette_is_an_error),
        cmocka_unit_test(test_reference_detects_wrong_kernel),
        cmocka_unit_test(test_flow_matches_known_results_on_emulated_gpu),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
