/* Solvers, gauge fixing, the heatbath, residency, the library and two ranks, on the emulated CUDA driver. All
 * use one lattice, and so share compiled kernels. */
#include "tests/support/emulator.h"
#include "tests/support/library.h"
#include "tests/support/mpi.h"

#include "core/reference/gauge_fixing.h"
#include "tests/emulator/emulator.h"

#include <stdio.h>

#ifdef HAVE_CUDA
#include <cuda.h>
#endif

#define SOLVE "solve --json --gauge small.nersc --kappa 0.12 --csw 1.769 "

static void prepare_gauge_file(void)
{
    use_emulator();
    if (count_files("small.nersc") == 0)
        generate_small_field("small.nersc", 1, "");
}

static void assert_converged_on_emulator(const json_t *solve)
{
    assert_true(require_boolean(solve, "converged"));
    assert_true(require_number(solve, "true_residual") <= 1e-10);
    assert_true(require_boolean(solve, "device.is_emulated"));
}

/* The residual is the reference's. */
TEST(test_each_solver_converges)
{
    static const char *const options[] = {
        "--solver bicgstab", "--solver sap-gcr --block 2x4x4x2", "--solver cg --precision double",
        "--solver sap-fgmres-dr --block 2x4x4x2 --restart 4", "--solver bicgstab --precision half"};
    prepare_gauge_file();
    for (int i = 0; i < COUNT_OF(options) - !is_full_test(); i++)
        assert_converged_on_emulator(expect_exit(0, "quarkmark " SOLVE "--backend cuda %s", options[i]).json);
}

static long count_waits(int iteration_count)
{
    const struct command_result result =
        expect_exit(3,
                    "\"$QUARKMARK_SOURCE/scripts/emulated-gpu\" --count quarkmark " SOLVE
                    "--backend cuda --solver cg --precision double --max-iterations %d",
                    iteration_count);
    assert_int_equal(require_number(result.json, "iterations"), iteration_count);
    assert_contains(result.err, "waits ");
    return strtol(strstr(result.err, "waits ") + strlen("waits "), nullptr, 10);
}

TEST(test_cg_waits_once_in_four_iterations)
{
    prepare_gauge_file();
    assert_int_equal(count_waits(16) - count_waits(4), 3);
}

TEST(test_graph_errors_end_solve_and_release_handles)
{
    static const char *const functions[] = {"cuGraphCreate", "cuGraphAddKernelNode",
                                            "cuGraphInstantiateWithFlags", "cuGraphLaunch"};
    prepare_gauge_file();
    for (int i = 0; i < COUNT_OF(functions); i++) {
        const char *message =
            expect_exit(3, "EMULATED_GPU_FAIL=%s:700 quarkmark " SOLVE "--backend cuda --solver bicgstab",
                        functions[i])
                .err;
        assert_contains(message, functions[i]);
        assert_null(strstr(message, "emulated driver:"));
    }
}

TEST(test_gauge_fixing_reaches_functional_of_cpu)
{
    static const char *const options[] = {"--to landau --method or", "--to landau --method fourier",
                                          "--to landau --method sr",
                                          "--to coulomb --method fourier --precision double"};
    prepare_gauge_file();
    for (int i = 0; i < (is_full_test() ? COUNT_OF(options) : 2); i++) {
        const char *const command = "quarkmark gauge fix small.nersc fixed.nersc --force --json --backend";
        const double expected =
            require_number(expect_exit(0, "%s cpu %s", command, options[i]).json, "functional");
        const json_t *result = expect_exit(0, "%s cuda %s", command, options[i]).json;
        assert_true(require_number(result, "theta") <= 1e-14);
        assert_close(require_number(result, "functional"), expected, 1e-10);
    }
}

TEST(test_generated_field_equals_that_of_cpu)
{
    require_full_test();
    use_emulator();
    const char *const command = "quarkmark gauge generate chain.nersc --force --json --lattice 4 --beta 5.7 "
                                "--sweeps 1 --overrelax 1 --precision double --backend";
    const double expected = require_number(expect_exit(0, "%s cpu", command).json, "link_trace");
    assert_close(require_number(expect_exit(0, "%s cuda", command).json, "link_trace"), expected, 1e-11);
}

static void assert_copies_are_page_locked(void)
{
    assert_string_equal(expect_exit(0, "cut -d ' ' -f 2 copies | sort -u && rm copies").out, "locked\n");
}

TEST(test_residency_copies_from_page_locked_memory)
{
    use_emulator();
    assert_every_variant(
        expect_exit(0, "EMULATED_GPU_COPIES=copies quarkmark verify su3-nn su3-na --json --backend cuda "
                       "--residency transfer,convert --cover default --lattice 4")
            .json,
        4, "ok");
    assert_copies_are_page_locked();
}

