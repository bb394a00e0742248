/* The solvers, through `solve`: solutions, iteration counts and failures. */
#include "tests/support/bench.h"
#include "tests/support/pion.h"

#include "core/io/filesystem.h"
#include "harness/jobs/solve/tuning.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SOLVE "quarkmark solve --backend cpu "
#define SMALL SOLVE "--lattice 4 "
#define ON_CPU "--backend cpu "

static const char *const solvers[] = {"--solver cg", "--solver bicgstab", "--solver sap-gcr",
                                      "--solver sap-fgmres-dr --restart 4 --deflate 2 --cycles 1 --steps 2"};

static void check_each_solver(const struct pion *pion, const char *options)
{
    for (int i = 0; i < COUNT_OF(solvers); i++) {
        char words[256];
        snprintf(words, sizeof words, "%s %s", options, solvers[i]);
        assert_pion("quarkmark", pion, words);
    }
}

TEST(test_every_solver_matches_known_correlators)
{
    check_each_solver(&wilson_pion, ON_CPU);
    check_each_solver(&clover_pion, ON_CPU);
    if (is_full_test())
        check_each_solver(&larger_pion, ON_CPU);
}

TEST(test_reference_solve_matches_known_correlators)
{
    check_each_solver(&clover_pion, ON_CPU "--reference");
}

TEST(test_half_and_double_inner_precision_match_known_correlators)
{
    check_each_solver(&clover_pion, ON_CPU "--precision half");
    assert_pion("quarkmark", &clover_pion, ON_CPU "--precision double --solver bicgstab");
}

TEST(test_gpu_code_path_matches_known_correlators)
{
    require_opencl();
    if (is_full_test())
        assert_pion("quarkmark", &clover_pion, "--backend opencl --solver sap-gcr --block 2x4x4x2");
    assert_pion("quarkmark", &clover_pion, "--backend opencl --solver bicgstab");
}

TEST(test_sap_gcr_iteration_count_matches_openqcd)
{
    const json_t *run =
        expect_exit(0, SOLVE "--json --solver sap-gcr --kappa 0.1300,0.1335 --csw 1.769 --gauge '%s'",
                    get_test_data_path("gauge-files/beta6_16x16x16x16.nersc"))
            .json;
    assert_close(require_number(run, "results.0.iterations"), 12, 1.2);
    assert_close(require_number(run, "results.1.iterations"), 30, 3);
    assert_int_equal(require_length(run, "results.1.history"),
                     (int)require_number(run, "results.1.iterations"));
    assert_true(require_number(run, "results.0.memory_bytes") -
                    require_number(run, "results.0.vector_bytes") <=
                4096.0 * 65536);
    assert_true(require_number(run, "results.0.shares.sap") > 0);
}

TEST(test_deflated_restarts_preserve_smallest_ritz_values)
{
    const json_t *run =
        expect_exit(
            0,
            SOLVE
            "--json --kappa 0.14 --csw 1.769 --restart 8 --cycles 2 --solver sap-fgmres-dr --gauge '%s'",
            get_test_data_path(larger_pion.file))
            .json;
    assert_int_equal(require_length(run, "ritz.3"), 3);
    assert_true(hypot(require_number(run, "ritz.3.0.0"), require_number(run, "ritz.3.0.1")) <
                hypot(require_number(run, "ritz.3.2.0"), require_number(run, "ritz.3.2.1")));
}

/* The talk's main result, which takes a quarter of a minute. */
TEST(test_deflated_restarts_converge_where_plain_restarts_stall)
{
    require_full_test();
    const char *const ill_conditioned_solve = SOLVE "--json --kappa 0.1353 --csw 1.769 --max-iterations 160";
    const char *file = get_test_data_path("gauge-files/beta6_16x16x16x16.nersc");
    assert_true(
        require_number(expect_exit(3, "%s --gauge '%s' --solver sap-gcr", ill_conditioned_solve, file).json,
                       "true_residual") > 1e-4);
    assert_close(
        require_number(
            expect_exit(0, "%s --gauge '%s' --solver sap-fgmres-dr", ill_conditioned_solve, file).json,
            "iterations"),
        134, 13);
}

TEST(test_auto_selects_cg_for_indefinite_operator)
{
    const json_t *run = expect_exit(0, SMALL "--json --mass -3.1 --csw 0").json;
    assert_true(require_boolean(run, "fell_back"));
    assert_string_equal(require_string(run, "solver"), "cg");
    assert_true(require_number(run, "true_residual") <= 1e-10);
}

