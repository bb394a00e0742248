/* The force's GPU-shaped code on OpenCL, in Oclgrind and through NVRTC. It is too large for the sweeps over
 * all kernels, so by default it has a few variants that between them take every path through its source. */
#include "tests/support/runs.h"

#define VERIFY "quarkmark verify fermion-force --json --backend opencl "
#define OCLGRIND "oclgrind --local-mem-size 49152 --data-races --uniform-writes --check-api --max-errors 3 "

static const char *const variants[] = {
    "--set strategy=staples --set threads_per_site=1",
    "--set strategy=staples --set threads_per_site=8 --set load=texture --set layout=soa --group su2",
    "--set strategy=paths --set threads_per_site=4 --set recon=8 --set layout=aos --precision double",
    "--set strategy=operations --group su2 --precision double",
};

TEST(test_each_strategy_agrees_with_reference_on_opencl)
{
    require_opencl();
    for (int i = 0; i < COUNT_OF(variants); i++)
        assert_every_variant(
            expect_exit(0, VERIFY "--lattice 2x4x6x8 --cover %s %s", get_reduced_coverage(), variants[i])
                .json,
            1, "ok");
}

/* The other strategies are too slow to simulate in every run. */
TEST(test_oclgrind_finds_no_race_among_staples)
{
    require_opencl();
    require_program("oclgrind");
    const struct command_result result = expect_exit(
        0, OCLGRIND VERIFY "--lattice 2x4x2x2 --group su2 --cover default --set threads_per_site=4 "
                           "--set block=64");
    assert_string_equal(result.err, "");
    assert_every_variant(result.json, 1, "ok");
}

TEST(test_each_strategy_compiles_for_cuda_without_local_memory)
{
    require_cuda_toolkit();
    const char *const strategies[] = {"staples", "paths", "operations"};
    for (int i = 0; i < COUNT_OF(strategies); i++) {
        const json_t *run = expect_exit(0,
                                        "quarkmark inspect fermion-force --json --arch sm_90 --cover default "
                                        "--precision %s --set strategy=%s",
                                        is_full_test() ? "single,double" : "double", strategies[i])
                                .json;
        assert_every_variant(run, 1 + is_full_test(), "ok");
        EACH_ITEM (entry, require_value(run, "cases"))
            assert_close(
                require_number(entry, "best.spill_bytes") + require_number(entry, "best.stack_bytes"), 0, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_strategy_agrees_with_reference_on_opencl),
        cmocka_unit_test(test_oclgrind_finds_no_race_among_staples),
        cmocka_unit_test(test_each_strategy_compiles_for_cuda_without_local_memory),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
