/* report and export, including on untrusted runs. */
#include "tests/support/mock_runs.h"
#include "tests/support/readers.h"
#include "tests/support/runs.h"

#include <stdlib.h>
#include <string.h>

#define REPORT "quarkmark report --output page.html "

/* Injection strings for a shell, HTML, a spreadsheet, gnuplot and a path. */
#define INJECTION_TEXT "=1+1`touch hit`$(touch hit)\"';system('touch hit')<script>&|\n\033[2J/../../hit"

static const char solves[] =
    "{\"schema\": 1, \"lattice\": [8, 8, 8, 8], \"results\": ["
    "{\"solver\": \"sap-fgmres-dr\", \"kappa\": 0.13, \"converged\": true, \"true_residual\": 1e-11, "
    "\"seconds\": 1,"
    " \"history\": [0.1, 1e-5, 1e-11], \"ritz\": [[[0.1, 0.2], [0.2, -0.1]], [[0.05, 0.1]]]},"
    "{\"solver\": \"sap-fgmres-dr\", \"kappa\": 0.14, \"converged\": false, \"true_residual\": 0.1, "
    "\"seconds\": 77,"
    " \"history\": [0.1, 0.1], \"ritz\": []}]}";

static const char fixing[] =
    "{\"schema\": 1, \"converged\": true, \"theta\": 1e-15, \"input\": \"conf\", \"history\": "
    "[{\"sweep\": 0, \"theta\": 0.5}, {\"sweep\": 20, \"theta\": 1e-15}]}";

static const char halo[] =
    "{\"schema\": 1, \"machine\": {\"grid\": [1, 1, 1, 2]}, \"exchanges\": [{\"sizes\": "
    "[{\"bytes\": 8, \"gb_per_second\": 0.01}, {\"bytes\": 65536, \"gb_per_second\": 5}]}]}";

static void save_numbered_run(json_t *run, const char *directory, int number)
{
    char path[64];
    snprintf(path, sizeof path, "%s/%d.json", directory, number);
    save_json(run, path);
}

/* Runs on 1, 2 and 16 ranks that are 100%, 80% and 50% efficient, then a later one, and the algorithms. */
static void save_run_of_each_kind(const char *name)
{
    static const double efficiencies[] = {1, 0.8, 0.5, 1};
    static const int ranks[] = {1, 2, 16, 1};
    expect_exit(0, "rm -rf all plots && mkdir all");
    for (int i = 0; i < COUNT_OF(ranks); i++) {
        json_t *run = make_mock_run(name, name);
        json_object_set_new(json_object_get(run, "machine"), "ranks", json_integer(ranks[i]));
        json_object_set_new(run, "started", json_sprintf("2026-01-0%dT00:00:00Z", i + 1));
        add_mock_case(run, "dslash", 8, 1e-3 / ranks[i] / efficiencies[i]);
        add_mock_case(run, "dslash", 16, 16e-3 / ranks[i] / efficiencies[i]);
        save_numbered_run(run, "all", i);
    }
    save_json(make_mock_suite(name, name, 40), "all/suite.json");
    save_json(json_loads(solves, 0, nullptr), "all/solves.json");
    save_json(json_loads(fixing, 0, nullptr), "all/fixing.json");
    save_json(json_loads(halo, 0, nullptr), "all/halo.json");
}

