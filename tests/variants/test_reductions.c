/* Lattice reductions are bitwise reproducible, and correct for each time slice. */
#include "tests/support/bench.h"
#include "tests/support/runs.h"

#include "core/reference/observables.h"

enum { SLICES = 6, REPEATS = 5 };

/* The spatial plaquette of one slice is that of a lattice that has no other. */
static double compute_slice_plaquette(struct field links, int t)
{
    links.data = field_at(&links, t * get_slice_volume(links.lattice), 0);
    links.lattice.extent[DIR_T] = 1;
    return compute_reference_plaquette(&links).spatial;
}

static void check_variant(struct bench *bench, const struct variant *variant)
{
    double first[1 + SLICES][MAX_REDUCTIONS];
    bench_load(bench, variant);
    ASSERT_OK(fixture_fill(&bench->fixture, &error));
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double totals[1 + SLICES][MAX_REDUCTIONS];
        ASSERT_OK(bound_kernel_apply(&bench->fixture.bound_kernel, &bench->fixture.application.parameters,
                                     1 + repeat, nullptr, &error) &&
                  read_means(&bench->fixture.bound_kernel, repeat ? totals[0] : first[0],
                             repeat ? totals + 1 : first + 1, &error));
        if (repeat)
            assert_memory_equal(totals, first, sizeof first);
    }
    /* A slice's mean over random links is near 0.02. */
    const double tolerance = 0.02 * get_problem_tolerance(&bench->space.problem);
    assert_close(first[0][0], bench->fixture.application.totals[0], tolerance);
    for (int t = 0; t < SLICES; t++)
        assert_close(first[1 + t][0], compute_slice_plaquette(bench->fixture.application.inputs[0], t),
                     tolerance);
}

/* On 6x4x2x6 the widest vectors have twisted lanes, and from 8 lanes time is split between them too. */
static void check_backend(const struct backend *backend, int threads, enum precision precision)
{
    struct bench bench;
    bench_open(&bench, backend, threads, "plaquette", (struct lattice){{6, 4, 2, SLICES}}, precision);
    int *chosen = test_calloc((size_t)bench.space.count, sizeof *chosen);
    const int count = space_cover(&bench.space, backend->gpu_shaped ? COVER_DEFAULT : COVER_VALUES, chosen);
    for (int i = 0; i < count; i++)
        check_variant(&bench, &bench.space.variants[chosen[i]]);
    test_free(chosen);
    bench_close(&bench);
}

TEST(test_reductions_are_reproducible_on_opencl)
{
    require_opencl();
    check_backend(&opencl_backend, 1, PRECISION_DOUBLE);
}

TEST(test_reductions_are_reproducible_on_one_and_three_cpu_threads)
{
    for (int threads = 1; threads <= 3; threads += 2) {
        check_backend(&cpu_backend, threads, PRECISION_SINGLE);
        check_backend(&cpu_backend, threads, PRECISION_DOUBLE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reductions_are_reproducible_on_opencl),
        cmocka_unit_test(test_reductions_are_reproducible_on_one_and_three_cpu_threads),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
