/* Which files an output may replace, and the removal of stale side files and metadata. */
#include "tests/support/mock_runs.h"
#include "tests/support/runs.h"

#include "core/files/gauge_file.h"
#include "core/io/filesystem.h"

#include <string.h>

#define ON_CPU " --backend cpu --threads 1 "
#define GENERATE "quarkmark gauge generate" ON_CPU
#define SOLVE "quarkmark solve --lattice 4 --csw 1 --reference" ON_CPU

static void save_run()
{
    json_t *run = make_mock_run("node1", "CPU");
    add_mock_case(run, "su3-nn", 8, 1e-3);
    save_json(run, "run.json");
}

TEST(test_output_replaces_only_same_file_type_unless_forced)
{
    static const char *const commands[] = {
        "quarkmark bench triad --lattice 4 --brief --backend cpu --threads 1",
        "quarkmark solve --lattice 4 --csw 1 --reference --backend cpu --threads 1 --mass 1.0",
        "quarkmark export run.json --format csv",
        "quarkmark export run.json --format gbench",
        "quarkmark export run.json --format t4",
        "quarkmark export run.json --format junit",
        "quarkmark compare run.json run.json --format table",
        "quarkmark compare run.json run.json --format markdown",
        "quarkmark compare run.json run.json --format junit",
        "quarkmark report run.json",
    };
    require_program("gnuplot");
    save_run();
    expect_exit(0, GENERATE "gauge --lattice 4 --beta 6 --sweeps 0 && echo '{\"schema\": 1}' >notes");
    for (int i = 0; i < COUNT_OF(commands); i++) {
        expect_exit(0, ": >output && %s --output output && %s --output output", commands[i], commands[i]);
        assert_contains(expect_exit(2, "cp notes output && %s --output output", commands[i]).err, "--force");
        expect_exit(2, "cp gauge output && %s --output output", commands[i]);
        expect_exit(0, "cmp gauge output && %s --output output --force && ! cmp gauge output", commands[i]);
    }
    assert_contains(expect_exit(2, "cp run.json other.json && %s --output other.json", commands[3]).err,
                    "not an export");
    expect_exit(0,
                "%s | sed 's/\"quarkmark\"/\"other\"/' >gbench.json && "
                "%s | sed 's/\"case\"/\"block_size\"/' >t4.json",
                commands[3], commands[4]);
    assert_contains(expect_exit(2, "%s --output gbench.json", commands[3]).err, "not an export");
    assert_contains(expect_exit(2, "%s --output t4.json", commands[4]).err, "not an export");
}

TEST(test_plot_files_replace_only_plot_files)
{
#define REPORT "quarkmark report sizes.json --output sizes.html --plots \"it's here\""
    require_program("gnuplot");
    json_t *run = make_mock_run("node1", "CPU");
    add_mock_case(run, "su3-nn", 8, 1e-3);
    add_mock_case(run, "su3-nn", 16, 2e-2);
    save_json(run, "sizes.json");
    expect_exit(0, REPORT " && " REPORT " && " REPORT " --format pdf && " REPORT " --format pdf");
    expect_exit(0, "for file in it*/*.dat; do echo measurements >\"$file\"; done");
    expect_exit(2, REPORT);
    expect_exit(0, "grep -q measurements it*/*.dat && " REPORT " --force");
    assert_contains(expect_exit(2, "rm it*/*.dat && " REPORT " --format pdf").err, "without a report's data");
}

TEST(test_standard_stream_is_never_replaced)
{
    save_run();
    expect_exit(
        2, "echo before >log && quarkmark export run.json --format csv --force --output /dev/stdout >>log");
    assert_string_equal(expect_exit(0, "cat log").out, "before\n");
}

TEST(test_closed_standard_stream_does_not_corrupt_solution)
{
    expect_exit(0, SOLVE "--mass 1.0,2.0 --save expected.npy && " SOLVE
                         "--mass 1.0,2.0 --save actual.npy <&- 2>&- && cmp expected.npy actual.npy");
}

TEST(test_exclusive_commit_fails_if_path_exists)
{
    struct staged_file file;
    struct error failure;
    ASSERT_OK(staged_open(&file, "contested", &error) && staged_write(&file, 0, "second", 6, &error));
    file.exclusive = true;
    ASSERT_OK(replace_file("contested", "first", 5, &error));
    assert_false(staged_commit(&file, &failure));
    assert_contains(failure.message, "it exists");
    assert_string_equal(expect_exit(0, "cat contested").out, "first");
    assert_int_equal(count_files(".quarkmark-*"), 0);
}

TEST(test_side_files_are_deleted_with_their_links)
{
#define FIX "quarkmark gauge fix unfixed fixed --force --format openqcd" ON_CPU
    expect_exit(0, GENERATE "unfixed --lattice 4 --beta 6 --sweeps 3");
    expect_exit(0, FIX "--to landau --save-transformation && quarkmark gauge convert fixed fixed --force");
    assert_int_equal(count_files("fixed.*"), 2);
    expect_exit(0, FIX "--to coulomb && test ! -e fixed.g && grep -q coulomb fixed.fix.json");
    expect_exit(0, "echo notes >fixed.g && quarkmark gauge convert unfixed fixed --force");
    expect_exit(0, "test ! -e fixed.fix.json && grep -q notes fixed.g");
}

