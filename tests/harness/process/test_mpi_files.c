/* Gauge file I/O on multiple ranks must match that of a single process. */
#include "tests/support/gauge_files.h"
#include "tests/support/mpi.h"

#include <sys/stat.h>

/* All extents differ, so that a permutation of axes is detected. */
static const struct lattice lattice = {{8, 4, 12, 16}};

struct grid {
    int ranks;
    const char *name;
};

static const struct grid grids[] = {
    {1, "1x1x1x1"}, {2, "2x1x1x1"}, {2, "1x2x1x1"}, {2, "1x1x2x1"}, {4, "1x1x1x4"},
    {4, "2x1x1x2"}, {6, "1x2x3x1"}, {8, "2x2x2x1"}, {8, "2x2x1x2"},
};
static const struct grid two_in_x = {2, "2x1x1x1"};
static const struct grid four_ranks = {4, "2x1x1x2"};

static void create_input_file(struct lattice extents, const char *format, int colors)
{
    gauge_file_free(&original);
    make_random_gauge_file(&original, extents, colors, 7);
    write_configuration(&original, format, 0);
}

/* Compares numbers within rounding error, and other values exactly. */
static void assert_json_close(const json_t *actual, const json_t *expected) /* NOLINT(misc-no-recursion) */
{
    const char *key = nullptr;
    const json_t *value = nullptr;
    json_object_foreach ((json_t *)expected, key, value)
        assert_json_close(json_object_get(actual, key), value);
    for (size_t i = 0; i < json_array_size(expected); i++)
        assert_json_close(json_array_get(actual, i), json_array_get(expected, i));
    assert_non_null(actual);
    if (json_is_real(expected))
        assert_close(json_real_value(actual), json_real_value(expected), 1e-15);
    else if (json_is_string(expected))
        assert_string_equal(json_string_value(actual), json_string_value(expected));
    else if (!json_is_object(expected) && !json_is_array(expected))
        assert_true(json_equal(actual, expected));
}

static int count_occurrences(const char *text, const char *substring)
{
    int count = 0;
    for (; (text = strstr(text, substring)); text++)
        count++;
    return count;
}

/* Serial and parallel runs must give the same exit code, document and messages, each once. The document must
 * contain `expected`. */
static void compare_serial_and_parallel(struct grid grid, int code, const char *expected,
                                        const char *arguments)
{
    struct command_result result = expect_exit(code, "quarkmark gauge %s --json", arguments);
    assert_contains(result.out, expected);
    json_t *serial = json_deep_copy(result.json);
    const int messages = count_occurrences(result.err, "quarkmark: ");
    expect_exit(0, "test ! -e out || mv out alone");
    result = expect_exit(code, "%s quarkmark-mpi gauge %s --json --threads 2 --grid %s",
                         make_launcher(grid.ranks).text, arguments, grid.name);
    assert_json_close(result.json, serial);
    assert_int_equal(count_occurrences(result.err, "quarkmark: "), messages);
    json_decref(serial);
}

static void assert_conversion_matches_serial(struct grid grid, const char *to)
{
    char arguments[64];
    snprintf(arguments, sizeof arguments, "convert " CONFIGURATION " out --format %s", to);
    compare_serial_and_parallel(grid, 0, "fingerprint", arguments);
    struct gauge_file serial;
    struct gauge_file parallel;
    ASSERT_OK(gauge_read("alone", &default_read_options, &serial, &error));
    ASSERT_OK(gauge_read("out", &default_read_options, &parallel, &error));
    assert_string_equal(parallel.format, to);
    assert_memory_equal(parallel.links.data, serial.links.data, (size_t)get_field_bytes(&serial.links));
    /* Only a header's figures may differ, in their last digits. */
    expect_exit(
        0, "test $(wc -c <out) = $(wc -c <alone) && test $(cmp -l out alone | wc -l) -le 4 && rm out alone");
    gauge_file_free(&serial);
    gauge_file_free(&parallel);
}

