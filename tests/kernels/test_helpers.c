/* The kernels that only pipelines launch, against their references. */
#include "tests/support/bench.h"
#include "tests/support/runs.h"

#include "kernels/blas/blas.h"
#include "kernels/list.h"

static void verify_default(const struct qm_kernel *kernel, const struct backend *backend,
                           enum precision precision)
{
    struct bench bench;
    struct check check;
    bench_open_kernel(&bench, backend, 1, kernel, (struct lattice){{4, 4, 4, 8}}, precision);
    struct variant variant = bench.space.variants[space_find_default(&bench.space)];
    variant.value[AXIS_LOAD] = LOAD_GLOBAL;
    bench_load(&bench, &variant);
    ASSERT_OK(fixture_verify(&bench.fixture, &check, &error));
    if (!(check.error <= get_problem_tolerance(&bench.space.problem)))
        fail_msg("%s in %s precision on %s: error %g", kernel->name, get_precision_name(precision),
                 backend->name, check.error);
    bench_close(&bench);
}

static void verify_helpers(const struct backend *backend, enum precision precision)
{
    struct qm_kernel helpers[MAX_HELPER_KERNELS];
    const int count = list_helper_kernels(helpers);
    int verified_count = 0;
    for (int i = 0; i < count; i++)
        if (helpers[i].su3_only) {
            verify_default(&helpers[i], backend, precision);
            verified_count++;
        }
    assert_int_equal(verified_count, 8);
}

TEST(test_solver_helpers_match_references_on_cpu)
{
    verify_helpers(&cpu_backend, PRECISION_DOUBLE);
}

TEST(test_solver_helpers_match_references_on_opencl)
{
    require_opencl();
    verify_helpers(&opencl_backend, PRECISION_SINGLE);
}

TEST(test_blas_takes_colour_vectors)
{
    for (enum blas_operation operation = 0; operation < BLAS_OPERATIONS; operation++) {
        const struct qm_kernel kernel =
            make_blas_kernel(operation, ELEMENT_VECTOR, 1, QM_HALF_LATTICE, nullptr);
        verify_default(&kernel, &cpu_backend, PRECISION_HALF);
    }
}

TEST(test_transfer_copies_in_and_out)
{
    struct qm_kernel kernel = make_blas_kernel(BLAS_TRANSFER, ELEMENT_SPINOR, 1, QM_LATTICE, nullptr);
    for (int kind = TRANSFER_COPY_IN; kind <= TRANSFER_COPY_OUT; kind++) {
        kernel.scalars[0] = kind;
        verify_default(&kernel, &cpu_backend, PRECISION_SINGLE);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_solver_helpers_match_references_on_cpu),
        cmocka_unit_test(test_blas_takes_colour_vectors),
        cmocka_unit_test(test_transfer_copies_in_and_out),
        cmocka_unit_test(test_solver_helpers_match_references_on_opencl),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