TEST(test_side_files_of_moved_links_are_renamed)
{
#define FIX_TO_LANDAU "quarkmark gauge fix start --to landau --format openqcd --save-transformation" ON_CPU
    expect_exit(0, GENERATE "start --lattice 4 --beta 6 --sweeps 3 && " FIX_TO_LANDAU "moved");
    expect_exit(0, "cp moved.g expected && mv moved archive && quarkmark gauge convert start moved");
    expect_exit(0, "test ! -e moved.g && cmp expected moved.g.orphan && test -e moved.fix.json.orphan");
    expect_exit(0, FIX_TO_LANDAU "target && ln -s target link && quarkmark gauge convert start link --force");
    assert_int_equal(count_files("target.*"), 0);
    expect_exit(2, "cp start guarded.fix.json.new && " FIX_TO_LANDAU "guarded");
    expect_exit(0, "cmp start guarded.fix.json.new");
}

TEST(test_concurrently_created_file_is_not_replaced)
{
    save_run();
    assert_contains(expect_exit(2, "quarkmark compare --run 'cat run.json' 'echo notes >late; cat run.json' "
                                   "--rounds 10 --output late")
                        .err,
                    "--force");
    assert_string_equal(expect_exit(0, "cat late").out, "notes\n");
}

TEST(test_gauge_fixing_drops_stale_gauge_records)
{
    struct gauge_file file = {.links = make_gauge_field((struct lattice){{4, 4, 4, 4}}, 3)};
    ASSERT_OK(
        field_allocate(&file.links, &error) &&
        metadata_set(&file.metadata, "ildg-data-lfn", &error, "lfn://old") &&
        metadata_set(
            &file.metadata, "scidac-record-xml", &error,
            "<info>gauge.fix.description = Coulomb\ngauge.beta11 = 7\ngauge.nersc_checksum = 1f</info>"));
    field_set_unit(&file.links);
    ASSERT_OK(gauge_write("coulomb.ildg", &(struct gauge_writing){"ildg"}, &file, &error));
    gauge_file_free(&file);
    expect_exit(0, "quarkmark gauge fix coulomb.ildg landau.ildg --to landau" ON_CPU
                   "&& grep -aq '<info>gauge.beta11 = 7' landau.ildg && ! grep -aE "
                   "'Coulomb|lfn://old|nersc_checksum' landau.ildg");
}

TEST(test_sequence_number_restarts_when_beta_changes)
{
    expect_exit(0, GENERATE "first --lattice 4 --beta 6 --sweeps 3");
    expect_exit(0, GENERATE "same --start first --beta 6 --sweeps 2 && grep -aqx 'SEQUENCE_NUMBER = 5' same");
    expect_exit(0, GENERATE
                "other --start first --beta 5.9 --sweeps 2 && grep -aqx 'SEQUENCE_NUMBER = 2' other");
}

TEST(test_metadata_is_propagated_with_links)
{
    const struct lattice lattice = {{2, 2, 2, 4}};
    struct gauge_file file = {.links = make_gauge_field(lattice, 3)};
    ASSERT_OK(field_allocate(&file.links, &error) &&
              metadata_set(&file.metadata, "scidac-record-xml", &error,
                           "<plaq>1.00000001</plaq><linktr>0.25</linktr>"));
    field_set_unit(&file.links);
    ASSERT_OK(gauge_write("unit.ildg", &(struct gauge_writing){"ildg"}, &file, &error));
    expect_exit(0, "grep -aq '<plaq>1.00000001</plaq><linktr>1</linktr>' unit.ildg");

    for (int64_t site = 3 * get_slice_volume(lattice); site < lattice_volume(lattice); site++)
        memset(field_at(&file.links, site, DIR_T), 0, 18 * sizeof(double));
    ASSERT_OK(gauge_write("open.nersc", &(struct gauge_writing){"nersc"}, &file, &error));
    field_set_unit(&file.links);
    ASSERT_OK(gauge_write("periodic.nersc", &(struct gauge_writing){"nersc"}, &file, &error));
    expect_exit(
        0, "grep -aqx 'BOUNDARY_4 = OPEN' open.nersc && grep -aqx 'BOUNDARY_4 = PERIODIC' periodic.nersc");
    gauge_file_free(&file);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_output_replaces_only_same_file_type_unless_forced),
        cmocka_unit_test(test_plot_files_replace_only_plot_files),
        cmocka_unit_test(test_standard_stream_is_never_replaced),
        cmocka_unit_test(test_closed_standard_stream_does_not_corrupt_solution),
        cmocka_unit_test(test_exclusive_commit_fails_if_path_exists),
        cmocka_unit_test(test_side_files_are_deleted_with_their_links),
        cmocka_unit_test(test_side_files_of_moved_links_are_renamed),
        cmocka_unit_test(test_concurrently_created_file_is_not_replaced),
        cmocka_unit_test(test_gauge_fixing_drops_stale_gauge_records),
        cmocka_unit_test(test_sequence_number_restarts_when_beta_changes),
        cmocka_unit_test(test_metadata_is_propagated_with_links),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