TEST(test_transfer_rate_times_only_page_locked_copies)
{
    use_emulator();
    const json_t *run =
        expect_exit(0, "EMULATED_GPU_COPIES=copies quarkmark bench triad --json --device all --lattice 4")
            .json;
    assert_true(require_number(run, "machine.devices.0.transfer_gb_per_second.together") > 0);
    expect_exit(0, "grep -q '^67108864 locked' copies");
    assert_copies_are_page_locked();
}

TEST(test_two_ranks_stage_halos_in_page_locked_memory)
{
    prepare_gauge_file();
    const json_t *run = expect_exit(0,
                                    "EMULATED_GPU_DEVICES=2 EMULATED_GPU_COPIES=$PWD/copies %s quarkmark-mpi "
                                    "verify landau-or dslash plaquette "
                                    "--json --backend cuda --cover default --lattice 4",
                                    make_launcher(2).text)
                            .json;
    assert_every_variant(run, 3, "ok");
    assert_copies_are_page_locked();
    assert_converged_on_emulator(
        expect_exit(0, "%s quarkmark-mpi " SOLVE "--backend cuda --solver bicgstab", make_launcher(2).text)
            .json);
}

/* The mock makes MPI report CUDA support; a device pointer would crash it. Returns the default variant's
 * axes. */
static const json_t *verify_with_mpi_mock(const char *source)
{
    expect_exit(
        0, "echo 'int MPIX_Query_cuda_support(void) { return 1; } %s' | cc -shared -fPIC -xc - -o mock.so",
        source);
    const json_t *run =
        expect_exit(0,
                    "%s env LD_PRELOAD=$PWD/mock.so ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 "
                    "quarkmark-mpi verify dslash --json --backend cuda --cover default --lattice 4",
                    make_launcher(2).text)
            .json;
    assert_every_variant(run, 1, "ok");
    return require_value(run, "cases.0.variants.0.axes");
}

TEST(test_halo_buffers_default_to_host_memory)
{
    use_emulator();
    const json_t *axes =
        verify_with_mpi_mock("int MPI_T_cvar_get_index(const char *name, int *index) { return 1; }");
    assert_string_equal(require_string(axes, "halo_buffers"), "host");
}

TEST(test_device_buffers_are_not_offered_if_open_mpi_disables_cuda)
{
    use_emulator();
    skip_unless(
        strstr(require_string(expect_exit(0, "%s quarkmark-mpi info --json", make_launcher(2).text).json,
                              "machine.mpi"),
               "Open MPI v4"),
        "the MPI is not Open MPI 4");
    setenv("OMPI_MCA_opal_cuda_support", "0", 1);
    assert_null(json_object_get(verify_with_mpi_mock(""), "halo_buffers"));
}

TEST(test_mig_instances_are_distinguished_by_uuid)
{
    use_emulator();
    for (int instance_count = 1; instance_count <= 2; instance_count++) {
        const json_t *run = expect_exit(0,
                                        "EMULATED_GPU_MIG=1 EMULATED_GPU_DEVICES=%d %s quarkmark-mpi verify "
                                        "dslash --json --backend cuda "
                                        "--cover default --lattice 4",
                                        instance_count, make_launcher(2).text)
                                .json;
        assert_string_equal(require_string(run, "machine.placement.0.device"),
                            require_string(run, "machine.placement.1.device"));
        assert_string_equal(require_string(run, "machine.placement.0.uuid"),
                            "0e000000-0000-0000-0000-000000000000");
        assert_int_equal(strcmp(require_string(run, "machine.placement.0.uuid"),
                                require_string(run, "machine.placement.1.uuid")) != 0,
                         instance_count == 2);
        /* Ranks on one instance share its cache. */
        assert_int_equal(require_number(run, "machine.device.cache_bytes"), instance_count << 19);
    }
}

TEST(test_emulated_times_are_not_attributed_to_gpu)
{
    prepare_gauge_file();
    const json_t *run =
        expect_exit(
            0, "quarkmark tune landau-or --json --gauge small.nersc --output tuned.json --results emulated "
               "--set layout=aosoa --set recon=12 --set threads_per_site=4 --set load=global,texture "
               "--set load_width=4 --set block=128 --set register_cap=0")
            .json;
    assert_string_equal(require_string(run, "machine.device.backend"), "cuda");
    assert_false(require_boolean(run, "machine.device.is_gpu"));
    assert_close(require_number(run, "cases.0.best.seconds"), 2 * EMULATED_KERNEL_SECONDS, 1e-9);
    const json_t *record =
        expect_exit(0, "quarkmark best landau-or --lattice 4 --json --results emulated").json;
    assert_contains(require_string(record, "device.name"), "emulated");
    assert_true(require_boolean(record, "device.is_emulated"));
    static const char *const formats[] = {"csv", "gbench", "t4", "junit"};
    for (int i = 0; i < COUNT_OF(formats); i++)
        assert_contains(expect_exit(0, "quarkmark export tuned.json --format %s", formats[i]).out,
                        "emulated");
    assert_contains(expect_exit(4, "quarkmark compare tuned.json tuned.json").out, "is emulated");
    assert_command_rejected(2, "quarkmark model tuned.json", "lacks a ceiling");
    assert_command_rejected(5, "quarkmark model", "is emulated");
    require_program("gnuplot");
    expect_exit(
        0, "quarkmark report tuned.json --output tuned.html && grep -q 'emulated CUDA device' tuned.html");
}

