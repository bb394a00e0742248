/* Fault detection in the emulator itself, and scripts/emulated-gpu. */
#include "tests/support/emulator.h"

#include <stdlib.h>
#include <string.h>

#ifdef HAVE_CUDA
#include "tests/emulator/emulator.h"
#include "variants/backends/cuda_device.h"

#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

constexpr unsigned BLOCK_SIZE = 64;

#define CHECK(call) assert_int_equal(call, CUDA_SUCCESS)

/* One block, which writes an unsigned for each thread. */
struct fixture {
    struct topology topology;
    struct device device;
    CUmodule module;
    CUfunction function;
    CUdeviceptr output;
    CUstream stream; /* not ordered with the copies */
    unsigned values[BLOCK_SIZE];
};

static void open_fixture(struct fixture *fixture, const char *body)
{
    use_emulator();
    char source[1024];
    struct cubin cubin;
    snprintf(source, sizeof source,
             "extern \"C\" __global__ void __launch_bounds__(%u) kernel_entry(unsigned *output)\n"
             "{ const unsigned me = threadIdx.x; %s }\n",
             BLOCK_SIZE, body);
    *fixture = (struct fixture){};
    ASSERT_OK(topology_load(&fixture->topology, &error) &&
              device_open(&fixture->device, &cuda_backend, &fixture->topology, &(struct device_request){},
                          &error) &&
              cuda_compiler_build(&((struct cuda *)fixture->device.state)->compiler, source, &cubin, &error));
    CHECK(DRIVER(cuModuleLoadData)(&fixture->module, cubin.code));
    free(cubin.code);
    CHECK(DRIVER(cuModuleGetFunction)(&fixture->function, fixture->module, "kernel_entry"));
    CHECK(DRIVER(cuStreamCreate)(&fixture->stream, CU_STREAM_NON_BLOCKING));
    CHECK(DRIVER(cuMemAlloc)(&fixture->output, sizeof fixture->values));
    CHECK(DRIVER(cuMemcpyHtoD)(fixture->output, fixture->values, sizeof fixture->values));
}

static void close_fixture(struct fixture *fixture)
{
    CHECK(DRIVER(cuMemFree)(fixture->output));
    CHECK(DRIVER(cuStreamDestroy)(fixture->stream));
    CHECK(DRIVER(cuModuleUnload)(fixture->module));
    device_close(&fixture->device);
    topology_free(&fixture->topology);
    assert_int_equal(DRIVER(emulator_take_violations)(), 0);
    assert_int_equal(DRIVER(emulator_count_handles)(), 0);
}

static void launch_kernel(struct fixture *fixture, CUstream stream)
{
    CHECK(DRIVER(cuLaunchKernel)(fixture->function, 1, 1, 1, BLOCK_SIZE, 1, 1, 0, stream,
                                 (void *[]){&fixture->output}, nullptr));
}

static CUresult fetch_values(struct fixture *fixture)
{
    return DRIVER(cuMemcpyDtoH)(fixture->values, fixture->output, sizeof fixture->values);
}

static void run_kernel(struct fixture *fixture)
{
    launch_kernel(fixture, fixture->stream);
    CHECK(DRIVER(cuStreamSynchronize)(fixture->stream));
    CHECK(fetch_values(fixture));
}

TEST(test_missing_synchronization_gives_stale_values)
{
    struct fixture fixture;
    open_fixture(&fixture, "output[me] += me;");
    launch_kernel(&fixture, fixture.stream);
    CHECK(fetch_values(&fixture));
    assert_int_equal(fixture.values[5], 0);

    assert_int_not_equal(DRIVER(cuMemFree)(fixture.output), CUDA_SUCCESS);
    assert_int_equal(DRIVER(emulator_take_violations)(), 1);

    CHECK(DRIVER(cuStreamSynchronize)(fixture.stream));
    CHECK(fetch_values(&fixture));
    assert_int_equal(fixture.values[5], 5);

    /* A synchronous copy waits for the blocking streams. */
    launch_kernel(&fixture, ((struct cuda *)fixture.device.state)->stream);
    CHECK(fetch_values(&fixture));
    assert_int_equal(fixture.values[5], 10);
    close_fixture(&fixture);
}