TEST(test_every_script_plots_to_page_and_file)
{
    require_program("gnuplot");
    save_run_of_each_kind("node");
    const int plots = require_length(expect_exit(0, REPORT "all --plots plots --json").json, "plots");
    expect_exit(0, "for name in fixing residual $(basename -s .gp \"$QUARKMARK_SOURCE\"/plots/*.gp | grep "
                   "-vxE 'style|curve'); "
                   "do grep -q '</svg>' plots/${name}_1.svg || { echo $name >&2; exit 1; }; done");
    assert_contains(expect_exit(0, "cat plots/residual_1.svg").out, "Relative residual");
    assert_contains(expect_exit(0, "cat plots/fixing_1.svg").out, "Sweep");
    assert_int_equal(strtol(expect_exit(0, "grep -c '<svg' page.html").out, nullptr, 10), plots);
    expect_exit(1, "grep -iE '<script|src=|href=.[^#]' page.html");
    assert_contains(expect_exit(0, "cut -f1,2 plots/strong_1.dat").out, "\n1\t1\n2\t1.6\n16\t8\n");
    assert_contains(expect_exit(0, "cut -f1,2 plots/weak_1.dat").out, "\n1\t100\n16\t50\n");
    assert_contains(expect_exit(0, "cat plots/rate_1.svg").out, "L1, 33.6 MB");
    const char *kappa = expect_exit(0, "cat plots/kappa_1.dat").out;
    assert_contains(kappa, "1 did not converge");
    assert_null(strstr(kappa, "77"));

    expect_exit(0, REPORT
                "all/fixing.json --plots plots --format pdf && head -c 4 plots/fixing_1.pdf | grep -q %%PDF");
    expect_exit(
        0, "cd plots && rm rate_1.svg && gnuplot -e \"name = 'rate_1'; format = 'svg'\" "
           "\"$QUARKMARK_SOURCE/plots/style.gp\" \"$QUARKMARK_SOURCE/plots/rate.gp\" && test -s rate_1.svg");
}

TEST(test_tables_are_written_without_gnuplot)
{
    save_json(make_mock_suite("a", "CPU", 40), "run.json");
    assert_contains(expect_exit(5, "PATH=$QUARKMARK_BUILD " REPORT "run.json").err, "install gnuplot");
    assert_contains(expect_exit(0, "cat page.html").out, ">40.0<");
}

static void assert_escaped(const char *command, const char *shown)
{
    const char *out = expect_exit(0, "%s", command).out;
    assert_contains(out, shown);
    assert_null(strchr(out, '\033'));
    assert_string_equal(expect_exit(0, "find . -name 'hit*'").out, "");
}

TEST(test_names_are_escaped_in_every_output)
{
    require_program("gnuplot");
    save_run_of_each_kind(INJECTION_TEXT);
    assert_escaped(REPORT "all --plots plots", "`touch hit`");
    assert_escaped("cat page.html", "&#60;script&#62;");
    expect_exit(1, "grep -l '<script' page.html plots/*.svg");
    assert_escaped("quarkmark export all/0.json --format csv", "\n\"'=1+1`touch hit`$(touch hit)\"\"';");
    assert_escaped("quarkmark export all/0.json --format junit",
                   "hostname=\"=1+1`touch hit`$(touch hit)&#34;&#39;;");
    assert_escaped("quarkmark compare all/0.json all/1.json --format markdown || :", "\\<script\\>\\&\\|");

    json_t *run = make_mock_run("a", "CPU");
    add_mock_case(run, "x'; touch hit; '", 8, 1);
    save_json(run, "odd.json");
    assert_escaped("quarkmark compare odd.json all/0.json | grep '^    quarkmark' | sh 2>&1 || :",
                   "unknown kernel 'x'; touch hit; ''");
}

