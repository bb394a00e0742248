/* The heatbath's distributions, and `gauge generate`. */
#include "core/reference/heatbath.h"
#include "core/reference/observables.h"
#include "kernels/heatbath/heatbath.h"
#include "tests/support/bench.h"
#include "tests/support/runs.h"

#include <stdio.h>
#include <stdlib.h>

#define GENERATE "quarkmark gauge generate --backend cpu --json --force "
#define SMALL "--lattice 4x6x8x10 --beta 5.7 "

static double compute_bessel_i(int order, double x)
{
    double sum = 0;
    for (int k = 0; k < 80; k++)
        sum += pow(x / 2, 2 * k + order) / (tgamma(k + 1) * tgamma(k + order + 1));
    return sum;
}

TEST(test_depths_have_exact_mean_with_both_sampling_methods)
{
    enum { DRAWS = 200000 };
    const double couplings[] = {0, 1e-6, 0.5, 1.99, 2.01, 16};
    for (int i = 0; i < COUNT_OF(couplings); i++)
        for (int on_s3 = 0; on_s3 < 2; on_s3++) {
            const double a = couplings[i];
            double mean = 0;
            for (int n = 0; n < DRAWS; n++)
                mean += (1 - sample_depth((struct draw){.seed = 7, .site = n}, a, on_s3,
                                          &(struct borderline_decisions){})) /
                        DRAWS;
            const double exact =
                on_s3 ? compute_bessel_i(2, a) / compute_bessel_i(1, a) : 1 / tanh(a) - 1 / a;
            /* Four standard errors: the cosine's deviation is below 0.6 and below 1.3 / a. */
            assert_close(mean, a < 1e-3 ? 0 : exact, 4 * fmin(0.6, 1.3 / a) / sqrt(DRAWS));
        }
}

TEST(test_overrelaxation_changes_link_and_preserves_action)
{
    for (int colors = 2; colors <= 3; colors++) {
        struct field links = make_random_links((struct lattice){{2, 4, 2, 4}}, colors, 3);
        const double before = compute_reference_plaquette(&links).mean;
        const struct matrix moved = compute_overrelaxed_link(&links, lattice_point(links.lattice, 11), DIR_Y);
        assert_true(matrix_distance(moved, matrix_load(&links, 11, DIR_Y)) > 0.1);
        matrix_store(&links, 11, DIR_Y, moved);
        assert_close(compute_reference_plaquette(&links).mean, before, 1e-15);
        field_free(&links);
    }
}

static double compute_decision_difference(const void *context, struct point n,
                                          struct borderline_decisions *borderline_decisions)
{
    (void)n;
    return decide_above(borderline_decisions, *(const double *)context, 0) ? 1 : 0;
}

TEST(test_only_borderline_decisions_may_differ)
{
    const struct lattice single_site = {{1, 1, 1, 1}};
    const struct verification within_tolerance =
        verify_sites(single_site, compute_decision_difference, &(double){1e-7}, 1e-6);
    const struct verification beyond_tolerance =
        verify_sites(single_site, compute_decision_difference, &(double){1e-5}, 1e-6);
    assert_true(within_tolerance.difference == 0 && within_tolerance.borderline == 1);
    assert_true(beyond_tolerance.difference == 1 && beyond_tolerance.borderline == 0);
}

/* A kernel that draws different random numbers has the correct distribution, but must fail verification. */
TEST(test_heatbath_with_different_random_numbers_fails_verification)
{
    struct bench bench;
    struct check check;
    bench_open(&bench, &cpu_backend, 1, "heatbath", (struct lattice){{4, 6, 8, 10}}, PRECISION_SINGLE);
    bench_load(&bench, &bench.space.variants[space_find_default(&bench.space)]);
    struct qm_application *application = &bench.fixture.application;
    const double tolerance = get_problem_tolerance(&bench.fixture.problem);
    ASSERT_OK(fixture_verify(&bench.fixture, &check, &error));
    assert_true(check.error <= tolerance);
    application->parameters.sweep++;
    assert_true(heatbath_kernel.verify_step(application, heatbath_kernel.launches - 1, tolerance).difference >
                0.1);
    bench_close(&bench);
}

static double measure_mean_plaquette(const char *arguments, int first)
{
    const json_t *history =
        require_value(expect_exit(0, GENERATE "conf %s", arguments).json, "plaquette_history");
    double sum = 0;
    for (size_t i = (size_t)first; i < json_array_size(history); i++)
        sum += json_number_value(json_array_get(history, i));
    return sum / (double)(json_array_size(history) - (size_t)first);
}

