/* Broken compilers and limited machines. A fault of the environment is never reported as a variant's. */
#include "tests/support/runs.h"
#include "tests/support/sweeps.h"

#include "harness/process/watchdog.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define VERIFY "quarkmark verify triad --cover default" SMALL_CASE
#define WITH_MOCK "PATH=\"$PWD/mock:$PATH\" XDG_CACHE_HOME=\"$PWD/cache\" "

/* The mock fails with this message if its arguments match the shell pattern. */
static void install_mock_compiler(const char *pattern, const char *message)
{
    expect_exit(0,
                "mkdir -p mock && printf '#!/bin/sh\\ncase \"$*\" in %s) echo \"%s\" >&2; exit 1;; esac\\n"
                "exec \"%%s\" \"$@\"\\n' \"$(command -v cc)\" >mock/cc && chmod +x mock/cc",
                pattern, message);
}

TEST(test_killed_compiler_or_full_disk_is_not_failed_variant)
{
    install_mock_compiler("*-shared*", "cc: fatal error: Killed signal terminated program cc1");
    assert_contains(expect_exit(5, WITH_MOCK VERIFY).err, "Killed");
    install_mock_compiler("*-shared*", "cannot reach the licence server lic01:27000");
    assert_contains(expect_exit(5, WITH_MOCK VERIFY).err, "licence");
    install_mock_compiler("*-shared*",
                          "ld: final link failed: No space left on device\\ncollect2: error: ld returned 1");
    assert_contains(expect_exit(2, WITH_MOCK VERIFY).err, "is full");
}

TEST(test_filled_cache_works_with_broken_compiler)
{
    install_mock_compiler("*", "cc1: error: a shared library is missing");
    expect_exit(5, WITH_MOCK VERIFY);
    expect_exit(0, "XDG_CACHE_HOME=\"$PWD/cache\" quarkmark cache fill triad --backend cpu --threads 1 "
                   "--lattice 2x4x6x8 && " WITH_MOCK VERIFY);
}

/* Runs `command` in a private mount namespace, with this directory in place of the control groups. */
static struct command_result run_in_control_group(int code, const char *directory, const char *command)
{
    skip_unless(
        *expect_exit(0, "unshare -rm mount --bind %s /sys/fs/cgroup && echo yes; true", directory).out,
        "private mount namespaces");
    return expect_exit(code, "unshare -rm sh -c 'mount --bind %s /sys/fs/cgroup && exec %s'", directory,
                       command);
}

TEST(test_cpu_quota_limits_default_thread_count)
{
    expect_exit(0, "mkdir -p quota/cpu && echo '100000 100000' >quota/cpu.max && "
                   "echo 100000 | tee quota/cpu/cpu.cfs_quota_us >quota/cpu/cpu.cfs_period_us");
    const json_t *run =
        run_in_control_group(
            0, "quota",
            "env -u OMP_NUM_THREADS quarkmark verify triad --cover default --backend cpu --lattice 4 --json")
            .json;
    assert_int_equal(require_number(run, "machine.device.threads"), 1);
}

static void write_memory_limit(long bytes)
{
    expect_exit(
        0, "mkdir -p limit/memory && echo %ld | tee limit/memory.max >limit/memory/memory.limit_in_bytes",
        bytes);
}

