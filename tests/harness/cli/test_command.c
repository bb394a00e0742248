/* The command-line interface: help, lists, invalid input and the progress bar. */
#include "tests/support/runs.h"
#include "tests/support/sweeps.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ON_CPU " --backend cpu"

/* The names come from the overview, so a new command is tested too. */
TEST(test_every_command_has_help_with_examples_that_parse)
{
    char names[2048];
    int count = 0;
    snprintf(names, sizeof names, "%s",
             expect_exit(0, "quarkmark --help | sed -n '/^Examples/q; s/^  \\([a-z]* \\?[a-z-]*\\)  "
                            "*[A-Z].*/\\1/p' | sed 's/ $//'")
                 .out);
    for (char *rest = names, *name; *(name = strsep(&rest, "\n")); count++) {
        char example[128];
        snprintf(example, sizeof example,
                 strcmp(name, "halo") == 0 ? " quarkmark-mpi %s" : "\n  quarkmark %s", name);
        const struct command_result help = expect_exit(0, "quarkmark %s --help", name);
        assert_string_equal(help.err, "");
        assert_contains(help.out, "--json");
        assert_contains(strstr(help.out, "Examples:"), example);
        /* --help ends the command once the options before it have been read. */
        expect_exit(0, "quarkmark %s -h | sed -n 's/^  quarkmark .*/& --help/p' | sh -e", name);
    }
    assert_true(count >= 9);
    assert_contains(expect_exit(0, "quarkmark --version").out, QUARKMARK_VERSION);
}

TEST(test_info_lists_device_or_reason_for_each_backend)
{
    const json_t *info = expect_exit(0, "quarkmark info --json --cc /nonexistent").json;
    assert_true(require_number(info, "machine.cores") >= 1);
    assert_contains(require_string(info, "backends.0.reason"), "cannot run the C compiler");
    size_t i = 0;
    const json_t *backend = nullptr;
    json_array_foreach (require_value(info, "backends"), i, backend)
        assert_true(
            *require_string(backend, require_boolean(backend, "available") ? "devices.0.name" : "reason"));
    assert_contains(expect_exit(0, "quarkmark info").out, "device 0 of cpu");
}

TEST(test_list_shows_only_applicable_axes)
{
    assert_int_equal(require_length(expect_exit(0, "quarkmark list --json" ON_CPU).json, "kernels"),
                     count_kernels());
    const char *cpu = expect_exit(0, "quarkmark list su3-madd" ON_CPU).out;
    assert_contains(cpu, "lanes");
    assert_true(!strstr(cpu, "recon") && !strstr(cpu, "threads_per_site") && !strstr(cpu, "block"));

    const json_t *list =
        expect_exit(0, "quarkmark list landau-or su3-nn --backend cuda --group su3,su2 --json").json;
    const char *const expected[][2] = {
        {"kernels.0.axes.layout", "[\"aos\", \"soa\", \"aosoa\"]"},
        {"kernels.0.axes.recon", "[18, 12, 8]"},
        {"kernels.0.axes.threads_per_site", "[1, 4, 8]"},
        {"kernels.0.axes.load", "[\"global\", \"readonly\", \"texture\"]"},
        {"kernels.1.axes.recon", "[8, 4]"},
        {"kernels.2.axes.threads_per_site", "[1, 4]"},
    };
    for (int i = 0; i < COUNT_OF(expected); i++) {
        char *values = json_dumps(require_value(list, expected[i][0]), 0);
        assert_string_equal(values, expected[i][1]);
        free(values);
    }
    assert_null(json_object_get(require_value(list, "kernels.0.axes"), "lanes"));
}

TEST(test_run_records_provenance)
{
    const json_t *run =
        expect_exit(0, "quarkmark verify triad --cover default --seed 7 --cflags -O1 --json" SMALL_CASE).json;
    const char *const texts[] = {"version",
                                 "started",
                                 "machine.host",
                                 "machine.cpu",
                                 "machine.device.name",
                                 "machine.device.compiler",
                                 "machine.device.target",
                                 "cases.0.source_hash"};
    for (int i = 0; i < COUNT_OF(texts); i++)
        assert_true(*require_string(run, texts[i]));
    assert_int_equal(require_number(run, "schema"), 1);
    assert_int_equal(require_number(run, "seed"), 7);
    assert_int_equal(require_number(run, "machine.device.threads"), 1);
    assert_string_equal(strrchr(require_string(run, "machine.device.flags"), ' '), " -O1");
}

