/* Outputs distinguish different runs, offers and inputs, and omit no failure. */
#include "tests/support/mock_runs.h"
#include "tests/support/runs.h"

static json_t *make_run(const char *host, const char *path, const char *value)
{
    json_t *run = make_mock_run(host, "Processor");
    add_mock_case(run, "su3-nn", 8, 1e-3);
    if (path)
        edit_json(run, path, value);
    return run;
}

TEST(test_offers_with_same_host_name_remain_distinct)
{
    require_program("gnuplot");
    save_json(make_run("localhost", nullptr, nullptr), "a.json");
    save_json(make_run("localhost", nullptr, nullptr), "b.json");
    expect_exit(0, "quarkmark report a.json b.json && grep -q 'localhost (a.json)' report.html && grep -q "
                   "'localhost (b.json)' report.html");
    save_json(make_run("node1", nullptr, nullptr), "a.json");
    save_json(make_run("node1", nullptr, nullptr), "b.json");
    expect_exit(0, "quarkmark report a.json b.json --price a.json=180000 --price b.json=150000 && grep -q "
                   "'>180000<' report.html && grep -q '>150000<' report.html");
}

TEST(test_file_price_overrides_host_price)
{
    require_program("gnuplot");
    save_json(make_mock_suite("node1", "Processor", 10), "a.json");
    save_json(make_mock_suite("node1", "Processor", 20), "b.json");
    const json_t *report =
        expect_exit(0, "quarkmark report a.json b.json --price a.json=100 --price node1=500 --json").json;
    assert_int_equal(require_number(report, "rankings.0.scores.0.price"), 500);
    assert_int_equal(require_number(report, "rankings.0.scores.1.price"), 100);
    expect_exit(0, "grep -q '>node1 (a.json)<' report.html");
}

TEST(test_report_separates_timings_of_different_workloads)
{
    require_program("gnuplot");
    save_json(make_run("node1", "cases.0.best.axes.sap_cycles", "5"), "a.json");
    save_json(make_run("node1", "cases.0.best.axes.sap_cycles", "2"), "b.json");
    json_t *run = make_run("node1", "links.kind", "\"unit\"");
    edit_json(run, "cases.0.best.gflop_per_second", "1.25");
    save_json(run, "c.json");
    expect_exit(0, "quarkmark report a.json b.json c.json && grep -q 'single sap_cycles=5<' report.html && "
                   "grep -q 'single sap_cycles=2<' report.html && grep 'single, unit links<' report.html | "
                   "grep -q '>1.25<'");
}

TEST(test_exports_list_inputs_and_rejections)
{
    json_t *run = make_run("node1", "cases.0.residency", "\"convert\"");
    edit_json(run, "cases.0.grid", "[1, 1, 1, 2]");
    edit_json(run, "links", "{\"kind\": \"file\", \"name\": \"conf.200\", \"fingerprint\": \"1f\"}");
    save_json(run, "a.json");
    assert_contains(expect_exit(0, "quarkmark export a.json --format csv").out,
                    ",\"convert\",1,1x1x1x2,\"conf.200 (1f)\"\n");
    expect_exit(0, "for format in gbench t4 junit; do quarkmark export a.json --format $format | grep -q "
                   "conf.200 || exit 1; done");
    run = make_mock_suite("node1", "Processor", 10);
    edit_json(run, "seed", "2");
    save_json(run, "a.json");
    assert_contains(expect_exit(0, "quarkmark export a.json --format junit").out, "failures=\"1\"");
    assert_contains(expect_exit(3, "quarkmark model a.json").err, "rejected");
}

TEST(test_price_includes_every_node)
{
    require_program("gnuplot");
    save_json(make_run("node1", "machine.nodes", "16"), "a.json");
    expect_exit(0, "quarkmark report a.json --price Processor=1000 && grep -q '>16000<' report.html");
}

