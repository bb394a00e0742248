/* Installing, the bundle, gpu-check, and the scripts behind `make test`. */
#include "tests/support/emulator.h"
#include "tests/support/runs.h"

#define SCRIPT(name) "\"$QUARKMARK_SOURCE/scripts/" name "\" "
#define SMALL_CHECK "GPU_CHECK_KERNELS=su3-adjoint GPU_CHECK_LATTICE=4 GPU_CHECK_SECONDS=24 "
#define SUMMARY "tar -xzOf %s/gpu-check-*.tar.gz --wildcards '*/summary.txt'"

/* The existing build is used without rebuilding, regardless of its flags. */
#define MAKE                                                                                                 \
    "MAKEFLAGS= make -s -C \"$QUARKMARK_SOURCE\" BUILD=\"$QUARKMARK_BUILD\" -o all -o "                      \
    "\"$QUARKMARK_BUILD/quarkmark.1\" "

TEST(test_installation_builds_example_and_uninstalls_completely)
{
    expect_exit(0, MAKE "install PREFIX=\"$PWD/my tools\"");
    assert_contains(expect_exit(0, "'my tools/bin/quarkmark' --version").out, "quarkmark " QUARKMARK_VERSION);
    assert_contains(expect_exit(0, "cat 'my tools/share/man/man1/quarkmark.1'").out, "max\\-sweeps");
    expect_exit(0, "export PKG_CONFIG_PATH=\"$PWD/my tools/lib/pkgconfig\" && "
                   "cp my*/share/doc/quarkmark/examples/fix_gauge.c . && eval cc fix_gauge.c -o example "
                   "$(pkg-config --cflags --libs quarkmark)");
    assert_contains(expect_exit(0, "ldd example").out, "my tools/lib/libquarkmark.so.0");
    assert_contains(expect_exit(2, "./example absent out").err, "absent");
    expect_exit(0, "touch 'my tools/lib/other' && " MAKE "uninstall PREFIX=\"$PWD/my tools\"");
    assert_string_equal(expect_exit(0, "find 'my tools' ! -type d").out, "my tools/lib/other\n");

    expect_exit(0, MAKE "install DESTDIR=\"$PWD/stage\" PREFIX=/opt/qm LIBDIR=/opt/qm/lib64");
    assert_contains(expect_exit(0, "cat stage/opt/qm/lib64/pkgconfig/quarkmark.pc").out,
                    "\nlibdir=/opt/qm/lib64\n");
}

static void unpack_bundle(void)
{
    expect_exit(0, "[ -d 'far away' ] || { " SCRIPT(
                       "bundle") "\"$QUARKMARK_BUILD/relocatable/quarkmark\" bundle.tar.gz && "
                                 "tar -xzf bundle.tar.gz && mv quarkmark-bundle 'far away'; }");
}

TEST(test_bundle_needs_only_system_c_library)
{
    unpack_bundle();
    assert_contains(expect_exit(0, "ldd 'far away/bin/quarkmark' | grep 'far away'").out, "libhwloc");
    assert_string_equal(expect_exit(1, "ldd 'far away/bin/quarkmark' | grep '=>' | "
                                       "grep -vE 'far away|lib(c|m|dl|rt|pthread)[.]so'")
                            .out,
                        "");
    assert_every_variant(
        expect_exit(0, "bundle=$PWD/'far away'; cd / && \"$bundle/bin/quarkmark\" verify plaquette "
                       "--backend cpu --lattice 4 --cover default --json")
            .json,
        1, "ok");
}

TEST(test_bundled_gpu_check_runs_on_opencl)
{
    require_full_test();
    require_opencl();
    unpack_bundle();
    expect_exit(0, "mkdir rehearsal && cd rehearsal && GPU_CHECK_BACKEND=opencl " SMALL_CHECK
                   "'../far away/gpu-check' >&2");
    assert_int_equal(count_files("rehearsal/*"), 1);
    const char *summary = expect_exit(0, SUMMARY, "rehearsal").out;
    assert_contains(summary, "Device: opencl: ");
    assert_contains(summary, "gpu-check passed");
    const json_t *run = expect_exit(0, "tar -xzOf rehearsal/* --wildcards '*/tune.json'").json;
    assert_string_equal(require_string(run, "cases.0.best.status"), "ok");
}

TEST(test_gpu_check_writes_archive_without_device)
{
    expect_exit(1, "mkdir absent && GPU_CHECK_DEVICE=999 " SCRIPT("gpu-check") "quarkmark absent");
    const char *summary = expect_exit(0, SUMMARY, "absent").out;
    assert_contains(summary, "FAILED with exit code 5: quarkmark: backend cuda");
    assert_contains(summary, "gpu-check failed");
}

