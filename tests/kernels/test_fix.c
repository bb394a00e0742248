/* Numerical results of `gauge fix`. */
#include "core/io/filesystem.h"
#include "core/reference/gauge_fixing.h"
#include "tests/support/fixing.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const gauges[GAUGE_CONDITIONS] = {"landau", "coulomb", "mag"};

static struct field make_random_transformation(struct lattice lattice, int colors)
{
    struct field g = {lattice, colors, ELEMENT_GROUP, 1, nullptr};
    ASSERT_OK(field_allocate(&g, &error));
    field_randomize(&g, 5, PURPOSE_TRANSFORMATION);
    return g;
}

static void write_links(const char *name, struct field links)
{
    struct gauge_file file = {.links = links};
    ASSERT_OK(gauge_write(name, &(struct gauge_writing){.force = true}, &file, &error));
    gauge_file_free(&file);
}

static struct field make_unit_links(int colors)
{
    struct field links = make_gauge_field((struct lattice){{4, 4, 4, 4}}, colors);
    ASSERT_OK(field_allocate(&links, &error));
    field_set_unit(&links);
    return links;
}

/* With one link at diag(e^ia, e^-ia, 1), two sites have Delta = diag(sin a, -sin a, 0). */
TEST(test_theta_has_documented_normalisation)
{
    const double a = 0.3;
    struct field links = make_unit_links(3);
    matrix_store(&links, 0, DIR_X, (struct matrix){{{cexp(I * a), 0, 0}, {0, cexp(-I * a), 0}, {0, 0, 1}}});
    const double site = 2 * sin(a) * sin(a) / 3;
    assert_close(compute_gauge_quality(&links, GAUGE_LANDAU).theta, 2 * site / 256, 1e-16);
    assert_close(compute_gauge_quality(&links, GAUGE_LANDAU).theta_site, site, 1e-15);
    assert_close(compute_gauge_quality(&links, GAUGE_COULOMB).theta, 2 * site / 64, 1e-16);
    assert_close(compute_gauge_quality(&links, GAUGE_MAG).theta, 0, 0);
    /* A rotation by a between two colours gives |X_01| = |X_10| = sin 2a at each end. */
    matrix_store(&links, 0, DIR_X, (struct matrix){{{cos(a), sin(a), 0}, {-sin(a), cos(a), 0}, {0, 0, 1}}});
    assert_close(compute_gauge_quality(&links, GAUGE_MAG).theta, 4 * pow(sin(2 * a), 2) / (3 * 256), 1e-16);
    assert_close(compute_gauge_quality(&links, GAUGE_MAG).functional, 1 - 2 * sin(a) * sin(a) / (3 * 1024),
                 1e-15);
    field_free(&links);
}

TEST(test_reflections_preserve_functional_and_maxima_increase_it)
{
    for (int colors = 2; colors <= 3; colors++)
        for (enum gauge_condition condition = 0; condition < GAUGE_CONDITIONS; condition++) {
            struct field links = make_random_links((struct lattice){{2, 4, 2, 4}}, colors, 9);
            const struct gauge_quality start = compute_gauge_quality(&links, condition);
            apply_reference_gauge_sweep(&links, &(struct gauge_update){condition, RULE_STOCHASTIC, 1, 1, 0});
            assert_close(compute_gauge_quality(&links, condition).functional, start.functional, 1e-14);
            assert_true(fabs(compute_gauge_quality(&links, condition).theta - start.theta) > 1e-3);
            apply_reference_gauge_sweep(&links, &(struct gauge_update){condition, RULE_STOCHASTIC, 0, 1, 1});
            assert_true(compute_gauge_quality(&links, condition).functional > start.functional + 0.05);
            field_free(&links);
        }
}

/* The reference's result is perturbed at one index, as an ill-conditioned site would perturb the kernel's. */
TEST(test_only_small_mismatch_is_reverified_per_launch)
{
    struct bench bench;
    struct check check;
    bench_open(&bench, &cpu_backend, 1, "landau-or", (struct lattice){{4, 6, 8, 10}}, PRECISION_SINGLE);
    bench_load(&bench, &bench.space.variants[space_find_default(&bench.space)]);
    const double tolerance = get_problem_tolerance(&bench.fixture.problem);
    double *expected = bench.fixture.application.outputs[0].data;
    const double unperturbed = expected[0];
    expected[0] += 5 * tolerance;
    ASSERT_OK(fixture_verify(&bench.fixture, &check, &error));
    assert_true(check.error <= tolerance);
    assert_close(expected[0], unperturbed, 0);

    /* A kernel with a small error at every site is also near the tolerance, and fails the per-launch
     * verification. */
    ASSERT_OK(fixture_fill(&bench.fixture, &error));
    ASSERT_OK(bound_kernel_run_step(&bench.fixture.bound_kernel, &(struct qm_parameters){.scalars = {1.71}},
                                    0, &error));
    ASSERT_OK(device_field_read(&bench.fixture.fields[0], &bench.fixture.application.outputs[0], &error));
    assert_true(
        bench.fixture.problem.kernel->verify_step(&bench.fixture.application, 0, tolerance).difference >
        tolerance);

    /* The expected result is now that of the half sweep, which differs greatly from a full sweep. */
    ASSERT_OK(fixture_verify(&bench.fixture, &check, &error));
    assert_true(check.error > 0.5);
    bench_close(&bench);
}