TEST(test_only_comparable_cases_are_ranked_together)
{
    require_program("gnuplot");
    json_t *tampered = make_mock_suite("cheat", "CPU", 10);
    edit_json(tampered, "score.tuned", "1000");
    save_json(tampered, "cheat.json");
    save_json(make_mock_suite("slow", "Chip 1", 20), "slow.json");
    save_json(make_mock_suite("fast", "Chip 2", 40), "fast.json");
    expect_exit(0, "sed 's/\"cpu\"/\"opencl\"/' fast.json >opencl.json");
    const json_t *report =
        expect_exit(
            0, REPORT
            "cheat.json slow.json fast.json opencl.json --price slow=1000 --price 'chip 2=8000' --json")
            .json;
    assert_int_equal(require_length(report, "rankings"), 2);
    assert_int_equal(require_length(report, "rankings.0.scores"), 2);
    assert_string_equal(require_string(report, "rankings.0.scores.0.host"), "fast");
    assert_close(require_number(report, "rankings.0.scores.0.tuned_per_price"), 40.0 / 8000, 1e-9);
    assert_close(require_number(report, "rankings.0.scores.1.tuned_per_price"), 20.0 / 1000, 1e-9);
    assert_string_equal(require_string(report, "faults.0.file"), "cheat.json");
    assert_contains(expect_exit(0, "cat page.html").out,
                    "opencl backend, one device. An OpenCL score is a lower bound");
    assert_command_rejected(2, REPORT "slow.json fast.json --price chip=1",
                            "fits both 'Chip 1' and 'Chip 2'");
    assert_command_rejected(2, REPORT "slow.json --price H100=1", "no run has that");
    assert_command_rejected(2, REPORT "slow.json --price slow=1,000", "no currency or commas");
    assert_command_rejected(2, "quarkmark report --output slow.json fast.json", "must not replace a run");
}

TEST(test_outliers_among_thousand_nodes_are_reported)
{
    require_program("gnuplot");
    expect_exit(0, "mkdir nodes");
    for (int i = 0; i < 1000; i++) {
        char host[32];
        snprintf(host, sizeof host, "node%d", i);
        json_t *run = make_mock_run(host, "CPU");
        add_mock_case(run, "dslash", 8, i == 7 ? 0.9 : i == 417 ? 1.06 : i == 500 ? 1.04 : 1);
        save_numbered_run(run, "nodes", i);
    }
    const json_t *spread = require_value(expect_exit(0, REPORT "nodes --json").json, "spreads.0");
    assert_int_equal(require_number(spread, "count"), 1000);
    assert_close(require_number(spread, "minimum"), 0.9, 1e-12);
    assert_close(require_number(spread, "mean"), 1, 1e-12);
    assert_close(require_number(spread, "maximum"), 1.06, 1e-12);
    assert_close(require_number(spread, "spread"), 0.16, 1e-12);
    assert_int_equal(require_length(spread, "outliers"), 2);
    assert_string_equal(require_string(spread, "outliers.0.name"), "node7");
    assert_string_equal(require_string(spread, "outliers.1.name"), "node417");
}

/* The mock srun writes the runs of two nodes, and exits as if a third node had failed. */
TEST(test_slurm_script_reports_completed_nodes)
{
    require_program("gnuplot");
    expect_exit(
        0,
        "mkdir -p slurm quarkmark-7/runs && printf '#!/bin/sh\\nwhile [ $1 != quarkmark ]; do shift; done\\n"
        "\"$@\" --help >/dev/null && exit 3\\n' >slurm/srun && chmod +x slurm/srun");
    save_numbered_run(make_mock_suite("a", "CPU", 40), "quarkmark-7/runs", 0);
    save_numbered_run(make_mock_suite("b", "CPU", 20), "quarkmark-7/runs", 1);
    assert_contains(expect_exit(3, "PATH=slurm:$PATH BACKEND=cpu SLURM_JOB_ID=7 SLURM_CPUS_ON_NODE=2 "
                                   "sh \"$QUARKMARK_SOURCE/examples/slurm/suite.sbatch\"")
                        .out,
                    "More than 5% off");
}

