/* Stout smearing, the Wilson flow and their observables. The sweeps over all kernels cover the axes of
 * `stout` and `flow`; these tests cover the reference, long steps, long runs and the kernel of the
 * observables. */
#include "core/reference/flow.h"
#include "core/reference/observables.h"
#include "kernels/flow/flow.h"
#include "tests/support/bench.h"
#include "tests/support/emulator.h"
#include "variants/launch/pipeline.h"

/* The lattice of `small_file`, so that the tests share compiled variants. */
static const struct lattice lattice = {{4, 4, 4, 8}};
static const char small_file[] = "milc_4x4x4x8_be.milc";
static const char large_file[] = "milc_8x8x8x8_le.milc";

struct observables {
    double plaquette, energy, charge;
};

/* From an independent NumPy implementation, with which MILC's wilson_flow agrees. */
static const struct known_result {
    const char *file;
    const struct qm_kernel *kernel;
    double step_size;
    int step_count;
    struct observables expected;
} known_results[] = {
    {small_file, &stout_kernel, 0, 0, {0.569055720355, 2.088800931149, 0.095542870958}},
    {small_file, &stout_kernel, 0.1, 6, {0.991829194558, 0.198326704319, 0.003695161986}},
    {small_file, &flow_kernel, 0.02, 50, {0.997078028986, 0.082413404889, 0.000479995468}},
    {large_file, &stout_kernel, 0.1, 1, {0.840786084622, 1.480448511444, -0.010368431639}},
    {large_file, &flow_kernel, 0.05, 20, {0.996380038644, 0.104738464946, -0.008180918999}},
};

static void assert_observables_close(struct observables actual, struct observables expected, double tolerance)
{
    assert_close(actual.plaquette, expected.plaquette, tolerance);
    assert_close(actual.energy, expected.energy, tolerance);
    assert_close(actual.charge, expected.charge, tolerance);
}

static double compute_max_distance(const struct field *a, const struct field *b)
{
    double max_distance = 0;
    for (int64_t site = 0; site < lattice_volume(a->lattice); site++)
        for (int mu = 0; mu < DIRECTIONS; mu++)
            max_distance =
                max_or_nan(max_distance, matrix_distance(matrix_load(a, site, mu), matrix_load(b, site, mu)));
    return max_distance;
}

static void run_reference_steps(const struct qm_kernel *kernel, struct field *links, double step_size,
                                int step_count)
{
    struct qm_application application = {
        .parameters.scalars = {step_size},
        .outputs = {[FLOW_LINKS] = *links, [FLOW_ACCUMULATOR] = make_exponent_field(links)}};
    ASSERT_OK(field_allocate(&application.outputs[FLOW_ACCUMULATOR], &error));
    for (int step = 0; step < step_count; step++)
        kernel->reference(&application);
    field_free(&application.outputs[FLOW_ACCUMULATOR]);
}

static struct observables compute_reference_observables(const struct field *links)
{
    const struct clover_observables clover = compute_reference_clover_observables(links);
    return (struct observables){compute_reference_plaquette(links).mean, clover.energy, clover.charge};
}

static void read_projected_sample(const char *name, struct gauge_file *file)
{
    read_sample(name, file);
    ASSERT_OK(field_project(&file->links, &error));
}

TEST(test_reference_matches_known_results)
{
    for (const struct known_result *row = known_results; row < known_results + COUNT_OF(known_results);
         row++) {
        struct gauge_file file;
        read_projected_sample(row->file, &file);
        run_reference_steps(row->kernel, &file.links, row->step_size, row->step_count);
        assert_observables_close(compute_reference_observables(&file.links), row->expected, 1e-10);
        gauge_file_free(&file);
    }
}

static struct matrix conjugate_matrix(struct matrix left, struct matrix m, struct matrix right)
{
    return matrix_product(matrix_product(left, m), matrix_adjoint(right));
}

/* U_mu(n) -> g(n) U_mu(n) g(n + mu)^+, with the same random g on every call. */
static void transform_links(struct field *links)
{
    struct field g = make_random_links(links->lattice, links->colors, 99);
    for (int64_t site = 0; site < lattice_volume(links->lattice); site++)
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            const struct point next =
                lattice_step(links->lattice, lattice_point(links->lattice, site), mu, 1);
            matrix_store(links, site, mu,
                         conjugate_matrix(matrix_load(&g, site, 0), matrix_load(links, site, mu),
                                          matrix_load(&g, next.index, 0)));
        }
    field_free(&g);
}

