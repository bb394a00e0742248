/* The cuda backend's host code against the emulated driver's contract, with errors injected into each call.
 */
#include "tests/emulator/emulator.h"
#include "tests/support/bench.h"
#include "tests/support/emulator.h"
#include "tests/support/runs.h"

#include "harness/measure/timing.h"
#include "harness/runs/exit_status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE " --backend cuda --lattice 2x4x6x8 "
#define TEXTURES "quarkmark verify su3-nn" CASE "--cover default --set load=texture"

/* The command must satisfy the driver's contract, even if it fails. */
static const json_t *run_on_emulator(int code, const char *settings, const char *command)
{
    use_emulator();
    const struct command_result result = expect_exit(code, "%s %s --json", settings, command);
    if (strstr(result.err, "emulated driver:"))
        fail_msg("%s", result.err);
    return result.json;
}

TEST(test_gpu_is_listed_and_is_default)
{
    const json_t *info = run_on_emulator(0, "EMULATED_GPU_DEVICES=2", "quarkmark info");
    assert_string_equal(require_string(info, "default_backend"), "cuda");
    assert_int_equal(require_length(info, "backends.1.devices"), 2);
    assert_contains(require_string(info, "backends.1.devices.1.name"), "emulated");
    assert_string_equal(require_string(info, "backends.1.devices.1.target"), "sm_90");

    info = run_on_emulator(0, "EMULATED_GPU_DEVICES=0", "quarkmark info");
    assert_string_not_equal(require_string(info, "default_backend"), "cuda");
    assert_contains(require_string(info, "backends.1.reason"), "CUDA_ERROR_NO_DEVICE");
}

TEST(test_unusable_gpu_is_rejected_without_fallback)
{
    use_emulator();
    assert_command_rejected(5, "EMULATED_GPU_FAIL=cuInit:803 quarkmark verify", "cuInit");
    assert_command_rejected(5, "EMULATED_GPU_VERSION=11080 quarkmark verify", "older toolkit");
    assert_command_rejected(5, "EMULATED_GPU_ARCHITECTURE=35 quarkmark verify", "but not sm_35");
    assert_command_rejected(5, "quarkmark verify --device 1", "there is no device 1");
}

static void check_failure(int code, const char *function, const char *plan, const char *status)
{
    char settings[128];
    snprintf(settings, sizeof settings, "EMULATED_GPU_FAIL=%s:%s", function, plan);
    const json_t *run = run_on_emulator(code, settings, TEXTURES);
    assert_contains(require_string(run, "message"), function);
    if (status)
        assert_every_variant(run, 1, status);
}

TEST(test_failed_device_open_releases_resources)
{
    const char *const functions[] = {
        "cuDriverGetVersion",
        "cuDeviceGetCount",
        "cuDeviceGet",
        "cuDeviceGetName",
        "cuDeviceGetAttribute",
        "cuDeviceGetTexture1DLinearMaxWidth",
        "cuDevicePrimaryCtxRetain",
        "cuCtxPushCurrent",
        "cuDeviceGetUuid",
        "cuDeviceGetPCIBusId",
        "cuMemGetInfo",
        "cuStreamCreate",
        "cuEventCreate",
    };
    for (int i = 0; i < COUNT_OF(functions); i++)
        check_failure(5, functions[i], "999", nullptr);
    check_failure(5, "cuEventCreate", "999:2", nullptr);
}

TEST(test_device_error_fails_variant_and_out_of_memory_skips_it)
{
    const char *const functions[] = {"cuMemAlloc",          "cuMemcpyHtoD",      "cuModuleLoadData",
                                     "cuModuleGetFunction", "cuTexObjectCreate", "cuLaunchKernel",
                                     "cuStreamSynchronize", "cuMemcpyDtoH"};
    for (int i = 0; i < COUNT_OF(functions); i++) {
        check_failure(3, functions[i], "700", "failed");
        check_failure(5, functions[i], "2", "skipped");
    }
}

/* A process fails its third launch, and the fourth variant is the first of the next process. */
TEST(test_sweep_continues_in_new_process)
{
    const json_t *entry = require_value(
        run_on_emulator(3, "EMULATED_GPU_FAIL=cuStreamSynchronize:700:3",
                        "quarkmark verify triad" CASE
                        "--set layout=soa --set load=global --set load_width=1 --set register_cap=0"),
        "cases.0");
    assert_int_equal(count_status(entry, "failed"), 1);
    assert_int_equal(count_status(entry, "ok"), 3);
}

