/* Corrupt and invalid files are rejected with the cause, and a failed write preserves the existing file. */
#include "tests/support/gauge_files.h"

#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { VOGT_BODY = 14, LINK_BYTES = 144 };

static void flip_bits(size_t offset, char bits)
{
    const struct bytes bytes = load_bytes();
    splice_file(offset, 1, &(char){(char)(bytes.data[offset] ^ bits)}, 1);
    free(bytes.data);
}

static void test_flipped_bit_fails_checksum(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        create_configuration(all_formats[i], 3, 4);
        size_t low_byte = 96;
        if (i != 1)
            low_byte = 3 + (i == 0 ? get_nersc_body_offset()
                                   : find_text_offset(i == 2 ? "ildg-binary" : "scidac-binary") + 128);
        flip_bits(low_byte + 4000, 1);
        assert_read_rejected(&default_read_options, ", but the links give ");
        assert_read_rejected(&default_read_options, "--ignore-checksum");
        assert_reads_as(&ignore_checksum_options, &original, 1e-7, "checksum is");
    }
}

static void test_corrupt_link_is_readable_but_not_writable(void **state)
{
    (void)state;
    create_configuration("milc", 3, 4);
    splice_file(96 + 72 * 5, 4, &(float){8}, 4);
    struct gauge_file file;
    ASSERT_OK(gauge_read(CONFIGURATION, &ignore_checksum_options, &file, &error));
    assert_contains(file.warnings[1], "1 of 768 links are not in SU(3); the y link at (1, 0, 0, 0)");
    struct error error;
    assert_false(gauge_write("other", &(struct gauge_writing){}, &file, &error));
    assert_contains(error.message, "other: not written");
    assert_int_not_equal(access("other", F_OK), 0);
    gauge_file_free(&file);
}

static void test_header_values_must_match_links(void **state)
{
    (void)state;
    char line[64];
    create_configuration("nersc", 3, 8);
    snprintf(line, sizeof line, "PLAQUETTE = %.6f\n", original.plaquette.mean);
    replace_line("PLAQUETTE", line);
    assert_reads_as(&default_read_options, &original, 0, nullptr);
    snprintf(line, sizeof line, "PLAQUETTE = %.6f\n", original.plaquette.mean + 2e-5);
    replace_line("PLAQUETTE", line);
    snprintf(line, sizeof line, "but the links give %.12g", original.plaquette.mean);
    assert_read_rejected(&default_read_options, line);
    assert_reads_as(&ignore_checksum_options, &original, 0, line);
    replace_line("PLAQUETTE", "PLAQUETTE = nan\n");
    assert_read_rejected(&default_read_options, "plaquette is nan");
    replace_line("PLAQUETTE", "");
    replace_line("LINK_TRACE", "LINK_TRACE = 0.5\n");
    assert_read_rejected(&default_read_options, "link trace is 0.5,");
}

/* g(n) g(n + mu)^+, whose plaquette is 1 only if every link has the correct index. */
static void make_pure_gauge(struct field *links)
{
    struct gauge_file random;
    make_random_gauge_file(&random, links->lattice, 3, 9);
    for (int64_t n = 0; n < lattice_volume(links->lattice); n++)
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            const int64_t next = lattice_step(links->lattice, lattice_point(links->lattice, n), mu, 1).index;
            matrix_store(links, n, mu,
                         matrix_product(matrix_load(&random.links, n, 0),
                                        matrix_adjoint(matrix_load(&random.links, next, 0))));
        }
    gauge_file_free(&random);
}

static void test_wrong_plaquette_prevents_order_detection_only_for_random_links(void **state)
{
    (void)state;
    static const char *const ambiguous_formats[] = {"openqcd", "ddalphaamg"};
    for (int i = 0; i < COUNT_OF(ambiguous_formats); i++) {
        create_configuration(ambiguous_formats[i], 3, 8);
        splice_file(16, 8, &(double){0.3}, 8);
        assert_read_rejected(&ignore_checksum_options, "--input-format");
        assert_reads_as(&(struct gauge_reading){.ignore_checksum = true, .format = ambiguous_formats[i]},
                        &original, 0, "plaquette is 0.1,");
        make_pure_gauge(&original.links);
        write_configuration(&original, ambiguous_formats[i], 0);
        splice_file(16, 8, &(double){0.3}, 8);
        assert_read_rejected(&default_read_options, "plaquette is 0.1, but the links give 1;");
        assert_reads_as(&ignore_checksum_options, &original, 0, "plaquette is 0.1,");
    }
}

static void test_truncated_files_are_rejected(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT_OF(all_formats); i++) {
        create_configuration(all_formats[i], 3, 0);
        for (size_t size = get_file_size() - 9; size > 0; size = size * 2 / 3) {
            assert_int_equal(truncate(CONFIGURATION, (off_t)size), 0);
            assert_read_rejected(&ignore_checksum_options, size > 2000 ? "but the file ends after" : "");
        }
    }
    assert_int_equal(truncate(CONFIGURATION, 0), 0);
    assert_read_rejected(&default_read_options, "empty");
}