TEST(test_memory_limit_is_detected_before_timing)
{
    write_memory_limit(1'200'000'000);
    const struct command_result suite =
        run_in_control_group(5, "limit", "quarkmark suite --backend cpu --size small");
    assert_contains(suite.err, "needs");
    assert_null(strstr(suite.out, "triad"));

    write_memory_limit(60'000'000);
    const char *message =
        run_in_control_group(5, "limit", "quarkmark bench dslash --backend cpu --lattice 16 --brief").err;
    assert_contains(message, "of memory, but ");
    assert_true(strtod(strstr(message, "needs ") + strlen("needs "), nullptr) >
                strtod(strstr(message, "but ") + strlen("but "), nullptr));
}

TEST(test_noexec_cache_is_not_failed_variant)
{
#define MOUNT_NOEXEC "unshare -rm sh -c 'mount -t tmpfs -o noexec none noexec && "
    skip_unless(*expect_exit(0, "mkdir noexec && " MOUNT_NOEXEC "echo yes'; true").out,
                "private mount namespaces");
    assert_contains(expect_exit(5, MOUNT_NOEXEC "XDG_CACHE_HOME=\"$PWD/noexec\" " VERIFY "'").err,
                    "XDG_CACHE_HOME");
}

TEST(test_compiler_failure_preserves_record)
{
#define CASE " triad --backend cpu --threads 1 --lattice 4 --set layout=aosoa"
    install_mock_compiler("no-arguments", "");
    expect_exit(
        0, WITH_MOCK
        "quarkmark tune" CASE
        " && quarkmark best triad --backend cpu --threads 1 --lattice 4 --json >before && rm -r cache");
    install_mock_compiler("*-shared*", "cc: fatal error: Killed signal terminated program cc1");
    expect_exit(5, WITH_MOCK "quarkmark tune" CASE);
    expect_exit(0, "quarkmark best triad --backend cpu --threads 1 --lattice 4 --json | cmp - before");
}

TEST(test_restricted_search_does_not_replace_default_settings)
{
    require_full_test();
#define FIX "quarkmark gauge fix links fixed --force --to landau --backend cpu --threads 1 --json "
    expect_exit(0,
                "quarkmark gauge generate links --lattice 6 --beta 6 --sweeps 10 --backend cpu --threads 1");
    assert_false(
        require_boolean(expect_exit(0, FIX "--tune --method or --omega 1 --precision double --set lanes=1 "
                                           "--set recon=18 --set traversal=lexical")
                            .json,
                        "tuning.recorded"));
    assert_true(require_number(expect_exit(0, FIX).json, "settings.omega") > 1);
    assert_false(require_boolean(
        expect_exit(0, "quarkmark solve --gauge links --mass 1 --csw 1 --tune --solver bicgstab "
                       "--precision double --set lanes=1 --backend cpu --threads 1 --json")
            .json,
        "tuning.recorded"));
}

TEST(test_run_too_large_for_memory_is_not_reported_invalid)
{
    skip_unless(!*expect_exit(0, "ldd \"$QUARKMARK_BUILD/quarkmark\" | grep libasan; true").out,
                "a build without AddressSanitizer");
    expect_exit(0, "{ printf '{\"extra\": ['; yes '{},' | head -n 3000000; echo '{}]}'; } >large.json");
    assert_contains(expect_exit(5, "ulimit -v 400000 && quarkmark export large.json --format csv").err,
                    "memory");
}

TEST(test_processor_time_limit_is_not_wrong_result)
{
    expect_exit(5, "ulimit -S -t 1 && quarkmark gauge generate limited --lattice 8 --beta 6 --sweeps 100000 "
                   "--backend cpu --threads 1");
}

TEST(test_one_thread_may_use_every_processor)
{
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    skip_unless(CPU_COUNT(&allowed) > 1, "two processors");
    const json_t *run =
        expect_exit(
            0, "OMP_NUM_THREADS=1 quarkmark verify triad --cover default --backend cpu --lattice 4 --json")
            .json;
    assert_int_equal(require_number(run, "machine.device.threads"), 1);
    assert_non_null(strpbrk(require_string(run, "machine.device.pinned_to"), "-,"));
}

TEST(test_interrupted_step_is_marked_failed_only_after_three_jobs)
{
    struct journal journal = {-1, json_object()};
    for (int ended_jobs = 0; ended_jobs <= 3; ended_jobs++) {
        struct watchdog watchdog = {};
        watchdog_set_persistent_journal(&watchdog, &journal, "");
        assert_int_equal(watchdog_get_failure_reason(&watchdog, "variant") != nullptr, ended_jobs == 3);
        watchdog_begin_step(&watchdog, "variant", 1);
    }
    journal_close(&journal);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_killed_compiler_or_full_disk_is_not_failed_variant),
        cmocka_unit_test(test_filled_cache_works_with_broken_compiler),
        cmocka_unit_test(test_interrupted_step_is_marked_failed_only_after_three_jobs),
        cmocka_unit_test(test_cpu_quota_limits_default_thread_count),
        cmocka_unit_test(test_memory_limit_is_detected_before_timing),
        cmocka_unit_test(test_noexec_cache_is_not_failed_variant),
        cmocka_unit_test(test_compiler_failure_preserves_record),
        cmocka_unit_test(test_restricted_search_does_not_replace_default_settings),
        cmocka_unit_test(test_run_too_large_for_memory_is_not_reported_invalid),
        cmocka_unit_test(test_processor_time_limit_is_not_wrong_result),
        cmocka_unit_test(test_one_thread_may_use_every_processor),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