static const struct qm_kernel *const update_kernels[] = {&stout_kernel, &flow_kernel};

TEST(test_reference_is_gauge_covariant_and_raises_plaquette)
{
    for (int colors = 2; colors <= 3; colors++)
        for (int i = 0; i < COUNT_OF(update_kernels); i++) {
            struct field links = make_random_links((struct lattice){{2, 3, 4, 5}}, colors, 1);
            struct field transformed = make_random_links(links.lattice, colors, 1);
            transform_links(&transformed);
            run_reference_steps(update_kernels[i], &links, 0.1, 1);
            run_reference_steps(update_kernels[i], &transformed, 0.1, 1);
            const struct observables observables = compute_reference_observables(&links);
            assert_true(observables.plaquette > 0.1);
            assert_observables_close(compute_reference_observables(&transformed), observables, 1e-14);
            transform_links(&links);
            assert_close(compute_max_distance(&links, &transformed), 0, 1e-14);
            field_free(&links);
            field_free(&transformed);
        }
}

TEST(test_reference_preserves_unit_links)
{
    for (int colors = 2; colors <= 3; colors++)
        for (int i = 0; i < COUNT_OF(update_kernels); i++) {
            struct field links = make_random_links((struct lattice){{2, 3, 4, 5}}, colors, 1);
            field_set_unit(&links);
            run_reference_steps(update_kernels[i], &links, 0.1, 2);
            assert_close(compute_reference_link_trace(&links), 1, 0);
            assert_observables_close(compute_reference_observables(&links), (struct observables){1, 0, 0}, 0);
            field_free(&links);
        }
}

/* exp(g i D g^+) = g exp(i D) g^+ for a diagonal D. For SU(3), the second spectrum is degenerate. */
TEST(test_reference_exponential_matches_eigendecomposition)
{
    static const double spectra[][2][MAX_COLORS] = {[2] = {{1, -1}, {-0.25, 0.25}},
                                                    [3] = {{1, -0.25, -0.75}, {0.5, 0.5, -1}}};
    static const double magnitudes[] = {0, 1e-200, 1e-9, 0.06, 0.3, 1, M_PI, 50, 1e6};
    for (int colors = 2; colors <= 3; colors++) {
        struct field bases = make_random_links((struct lattice){{2, 2, 2, 2}}, colors, 5);
        for (int k = 0; k < COUNT_OF(magnitudes); k++)
            for (int64_t site = 0; site < lattice_volume(bases.lattice); site++) {
                const struct matrix g = matrix_load(&bases, site, 0);
                struct matrix argument = {};
                struct matrix expected = {};
                for (int i = 0; i < colors; i++) {
                    argument.e[i][i] = I * magnitudes[k] * spectra[colors][site % 2][i];
                    expected.e[i][i] = cexp(argument.e[i][i]);
                }
                const struct matrix actual =
                    compute_reference_exponential(conjugate_matrix(g, argument, g), colors);
                assert_close(matrix_distance(actual, conjugate_matrix(g, expected, g)), 0,
                             32 * DBL_EPSILON * fmax(1, magnitudes[k]));
            }
        field_free(&bases);
    }
}

enum { UPDATE_STAGE, OBSERVABLES_STAGE, STAGE_COUNT };

/* An update kernel and the kernel of the observables on shared fields, as a job has them. */
struct flow_pipeline {
    struct topology topology;
    struct device device;
    struct pipeline kernels;
};

struct pipeline_config {
    const struct backend *backend;
    enum precision precision;
    const struct qm_kernel *kernels[STAGE_COUNT]; /* nullptr leaves the stage undefined */
    int recon;                                    /* 0 for the default */
};