static void test_links_must_be_finite_and_in_group(void **state)
{
    (void)state;
    const double invalid_values[] = {NAN, INFINITY, 1e300, 0.999};
    for (int i = 0; i < COUNT_OF(invalid_values); i++) {
        create_configuration("vogt", 3, 8);
        splice_file(get_file_size() - 8, 8, &invalid_values[i], 8);
        assert_read_rejected(&ignore_checksum_options, isfinite(invalid_values[i])
                                                           ? "not a gauge field: 1 of 768"
                                                           : "NaN or infinity in 1 of 768");
        assert_read_rejected(&ignore_checksum_options, "the z link at (1, 3, 5, 3)");
    }
    create_configuration("openqcd", 3, 8);
    splice_file(get_file_size() - 8, 8, &invalid_values[0], 8);
    assert_read_rejected(&ignore_checksum_options, "NaN");

    /* One zero link is no open boundary, and one sign no antiperiodic one. */
    for (int factor = -1; factor <= 0; factor++) {
        create_configuration("vogt", 3, 8);
        const int64_t n = lattice_volume(small_lattice) - get_slice_volume(small_lattice);
        scale_link(&original.links, n, DIR_T, factor);
        splice_file(VOGT_BODY + (size_t)n * 4 * LINK_BYTES, LINK_BYTES, field_at(&original.links, n, DIR_T),
                    LINK_BYTES);
        assert_read_rejected(&ignore_checksum_options, "not a gauge field");
    }
}

static void test_invalid_text_header_is_reported(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"nersc", "DIMENSION_1 = 2", "DIMENSION_1 = 2000000000", "extents run from 1 to 4096"},
        {"nersc", "DIMENSION_1 = 2", "DIMENSION_1 = -2", "the x extent is -2"},
        {"nersc", "DIMENSION_1 = 2", "DIMENSION_1 = 2.5", "DIMENSION_1 is 2.5"},
        {"nersc", "DIMENSION_1 = 2", "DIMENSION_1 = 2\ndimension_1 = 4", "both 2 and 4"},
        {"nersc", "DIMENSION_1 = 2", "", "DIMENSION_1 is missing"},
        {"nersc", "DIMENSION_4 = 4", "DIMENSION_4 = 2", "but the file holds 110592"},
        {"nersc", "2\nDIMENSION_2 = 4\nDIMENSION_3 = 6", "4096\nDIMENSION_2 = 4096\nDIMENSION_3 = 4096",
         "limit of 512^4"},
        {"nersc", "2\nDIMENSION_2 = 4\nDIMENSION_3 = 6\nDIMENSION_4 = 4",
         "192\nDIMENSION_2 = 192\nDIMENSION_3 = 192\nDIMENSION_4 = 384",
         "(1565515579392 bytes of links), but the file ends after 110592"},
        {"nersc", "_3x3", "_SMALL", "DATATYPE is 4D_SU3_GAUGE_SMALL"},
        {"nersc", "IEEE64BIG", "CRAY", "FLOATING_POINT is CRAY"},
        {"nersc", "IEEE64BIG", "IEEE64LITTLE", "links"},
        {"nersc", "CHECKSUM = ", "CHECKSUM = z", "hexadecimal"},
        {"nersc", "PLAQUETTE = ", "PLAQUETTE = about ", "must be a number"},
        {"nersc", "END_HEADER", "", "no END_HEADER"},
        {"nersc", "BEGIN_HEADER", "\x1f\x8b\x08", "gzip"},
        {"nersc", "BEGIN_HEADER", "Dear diary", "not a gauge file"},
        {"ildg", "su3gauge", "su4gauge", "SU(4)"},
        {"ildg", "su3gauge", "su3field", "<field> is su3field"},
        {"ildg", "<precision>64", "<precision>16", "<precision> is 16"},
        {"ildg", "<precision>64", "<precision>32", "takes 55296 bytes, but ildg-binary-data has 110592"},
        {"ildg", "<lx>2", "<lx>4", "says 4x4x6x4, but scidac-private-file-xml says 2x4x6x4"},
        {"ildg", "ildg-binary-data", "ildg-binary-else", "it has 0 records"},
        {"scidac", "<spacetime>4", "<spacetime>5", "5 dimensions"},
        {"scidac", "<volfmt>0", "<volfmt>2", "several parts"},
        {"scidac", "<dims>2 4", "<dims>2,4", "<dims> is 2,4 6 4"},
        {"scidac", "<suma>", "<sumx>", "<suma> is missing"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        create_configuration(cases[i][0], 3, 8);
        replace_text(cases[i][1], cases[i][2]);
        assert_read_rejected(&ignore_checksum_options, cases[i][3]);
    }
}

static void test_non_gauge_lime_fields_are_rejected(void **state)
{
    (void)state;
    create_configuration("scidac", 3, 8);
    const struct bytes bytes = load_bytes();
    splice_file(0, 0, bytes.data, bytes.size);
    free(bytes.data);
    assert_read_rejected(&ignore_checksum_options, "it has 2 records");
    create_configuration("scidac", 3, 8);
    replace_text("<dims>2", "<dims>8");
    replace_text("<datacount>4", "<datacount>1");
    assert_read_rejected(&ignore_checksum_options, "not a gauge field: <datacount> is 1");
}