struct rejection {
    const char *arguments, *cause;
};

static void check_rejections(int code, const struct rejection *rejections, int count)
{
    for (int i = 0; i < count; i++) {
        char command[1024];
        snprintf(command, sizeof command, "quarkmark %s", rejections[i].arguments);
        assert_command_rejected(code, command, rejections[i].cause);
    }
}

TEST(test_invalid_usage_exits_2_with_one_line)
{
    const struct rejection rejections[] = {
        {"", "a command comes first"},
        {"tunes", "unknown command 'tunes'"},
        {"best", "usage: quarkmark best"},
        {"info extra", "usage: quarkmark info"},
        {"tune --frobnicate", "has no option --frobnicate"},
        {"tune triad -xy", "has no option -xy"},
        {"tune --exhaustive=yes", "--exhaustive takes no value"},
        {"verify --c 1", "--c is ambiguous"},
        {"tune landau", "unknown kernel 'landau': the kernels are triad"},
        {"tune \"$(printf 'a\\nb\\377')\"", "unknown kernel 'a b"},
        {"tune --lattice 16x16", "four extents"},
        {"tune --lattice 4,0", "extents run from 1"},
        {"tune --precision quad", "single, double"},
        {"tune --group su4", "su2, su3"},
        {"tune --backend hip", "cpu, cuda, opencl"},
        {"tune --threads 0", "whole number from 1"},
        {"tune --seed 1x", "whole number"},
        {"tune --budget -1", "takes a number"},
        {"tune --budget nan", "takes a number"},
        {"tune --links cold", "random, unit"},
        {"verify --cover most", "it is one of"},
        {"tune --results ''", "the value is empty"},
        {"inspect" ON_CPU, "cuda and offload backends only"},
        {"tune --backend opencl --cc gcc", "apply to the cpu and offload backends"},
        {"tune --cflags -fno-such-flag" ON_CPU, "-fno-such-flag"},
        {"tune --cflags '$(touch ran)'" ON_CPU, "shell operator"},
    };
    check_rejections(2, rejections, COUNT_OF(rejections));
    assert_contains(expect_exit(2, "quarkmark tune --lattice").err, "--lattice needs a value");
    assert_int_equal(count_files("ran"), 0);
}

TEST(test_inapplicable_axis_or_lattice_exits_2_with_one_line)
{
    const struct rejection rejections[] = {
        {"tune --set colour=red", "unknown axis 'colour'"},
        {"tune --set recon=10", "recon is one of 18, 12, 8"},
        {"tune --set recon", "AXIS=VALUE"},
        {"tune --set recon=8 --set recon=12", "set twice"},
        {"tune su3-nn --group su2 --set recon=12" ON_CPU, "recon is one of 8, 4"},
        {"tune su3-nn --set recon=12,4" ON_CPU, "recon is one of 18, 12, 8"},
        {"tune su3-nn --set load=texture" ON_CPU, "has no axis load"},
        {"tune su3-nn --set layout=aos --set lanes=4" ON_CPU, "layout=aos needs lanes=1"},
        {"list su3-nn --backend cuda --set threads_per_site=8", "threads_per_site is one of 1, 4"},
        {"tune landau-or --lattice 4x4x4x5" ON_CPU, "an extent is odd"},
        {"best landau-or --lattice 5" ON_CPU, "an extent is odd"},
    };
    check_rejections(2, rejections, COUNT_OF(rejections));
}

/* The directory paths have a regular file as parent, since permissions do not restrict root. */
TEST(test_unusable_path_exits_2_with_one_line)
{
    expect_exit(0, "echo text >file");
    const struct rejection rejections[] = {
        {"tune --results file/results" ON_CPU, "the results folder"},
        {"bench --results file" ON_CPU, "the results folder"},
        {"verify --output file/run.json" ON_CPU, "cannot write file/run.json"},
        {"verify --output ." ON_CPU, "not a regular file"},
        {"tune --gauge absent" ON_CPU, "absent"},
        {"tune --gauge file" ON_CPU, "file: "},
    };
    check_rejections(2, rejections, COUNT_OF(rejections));
    assert_command_rejected(2, "XDG_CACHE_HOME=file quarkmark verify triad" SMALL_CASE, "the compile cache");
    assert_command_rejected(2, "XDG_CACHE_HOME=file quarkmark tune triad" SMALL_CASE, "the compile cache");
    assert_contains(expect_exit(2, "quarkmark list --backend cuda >/dev/full").err,
                    "cannot write to standard output");
    assert_contains(expect_exit(2, "quarkmark verify triad --cover default >/dev/full" SMALL_CASE).err,
                    "cannot write");
}