TEST(test_shuffles_exchange_values_within_each_warp)
{
    struct fixture fixture;
    open_fixture(&fixture, "double sum = me;"
                           "for (int bit = 1; bit < 32; bit *= 2) sum += __shfl_xor_sync(~0U, sum, bit);"
                           "output[me] = 10000 * (unsigned)sum + 100 * __shfl_down_sync(~0U, me, 2) +"
                           "             __shfl_sync(~0U, me, 3);");
    run_kernel(&fixture);
    assert_int_equal(fixture.values[0], 496'02'03);
    assert_int_equal(fixture.values[31], 496'31'03);
    assert_int_equal(fixture.values[40], 1520'42'35);
    close_fixture(&fixture);
}

TEST(test_shared_memory_is_visible_only_after_barrier)
{
    struct fixture fixture;
    open_fixture(&fixture, "__shared__ unsigned words[64]; words[me] = me;"
                           "if (output[0] == 7) __syncthreads();"
                           "if (me > 0) output[me] = words[(me + 1) % 64];");
    run_kernel(&fixture);
    assert_int_equal(fixture.values[1], UINT_MAX);
    CHECK(DRIVER(cuMemcpyHtoD)(fixture.output, &(unsigned){7}, sizeof(unsigned)));
    run_kernel(&fixture);
    assert_int_equal(fixture.values[1], 2);
    close_fixture(&fixture);
}

TEST(test_kernel_faults_are_sticky_errors)
{
    static const struct {
        const char *body;
        CUresult expected;
    } faults[] = {
        {"output[me + 128] = 1;", CUDA_ERROR_ILLEGAL_ADDRESS},
        {"*(uint4 *)(output + 1) = make_uint4(me, 2, 3, 4);", CUDA_ERROR_ILLEGAL_INSTRUCTION},
        {"if (me < 32) __syncthreads(); output[me] = 1;", CUDA_ERROR_LAUNCH_FAILED},
    };
    for (int i = 0; i < COUNT_OF(faults); i++) {
        struct fixture fixture;
        open_fixture(&fixture, faults[i].body);
        launch_kernel(&fixture, fixture.stream);
        assert_int_equal(DRIVER(cuStreamSynchronize)(fixture.stream), faults[i].expected);
        assert_int_equal(fetch_values(&fixture), faults[i].expected);
        close_fixture(&fixture);
    }
}

TEST(test_host_cannot_dereference_device_memory)
{
    struct fixture fixture;
    int descriptors[2];
    open_fixture(&fixture, "output[me] += me;");
    assert_int_equal(pipe(descriptors), 0);
    /* The kernel reports EFAULT where the process itself would crash. */
    assert_int_equal(syscall(SYS_write, descriptors[1], fixture.output, 1), -1);
    assert_int_equal(errno, EFAULT);
    close(descriptors[0]);
    close(descriptors[1]);
    close_fixture(&fixture);
}
#endif

TEST(test_script_propagates_exit_code_and_counts_all_processes)
{
    require_cuda_toolkit();
    assert_string_equal(expect_exit(7, ON_EMULATOR "sh -c 'exit 7'").err, "");
    assert_string_equal(expect_exit(7, ON_EMULATOR "--count sh -c 'echo text >&2; exit 7'").err,
                        "text\nlaunches 0 waits 0\n");
    expect_exit(2, ON_EMULATOR "--count");

    /* A verified sweep is two launches. */
    const char *counts =
        expect_exit(0, ON_EMULATOR "--count sh -c 'for i in 1 2 3; do "
                                   "quarkmark verify landau-or --cover default --lattice 4; done'")
            .err;
    assert_int_equal(strncmp(counts, "launches 6 waits ", 17), 0);
    assert_true(strtol(counts + 17, nullptr, 10) >= 3 * 3L);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_script_propagates_exit_code_and_counts_all_processes),
#ifdef HAVE_CUDA
        cmocka_unit_test(test_missing_synchronization_gives_stale_values),
        cmocka_unit_test(test_shuffles_exchange_values_within_each_warp),
        cmocka_unit_test(test_shared_memory_is_visible_only_after_barrier),
        cmocka_unit_test(test_kernel_faults_are_sticky_errors),
        cmocka_unit_test(test_host_cannot_dereference_device_memory),
#endif
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