static void open_pipeline(struct flow_pipeline *pipeline, struct pipeline_config config,
                          const struct field *links)
{
    *pipeline = (struct flow_pipeline){};
    ASSERT_OK(topology_load(&pipeline->topology, &error) &&
              device_open(&pipeline->device, config.backend, &pipeline->topology,
                          &(struct device_request){.threads = 1}, &error));
    const struct problem problem = {nullptr, links->lattice, links->colors, config.precision,
                                    &pipeline->device};
    const struct variant requested = {.value[AXIS_RECON] = config.recon};
    for (int i = 0; i < STAGE_COUNT; i++)
        if (config.kernels[i])
            ASSERT_OK(pipeline_add_stage(
                &pipeline->kernels, i,
                &(struct stage_definition){*config.kernels[i],
                                           {FLOW_LINKS, FLOW_ACCUMULATOR, FLOW_FAR_CORNERS},
                                           config.recon ? 1U << AXIS_RECON : 0},
                problem, &requested, &error));
    const struct plan *plan =
        get_stage_plan(&pipeline->kernels, config.kernels[UPDATE_STAGE] ? UPDATE_STAGE : OBSERVABLES_STAGE);
    for (int i = 0; i < FLOW_FIELD_COUNT; i++) {
        const struct field not_a_number = make_problem_field(&plan->problem, i);
        ASSERT_OK(
            pipeline_write_field(&pipeline->kernels, i, i == FLOW_LINKS ? links : &not_a_number, &error));
    }
    ASSERT_OK(pipeline_compile(&pipeline->kernels, &error) &&
              pipeline_prepare(&pipeline->kernels, 0, STAGE_COUNT, &error));
}

static void close_pipeline(struct flow_pipeline *pipeline)
{
    pipeline_close(&pipeline->kernels);
    device_close(&pipeline->device);
    hwloc_set_cpubind(pipeline->topology.machine, pipeline->topology.allowed, HWLOC_CPUBIND_THREAD);
    topology_free(&pipeline->topology);
}

static void run_device_steps(struct flow_pipeline *pipeline, double step_size, int step_count)
{
    const struct qm_parameters parameters = {.scalars = {step_size}};
    ASSERT_OK(pipeline_submit(&pipeline->kernels,
                              &(struct stage_launch){UPDATE_STAGE, {parameters, step_count}}, &error) &&
              pipeline_wait(&pipeline->kernels, &error));
}

static struct observables compute_device_observables(struct flow_pipeline *pipeline)
{
    const struct lattice extents = get_stage_plan(&pipeline->kernels, OBSERVABLES_STAGE)->problem.lattice;
    double means[MAX_REDUCTIONS] = {};
    ASSERT_OK(
        pipeline_apply(&pipeline->kernels, OBSERVABLES_STAGE, &(struct qm_parameters){}, means, &error));
    return (struct observables){means[FLOW_PLAQUETTE], means[FLOW_ENERGY],
                                means[FLOW_CHARGE_DENSITY] * (double)lattice_volume(extents)};
}

/* The observables overwrite the scratch fields between the steps. */
TEST(test_kernels_match_known_results)
{
    for (const struct known_result *row = known_results; row->file == small_file; row++) {
        struct gauge_file file;
        struct flow_pipeline pipeline;
        read_projected_sample(row->file, &file);
        open_pipeline(
            &pipeline,
            (struct pipeline_config){&cpu_backend, PRECISION_DOUBLE, {row->kernel, &flow_observables_kernel}},
            &file.links);
        struct observables observables = compute_device_observables(&pipeline);
        for (int step = 0; step < row->step_count; step++) {
            run_device_steps(&pipeline, row->step_size, 1);
            observables = compute_device_observables(&pipeline);
        }
        assert_observables_close(observables, row->expected, 1e-10);
        close_pipeline(&pipeline);
        gauge_file_free(&file);
    }
}

/* A rounding error in Z is multiplied by the step size, so the tolerance is proportional to it. */
static void check_step_size(const struct qm_kernel *kernel, int colors, enum precision precision,
                            double step_size)
{
    struct field links = make_random_links(lattice, colors, 2);
    struct field expected = make_random_links(lattice, colors, 2);
    struct flow_pipeline pipeline;
    open_pipeline(&pipeline, (struct pipeline_config){&cpu_backend, precision, {kernel}}, &links);
    run_device_steps(&pipeline, step_size, 1);
    ASSERT_OK(pipeline_read_field(&pipeline.kernels, FLOW_LINKS, &links, &error));
    run_reference_steps(kernel, &expected, step_size, 1);
    assert_close(compute_max_distance(&links, &expected), 0,
                 32 * fmax(1, 4 * step_size) * get_precision_epsilon(precision));
    close_pipeline(&pipeline);
    field_free(&links);
    field_free(&expected);
}