TEST(test_irregular_lattice_needs_no_block_option)
{
    require_full_test();
    assert_string_equal(
        require_string(
            expect_exit(0, SOLVE "--json --lattice 6x2x10x12 --mass 0 --csw 1 --solver sap-gcr").json,
            "settings.block"),
        "6x2x10x6");
}

TEST(test_failures_report_cause)
{
    assert_contains(expect_exit(3, SMALL "--mass -4 --csw 0").err, "singular");
    assert_contains(expect_exit(3, SMALL "--mass 0 --csw 1 --tolerance 1e-20").err,
                    "double precision allows no less");
    assert_contains(expect_exit(3, SMALL "--mass 0 --csw 1 --max-iterations 1 --save unwritten.npy").err,
                    "--max-iterations");
    assert_int_equal(count_files("unwritten*"), 0);
    const json_t *run = expect_exit(3, SMALL "--json --mass -4.0,0 --csw 0").json;
    assert_contains(require_string(run, "results.0.message"), "singular");
    assert_true(require_boolean(run, "results.1.converged"));
}

TEST(test_invalid_requests_are_rejected)
{
    static const char *const refusals[][2] = {
        {SOLVE "--lattice 12x8x8x8 --mass 0 --csw 1 --block 4", "x: 2, 6, 12; y: 2, 4, 8"},
        {SMALL "--mass 0 --csw 1 --block 3", "even"},
        {SMALL "--mass 0", "--csw"},
        {SMALL "--csw 1", "--mass or --kappa"},
        {SMALL "--mass 0 --kappa 0.1 --csw 1", "one of --mass and --kappa"},
        {SMALL "--kappa 0 --csw 1", "--kappa 0"},
        {SMALL "--mass nan --csw 1", "--mass nan"},
        {SMALL "--mass 0 --csw 1 --solver cg --restart 8", "does not apply"},
        {SMALL "--mass 0 --csw 1 --restart 8 --deflate 8", "less than"},
        {SOLVE "--lattice 4x4x4x5 --mass 0 --csw 1", "odd"},
        {SOLVE "--mass 0 --csw 1", "--gauge"},
        {SMALL "--mass -0,2 --csw 1", "decimal mark"},
        {SMALL "--kappa 0.12 0.13 --csw 1", "commas"},
        {SMALL "--mass 0 --csw 1 --set recon=12,18", "one value"},
        {SMALL "--mass 0 --csw 1 --budget 5", "--tune"},
        {SMALL "--mass 0 --csw 1 --save same --output same", "would replace"},
        {SMALL "--mass 0 --csw 1 --output absent/run.json", "absent"},
    };
    for (int i = 0; i < COUNT_OF(refusals); i++)
        assert_command_rejected(2, refusals[i][0], refusals[i][1]);
}

/* Solves for a source with one component equal to `value`, and returns the solution's norm. */
static double solve_single_value_source(double value, enum solver_stop_reason stop_reason)
{
    struct bench bench;
    const struct lattice lattice = {{4, 4, 4, 4}};
    bench_open(&bench, &cpu_backend, 1, "dslash", lattice, PRECISION_SINGLE);
    struct field source = make_spinor_field(lattice);
    struct field solution = source;
    const struct request request = {.seed = 1};
    const struct solve_task task = {
        &request, bench.space.problem, &bench.fixture.application.inputs[0], 0, 1, 1e-10, 100};
    struct solve_context solve_context;
    struct solve_result result = {};
    ASSERT_OK(field_allocate(&source, &error) && field_allocate(&solution, &error));
    memset(source.data, 0, (size_t)get_field_bytes(&source));
    source.data[77] = value;
    ASSERT_OK(solve_open_selected(&solve_context, &task, nullptr, &error));
    ASSERT_OK(solve_run(&solve_context, &source, &solution, &result, &error));
    assert_int_equal(result.stop_reason, stop_reason);
    const double norm = compute_reference_norm(&solution);
    solve_result_free(&result);
    solve_close(&solve_context);
    field_free(&source);
    field_free(&solution);
    bench_close(&bench);
    return norm;
}

TEST(test_source_may_be_zero_tiny_huge_or_nan)
{
    const double norm = solve_single_value_source(1, SOLVER_CONVERGED);
    assert_close(solve_single_value_source(0, SOLVER_CONVERGED), 0, 0);
    assert_close(solve_single_value_source(1e-100, SOLVER_CONVERGED) * 1e100, norm, 1e-9);
    assert_close(solve_single_value_source(1e100, SOLVER_CONVERGED) * 1e-100, norm, 1e-9);
    solve_single_value_source(NAN, SOLVER_NOT_FINITE);
}

