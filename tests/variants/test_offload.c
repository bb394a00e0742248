/* The offload backend. It runs on the host here, and what it compiles for nvptx is not run. */
#include "tests/support/emulator.h"
#include "tests/support/runs.h"

#include <string.h>

#define CASE " --backend offload --lattice 2x4x6x8 "
#define WITH_NVPTX "--cc gcc-12 "
#define ON_HOST "OMP_TARGET_OFFLOAD=DISABLED quarkmark "

TEST(test_su3_kernels_and_force_agree_with_reference)
{
    assert_every_variant(expect_exit(0,
                                     ON_HOST "verify --json su3-nn su3-na su3-madd su3-adjoint su3-projector "
                                             "--cover %s" CASE,
                                     get_main_coverage())
                             .json,
                         5, "ok");
    assert_every_variant(expect_exit(0,
                                     ON_HOST "verify --json fermion-force --precision double --cover %s" CASE,
                                     get_reduced_coverage())
                             .json,
                         1, "ok");
}

TEST(test_reductions_and_checkerboards_match_reference)
{
    assert_every_variant(
        expect_exit(0, ON_HOST "verify --json plaquette polyakov landau-or --group su2 --cover %s" CASE,
                    get_reduced_coverage())
            .json,
        3, "ok");
}

TEST(test_host_execution_is_reported)
{
    const json_t *run = expect_exit(0, ON_HOST "bench su3-na --brief --json --threads 1" CASE).json;
    assert_every_variant(run, 1, "ok");
    assert_false(require_boolean(run, "machine.device.is_gpu"));
    assert_int_equal(require_number(run, "machine.device.threads"), 1);
    assert_contains(require_string(run, "machine.device.name"), "stayed on the host");
    assert_contains(expect_exit(0, ON_HOST "bench su3-na --brief" CASE).out, "(not a GPU)");
}

static void require_nvptx(void)
{
    skip_unless(*expect_exit(0, "ls \"$(gcc-12 -print-prog-name=accel/nvptx-none/mkoffload)\" || true").out,
                "gcc-12's nvptx compiler is not installed");
}

/* ptxas reads the module that holds the kernel. `simt` marks a loop that is spread over a warp's lanes. */
TEST(test_kernels_compile_to_ptx_accepted_by_ptxas)
{
    require_full_test();
    require_nvptx();
    const json_t *run = expect_exit(0, "XDG_CACHE_HOME=\"$PWD/ptx\" quarkmark inspect su3-nn plaquette "
                                       "fermion-force --json --cover default --arch sm_90" CASE WITH_NVPTX)
                            .json;
    assert_every_variant(run, 3, "ok");
    assert_false(require_boolean(run, "machine.device.is_gpu"));
    expect_exit(0,
                "n=0; for object in $(grep -l run_loop ptx/quarkmark/*.so); do n=$((n + 1)); "
                "tr '\\n\\0' '\\r\\n' <$object | grep -a 'FUNCTION DEF: run_loop' | tr '\\r' '\\n' >$n.ptx; "
                "grep -q '^.target sm_80' $n.ptx && grep -q simtstack $n.ptx || exit 1; done; [ $n = 3 ]");
    require_cuda_toolkit();
    expect_exit(0, "PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin; "
                   "for n in 1 2 3; do ptxas -c -O0 -arch=sm_90 $n.ptx -o $n.o || exit 1; done");
}

/* libgomp cannot use the emulator, and would silently run every region on the host. */
TEST(test_gpu_that_openmp_cannot_use_is_rejected)
{
    require_nvptx();
    require_cuda_toolkit();
    assert_command_rejected(5, ON_EMULATOR "quarkmark bench su3-na" CASE WITH_NVPTX, "stay on the host");
    const json_t *run =
        expect_exit(0, ON_EMULATOR "env " ON_HOST "verify su3-na --json --cover default" CASE).json;
    assert_false(require_boolean(run, "machine.device.is_gpu"));
}

TEST(test_invalid_offload_options_are_reported)
{
    assert_command_rejected(
        5, "EMULATED_GPU_DEVICES=0 OMP_TARGET_OFFLOAD=MANDATORY " ON_EMULATOR "quarkmark bench su3-na" CASE,
        "MANDATORY");
    assert_command_rejected(5, ON_HOST "bench su3-na --device 1" CASE, "no device 1");
    assert_command_rejected(5, ON_HOST "bench su3-na --cc /nonexistent" CASE, "cannot run the C compiler");
    assert_command_rejected(2, ON_HOST "bench dslash" CASE, "no Wilson kernels");
    assert_command_rejected(2, ON_HOST "bench su3-nn --set load=texture" CASE, "no axis load");
    assert_command_rejected(2, "quarkmark inspect su3-na --arch gfx90a" CASE, "but not gfx90a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_su3_kernels_and_force_agree_with_reference),
        cmocka_unit_test(test_reductions_and_checkerboards_match_reference),
        cmocka_unit_test(test_host_execution_is_reported),
        cmocka_unit_test(test_kernels_compile_to_ptx_accepted_by_ptxas),
        cmocka_unit_test(test_gpu_that_openmp_cannot_use_is_rejected),
        cmocka_unit_test(test_invalid_offload_options_are_reported),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