TEST(test_report_shows_validation_flags_and_omits_rejected_machine)
{
    require_program("gnuplot");
    json_t *flagged = make_mock_suite("flagged", "Processor", 10);
    edit_json(flagged, "cases.0.source_hash", "\"0\"");
    save_json(flagged, "a.json");
    json_t *rejected = make_mock_suite("rejected-host", "Processor", 10);
    edit_json(rejected, "seed", "2");
    save_json(rejected, "b.json");
    assert_contains(expect_exit(0, "quarkmark report a.json b.json --json").out, "triad ran on other source");
    expect_exit(1, "grep rejected-host report.html");
}

TEST(test_gbench_has_row_for_wrong_case)
{
#define EXPORT "quarkmark export a.json --format gbench"
    json_t *run = make_run("node1", "cases.0.variants.1.status", "\"wrong\"");
    save_json(json_incref(run), "a.json");
    assert_non_null(require_string(expect_exit(0, EXPORT).json, "benchmarks.0.fault"));
    edit_json(run, "cases.0.best", "null");
    save_json(run, "a.json");
    assert_true(require_boolean(expect_exit(0, EXPORT).json, "benchmarks.0.error_occurred"));
}

TEST(test_runs_on_different_links_are_not_comparable)
{
    save_json(make_run("node1", "links", "{\"kind\": \"random\"}"), "a.json");
    save_json(make_run("node1", "links", "{\"kind\": \"unit\"}"), "b.json");
    assert_contains(expect_exit(4, "quarkmark compare a.json b.json").out, "random, then unit");
}

TEST(test_failed_command_does_not_pass_gate)
{
    save_json(make_run("node1", nullptr, nullptr), "a.json");
    expect_exit(3, "quarkmark compare --run 'cat a.json' 'cat a.json; exit 3'");
    expect_exit(2, "quarkmark compare --run 'cat a.json; exit 1' 'cat a.json'");
}

TEST(test_solve_identifies_links_and_rejects_decimal_commas)
{
#define SOLVE "quarkmark solve --lattice 4 --csw 1 --reference --backend cpu --threads 1 --mass "
    assert_string_equal(require_string(expect_exit(0, SOLVE "1.5,2 --links unit --json").json, "links.kind"),
                        "unit");
    assert_command_rejected(2, SOLVE "-0,2,-0,3", "decimal commas");
    assert_command_rejected(2, SOLVE "0.1,0,2", "decimal commas");
}

TEST(test_run_exceeding_limit_is_rejected)
{
    json_t *run = make_run("node1", nullptr, nullptr);
    json_t *variants = json_object_get(json_array_get(json_object_get(run, "cases"), 0), "variants");
    for (int i = 0; i < 300; i++)
        json_array_append_new(variants, json_pack("{ss s{si}}", "status", "skipped", "axes", "lanes", i));
    save_json(run, "a.json");
    assert_command_rejected(2, "quarkmark export a.json --format csv", "limit of 256");
    expect_exit(0, "{ printf [; yes '{},' | head -n 4000000; echo '{}]'; } >b.json");
    assert_command_rejected(2, "quarkmark export b.json --format csv", "limit of 4000000");
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_offers_with_same_host_name_remain_distinct),
        cmocka_unit_test(test_file_price_overrides_host_price),
        cmocka_unit_test(test_report_separates_timings_of_different_workloads),
        cmocka_unit_test(test_exports_list_inputs_and_rejections),
        cmocka_unit_test(test_price_includes_every_node),
        cmocka_unit_test(test_report_shows_validation_flags_and_omits_rejected_machine),
        cmocka_unit_test(test_gbench_has_row_for_wrong_case),
        cmocka_unit_test(test_runs_on_different_links_are_not_comparable),
        cmocka_unit_test(test_failed_command_does_not_pass_gate),
        cmocka_unit_test(test_solve_identifies_links_and_rejects_decimal_commas),
        cmocka_unit_test(test_run_exceeding_limit_is_rejected),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