TEST(test_every_reader_reports_invalid_file_in_one_line)
{
    static const char *const files[][2] = {
        {"head -c 500 good.json", "or is cut short"},
        {":", "it is empty"},
        {"echo '{\"benchmarks\": []}'", "not quarkmark's JSON"},
        {"sed 's/\"schema\": 1/\"schema\": 2/' good.json", "use a newer one"},
        {"quarkmark list triad --backend cpu --json", "it is not a run"},
        {"sed 's/\"seconds\": /&-/' good.json", "case 1: a time is not"},
    };
    static const char *const readers[] = {"validate",          "model",          "export --format csv",
                                          "compare good.json", "bench --replay", "report"};
    save_json(make_mock_suite("a", "CPU", 40), "good.json");
    for (int i = 0; i < COUNT_OF(files); i++) {
        expect_exit(0, "%s >bad.json", files[i][0]);
        for (int k = 0; k < COUNT_OF(readers); k++) {
            const char *line = expect_exit(2, "quarkmark %s bad.json", readers[k]).err;
            assert_contains(line, "quarkmark: bad.json: ");
            assert_contains(line, files[i][1]);
        }
    }
    expect_exit(0, "{ printf '\\357\\273\\277'; sed 's/$/\\r/' good.json; } | quarkmark validate -");
    assert_int_equal(require_length(expect_exit(2, REPORT "bad.json good.json --json").json, "rankings"), 1);
}

TEST(test_mutated_runs_are_read_or_rejected)
{
    unsigned short random[3] = {7, 7, 7};
    int accepted_count = 0;
    for (int trial = 0; trial < 600; trial++) {
        const char *const other_runs[] = {solves, fixing, halo};
        json_t *document =
            trial % 6 ? make_mock_suite("a", "CPU", 40) : json_loads(other_runs[trial / 6 % 3], 0, nullptr);
        for (int change = 0; change <= trial % 5; change++)
            mutate_json(document, random);
        char *text = json_dumps(document, JSON_COMPACT);
        bool accepted = false;
        const char *fault = exercise_readers(text, strlen(text), &accepted);
        if (fault)
            fail_msg("trial %d: %s", trial, fault);
        accepted_count += accepted;
        free(text);
        json_decref(document);
    }
    assert_in_range(accepted_count, 100, 450);
}

TEST(test_exports_use_units_of_each_format)
{
    json_t *run = make_mock_run("a", "CPU");
    add_mock_case(run, "dslash", 8, 2e-3);
    edit_json(run, "cases.0.variants.1.status", "\"wrong\"");
    save_json(run, "run.json");
    const json_t *gbench = expect_exit(0, "quarkmark export run.json --format gbench").json;
    assert_int_equal(require_length(gbench, "benchmarks"), 1);
    assert_string_equal(require_string(gbench, "benchmarks.0.name"), "dslash/8x8x8x8/su3/single");
    assert_close(require_number(gbench, "benchmarks.0.real_time"), 2e6, 1e-6);
    assert_int_equal(require_number(gbench, "context.caches.0.size"), 32 << 20);
    assert_int_equal(
        require_length(expect_exit(0, "quarkmark export run.json --format gbench --repetitions").json,
                       "benchmarks"),
        11);
    const json_t *t4 = expect_exit(0, "quarkmark export run.json --format t4").json;
    assert_close(require_number(t4, "results.0.measurements.0.value"), 2, 1e-12);
    assert_string_equal(require_string(t4, "results.1.invalidity"), "correctness");
    assert_contains(expect_exit(0, "quarkmark export run.json --format junit").out,
                    "tests=\"2\" failures=\"1\"");
    assert_string_equal(expect_exit(0, "quarkmark export run.json --format csv | cut -d, -f13-16").out,
                        "\"recon\",best,status,seconds\n12,1,\"ok\",0.002\n18,0,\"wrong\",0.004\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_script_plots_to_page_and_file),
        cmocka_unit_test(test_tables_are_written_without_gnuplot),
        cmocka_unit_test(test_names_are_escaped_in_every_output),
        cmocka_unit_test(test_only_comparable_cases_are_ranked_together),
        cmocka_unit_test(test_outliers_among_thousand_nodes_are_reported),
        cmocka_unit_test(test_slurm_script_reports_completed_nodes),
        cmocka_unit_test(test_every_reader_reports_invalid_file_in_one_line),
        cmocka_unit_test(test_mutated_runs_are_read_or_rejected),
        cmocka_unit_test(test_exports_use_units_of_each_format),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
