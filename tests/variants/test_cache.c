/* cache fill, list and clear, and the cache's bound. */
#include "tests/support/fixing.h"
#include "variants/compile/cache.h"

#include <stdlib.h>

#define PRIVATE_CACHE(name) "export XDG_CACHE_HOME=$PWD/" name "; "
#define NO_COMPILER "PATH=\"$QUARKMARK_BUILD\" quarkmark "
#define CASE " --backend cpu --threads 1 --lattice 4 "

TEST(test_node_without_compiler_times_cached_variants_and_reports_misses)
{
    assert_command_rejected(5, PRIVATE_CACHE("node") NO_COMPILER "bench su3-adjoint" CASE,
                            "cannot run the C compiler");
    expect_exit(0, PRIVATE_CACHE("node") "quarkmark cache fill su3-adjoint" CASE);
    const json_t *run =
        expect_exit(0, PRIVATE_CACHE("node") NO_COMPILER "bench su3-adjoint --json" CASE).json;
    assert_every_variant(run, 1, "ok");
    assert_true(require_number(run, "cases.0.ceilings.gb_per_second") > 0);
    assert_true(require_number(run, "cases.0.ceilings.gflop_per_second") > 0);
    assert_contains(
        expect_exit(5, PRIVATE_CACHE("node") NO_COMPILER "verify su3-nn --cover default --json" CASE).out,
        "quarkmark cache fill");
}

/* The copy of the tests' own cache only saves time. */
/* Without optimisation the many kernels compile three times as fast. */
TEST(test_commands_run_from_filled_cache)
{
#define UNOPTIMISED CASE "--cflags=-O0"
    expect_exit(0,
                PRIVATE_CACHE("gauge") "quarkmark cache fill gauge-fix gauge-generate gauge-flow solve --to "
                                       "landau" UNOPTIMISED);
    expect_exit(0,
                PRIVATE_CACHE("gauge") NO_COMPILER "gauge generate field --beta 5.7 --sweeps 5" UNOPTIMISED);
    assert_true(require_boolean(expect_exit(0, PRIVATE_CACHE("gauge") NO_COMPILER
                                            "gauge fix field fixed --to landau --json" UNOPTIMISED)
                                    .json,
                                "converged"));
    expect_exit(0, PRIVATE_CACHE("gauge") NO_COMPILER "gauge flow field --time 0.04" UNOPTIMISED);
    expect_exit(0, PRIVATE_CACHE("gauge") NO_COMPILER "solve --gauge field --mass 0.1 --csw 1" UNOPTIMISED);
}

TEST(test_cache_filled_for_older_processor_is_usable)
{
#ifndef __x86_64__
    skip_unless(false, "this is no x86-64 processor");
#endif
    expect_exit(0, PRIVATE_CACHE("old") "quarkmark cache fill triad --arch x86-64 --lattice 4");
    const struct command_result run =
        expect_exit(0, PRIVATE_CACHE("old") NO_COMPILER "verify triad --cover default --json" CASE);
    assert_every_variant(run.json, 1, "ok");
    assert_contains(run.out, "-march=x86-64\"");
    assert_command_rejected(2, "quarkmark cache fill triad --arch pentium", "x86-64-v3");
    assert_command_rejected(2, "quarkmark cache fill --backend opencl", "nothing to fill");
}

TEST(test_cuda_cache_is_filled_without_gpu)
{
    require_cuda_toolkit();
    const json_t *cache =
        expect_exit(0, PRIVATE_CACHE("cuda") "quarkmark cache fill triad --arch sm_90 --lattice 4 --json")
            .json;
    const double entries = require_number(cache, "entries");
    assert_true(require_number(cache, "kinds.cuda.entries") >= 2);
    expect_exit(0, PRIVATE_CACHE("cuda") "quarkmark inspect triad --arch sm_90 --lattice 4 --cover default");
    assert_close(
        require_number(expect_exit(0, PRIVATE_CACHE("cuda") "quarkmark cache list --json").json, "entries"),
        entries, 0);
}

/* Keys that share their first digit. */
static const char *make_entry_key(int number)
{
    static char path[PATH_MAX];
    struct digest key = digest_bytes(&number, sizeof number);
    key.text[0] = 'a';
    ASSERT_OK(get_cache_path(key, "so", path, &error));
    return path;
}

static bool is_cached(int number)
{
    size_t size = 0;
    char *data = cache_load(make_entry_key(number), &size);
    free(data);
    return data != nullptr;
}

/* A sixteenth of the limit holds three entries. */
TEST(test_lru_entry_is_evicted_and_clear_preserves_other_files)
{
    static const char data[10000];
    setenv("XDG_CACHE_HOME", "bounded", 1);
    setenv("QUARKMARK_CACHE_MB", "0.5", 1);
    for (int number = 0; number < 3; number++) {
        ASSERT_OK(cache_store(make_entry_key(number), data, sizeof data, &error));
        expect_exit(0, "touch -d '%d days ago' %s", 9 - number, make_entry_key(number));
    }
    assert_true(is_cached(0));
    ASSERT_OK(cache_store(make_entry_key(3), data, sizeof data, &error));
    assert_true(is_cached(0) && !is_cached(1) && is_cached(2) && is_cached(3));

    const json_t *listing =
        expect_exit(0, "echo mine >bounded/quarkmark/a.so && quarkmark cache list --json").json;
    assert_close(require_number(listing, "kinds.cpu.entries"), 3, 0);
    assert_close(require_number(listing, "limit_bytes"), 500000, 0);
    assert_contains(expect_exit(0, "quarkmark cache clear").out, "removed 3 entries");
    assert_string_equal(expect_exit(0, "ls -A bounded/quarkmark").out, "a.so\n");
    assert_command_rejected(2, "QUARKMARK_CACHE_MB=2GB quarkmark cache list", "number of megabytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_node_without_compiler_times_cached_variants_and_reports_misses),
        cmocka_unit_test(test_commands_run_from_filled_cache),
        cmocka_unit_test(test_cache_filled_for_older_processor_is_usable),
        cmocka_unit_test(test_cuda_cache_is_filled_without_gpu),
        /* Last, since it moves this process's cache. */
        cmocka_unit_test(test_lru_entry_is_evicted_and_clear_preserves_other_files),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