/* Each grid reads and writes a format with x fastest and one with z fastest. */
TEST(test_conversions_give_same_links_on_any_grid)
{
    static const char *const natural[] = {"nersc", "milc", "ildg", "ddalphaamg", "scidac"};
    for (int i = 0; i < COUNT_OF(grids); i++) {
        create_input_file(lattice, natural[i % COUNT_OF(natural)], 3);
        assert_conversion_matches_serial(grids[i], i % 2 ? "vogt" : "openqcd");
        create_input_file(lattice, i % 2 ? "openqcd" : "vogt", 3);
        assert_conversion_matches_serial(grids[i], natural[(i + 2) % COUNT_OF(natural)]);
    }
}

TEST(test_su2_and_odd_extents_are_converted)
{
    create_input_file((struct lattice){{4, 3, 5, 8}}, "nersc", 2);
    assert_conversion_matches_serial(four_ranks, "ildg");
}

TEST(test_sample_file_info_matches_single_process)
{
    expect_exit(0, "ln -sf '%s' real", get_test_data_path("gauge-files/beta6_16x16x16x16.nersc"));
    compare_serial_and_parallel(four_ranks, 0, "passed", "info real");
}

/* As DDalphaAMG's, an openQCD header has x and z exchanged, and the grid divides only one of the two. */
TEST(test_ambiguous_formats_are_distinguished_when_grid_divides_only_one)
{
    const struct grid grid = {3, "1x1x3x1"};
    create_input_file(lattice, "ddalphaamg", 3);
    compare_serial_and_parallel(grid, 0, "ddalphaamg", "info " CONFIGURATION);
    create_input_file((struct lattice){{12, 4, 8, 4}}, "openqcd", 3);
    assert_contains(
        expect_exit(2, "%s quarkmark-mpi gauge info conf --grid %s", make_launcher(3).text, grid.name).err,
        "does not divide 12x4x8x4 into 3 parts with even extents; those that do are 3x1x1x1");
}

static int64_t get_site_index(int x, int t)
{
    return x + t * get_slice_volume(lattice);
}

/* Of a VOGT file, which has no checksum, and z fastest. It changes the first number of the t link. */
static void corrupt_link(int x, int t, double value)
{
    const int64_t record = (int64_t)x * lattice.extent[DIR_Y] * lattice.extent[DIR_Z] + get_site_index(0, t);
    splice_file((size_t)(14 + record * 576), sizeof value, &value, sizeof value);
}

/* The first in the file is on a later rank than the other. */
TEST(test_invalid_links_are_counted_and_reported_across_ranks)
{
    create_input_file(lattice, "vogt", 3);
    corrupt_link(5, 9, 3);
    corrupt_link(1, 12, 5);
    compare_serial_and_parallel(four_ranks, 2,
                                "2 of 24576 links are not in SU(3); the t link at (5, 0, 0, 9)",
                                "info " CONFIGURATION);
    corrupt_link(6, 15, NAN);
    compare_serial_and_parallel(four_ranks, 2,
                                "NaN or infinity in 1 of 24576 links, first in the t link at (6, 0, 0, 15)",
                                "convert " CONFIGURATION " out");
    expect_exit(0, "test ! -e out");
}

TEST(test_wrong_checksum_or_size_is_rejected_as_in_single_process)
{
    create_input_file(lattice, "milc", 3);
    splice_file(get_file_size() - 4, 1, "\1", 1);
    compare_serial_and_parallel(four_ranks, 2, "the MILC checksum is", "info " CONFIGURATION);
    compare_serial_and_parallel(two_in_x, 0, "failed", "info --ignore-checksum " CONFIGURATION);
    splice_file(get_file_size() - 4, 4, "", 0);
    compare_serial_and_parallel(two_in_x, 2, "the file ends after", "info " CONFIGURATION);
}

TEST(test_boundaries_are_recognised_across_ranks)
{
    const int64_t slice = get_slice_volume(lattice);
    for (int factor = -1; factor <= 0; factor++) {
        create_input_file(lattice, "nersc", 3);
        for (int64_t n = 0; n < slice; n++)
            scale_link(&original.links, get_site_index(0, lattice.extent[DIR_T] - 1) + n, DIR_T, factor);
        write_configuration(&original, "openqcd", 0);
        compare_serial_and_parallel(four_ranks, 0, factor ? "antiperiodic" : "\"open\"",
                                    "info " CONFIGURATION);
    }
    create_input_file(lattice, "nersc", 3);
    for (int64_t n = 0; n < slice; n++)
        for (int mu = 0; mu < DIR_T; mu++)
            matrix_store(&original.links, n, mu, matrix_add((struct matrix){}, 2 + mu, matrix_unit(3)));
    write_configuration(&original, "nersc", 0);
    compare_serial_and_parallel(four_ranks, 0, "\"fixed\"", "info " CONFIGURATION);
}