/* Returns the functional of the output, as the reference finds it in the file. */
static double fix_and_check(const char *input, enum gauge_condition condition, const char *options)
{
    const json_t *result =
        expect_exit(0, FIX "%s out --force --to %s %s", input, gauges[condition], options).json;
    struct gauge_file before = read_gauge_file(input);
    struct gauge_file after = read_gauge_file("out");
    const struct gauge_quality quality = compute_gauge_quality(&after.links, condition);
    assert_true(require_boolean(result, "converged") && require_number(result, "sweeps") > 0);
    assert_true(quality.theta <= 1e-14);
    assert_close(require_number(result, "theta_mean"), quality.theta, 1e-6 * quality.theta);
    assert_close(require_number(result, "functional"), quality.functional, 1e-14);
    assert_close(after.plaquette.mean, before.plaquette.mean, before.real_bytes == 8 ? 1e-12 : 1e-7);
    gauge_file_free(&before);
    gauge_file_free(&after);
    assert_int_equal(remove("out"), 0);
    return quality.functional;
}

TEST(test_pure_gauge_converges_to_unit_functional)
{
    for (int colors = 2; colors <= 3; colors++) {
        struct field links = make_unit_links(colors);
        struct field g = make_random_transformation(links.lattice, colors);
        apply_gauge_transformation(&links, &g);
        field_free(&g);
        write_links("pure", links);
        for (enum gauge_condition condition = 0; condition < GAUGE_CONDITIONS; condition++)
            assert_close(fix_and_check("pure", condition, colors == 2 ? "--precision double" : ""), 1, 1e-12);
    }
}

TEST(test_functionals_match_milc_and_glu)
{
    const char *path = get_test_data_path("gauge-files/milc_4x4x4x4_le.milc");
    const char *const options[] = {"--format nersc", "--format ildg --method fourier",
                                   "--format nersc --method sr --precision double"};
    for (int i = 0; i < COUNT_OF(options); i++) {
        assert_close(fix_and_check(path, GAUGE_LANDAU, options[i]), 0.8829113818, 1e-8);
        assert_close(fix_and_check(path, GAUGE_COULOMB, options[i]), 0.8940513289, 1e-8);
    }
    if (!is_full_test())
        return;
    path = get_test_data_path("gauge-files/milc_8x8x8x8_le.milc");
    assert_close(fix_and_check(path, GAUGE_LANDAU, "--format nersc"), 0.8611040254, 1e-8);
    assert_close(fix_and_check(path, GAUGE_COULOMB, "--format nersc --method fourier --precision double"),
                 0.8772946558, 1e-8);
}

TEST(test_fourier_acceleration_works_on_four_different_extents)
{
    require_full_test();
    expect_exit(0, "quarkmark gauge generate uneven --backend cpu --lattice 4x6x8x10 --beta 5.7 --sweeps 10");
    const char *const command = FIX "uneven fast --to landau --method fourier --precision double --force";
    /* Without the right momenta it takes several hundred steps. */
    assert_in_range(require_number(expect_exit(0, "%s", command).json, "sweeps"), 1, 200);
}

static double average_over_copies(const char *options)
{
    const json_t *result =
        expect_exit(0, FIX "rough best --force --theta 1e-8 --copies 8 --precision single %s", options).json;
    double sum = 0;
    double highest = 0;
    assert_int_equal(require_length(result, "copies"), 8);
    for (size_t i = 0; i < 8; i++) {
        const double functional =
            require_number(json_array_get(require_value(result, "copies"), i), "functional");
        sum += functional;
        highest = fmax(highest, functional);
    }
    assert_close(require_number(result, "functional"), highest, 1e-6);
    return sum / 8;
}

TEST(test_annealing_finds_higher_maxima)
{
    expect_exit(
        0, "quarkmark gauge generate rough --backend cpu --lattice 8 --group su2 --beta 2.2 --sweeps 50");
    assert_true(average_over_copies("--to landau --method sa") >
                average_over_copies("--to landau --method or") + 1e-4);
    assert_true(average_over_copies("--to mag --method sa --schedule geometric") >
                average_over_copies("--to mag --method or") + 1e-4);
}

TEST(test_already_fixed_field_needs_no_sweep)
{
    write_links("unit", make_unit_links(3));
    assert_close(require_number(expect_exit(0, FIX "unit unit.mag --to mag").json, "sweeps"), 0, 0);
    generate_small_field("conf", 1, "");
    expect_exit(0, FIX "conf once --to landau --criterion site");
    const json_t *second_run = expect_exit(0, FIX "once twice --to landau --criterion site").json;
    assert_close(require_number(second_run, "sweeps"), 0, 0);
    assert_true(require_number(second_run, "theta_site") <= 1e-14);
}