#ifdef HAVE_CUDA
static CUcontext get_current_context(void)
{
    CUcontext context = nullptr;
    assert_int_equal(DRIVER(cuCtxGetCurrent)(&context), CUDA_SUCCESS);
    return context;
}

static void assert_gauge_is_fixed(struct qm_context *context, const struct field *original)
{
    struct field links = clone_field(original);
    const struct qm_lattice lattice = get_qm_lattice(&links);
    const struct qm_array array = make_qm_array(&links);
    ASSERT_QM_OK(qm_gauge_fix(context, "to=landau", &lattice, &array, nullptr, nullptr, &error));
    assert_true(compute_gauge_quality(&links, GAUGE_LANDAU).theta <= 1e-14);
    field_free(&links);
}

/* The caller works on device 2, and then on none, while two contexts work on devices 0 and 1. */
TEST(test_library_preserves_callers_current_context)
{
    prepare_gauge_file();
    setenv("EMULATED_GPU_DEVICES", "3", 1);
    struct gauge_file file = read_gauge_file("small.nersc");
    struct field spinors = make_spinor_field(file.links.lattice);
    ASSERT_OK(field_allocate(&spinors, &error));
    spinors.data[0] = 1;
    const struct qm_lattice lattice = get_qm_lattice(&file.links);
    const struct qm_array links = make_qm_array(&file.links);
    const struct qm_array source = make_qm_array(&spinors);
    CUcontext callers = nullptr;
    assert_int_equal(DRIVER(cuInit)(0) | DRIVER(cuDevicePrimaryCtxRetain)(&callers, 2) |
                         DRIVER(cuCtxSetCurrent)(callers),
                     CUDA_SUCCESS);

    struct qm_context *contexts[2] = {};
    struct qm_solver *solver = nullptr;
    for (int i = 0; i < 2; i++) {
        const struct qm_options options = {.backend = "cuda", .device = i, .threads = 1};
        ASSERT_QM_OK(qm_open(&options, &contexts[i], &error));
        assert_ptr_equal(get_current_context(), callers);
    }
    const struct qm_dirac dirac = {.mass = 0.2, .csw = 1.769};
    ASSERT_QM_OK(qm_solver_open(contexts[0], "solver=bicgstab", &dirac, &lattice, &links, &solver, &error));
    assert_gauge_is_fixed(contexts[1], &file.links);
    assert_ptr_equal(get_current_context(), callers);

    assert_int_equal(DRIVER(cuCtxSetCurrent)(nullptr), CUDA_SUCCESS);
    ASSERT_QM_OK(qm_solve(solver, &source, &source, nullptr, &error));
    ASSERT_STATUS(QM_BAD_INPUT, "nonsense",
                  qm_gauge_fix(contexts[1], "to=nonsense", &lattice, &links, nullptr, nullptr, &error));
    assert_null(get_current_context());

    assert_int_equal(DRIVER(cuCtxSetCurrent)(callers), CUDA_SUCCESS);
    qm_solver_close(solver);
    qm_close(contexts[0]);
    qm_close(contexts[1]);
    assert_ptr_equal(get_current_context(), callers);
    assert_int_equal(DRIVER(cuCtxSetCurrent)(nullptr) | DRIVER(cuDevicePrimaryCtxRelease)(2), CUDA_SUCCESS);
    assert_int_equal(DRIVER(emulator_take_violations)() + DRIVER(emulator_count_handles)(), 0);
    field_free(&spinors);
    gauge_file_free(&file);
    unsetenv("EMULATED_GPU_DEVICES");
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_solver_converges),
        cmocka_unit_test(test_cg_waits_once_in_four_iterations),
        cmocka_unit_test(test_graph_errors_end_solve_and_release_handles),
        cmocka_unit_test(test_gauge_fixing_reaches_functional_of_cpu),
        cmocka_unit_test(test_generated_field_equals_that_of_cpu),
        cmocka_unit_test(test_residency_copies_from_page_locked_memory),
        cmocka_unit_test(test_transfer_rate_times_only_page_locked_copies),
        cmocka_unit_test(test_two_ranks_stage_halos_in_page_locked_memory),
        cmocka_unit_test(test_halo_buffers_default_to_host_memory),
        cmocka_unit_test(test_device_buffers_are_not_offered_if_open_mpi_disables_cuda),
        cmocka_unit_test(test_mig_instances_are_distinguished_by_uuid),
        cmocka_unit_test(test_emulated_times_are_not_attributed_to_gpu),
#ifdef HAVE_CUDA
        cmocka_unit_test(test_library_preserves_callers_current_context),
#endif
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