TEST(test_options_that_contradict_gauge_file_exit_2_with_one_line)
{
    expect_exit(0, "ln -s '%s' conf", get_test_data_path("gauge-files/milc_4x4x4x4_le.milc"));
    expect_exit(0, "ln -s '%s' bad", get_test_data_path("gauge-files/milc_bad_checksum.milc"));
    const struct rejection rejections[] = {
        {"tune --gauge conf --lattice 8" ON_CPU, "4x4x4x4"},
        {"tune --gauge conf --lattice 4,8" ON_CPU, "list of lattices"},
        {"tune --gauge conf --group su2" ON_CPU, "--group contradicts"},
        {"tune --gauge conf --links unit" ON_CPU, "--links unit"},
        {"tune --gauge bad" ON_CPU, "checksum"},
    };
    check_rejections(2, rejections, COUNT_OF(rejections));
}

TEST(test_missing_capability_exits_5_with_one_line)
{
    const struct rejection rejections[] = {
        {"tune su3-nn --lattice 512" ON_CPU, "GB of memory"},
        {"verify plaquette --lattice 4,500" ON_CPU, "GB of memory"},
        {"tune --cc /nonexistent/cc" ON_CPU, "cannot run the C compiler '/nonexistent/cc'"},
        {"tune --cc true" ON_CPU, "does not answer as gcc or clang would"},
        {"tune --device 1" ON_CPU, "there is no device 1"},
        {"tune --backend cuda --device 999", "backend cuda: "},
        {"tune --backend opencl --device 999", "backend opencl: "},
    };
    check_rejections(5, rejections, COUNT_OF(rejections));
}

TEST(test_progress_is_shown_on_terminal_but_not_on_pipe)
{
#define SWEEP "quarkmark-broken verify sound --json" SIX_VARIANTS
    assert_string_equal(expect_exit(0, SWEEP).err, "");
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    assert_every_variant(expect_exit(0, SWEEP "2>%s", ptsname(terminal)).json, 1, "ok");
    char terminal_output[4096] = "";
    size_t used = 0;
    for (ssize_t read_bytes;
         (read_bytes = read(terminal, terminal_output + used, sizeof terminal_output - 1 - used)) > 0;)
        used += (size_t)read_bytes;
    close(terminal);
    assert_contains(terminal_output, "[##########          ]  50%");
    assert_contains(terminal_output, " left  sound 2x4x6x8 su3 single");
    assert_null(strchr(terminal_output, '\n'));
    assert_string_equal(strrchr(terminal_output, '\r'), "\r\033[K");
}

TEST(test_output_never_replaces_input)
{
    expect_exit(
        0,
        "quarkmark gauge generate kept --backend cpu --lattice 2 --beta 6 --sweeps 0 && echo {} >run.json");
    assert_command_rejected(2, "quarkmark bench su3-na --backend cpu --gauge kept --output ./kept",
                            "would replace");
    assert_command_rejected(2, "quarkmark export run.json --format csv --output run.json", "would replace");
    assert_command_rejected(2, "quarkmark compare run.json other.json --output run.json", "would replace");
    assert_command_rejected(2, "quarkmark bench --replay run.json --output run.json", "would replace");
    expect_exit(0, "quarkmark gauge info kept");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_command_has_help_with_examples_that_parse),
        cmocka_unit_test(test_info_lists_device_or_reason_for_each_backend),
        cmocka_unit_test(test_list_shows_only_applicable_axes),
        cmocka_unit_test(test_run_records_provenance),
        cmocka_unit_test(test_invalid_usage_exits_2_with_one_line),
        cmocka_unit_test(test_inapplicable_axis_or_lattice_exits_2_with_one_line),
        cmocka_unit_test(test_unusable_path_exits_2_with_one_line),
        cmocka_unit_test(test_options_that_contradict_gauge_file_exit_2_with_one_line),
        cmocka_unit_test(test_missing_capability_exits_5_with_one_line),
        cmocka_unit_test(test_progress_is_shown_on_terminal_but_not_on_pipe),
        cmocka_unit_test(test_output_never_replaces_input),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