TEST(test_exponential_is_accurate_for_any_step_size)
{
    static const double step_sizes[] = {0, 1e-30, 0.05, 0.25, 3, 100};
    for (int i = 0; i < COUNT_OF(step_sizes); i++) {
        check_step_size(&stout_kernel, 3, PRECISION_DOUBLE, step_sizes[i]);
        check_step_size(&stout_kernel, 3, PRECISION_SINGLE, step_sizes[i]);
        check_step_size(&stout_kernel, 2, PRECISION_DOUBLE, step_sizes[i]);
    }
    check_step_size(&flow_kernel, 3, PRECISION_DOUBLE, 0.2);
}

/* Whole matrices are stored, so that no reconstruction hides a drift. */
TEST(test_links_stay_in_group_in_single_precision)
{
    struct field links = make_random_links((struct lattice){{4, 2, 2, 4}}, 3, 3);
    struct flow_pipeline pipeline;
    open_pipeline(&pipeline, (struct pipeline_config){&cpu_backend, PRECISION_SINGLE, {&flow_kernel}, 18},
                  &links);
    run_device_steps(&pipeline, 0.002, 5000);
    ASSERT_OK(pipeline_read_field(&pipeline.kernels, FLOW_LINKS, &links, &error));
    assert_close(compute_max_group_distance(&links), 0, 8 * FLT_EPSILON);
    assert_true(compute_reference_plaquette(&links).mean > 0.9);
    close_pipeline(&pipeline);
    field_free(&links);
}

static void check_observables(const struct backend *backend, int colors, enum precision precision, int recon)
{
    struct field links = make_random_links((struct lattice){{2, 6, 4, 6}}, colors, 4);
    struct flow_pipeline pipeline;
    open_pipeline(
        &pipeline,
        (struct pipeline_config){backend, precision, {[OBSERVABLES_STAGE] = &flow_observables_kernel}, recon},
        &links);
    assert_observables_close(compute_device_observables(&pipeline), compute_reference_observables(&links),
                             16 * get_precision_epsilon(precision));
    close_pipeline(&pipeline);
    field_free(&links);
}

TEST(test_observables_match_reference_on_cpu)
{
    check_observables(&cpu_backend, 2, PRECISION_SINGLE, 4);
}

TEST(test_observables_match_reference_on_opencl)
{
    require_opencl();
    check_observables(&opencl_backend, 2, PRECISION_DOUBLE, 8);
}

TEST(test_observables_match_reference_on_emulated_gpu)
{
    use_emulator();
    check_observables(&cuda_backend, 3, PRECISION_DOUBLE, 12);
}

TEST(test_device_fields_and_host_links_fit_four_gauge_fields)
{
    struct device device = make_mock_device(&cpu_backend);
    const struct problem problem = {&flow_kernel, {{16, 16, 16, 16}}, 3, PRECISION_DOUBLE, &device};
    const struct variant uncompressed = make_plain_variant(&problem);
    const struct plan plan = plan_make(&problem, &uncompressed);
    const struct field links = make_gauge_field(problem.lattice, problem.colors);
    assert_true(compute_plan_footprint(&plan) + get_field_bytes(&links) <= 4 * get_field_bytes(&links));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reference_matches_known_results),
        cmocka_unit_test(test_reference_is_gauge_covariant_and_raises_plaquette),
        cmocka_unit_test(test_reference_preserves_unit_links),
        cmocka_unit_test(test_reference_exponential_matches_eigendecomposition),
        cmocka_unit_test(test_kernels_match_known_results),
        cmocka_unit_test(test_exponential_is_accurate_for_any_step_size),
        cmocka_unit_test(test_links_stay_in_group_in_single_precision),
        cmocka_unit_test(test_observables_match_reference_on_cpu),
        cmocka_unit_test(test_observables_match_reference_on_opencl),
        cmocka_unit_test(test_observables_match_reference_on_emulated_gpu),
        cmocka_unit_test(test_device_fields_and_host_links_fit_four_gauge_fields),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