TEST(test_saved_transformation_maps_input_to_output)
{
    generate_small_field("conf", 1, "");
    expect_exit(0, FIX "conf saved --to coulomb --copies 2 --save-transformation");
    struct gauge_file input = read_gauge_file("conf");
    struct gauge_file output = read_gauge_file("saved");
    struct field g = make_random_transformation(input.links.lattice, 3);
    size_t size = 0;
    char *bytes = nullptr;
    ASSERT_OK(bytes = read_file("saved.g", &size, &error));
    assert_ptr_equal(strstr(bytes, "END_HEADER\n") + strlen("END_HEADER\n") + get_field_bytes(&g),
                     bytes + size);
    memcpy(g.data, bytes + size - get_field_bytes(&g), (size_t)get_field_bytes(&g));
    apply_gauge_transformation(&input.links, &g);
    for (int64_t i = 0; i < count_field_reals(&input.links); i++)
        assert_close(input.links.data[i], output.links.data[i], 1e-13);
    free(bytes);
    field_free(&g);
    gauge_file_free(&input);
    gauge_file_free(&output);
}

TEST(test_unconverged_result_is_saved_separately)
{
    generate_small_field("conf", 1, "");
    expect_exit(0, "echo precious > short");
    struct command_result result = expect_exit(3, FIX "conf short --force --to landau --max-sweeps 7");
    assert_false(require_boolean(result.json, "converged"));
    assert_close(require_number(result.json, "sweeps"), 7, 0);
    assert_contains(result.err, "short.partial");
    assert_contains(expect_exit(3, FIX "conf short --force --to landau --theta 1e-60").err, "stalled");
    assert_contains(expect_exit(3, FIX "conf short --force --to landau --precision single --theta 1e-16").err,
                    "single precision");
    assert_int_equal(count_files("short.partial*"), 3);
    assert_string_equal(expect_exit(0, "cat short").out, "precious\n");
    expect_exit(0, FIX "short.partial finished --to landau");
}

TEST(test_single_precision_output_reports_stored_quality)
{
    generate_small_field("conf", 1, "");
    const struct command_result result =
        expect_exit(0, FIX "conf narrow --to landau --theta 1e-20 --format milc");
    struct gauge_file output = read_gauge_file("narrow");
    const double stored_theta = compute_gauge_quality(&output.links, GAUGE_LANDAU).theta;
    assert_true(stored_theta > 1e-20);
    assert_close(require_number(result.json, "theta"), stored_theta, 1e-6 * stored_theta);
    assert_contains(result.err, "32-bit");
    gauge_file_free(&output);
}

TEST(test_gpu_code_path_reaches_same_maximum)
{
    require_opencl();
    generate_small_field("conf", 1, "");
    const double expected = fix_and_check("conf", GAUGE_LANDAU, "");
    assert_close(fix_and_check("conf", GAUGE_LANDAU, "--backend opencl --precision double"), expected, 1e-12);
    assert_command_rejected(5, "quarkmark gauge fix conf out --backend opencl --to landau --method fourier",
                            "FFT");
}

TEST(test_kernel_crash_reports_error_and_writes_no_output)
{
#define CRASHING_OPTIONS " --backend cpu --cflags=\"-O0 -include $PWD/trap.h\""
    generate_small_field("sound", 1, "");
    expect_exit(0,
                "echo '__attribute__((constructor)) static void trap(void) { __builtin_trap(); }' >trap.h");
    assert_command_rejected(3, "quarkmark gauge fix sound crashed --to landau" CRASHING_OPTIONS, "crashed: ");
    assert_command_rejected(
        3, "quarkmark gauge generate crashed --lattice 4 --beta 6 --sweeps 1" CRASHING_OPTIONS, "crashed: ");
    assert_int_equal(count_files("crashed*"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_kernel_crash_reports_error_and_writes_no_output),
        cmocka_unit_test(test_theta_has_documented_normalisation),
        cmocka_unit_test(test_reflections_preserve_functional_and_maxima_increase_it),
        cmocka_unit_test(test_only_small_mismatch_is_reverified_per_launch),
        cmocka_unit_test(test_pure_gauge_converges_to_unit_functional),
        cmocka_unit_test(test_functionals_match_milc_and_glu),
        cmocka_unit_test(test_fourier_acceleration_works_on_four_different_extents),
        cmocka_unit_test(test_annealing_finds_higher_maxima),
        cmocka_unit_test(test_already_fixed_field_needs_no_sweep),
        cmocka_unit_test(test_saved_transformation_maps_input_to_output),
        cmocka_unit_test(test_unconverged_result_is_saved_separately),
        cmocka_unit_test(test_single_precision_output_reports_stored_quality),
        cmocka_unit_test(test_gpu_code_path_reaches_same_maximum),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