static void test_invalid_binary_header_is_reported(void **state)
{
    (void)state;
    static const struct {
        const char *format;
        size_t offset;
        int32_t value;
        const char *cause;
    } cases[] = {
        {"milc", 0, 59354, "older than version 5"},
        {"milc", 84, 1, "site order is 1"},
        {"milc", 16, INT32_MIN, "the t extent is -2147483648"},
        {"openqcd", 0, 100000, "the t extent is 100000"},
        {"vogt", 0, 4 | 5 << 16, "SU(5)"},
        {"ildg", 296, 0x01020304, "should start at byte 296"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        create_configuration(cases[i].format, 3, 0);
        splice_file(cases[i].offset, 4, &cases[i].value, 4);
        assert_read_rejected(&ignore_checksum_options, cases[i].cause);
    }
}

static void test_options_must_match_file(void **state)
{
    (void)state;
    create_configuration("milc", 3, 4);
    assert_read_rejected(&(struct gauge_reading){.lattice = &(struct lattice){{4, 2, 6, 4}}},
                         "2x4x6x4, but --lattice says 4x2x6x4");
    assert_read_rejected(&(struct gauge_reading){.format = "nersc"}, "the file's format is MILC, not NERSC");
    assert_read_rejected(&(struct gauge_reading){.format = "hdf5"}, "no format \"hdf5\"");
}

static void test_only_regular_files_are_read(void **state)
{
    (void)state;
    remove(CONFIGURATION);
    assert_read_rejected(&default_read_options, "No such file");
    assert_int_equal(mkfifo(CONFIGURATION, 0600), 0);
    assert_read_rejected(&default_read_options, "pipe");
    remove(CONFIGURATION);
    assert_int_equal(mkdir(CONFIGURATION, 0700), 0);
    assert_read_rejected(&default_read_options, "folder");
    remove(CONFIGURATION);
}

static void assert_cannot_write(const char *path, struct gauge_writing writing, struct lattice lattice,
                                int colors, const char *cause)
{
    const struct gauge_file file = {.links = make_gauge_field(lattice, colors)};
    struct error error = {};
    assert_false(gauge_check_output(path, &writing, &file, &error));
    assert_int_equal(error.status_code, CODE_BAD_INPUT);
    assert_contains(error.message, path);
    assert_contains(error.message, cause);
}

static void test_output_is_validated_before_links_exist(void **state)
{
    (void)state;
    create_configuration("nersc", 3, 8);
    const struct gauge_writing original_limit = {};
    assert_cannot_write(CONFIGURATION, original_limit, small_lattice, 3, "--force");
    assert_cannot_write("absent/out", original_limit, small_lattice, 3, "No such file");
    assert_cannot_write(".", original_limit, small_lattice, 3, "not a regular file");
    assert_cannot_write("out", original_limit, (struct lattice){{512, 512, 512, 512}}, 3,
                        "the disk has space for");
    assert_cannot_write("out", (struct gauge_writing){.format = "milc"}, small_lattice, 2, "only SU(3)");
    assert_cannot_write("out", (struct gauge_writing){"milc", 8, false}, small_lattice, 3, "only 32-bit");
    assert_cannot_write("out", (struct gauge_writing){.format = "openqcd"}, (struct lattice){{2, 3, 2, 2}}, 3,
                        "only even");
}

/* RLIMIT_FSIZE simulates a disk that fills during the write. */
static void test_failed_write_preserves_existing_file(void **state)
{
    (void)state;
    create_configuration("milc", 3, 4);
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, before.rlim_max}), 0);
    struct error error = {};
    const bool written =
        gauge_write(CONFIGURATION, &(struct gauge_writing){"ildg", 8, true}, &original, &error);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_false(written);
    assert_contains(error.message, "File too large");
    assert_reads_as(&default_read_options, &original, 0, nullptr);
    glob_t temporaries;
    assert_int_equal(glob(".quarkmark*", 0, nullptr, &temporaries), GLOB_NOMATCH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_flipped_bit_fails_checksum),
        cmocka_unit_test(test_corrupt_link_is_readable_but_not_writable),
        cmocka_unit_test(test_header_values_must_match_links),
        cmocka_unit_test(test_wrong_plaquette_prevents_order_detection_only_for_random_links),
        cmocka_unit_test(test_truncated_files_are_rejected),
        cmocka_unit_test(test_links_must_be_finite_and_in_group),
        cmocka_unit_test(test_invalid_text_header_is_reported),
        cmocka_unit_test(test_non_gauge_lime_fields_are_rejected),
        cmocka_unit_test(test_invalid_binary_header_is_reported),
        cmocka_unit_test(test_options_must_match_file),
        cmocka_unit_test(test_only_regular_files_are_read),
        cmocka_unit_test(test_output_is_validated_before_links_exist),
        cmocka_unit_test(test_failed_write_preserves_existing_file),
    };
    return RUN_IN_SCRATCH_DIRECTORY(tests);
}
