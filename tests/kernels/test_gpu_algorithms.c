/* The GPU code path of the kernels that only algorithms use. */
#include "core/reference/gauge_fixing.h"
#include "harness/jobs/gauge_fixing/settings.h"
#include "kernels/gauge_fixing/fixing_context.h"
#include "tests/support/bench.h"
#include "tests/support/runs.h"

#include <stdlib.h>
#include <string.h>

static const struct lattice lattice = {{2, 4, 6, 4}};

/* FFTW on copies of a device's buffers, so that OpenCL can run the code that calls cuFFT on CUDA. */
static struct {
    const struct device *device;
    const struct buffer *from, *to;
    struct buffer host_from, host_to;
} copies;

static struct fourier_plan *plan_on_copies(const struct device *device, struct fourier_shape shape,
                                           const struct buffer *from, const struct buffer *to,
                                           struct error *error)
{
    const int64_t bytes = lattice_volume(shape.lattice) * PLAIN_REALS * get_precision_bytes(shape.precision);
    copies.device = device;
    copies.from = from;
    copies.to = to;
    copies.host_from = (struct buffer){bytes, aligned_alloc(64, (size_t)bytes)};
    copies.host_to = (struct buffer){bytes, aligned_alloc(64, (size_t)bytes)};
    return fftw_library.plan(device, shape, &copies.host_from, &copies.host_to, error);
}

static bool copy_buffer(const struct buffer *buffer, const struct buffer *host, enum mapping mapping,
                        struct error *error)
{
    void *view = opencl_backend.map(copies.device, buffer, host->bytes, mapping, error);
    if (view)
        memcpy(mapping == MAP_TO_READ ? host->handle : view, mapping == MAP_TO_READ ? view : host->handle,
               (size_t)host->bytes);
    return view && opencl_backend.unmap(copies.device, buffer, view, host->bytes, mapping, error);
}

static bool forward_on_copies(const struct fourier_plan *plan, struct error *error)
{
    return copy_buffer(copies.from, &copies.host_from, MAP_TO_READ, error) &&
           fftw_library.forward(plan, error) &&
           copy_buffer(copies.to, &copies.host_to, MAP_TO_OVERWRITE, error);
}

static bool inverse_on_copies(const struct fourier_plan *plan, struct error *error)
{
    return copy_buffer(copies.to, &copies.host_to, MAP_TO_READ, error) && fftw_library.inverse(plan, error) &&
           copy_buffer(copies.to, &copies.host_to, MAP_TO_OVERWRITE, error);
}

static void destroy_copies(struct fourier_plan *plan)
{
    fftw_library.destroy(plan);
    free(copies.host_from.handle);
    free(copies.host_to.handle);
}

static bool continue_iteration(void *context, const struct fix_state *state)
{
    (void)context, (void)state;
    return true;
}

static void get_default_variants(struct device *device, int condition, struct variant variants[PRECISIONS])
{
    for (enum precision precision = 0; precision < PRECISIONS; precision++) {
        const struct problem problem = make_fix_problem(
            (struct problem){.lattice = lattice, .colors = 3, .device = device}, condition, precision);
        struct space space;
        ASSERT_OK(space_make(&space, &problem, nullptr, &error));
        variants[precision] = space.variants[space_find_default(&space)];
        space_free(&space);
    }
}

TEST(test_fourier_acceleration_converges_on_opencl)
{
    require_opencl();
    const struct fourier_library library = {plan_on_copies, forward_on_copies, inverse_on_copies,
                                            destroy_copies};
    struct backend backend = opencl_backend;
    backend.fourier = &library;
    struct bench bench;
    bench_open(&bench, &backend, 1, "landau-or", lattice, PRECISION_DOUBLE);

    const struct fix_settings settings = {.condition = GAUGE_LANDAU,
                                          .method = METHOD_FOURIER,
                                          .precision = FIX_DOUBLE,
                                          .theta = 1e-14,
                                          .max_sweeps = 400,
                                          .reproject_every = 100};
    struct field links = make_random_links(lattice, 3, 1);
    struct field g = {lattice, 3, ELEMENT_GROUP, 1, nullptr};
    struct variant variants[PRECISIONS];
    struct fixing_context fixing_context;
    struct fix_state end;
    get_default_variants(&bench.device, GAUGE_LANDAU, variants);
    ASSERT_OK(field_allocate(&g, &error) &&
              fixing_open(&fixing_context, &bench.device, &links, &settings, variants, &error));
    field_set_unit(&g);
    const struct fix_operations operations = get_fixing_operations(&fixing_context);
    ASSERT_OK(fix_gauge(&operations, &settings, 1, &g, (struct fix_monitor){continue_iteration, nullptr},
                        &end, &error));
    apply_gauge_transformation(&links, &g);
    assert_true(compute_gauge_quality(&links, GAUGE_LANDAU).theta <= settings.theta);
    fixing_close(&fixing_context);
    field_free(&g);
    field_free(&links);
    bench_close(&bench);
}

TEST(test_markov_chain_on_opencl_matches_cpu)
{
    require_opencl();
    const char *const command =
        "quarkmark gauge generate conf --force --json --lattice 2x4x6x4 --beta 5.7 --sweeps 1 "
        "--overrelax 1 --precision double --backend";
    const double expected = require_number(expect_exit(0, "%s cpu", command).json, "link_trace");
    assert_close(require_number(expect_exit(0, "%s opencl", command).json, "link_trace"), expected, 1e-11);
}

TEST(test_every_stage_compiles_with_nvrtc)
{
    require_cuda_toolkit();
    struct topology topology;
    struct device device;
    ASSERT_OK(topology_load(&topology, &error) &&
              device_open(&device, &cuda_backend, &topology,
                          &(struct device_request){.architecture = "sm_90"}, &error));
    const struct fix_settings uses[] = {
        {.condition = GAUGE_COULOMB, .method = METHOD_FOURIER, .precision = FIX_DOUBLE},
        {.condition = GAUGE_MAG, .method = METHOD_SA, .precision = FIX_SINGLE}};
    const struct field links = make_gauge_field(lattice, 3);
    for (int i = 0; i < COUNT_OF(uses); i++) {
        struct variant variants[PRECISIONS];
        struct fixing_context fixing_context;
        get_default_variants(&device, uses[i].condition, variants);
        ASSERT_OK(fixing_open(&fixing_context, &device, &links, &uses[i], variants, &error));
        for (const struct stage *stage = fixing_context.pipeline.stages;
             stage < fixing_context.pipeline.stages + MAX_STAGES; stage++)
            if (stage->kernel.source)
                assert_int_equal(
                    cuda_backend
                        .resources(&device, stage->bound_kernel.program, stage->bound_kernel.plan.grid.block)
                        .spill_bytes,
                    0);
        fixing_close(&fixing_context);
    }
    device_close(&device);
    topology_free(&topology);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fourier_acceleration_converges_on_opencl),
        cmocka_unit_test(test_markov_chain_on_opencl_matches_cpu),
        cmocka_unit_test(test_every_stage_compiles_with_nvrtc),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