/* Each tolerance is about four standard errors. */
TEST(test_plaquette_follows_strong_coupling_series)
{
    const char *const common_options = "--lattice 4x6x8x10 --sweeps 810 --overrelax 1";
    char arguments[128];
    snprintf(arguments, sizeof arguments, "%s --beta 1", common_options);
    assert_close(measure_mean_plaquette(arguments, 10), 1.0 / 18 + 1.0 / 216 - 5.0 / 93312, 3.5e-4);
    snprintf(arguments, sizeof arguments, "%s --beta 0 --start cold", common_options);
    assert_close(measure_mean_plaquette(arguments, 10), 0, 3.5e-4);
    snprintf(arguments, sizeof arguments, "%s --beta 0.7 --group su2 --precision double", common_options);
    const double u = compute_bessel_i(2, 0.7) / compute_bessel_i(1, 0.7);
    assert_close(measure_mean_plaquette(arguments, 10), u + 4 * pow(u, 5), 7e-4);
}

/* MILC gives 0.5938 on this lattice. */
TEST(test_plaquette_at_beta_6_matches_milc)
{
    require_full_test();
    assert_close(measure_mean_plaquette("--lattice 16 --beta 6 --sweeps 130 --overrelax 2 --start cold", 50),
                 0.5938, 4e-4);
}

static uint64_t generate_fingerprint(const char *arguments)
{
    return strtoull(require_string(expect_exit(0, GENERATE "%s", arguments).json, "fingerprint"), nullptr,
                    16);
}

TEST(test_generated_field_is_independent_of_thread_count)
{
    const uint64_t first = generate_fingerprint(SMALL "--sweeps 3 conf --threads 1");
    assert_true(generate_fingerprint(SMALL "--sweeps 3 conf --threads 3") == first);
    assert_true(generate_fingerprint(SMALL "--sweeps 3 conf --threads 1 --seed 2") != first);
}

TEST(test_variants_draw_same_random_numbers)
{
    const char *const line = GENERATE SMALL "--sweeps 2 --overrelax 0 --precision double conf";
    const double vector = require_number(expect_exit(0, "%s", line).json, "link_trace");
    assert_close(require_number(expect_exit(0, "%s --set layout=aos --set recon=8", line).json, "link_trace"),
                 vector, 1e-12);
}

TEST(test_generate_resumes_from_file)
{
    const double thermalized_plaquette =
        require_number(expect_exit(0, GENERATE SMALL "--sweeps 20 first").json, "plaquette");
    assert_close(require_number(expect_exit(0, "quarkmark gauge info first --json").json, "plaquette"),
                 thermalized_plaquette, 0);
    const json_t *next = expect_exit(0, GENERATE "--beta 5.7 --sweeps 2 --start first second").json;
    assert_close(require_number(next, "plaquette_history.0"), thermalized_plaquette, 0.02);
    assert_string_equal(require_string(next, "metadata.SEQUENCE_NUMBER"), "22");
    assert_close(
        require_number(expect_exit(0, GENERATE SMALL "--sweeps 0 --start cold conf").json, "plaquette"), 1,
        0);
}

TEST(test_invalid_requests_are_rejected_before_any_work)
{
    expect_exit(0, "echo precious > kept");
    assert_command_rejected(2, "quarkmark gauge generate kept --lattice 4 --beta 6 --sweeps 1000000",
                            "--force");
    assert_command_rejected(2, "quarkmark gauge generate new --lattice 4 --sweeps 1", "--beta");
    assert_command_rejected(2, "quarkmark gauge generate new --lattice 4 --beta -1 --sweeps 1", "--beta");
    assert_command_rejected(2, "quarkmark gauge generate new --lattice 4x4x4x5 --beta 6 --sweeps 1", "odd");
    assert_command_rejected(2, "quarkmark gauge generate new --lattice 4,6 --beta 6 --sweeps 1",
                            "one lattice");
    assert_command_rejected(2, "quarkmark gauge generate new --group su2 --format milc --beta 2 --sweeps 1",
                            "MILC");
    assert_command_rejected(5, "quarkmark gauge generate new --lattice 400 --beta 6 --sweeps 1", "memory");
    assert_string_equal(expect_exit(0, "cat kept").out, "precious\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_depths_have_exact_mean_with_both_sampling_methods),
        cmocka_unit_test(test_overrelaxation_changes_link_and_preserves_action),
        cmocka_unit_test(test_only_borderline_decisions_may_differ),
        cmocka_unit_test(test_heatbath_with_different_random_numbers_fails_verification),
        cmocka_unit_test(test_plaquette_follows_strong_coupling_series),
        cmocka_unit_test(test_plaquette_at_beta_6_matches_milc),
        cmocka_unit_test(test_generated_field_is_independent_of_thread_count),
        cmocka_unit_test(test_variants_draw_same_random_numbers),
        cmocka_unit_test(test_generate_resumes_from_file),
        cmocka_unit_test(test_invalid_requests_are_rejected_before_any_work),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
