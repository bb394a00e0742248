/* Budgets, kill -9, concurrent sweeps, and a corrupt cache. */
#include "tests/support/runs.h"
#include "tests/support/sweeps.h"

#define TUNE "quarkmark-broken tune sound --exhaustive --json" SIX_VARIANTS

static int count_resumed(const json_t *run)
{
    int count = 0;
    size_t i = 0;
    const json_t *variant = nullptr;
    json_array_foreach (require_value(run, "cases.0.variants"), i, variant)
        count += get_boolean(variant, "resumed");
    return count;
}

TEST(test_insufficient_budget_is_inconclusive)
{
    const char *const commands[] = {"verify", "bench", "tune"};
    for (int i = 0; i < COUNT_OF(commands); i++) {
        const json_t *run =
            expect_exit(4, "quarkmark %s triad --budget 1e-6 --json --results none" SMALL_CASE, commands[i])
                .json;
        assert_false(require_boolean(run, "complete"));
        assert_true(json_is_null(require_value(run, "cases.0.best")));
        assert_contains(require_string(run, "message"), "the budget ran out");
    }
    assert_int_equal(count_files("none/best/*/*"), 0);
}

/* The default is in the cache, and the rest of the space would take a minute. */
TEST(test_exhausted_budget_records_verified_best_and_search_resumes)
{
    expect_exit(0, "quarkmark verify landau-or --cover default" SMALL_CASE);
    for (int attempt = 0; attempt < 2; attempt++) {
        const json_t *run =
            expect_exit(
                0, "quarkmark tune landau-or --exhaustive --budget 3.5 --json --results short" SMALL_CASE)
                .json;
        assert_false(require_boolean(run, "complete"));
        assert_string_equal(require_string(run, "cases.0.best.status"), "ok");
        assert_int_equal(count_resumed(run) > 0, attempt);
    }
    assert_false(require_boolean(
        expect_exit(0, "quarkmark best landau-or --json --results short" SMALL_CASE).json, "complete"));
}

/* Kills the command once its journal holds two variants. */
static void kill_during_sweep(const char *results)
{
    expect_exit(0,
                TUNE "--results %s & for try in $(seq 6000); do "
                     "[ \"$(cat %s/journal/* | grep -c samples)\" -ge 2 ] && break; sleep 0.01; done; "
                     "kill -9 $!; wait $!; [ $? = 137 ]",
                results, results);
}

TEST(test_killed_sweep_resumes_where_it_stopped)
{
    kill_during_sweep("killed");
    assert_int_equal(count_files("killed/runs/*"), 0);
    expect_exit(0, "printf '\\n{\"half a line' | tee -a killed/journal/*");
    const struct command_result result = expect_exit(0, TUNE "--results killed");
    assert_contains(result.err, "resuming");
    assert_every_variant(result.json, 1, "ok");
    assert_int_equal(require_length(result.json, "cases.0.variants"), 6);
    assert_true(count_resumed(result.json) >= 1);
    assert_int_equal(count_files("killed/journal/*"), 0);
    assert_int_equal(count_resumed(expect_exit(0, TUNE "--results killed").json), 0);
}

/* A killed worker holds its lock while the kernel reclaims its memory. */
TEST(test_sweep_resumes_while_killed_process_is_exiting)
{
    kill_during_sweep("lingering");
    const json_t *run =
        expect_exit(0, "flock lingering/journal/* sh -c 'touch locked; sleep 0.5' & "
                       "until [ -e locked ]; do sleep 0.01; done; " TUNE "--results lingering")
            .json;
    assert_true(count_resumed(run) >= 1);
}

TEST(test_different_command_does_not_reuse_journal)
{
    kill_during_sweep("other");
    assert_int_equal(count_resumed(expect_exit(0, TUNE "--results other --seed 2").json), 0);
}

/* Two do the same work and a third does other work, from an empty cache. */
TEST(test_concurrent_sweeps_share_results_directory_and_cache_without_loss)
{
    expect_exit(0, "export XDG_CACHE_HOME=$PWD/shared-cache QUARKMARK_RESULTS=shared; " TUNE
                   ">1.json & a=$!; " TUNE ">2.json & b=$!; " TUNE
                   "--group su2 >3.json; c=$?; wait $a; a=$?; wait $b && [ $a$c = 00 ]");
    for (int i = 1; i <= 3; i++) {
        const json_t *run = expect_exit(0, "cat %d.json", i).json;
        assert_every_variant(run, 1, "ok");
        assert_int_equal(require_length(run, "cases.0.variants"), i < 3 ? 6 : 4);
    }
    assert_int_equal(count_files("shared/runs/*.json"), 3);
    assert_int_equal(count_files("shared/journal/*") + count_files("shared-cache/quarkmark/*.so.*"), 0);
    expect_exit(0, "quarkmark-broken best sound --group su3,su2 --results shared" SMALL_CASE);
}

static void check_cache(const char *command)
{
#define OWN_CACHE "XDG_CACHE_HOME=$PWD/cache %s --cover default --lattice 2"
    const char *const damages[] = {"truncate -s 0 $entry", "truncate -s 1000 $entry",
                                   "printf garbage | dd of=$entry bs=1 seek=600 conv=notrunc"};
    expect_exit(0,
                "rm -rf cache && " OWN_CACHE " && ls -i cache/quarkmark >first && " OWN_CACHE
                " && ls -i cache/quarkmark | cmp - first && cp cache/quarkmark/* whole",
                command, command);
    assert_string_equal(expect_exit(0, "stat -c %%a cache/quarkmark").out, "700\n");
    for (int i = 0; i < COUNT_OF(damages); i++)
        expect_exit(0, "entry=$(ls cache/quarkmark/*) && %s && " OWN_CACHE " && cmp $entry whole", damages[i],
                    command);
}

TEST(test_cached_kernel_is_reused_and_recompiled_if_corrupt)
{
    check_cache("quarkmark verify triad --backend cpu");
}

TEST(test_cached_cuda_code_is_reused_and_recompiled_if_corrupt)
{
    require_cuda_toolkit();
    check_cache("quarkmark inspect triad --arch sm_90");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_insufficient_budget_is_inconclusive),
        cmocka_unit_test(test_exhausted_budget_records_verified_best_and_search_resumes),
        cmocka_unit_test(test_killed_sweep_resumes_where_it_stopped),
        cmocka_unit_test(test_sweep_resumes_while_killed_process_is_exiting),
        cmocka_unit_test(test_different_command_does_not_reuse_journal),
        cmocka_unit_test(test_concurrent_sweeps_share_results_directory_and_cache_without_loss),
        cmocka_unit_test(test_cached_kernel_is_reused_and_recompiled_if_corrupt),
        cmocka_unit_test(test_cached_cuda_code_is_reused_and_recompiled_if_corrupt),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