TEST(test_variant_exceeding_device_limit_is_skipped_with_reason)
{
    const json_t *run = run_on_emulator(5, "EMULATED_GPU_TEXELS=1000", TEXTURES);
    assert_every_variant(run, 1, "skipped");
    assert_contains(require_string(run, "message"), "texels in a texture, but the device allows 1000");
    run = run_on_emulator(5, "EMULATED_GPU_MEMORY=100000", TEXTURES);
    assert_contains(require_string(run, "message"), "bytes of memory, but the device allows 100000");
}

static void open_with_textures(struct bench *bench)
{
    use_emulator();
    assert_int_equal(DRIVER(emulator_count_handles)(), 0);
    bench_open(bench, &cuda_backend, 1, "landau-or", (struct lattice){{2, 4, 6, 8}}, PRECISION_SINGLE);
    struct variant variant = bench->space.variants[space_find_default(&bench->space)];
    variant.value[AXIS_LOAD] = LOAD_TEXTURE;
    bench_load(bench, &variant);
    ASSERT_OK(fixture_fill(&bench->fixture, &error));
}

static void close_cleanly(struct bench *bench)
{
    bench_close(bench);
    assert_int_equal(DRIVER(emulator_take_violations)(), 0);
    assert_int_equal(DRIVER(emulator_count_handles)(), 0);
}

TEST(test_sample_excludes_launch_overhead)
{
    struct bench bench;
    open_with_textures(&bench);
    const int repeats[] = {1, 7, get_max_repeats(&bench.fixture), get_max_repeats(&bench.fixture)};
    for (int i = 0; i < COUNT_OF(repeats); i++) {
        double seconds = 0;
        ASSERT_OK(fixture_sample(&bench.fixture, repeats[i], &seconds, &error));
        assert_close(seconds, bench.space.problem.kernel->launches * EMULATED_KERNEL_SECONDS, 1e-12);
    }
    close_cleanly(&bench);
}

TEST(test_timing_error_gives_no_time_and_empties_queue)
{
    const char *const plans[] = {"cuLaunchHostFunc:700", "cuEventRecord:700", "cuLaunchKernel:700",
                                 "cuStreamSynchronize:700", "cuEventElapsedTime:700"};
    struct bench bench;
    open_with_textures(&bench);
    for (int i = 0; i < COUNT_OF(plans); i++) {
        struct error error;
        double seconds = 0;
        setenv("EMULATED_GPU_FAIL", plans[i], 1);
        const bool timed = fixture_sample(&bench.fixture, 2, &seconds, &error);
        unsetenv("EMULATED_GPU_FAIL");
        assert_false(timed);
        assert_memory_equal(error.message, plans[i], strcspn(plans[i], "7"));
    }
    close_cleanly(&bench);
}

TEST(test_emulator_reports_contract_violations)
{
    struct bench bench;
    struct error error;
    open_with_textures(&bench);
    struct buffer *links = &bench.fixture.fields[0].buffer;
    assert_null(cuda_backend.map(&bench.device, links, links->bytes + 1, MAP_TO_READ, &error));
    assert_int_equal(DRIVER(emulator_take_violations)(), 1);

    bench.fixture.bound_kernel.plan.grid.block *= 2;
    assert_false(bound_kernel_apply(&bench.fixture.bound_kernel, &bench.fixture.application.parameters, 1,
                                    nullptr, &error));
    assert_int_equal(DRIVER(emulator_take_violations)(), 1);

    bench.fixture.bound_kernel.plan.grid.block /= 2;
    cuda_backend.free(&bench.device, &bench.fixture.bound_kernel.table);
    assert_false(bound_kernel_apply(&bench.fixture.bound_kernel, &bench.fixture.application.parameters, 1,
                                    nullptr, &error));
    bench_close(&bench);
    assert_int_equal(DRIVER(emulator_take_violations)(), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gpu_is_listed_and_is_default),
        cmocka_unit_test(test_unusable_gpu_is_rejected_without_fallback),
        cmocka_unit_test(test_failed_device_open_releases_resources),
        cmocka_unit_test(test_device_error_fails_variant_and_out_of_memory_skips_it),
        cmocka_unit_test(test_sweep_continues_in_new_process),
        cmocka_unit_test(test_variant_exceeding_device_limit_is_skipped_with_reason),
        cmocka_unit_test(test_sample_excludes_launch_overhead),
        cmocka_unit_test(test_timing_error_gives_no_time_and_empties_queue),
        cmocka_unit_test(test_emulator_reports_contract_violations),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