static void assert_fails_cleanly(const char *wrapper, const char *input, const char *cause)
{
    expect_exit(0, "rm -rf kept; mkdir -p kept elsewhere; echo old >kept/old");
    const struct command_result result = expect_exit(
        2, "%s %s quarkmark-mpi gauge convert %s kept/old --force", make_launcher(2).text, wrapper, input);
    assert_contains(result.err, cause);
    assert_int_equal(count_occurrences(result.err, "quarkmark: "), 1);
    assert_string_equal(expect_exit(0, "ls -A kept; cat kept/old").out, "old\nold\n");
}

TEST(test_read_failure_on_one_rank_stops_all_ranks)
{
    create_input_file(lattice, "nersc", 3);
    assert_fails_cleanly(ON_RANK_1("cd elsewhere"), CONFIGURATION,
                         "conf: rank 1: cannot read it: No such file or directory; every node");
    expect_exit(0, "quarkmark gauge convert conf elsewhere/conf --format ildg");
    assert_fails_cleanly(ON_RANK_1("cd elsewhere"), CONFIGURATION,
                         "the path is not the file that rank 0 reads");
    assert_contains(
        expect_exit(2, "%s " ON_RANK_1("cd elsewhere") " quarkmark-mpi gauge convert $PWD/conf kept/new",
                    make_launcher(2).text)
            .err,
        "cannot write kept/new: rank 1: No such file or directory");
    assert_string_equal(expect_exit(0, "ls -A kept").out, "old\n");
}

/* The limit, in blocks of 512 bytes, leaves room for MPI's shared memory and lies in rank 1's half. */
TEST(test_write_failure_on_one_rank_preserves_existing_file)
{
    create_input_file((struct lattice){{16, 16, 16, 16}}, "nersc", 3);
    assert_fails_cleanly(ON_RANK_1("ulimit -f 60000"), CONFIGURATION, "old: rank 1: File too large");
    assert_fails_cleanly("sh -c 'ulimit -f 60000; exec \"$@\"' -", CONFIGURATION, "old: File too large");
}

/* MPICH takes a colon for the end of a file system's name. */
TEST(test_file_is_replaced_in_place_with_its_name_and_mode)
{
    struct stat status;
    create_input_file(lattice, "nersc", 3);
    expect_exit(0, "cp conf 'run 1:a' && chmod 440 'run 1:a'");
    assert_contains(
        expect_exit(2, "%s quarkmark-mpi gauge convert conf 'run 1:a'", make_launcher(2).text).err,
        "it exists");
    expect_exit(0, "%s quarkmark-mpi gauge convert 'run 1:a' 'run 1:a' --format ildg --force",
                make_launcher(2).text);
    assert_int_equal(stat("run 1:a", &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0440);
    expect_exit(0, "mv -f 'run 1:a' conf && chmod u+w conf");
    original.format = "ildg";
    assert_reads_as(&default_read_options, &original, 0, nullptr);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_conversions_give_same_links_on_any_grid),
        cmocka_unit_test(test_su2_and_odd_extents_are_converted),
        cmocka_unit_test(test_sample_file_info_matches_single_process),
        cmocka_unit_test(test_ambiguous_formats_are_distinguished_when_grid_divides_only_one),
        cmocka_unit_test(test_invalid_links_are_counted_and_reported_across_ranks),
        cmocka_unit_test(test_wrong_checksum_or_size_is_rejected_as_in_single_process),
        cmocka_unit_test(test_boundaries_are_recognised_across_ranks),
        cmocka_unit_test(test_read_failure_on_one_rank_stops_all_ranks),
        cmocka_unit_test(test_write_failure_on_one_rank_preserves_existing_file),
        cmocka_unit_test(test_file_is_replaced_in_place_with_its_name_and_mode),
    };
    return RUN_IN_SCRATCH_DIRECTORY(tests);
}
