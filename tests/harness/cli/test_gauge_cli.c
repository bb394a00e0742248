/* `gauge info` and `gauge convert` as a user runs them. */
#include "tests/support/gauge_files.h"

static struct command_result last;

static void run_gauge(int exit_code, const char *arguments)
{
    last = expect_exit(exit_code, "quarkmark gauge %s", arguments);
}

static const char *get_member_string(const char *key)
{
    const char *text = json_string_value(json_object_get(last.json, key));
    assert_non_null(text);
    return text;
}

static void test_info_prints_documented_keys(void **state)
{
    (void)state;
    create_configuration("ildg", 2, 4);
    run_gauge(0, "info conf --json");
    assert_string_equal(last.err, "");
    assert_string_equal(get_member_string("format"), "ildg");
    assert_string_equal(get_member_string("group"), "su2");
    assert_string_equal(get_member_string("precision"), "single");
    assert_string_equal(get_member_string("checksum"), "passed");
    struct lattice lattice = {};
    int *extent = lattice.extent;
    double value[6];
    assert_int_equal(json_unpack((json_t *)last.json, "{s[iiii!] sF sF sF sF s[FF!]}", "lattice", extent,
                                 extent + 1, extent + 2, extent + 3, "plaquette", value, "plaquette_spatial",
                                 value + 1, "plaquette_temporal", value + 2, "link_trace", value + 3,
                                 "polyakov", value + 4, value + 5),
                     0);
    assert_true(is_same_lattice(lattice, small_lattice));
    const double expected[] = {original.plaquette.mean,     original.plaquette.spatial,
                               original.plaquette.temporal, original.link_trace,
                               creal(original.polyakov),    cimag(original.polyakov)};
    for (int i = 0; i < COUNT_OF(expected); i++)
        assert_close(value[i], expected[i], 1e-15);

    run_gauge(0, "info conf");
    char line[64];
    snprintf(line, sizeof line, "%.12f (spatial", original.plaquette.mean);
    assert_contains(last.out, "conf: ildg, su2, 2x4x6x4");
    assert_contains(last.out, line);
}

static void test_invalid_file_exits_2_unless_overridden(void **state)
{
    (void)state;
    create_configuration("nersc", 3, 8);
    replace_line("CHECKSUM", "CHECKSUM = 1234\nnot \xff UTF-8 = \xfe\x1b[2J\n");
    run_gauge(2, "info conf --json");
    assert_contains(get_member_string("message"), "conf: the NERSC checksum is 00001234, but");
    assert_contains(last.err, get_member_string("message"));
    run_gauge(0, "info conf --json --ignore-checksum");
    assert_string_equal(get_member_string("checksum"), "failed");
    assert_contains(last.err, "conf: warning: the NERSC checksum");
    run_gauge(0, "info conf --ignore-checksum");
    assert_null(strchr(last.out, '\x1b'));
    run_gauge(2, "convert conf repaired");
    assert_int_not_equal(access("repaired", F_OK), 0);
    run_gauge(0, "convert conf repaired --ignore-checksum");
    run_gauge(0, "info repaired");
}

static void test_read_options_are_passed_to_reader(void **state)
{
    (void)state;
    create_configuration("openqcd", 3, 8);
    field_set_unit(&original.links);
    write_configuration(&original, "openqcd", 0);
    run_gauge(2, "info conf");
    run_gauge(0, "info conf --input-format openqcd --lattice 2.4.6.4 --threads 1");
    run_gauge(2, "info conf --input-format openqcd --lattice 4");
    assert_contains(last.err, "--lattice says 4x4x4x4");
}

static void test_convert_preserves_format_and_metadata_by_default(void **state)
{
    (void)state;
    create_configuration("nersc", 3, 4);
    replace_line("SEQUENCE_NUMBER", "ENSEMBLE_LABEL = quenched\n");
    run_gauge(0, "convert conf same --json");
    assert_string_equal(get_member_string("format"), "nersc");
    assert_string_equal(get_member_string("precision"), "double");
    run_gauge(0, "convert same other --format ildg --output-precision single --json");
    json_t *documented_keys = json_deep_copy(last.json);
    run_gauge(0, "info other --json");
    assert_true(json_equal(last.json, documented_keys));
    json_decref(documented_keys);
    assert_string_equal(get_member_string("precision"), "single");
    assert_contains(last.out, "\"ENSEMBLE_LABEL\": \"quenched\"");
    run_gauge(0, "convert conf bare --format openqcd --json");
    assert_int_equal(json_object_size(json_object_get(last.json, "metadata")), 0);
}

static void test_convert_replaces_file_only_with_force(void **state)
{
    (void)state;
    create_configuration("milc", 3, 4);
    run_gauge(2, "convert conf conf --format ildg");
    assert_contains(last.err, "--force");
    run_gauge(2, "convert conf conf --format hdf5 --force");
    run_gauge(2, "convert conf conf --output-precision double --force");
    assert_reads_as(&default_read_options, &original, 0, nullptr);
    run_gauge(0, "convert conf conf --format ildg --force");
    original.format = "ildg";
    assert_reads_as(&default_read_options, &original, 0, nullptr);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_info_prints_documented_keys),
        cmocka_unit_test(test_invalid_file_exits_2_unless_overridden),
        cmocka_unit_test(test_read_options_are_passed_to_reader),
        cmocka_unit_test(test_convert_preserves_format_and_metadata_by_default),
        cmocka_unit_test(test_convert_replaces_file_only_with_force),
    };
    return RUN_IN_SCRATCH_DIRECTORY(tests);
}