TEST(test_gpu_check_fails_on_wrong_results_and_calls_sanitizer)
{
    require_cuda_toolkit();
    expect_exit(
        1,
        "mkdir wrong tools && printf '#!/bin/sh\\necho sanitizer $2; exit 9\\n' >tools/compute-sanitizer && "
        "chmod +x tools/* && PATH=$PWD/tools:$PATH EMULATED_GPU_FAIL=cuLaunchKernel:700 " SMALL_CHECK
            ON_EMULATOR SCRIPT("gpu-check") "quarkmark wrong");
    const char *summary = expect_exit(0, SUMMARY, "wrong").out;
    assert_contains(summary, "defaults: FAILED with exit code 3");
    assert_contains(summary, "times: FAILED with exit code 3");
    assert_contains(summary, "racecheck: FAILED with exit code 9: sanitizer racecheck");
    assert_contains(summary, "tune: FAILED with exit code 3");
}

/* The program is a mock that records its arguments. It implements only `info` and `list`. */
TEST(test_gpu_check_starts_with_defaults_and_covers_gpu_only_code)
{
    expect_exit(0, "mkdir order && cat >recorder <<'END'\n#!/bin/sh\n"
                   "echo \"$*\" >>calls\n"
                   "case $1 in info) echo '\"sm_90\"' ;; list) echo 'dslash 9 variants' ;; esac\n"
                   "while [ $# -gt 1 ]; do [ \"$1\" != --output ] || echo '{}' >\"$2\"; shift; done\n"
                   "END\nchmod +x recorder && " SCRIPT("gpu-check") "./recorder order");
    const char *first_steps =
        expect_exit(0, "grep -vE '^(info|list|inspect)' calls | head -n 2 | cut -c 1-70").out;
    assert_contains(first_steps, "verify --precision half,single,double --group su3 --cover default");
    assert_contains(first_steps, "bench --lattice 32 triad dslash landau-or");
    static const char *const expected[] = {
        "inspect --arch sm_90 --cover default --lattice 4x6x8x10 dslash --precision half",
        "gauge generate",
        "--method fourier",
        "--method or",
        "--solver sap-gcr",
        "--residency transfer,convert",
        "\ntune "};
    const char *calls = expect_exit(0, "cat calls").out;
    for (int i = 0; i < COUNT_OF(expected); i++)
        assert_contains(calls, expected[i]);
}

/* apt-get and sudo are replaced, so nothing is installed. */
static struct command_result run_packages_script(int code, const char *action, int apt_status)
{
    return expect_exit(
        code,
        "mkdir -p fake && printf '#!/bin/sh\\necho \"$*\" >>apt.log; exit %d\\n' >fake/apt-get && "
        "printf '#!/bin/sh\\nshift; exec \"$@\"\\n' >fake/sudo && chmod +x fake/* && : >apt.log && "
        "PATH=$PWD/fake:$PATH PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=fake " SCRIPT("packages") "%s build",
        apt_status, action);
}

TEST(test_missing_packages_are_reported_and_installed_only_on_request)
{
    assert_contains(run_packages_script(1, "check", 0).err, "apt-get install libhwloc-dev");
    expect_exit(1, "test -s apt.log");
    assert_contains(run_packages_script(0, "install", 0).out,
                    "Installing the missing packages: libhwloc-dev");
    expect_exit(0, "grep 'install.*libhwloc-dev' apt.log");
    assert_contains(run_packages_script(1, "install", 100).err, "apt-get install libhwloc-dev");
}

TEST(test_make_reports_old_compiler_and_fix)
{
    require_program("gcc-12");
    const char *message =
        expect_exit(2, "MAKEFLAGS= make -s -C \"$QUARKMARK_SOURCE\" BUILD=\"$PWD/old\" CC=gcc-12").err;
    assert_contains(message, "needs GCC 16");
    assert_contains(message, "CC=gcc-12 is ");
    assert_contains(message, "environment.yml");
    assert_int_equal(count_files("old/objects/*"), 0);
}

TEST(test_summary_counts_crashed_or_empty_program_as_failure)
{
    expect_exit(
        0, "printf '#!/bin/sh\\necho success: a; echo skip: b\\n' >good && printf '#!/bin/sh\\n' >empty && "
           "printf '#!/bin/sh\\necho success: a; kill -9 $$\\n' >dies && "
           "printf '#!/bin/sh\\necho failure: a; exit 1\\n' >fails && chmod +x good empty dies fails");
    assert_contains(expect_exit(0, SCRIPT("run-tests") "2 ./good").out, "\n1 passed, 0 failed, 1 skipped\n");
    assert_contains(expect_exit(1, SCRIPT("run-tests") "2 ./good ./empty ./dies ./fails").out,
                    "\n2 passed, 3 failed, 1 skipped\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_installation_builds_example_and_uninstalls_completely),
        cmocka_unit_test(test_bundle_needs_only_system_c_library),
        cmocka_unit_test(test_bundled_gpu_check_runs_on_opencl),
        cmocka_unit_test(test_gpu_check_writes_archive_without_device),
        cmocka_unit_test(test_gpu_check_fails_on_wrong_results_and_calls_sanitizer),
        cmocka_unit_test(test_gpu_check_starts_with_defaults_and_covers_gpu_only_code),
        cmocka_unit_test(test_missing_packages_are_reported_and_installed_only_on_request),
        cmocka_unit_test(test_make_reports_old_compiler_and_fix),
        cmocka_unit_test(test_summary_counts_crashed_or_empty_program_as_failure),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