TEST(test_saved_solutions_reproduce_correlator)
{
    enum { HEADER = 128, SLICE_REALS = 64 * 24 };
    assert_pion("quarkmark", &clover_pion, ON_CPU "--save x.npy");
    size_t size = 0;
    char *file = nullptr;
    ASSERT_OK((file = read_file("x.npy", &size, &error)));
    assert_int_equal(size, HEADER + sizeof(double) * 12 * 4 * SLICE_REALS);
    assert_contains(file + 10, "'shape': (12, 4, 4, 4, 4, 4, 3)");
    const double *reals = (const double *)(file + HEADER);
    double second_slice = 0;
    for (int k = 0; k < 12 * 4 * SLICE_REALS; k++)
        second_slice += k / SLICE_REALS % 4 == 1 ? reals[k] * reals[k] : 0;
    assert_close(second_slice, clover_pion.slices[1], 1e-9);
    free(file);
    assert_command_rejected(2, SMALL "--mass 0 --csw 1 --save x.npy", "--force");
}

TEST(test_tuned_solve_is_recorded_per_physics_parameters_and_reused)
{
    const char *const best = "quarkmark best solve --backend cpu --lattice 4 --json --csw 1";
    expect_exit(4, "%s --mass 0", best);
    const json_t *run =
        expect_exit(0, SMALL
                    "--json --mass 0 --csw 1 --tune --precision single --steps 32 --cycles 15 --restart 2")
            .json;
    assert_close(require_number(run, "settings.steps"), 32, 0);
    const json_t *standard = json_array_get(require_value(run, "tuning.candidates"), 2);
    assert_string_equal(require_string(standard, "settings.solver"), "bicgstab");
    assert_int_equal(require_boolean(run, "tuning.recorded"),
                     !(get_number(standard, "seconds") < require_number(run, "tuning.best.seconds")));

    run = expect_exit(0, SMALL "--json --mass 0.1 --csw 1 --tune --precision single").json;
    assert_true(require_length(run, "tuning.candidates") > 10);
    json_t *best_settings = json_deep_copy(require_value(run, "tuning.best.settings"));
    assert_true(json_equal(require_value(run, "settings"), best_settings));
    assert_true(
        json_equal(require_value(expect_exit(0, "%s --mass 0.1", best).json, "settings"), best_settings));
    assert_true(json_equal(require_value(expect_exit(0, SMALL "--json --mass 0.1 --csw 1").json, "settings"),
                           best_settings));
    expect_exit(4, "%s --mass 0.2", best);
    json_decref(best_settings);
}

TEST(test_model_reproduces_talk_estimates)
{
    const json_t *model = expect_exit(0, "quarkmark model sap --talk --json").json;
    assert_close(require_number(model, "blocks.0.efficiency"), 0.258, 0.004);
    assert_close(require_number(model, "blocks.1.efficiency"), 0.241, 0.004);
    assert_close(require_number(model, "blocks.2.efficiency"), 0.217, 0.004);
    model =
        expect_exit(0, "quarkmark model sap --json --gflops 100 --bandwidth 1e7 --block-efficiency 0.5").json;
    assert_close(require_number(model, "blocks.0.efficiency"), 0.5, 1e-5);
    model = expect_exit(0, "quarkmark model sap --json --gflops 100 --bandwidth 50 --link 0.001").json;
    assert_string_equal(require_string(model, "blocks.0.bound"), "network");
    assert_close(require_number(model, "blocks.0.network_time"), 256 * 48 / 1e6, 1e-12);
    assert_command_rejected(2, "quarkmark model sap --gflops 100", "--bandwidth");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_solver_matches_known_correlators),
        cmocka_unit_test(test_reference_solve_matches_known_correlators),
        cmocka_unit_test(test_half_and_double_inner_precision_match_known_correlators),
        cmocka_unit_test(test_gpu_code_path_matches_known_correlators),
        cmocka_unit_test(test_sap_gcr_iteration_count_matches_openqcd),
        cmocka_unit_test(test_deflated_restarts_preserve_smallest_ritz_values),
        cmocka_unit_test(test_deflated_restarts_converge_where_plain_restarts_stall),
        cmocka_unit_test(test_auto_selects_cg_for_indefinite_operator),
        cmocka_unit_test(test_irregular_lattice_needs_no_block_option),
        cmocka_unit_test(test_failures_report_cause),
        cmocka_unit_test(test_invalid_requests_are_rejected),
        cmocka_unit_test(test_source_may_be_zero_tiny_huge_or_nan),
        cmocka_unit_test(test_saved_solutions_reproduce_correlator),
        cmocka_unit_test(test_tuned_solve_is_recorded_per_physics_parameters_and_reused),
        cmocka_unit_test(test_model_reproduces_talk_estimates),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
