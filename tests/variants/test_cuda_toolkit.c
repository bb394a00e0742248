/* Finding the CUDA Toolkit's libraries, and a GPU's cache size under OpenCL. */
#include "tests/support/emulator.h"

#include "variants/backends/gpu_cache.h"

#include <stdlib.h>

/* The loader may take nothing from its cache or its search path, as on a machine where only CUDA_HOME is set.
 */
#define INSPECT(home)                                                                                        \
    "CUDA_HOME=$PWD/" home " XDG_CACHE_HOME=$PWD/" home                                                      \
    "-cache LD_LIBRARY_PATH= $(cat loader) --inhibit-cache "                                                 \
    "$(command -v quarkmark) inspect triad --arch sm_90 --cover default"

/* A toolkit with only lib/, and links to the real libraries whose names match the pattern. */
static void make_toolkit(const char *home, const char *pattern)
{
    require_cuda_toolkit();
    skip_unless(
        *expect_exit(0, "ls \"${CUDA_HOME:-/usr/local/cuda}\"/lib64/libnvrtc-builtins.so.* || true").out,
        "NVRTC is not in CUDA_HOME");
    expect_exit(0,
                "mkdir -p %s/lib && ln -s \"${CUDA_HOME:-/usr/local/cuda}\"/lib64/%s %s/lib && "
                "ldd $(command -v quarkmark) | grep -o '/[^ ]*/ld-[^ ]*' >loader",
                home, pattern, home);
}

TEST(test_cuda_home_alone_suffices)
{
    make_toolkit("complete", "libnvrtc*");
    expect_exit(0, "LD_DEBUG=files LD_DEBUG_OUTPUT=loaded " INSPECT("complete"));
    expect_exit(0, "grep -q 'calling init: .*/complete/lib/libnvrtc.so' loaded.*");
}

TEST(test_broken_toolkit_exits_5_and_names_file)
{
    make_toolkit("partial", "libnvrtc.so.*");
    assert_command_rejected(5, INSPECT("partial"), "partial/lib/libnvrtc-builtins.so.");
    expect_exit(0, "mkdir -p damaged/lib64 && echo text >damaged/lib64/libnvrtc.so.13");
    assert_command_rejected(5, INSPECT("damaged"), "damaged/lib64/libnvrtc.so.13");
    /* These builtins load, and NVRTC finds nothing in them. */
    expect_exit(0, "name=$(basename \"${CUDA_HOME:-/usr/local/cuda}\"/lib64/libnvrtc-builtins.so.*.*) && "
                   "echo 'int empty;' | cc -shared -Wl,-soname,$name -xc - -o partial/lib/$name");
    assert_command_rejected(5, INSPECT("partial"), "NVRTC_ERROR_BUILTIN_OPERATION_FAILURE");
}

/* The Toolkit's stub exports what a real driver of its version does, and then rejects to start. */
TEST(test_every_driver_symbol_is_in_toolkit_stub)
{
    require_cuda_toolkit();
    const char *stub = "${CUDA_HOME:-/usr/local/cuda}/lib64/stubs/libcuda.so";
    skip_unless(*expect_exit(0, "ls \"%s\" || true", stub).out, "the CUDA Toolkit has no stub driver");
    expect_exit(0, "mkdir stub && ln -s \"%s\" stub/libcuda.so.1", stub);
    assert_command_rejected(5, "LD_LIBRARY_PATH=stub quarkmark verify --backend cuda", "cuInit");
}

static void write_amd_node(int node, const char *properties, const char *cache_kibibytes)
{
    expect_exit(0,
                "mkdir -p nodes/%d && cd nodes/%d && printf '%s' >properties && i=0 && for size in %s; do "
                "mkdir -p caches/$i && printf 'level 1\\nsize %%s\\ncache_line_size 128\\n' $size "
                ">caches/$i/properties; "
                "i=$((i + 1)); done",
                node, node, properties, cache_kibibytes);
}

TEST(test_amd_cache_is_last_level_from_kernel_driver)
{
    constexpr int64_t FIRST_LEVEL_BYTES = 32 << 10;
    write_amd_node(0, "simd_count 0\\nlocation_id 0\\ndomain 0\\n", "1048576");
    write_amd_node(1, "simd_count 440\\nlocation_id 49408\\ndomain 0\\n", "16 8192 32");
    write_amd_node(2, "simd_count 1216\\nlocation_id 49408\\ndomain 1\\n", "32 4096 131072");
    assert_int_equal(
        find_gpu_cache_bytes(VENDOR_AMD, &(struct gpu_id){"0000:c1:00.0"}, FIRST_LEVEL_BYTES, "nodes"),
        8 << 20);
    assert_int_equal(
        find_gpu_cache_bytes(VENDOR_AMD, &(struct gpu_id){"0001:c1:00.0"}, FIRST_LEVEL_BYTES, "nodes"),
        128 << 20);
    assert_int_equal(
        find_gpu_cache_bytes(VENDOR_AMD, &(struct gpu_id){"0000:00:00.0"}, FIRST_LEVEL_BYTES, "nodes"),
        LARGEST_GPU_CACHE_BYTES);
    assert_int_equal(find_gpu_cache_bytes(0x8086, &(struct gpu_id){"0000:c1:00.0"}, 408 << 20, "nodes"),
                     408 << 20);
}

TEST(test_opencl_gpu_does_not_report_first_level_cache_as_last)
{
    require_opencl();
    const json_t *info =
        expect_exit(
            0, "cc -D_GNU_SOURCE -shared -fPIC -o amd.so \"$QUARKMARK_SOURCE/tests/mocks/amd_opencl.c\" && "
               "LD_PRELOAD=$PWD/amd.so quarkmark info --json")
            .json;
    assert_int_equal(require_number(info, "backends.2.devices.0.cache_bytes"), LARGEST_GPU_CACHE_BYTES);
}

/* It must come last, since this process stays on the emulator. */
TEST(test_nvidia_cache_is_second_level_from_cuda_driver)
{
    use_emulator();
    setenv("EMULATED_GPU_CACHE", "52428800", 1);
    assert_int_equal(find_gpu_cache_bytes(VENDOR_NVIDIA, &(struct gpu_id){"0000:01:00.0"}, 32 << 10, ""),
                     50 << 20);
    assert_int_equal(find_gpu_cache_bytes(VENDOR_NVIDIA, &(struct gpu_id){"0000:02:00.0"}, 32 << 10, ""),
                     LARGEST_GPU_CACHE_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cuda_home_alone_suffices),
        cmocka_unit_test(test_broken_toolkit_exits_5_and_names_file),
        cmocka_unit_test(test_every_driver_symbol_is_in_toolkit_stub),
        cmocka_unit_test(test_amd_cache_is_last_level_from_kernel_driver),
        cmocka_unit_test(test_opencl_gpu_does_not_report_first_level_cache_as_last),
        cmocka_unit_test(test_nvidia_cache_is_second_level_from_cuda_driver),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
