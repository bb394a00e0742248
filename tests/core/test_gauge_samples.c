/* Files that other programs wrote, against the values listed beside them in expected.tsv. */
#include "tests/support/gauge_files.h"

enum {
    NAME,
    FORMAT,
    GROUP,
    LATTICE,
    PLAQUETTE,
    SPATIAL,
    TEMPORAL,
    LINK_TRACE,
    POLYAKOV_RE,
    POLYAKOV_IM,
    COLUMNS
};

static void check_values(const struct gauge_file *file, char *const row[COLUMNS], double tolerance)
{
    assert_string_equal(lattice_name(file->links.lattice).text, row[LATTICE]);
    assert_int_equal(file->links.colors, row[GROUP][2] - '0');
    const double values[] = {file->plaquette.mean, file->plaquette.spatial, file->plaquette.temporal,
                             file->link_trace,     creal(file->polyakov),   cimag(file->polyakov)};
    for (int i = 0; i < COUNT_OF(values); i++)
        assert_close(values[i], strtod(row[PLAQUETTE + i], nullptr), tolerance);
}

static void check_sample(const char *path, char *const row[COLUMNS])
{
    struct lattice lattice;
    ASSERT_OK(lattice_parse(row[LATTICE], &lattice, &error));
    const struct gauge_reading reading = {.lattice = strstr(row[NAME], "_bare") ? &lattice : nullptr};
    struct gauge_file file;
    ASSERT_OK(gauge_read_header(path, &reading, &file, &error));
    assert_string_equal(file.format, row[FORMAT]);
    assert_true(is_same_lattice(file.links.lattice, lattice));
    assert_null(file.links.data);
    gauge_file_free(&file);

    ASSERT_OK(gauge_read(path, &reading, &file, &error));
    assert_string_equal(file.format, row[FORMAT]);
    assert_int_equal(file.warning_count, 0);
    assert_int_equal(file.boundary, strstr(row[NAME], "_open.") ? BOUNDARY_OPEN : BOUNDARY_PERIODIC);
    /* A writer's own third row, rounded to single precision, is not the one that two rows imply. */
    const double tolerance = file.real_bytes == 4 && file.rows < file.links.colors ? 1e-7 : 1e-10;
    check_values(&file, row, tolerance);

    write_configuration(&file, file.links.colors == 3 ? "openqcd" : "ildg", 0);
    gauge_file_free(&file);
    ASSERT_OK(gauge_read(CONFIGURATION, &default_read_options, &file, &error));
    check_values(&file, row, tolerance);
    gauge_file_free(&file);
}

static void check_wrong_checksum(const char *path)
{
    struct gauge_file file;
    struct error refusal = {};
    assert_false(gauge_read(path, &default_read_options, &file, &refusal));
    assert_contains(refusal.message, "--ignore-checksum");
    ASSERT_OK(gauge_read(path, &ignore_checksum_options, &file, &error));
    assert_int_equal(file.checksum_check, CHECK_FAILED);
    gauge_file_free(&file);
}

static void test_samples_match_expected_values(void **state)
{
    (void)state;
    char path[PATH_MAX];
    size_t size = 0;
    char *table = nullptr;
    ASSERT_OK(table = read_file(get_test_data_path("gauge-files/expected.tsv"), &size, &error));
    char *rest = table;
    strsep(&rest, "\n");
    int checked = 0;
    for (; rest && *rest; checked++) {
        char *line = strsep(&rest, "\n");
        char *row[COLUMNS];
        for (int i = 0; i < COLUMNS; i++)
            row[i] = strsep(&line, "\t");
        ASSERT_OK(format_path(path, &error, "gauge-files/%s", row[NAME]));
        if (strcmp(row[GROUP], "-") == 0)
            check_wrong_checksum(get_test_data_path(path));
        else
            check_sample(get_test_data_path(path), row);
    }
    assert_true(checked > 0);
    free(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_samples_match_expected_values)};
    return RUN_IN_SCRATCH_DIRECTORY(tests);
}
