/* Applies the format variations of other writers and of text editors to a generated file. The links that are
 * read must not change. */
#include "tests/support/gauge_files.h"
#include "tests/support/mpi.h"

#include "core/files/lime.h"

#include <ctype.h>

enum { LIME_TYPE_OFFSET = 16, LIME_HEADER_BYTES = 144 };

static size_t count_reals(void)
{
    return (size_t)count_field_reals(&original.links);
}

static void assert_unchanged(void)
{
    assert_reads_as(&default_read_options, &original, 0, nullptr);
}

static void test_nersc_header_spellings_are_accepted(void **state)
{
    (void)state;
    static const char *const edits[][2] = {
        {"FLOATING_POINT", ""},
        {"FLOATING_POINT", "FLOATING_POINT = IEEE32\n"},
        {"CHECKSUM", "CHECKSUM = 0\n"},
        {"CHECKSUM", ""},
        {"PLAQUETTE", "PLAQUETTE = 0\n"},
        {"LINK_TRACE", "LINK_TRACE = 0.000000\n"},
        {"DATATYPE", "DATATYPE = \"4D_SU3_GAUGE_3x3\"\n"},
        {"DIMENSION_1", "DIMENSION_1 = 2\nDIMENSION_1 = 2\n# DIMENSION_1 = 8\n"},
        {"SEQUENCE_NUMBER", "ENSEMBLE_ID = \na.b = \"c = d\"\na.b = e\nno sign here\nX = END_HEADER\n"},
        {"BEGIN_HEADER", "\xef\xbb\xbf\n  BEGIN_HEADER \n\n"},
        {"END_HEADER", "\n\tEND_HEADER \t\r\n"},
        {"END_HEADER", "END_HEADER\n\n\r\n"},
    };
    for (int i = 0; i < COUNT_OF(edits); i++) {
        create_configuration("nersc", 3, 4);
        replace_line(edits[i][0], edits[i][1]);
        assert_unchanged();
        splice_file(get_file_size(), 0, "\n", 1);
        assert_unchanged();
    }
}

TEST(test_ildg_two_row_links_are_read)
{
    for (int real_bytes = 4; real_bytes <= 8; real_bytes += 4) {
        create_configuration("nersc", 3, real_bytes);
        const struct bytes full = load_bytes();
        const size_t body = get_nersc_body_offset();
        const size_t row_bytes = 6 * (size_t)real_bytes;
        const size_t link_count = count_reals() / 18;
        char xml[256];
        snprintf(xml, sizeof xml,
                 "<field>su3gauge</field><rows>2</rows><precision>%d</precision><lx>2</lx><ly>4</ly><lz>6</"
                 "lz><lt>4</lt>",
                 8 * real_bytes);
        FILE *file = fopen(CONFIGURATION, "we");
        assert_non_null(file);
        lime_put_text(file, "ildg-format", LIME_BEGINS_MESSAGE, xml);
        lime_put_header(file, "ildg-binary-data", LIME_ENDS_MESSAGE, (int64_t)(link_count * 2 * row_bytes));
        for (size_t link = 0; link < link_count; link++)
            fwrite(full.data + body + link * 3 * row_bytes, row_bytes, 2, file);
        fclose(file);
        free(full.data);
        original.format = "ildg";
        assert_reads_as(&default_read_options, &original, real_bytes == 4 ? 1e-6 : 1e-14, nullptr);
    }
}

/* With unit links on the first slice and a unit field at t = T, openQCD's plaquette is the periodic one plus
 * 1 / (2 T). A gauge transformation of the first slice makes that boundary open. */
static void write_schroedinger_file(bool is_open)
{
    gauge_file_free(&original);
    make_random_gauge_file(&original, small_lattice, 3, 7);
    struct field *links = &original.links;
    const struct matrix rotation = matrix_load(links, 0, DIR_X);
    field_set_unit(links);
    const int64_t middle = 2 * get_slice_volume(small_lattice);
    matrix_store(links, middle, DIR_X, rotation);
    write_configuration(&original, "openqcd", 8);
    const double header = 3 * (original.plaquette.mean + 0.5 / small_lattice.extent[DIR_T]);
    for (int mu = 0; is_open && mu < DIRECTIONS; mu++) {
        matrix_store(links, 0, mu, rotation);
        if (mu != DIR_T)
            matrix_store(links, lattice_step(small_lattice, (struct point){}, mu, -1).index, mu,
                         matrix_adjoint(rotation));
    }
    write_configuration(&original, "openqcd", 8);
    splice_file(16, sizeof header, &header, sizeof header);
}

TEST(test_openqcd_schroedinger_boundaries_are_detected_and_converted)
{
    for (int is_open = 0; is_open < 2; is_open++) {
        write_schroedinger_file(is_open);
        static const char *const next_formats[] = {"nersc", "ildg", "openqcd", "nersc"};
        for (int i = 0; i < COUNT_OF(next_formats); i++) {
            struct gauge_file file;
            struct error expected_error;
            /* Nearly unit links fit DDalphaAMG's order as well. */
            const struct gauge_reading reading = {.format = i ? next_formats[i - 1] : "openqcd"};
            ASSERT_OK(gauge_read(CONFIGURATION, &reading, &file, &error));
            assert_int_equal(file.boundary, is_open ? BOUNDARY_OPEN_SCHROEDINGER : BOUNDARY_SCHROEDINGER);
            assert_same_links(&file.links, &original.links, 0);
            assert_false(project_periodic_links(&file, &expected_error));
            assert_false(gauge_write("other", &(struct gauge_writing){"milc"}, &file, &expected_error));
            write_configuration(&file, next_formats[i], 8);
            gauge_file_free(&file);
        }
    }
    write_schroedinger_file(false);
    const double too_large = 3 * 1.2;
    splice_file(16, sizeof too_large, &too_large, sizeof too_large);
    assert_read_rejected(&(struct gauge_reading){.format = "openqcd"}, "plaquette");
}

TEST(test_schroedinger_boundaries_are_detected_when_time_is_split)
{
    for (int is_open = 0; is_open < 2; is_open++) {
        write_schroedinger_file(is_open);
        const json_t *info = expect_exit(0,
                                         "%s quarkmark-mpi gauge info " CONFIGURATION
                                         " --input-format openqcd --grid 1x1x1x2 --json",
                                         make_launcher(2).text)
                                 .json;
        assert_string_equal(json_string_value(json_object_get(info, "boundary")), is_open ? "open-SF" : "SF");
    }
}

/* Replaces every `from` in the header with `to`, and converts the header to lower case. */
static void rewrite_header(char from, const char *to)
{
    const struct bytes bytes = load_bytes();
    const size_t size = get_nersc_body_offset();
    char text[4096];
    char *end = text;
    for (size_t i = 0; i < size; i++)
        if (bytes.data[i] == from)
            end = stpcpy(end, to);
        else
            *end++ = (char)tolower(bytes.data[i]);
    splice_file(0, size, text, (size_t)(end - text));
    free(bytes.data);
}

static void test_edited_nersc_headers_are_accepted(void **state)
{
    (void)state;
    static const char *const edits[] = {"\n\r\n", "\n\r", "\n\n\n", "\n  \n",
                                        " ",      " \t",  "    ",   " \xc2\xa0"};
    for (int i = 0; i < COUNT_OF(edits); i++) {
        create_configuration("nersc", 3, 8);
        rewrite_header(edits[i][0], edits[i] + 1);
        assert_unchanged();
        struct gauge_file file;
        ASSERT_OK(gauge_read(CONFIGURATION, &default_read_options, &file, &error));
        assert_int_equal(file.checksum_check, CHECK_PASSED);
        assert_int_equal(file.plaquette_check, CHECK_PASSED);
        gauge_file_free(&file);
    }
}

static void test_nersc_is_read_in_either_byte_order(void **state)
{
    (void)state;
    for (int real_bytes = 4; real_bytes <= 8; real_bytes += 4) {
        create_configuration("nersc", 3, real_bytes);
        replace_text("BIG", "");
        assert_unchanged();
        swap_byte_order(get_nersc_body_offset(), count_reals(), (size_t)real_bytes);
        assert_unchanged();
        replace_line("FLOATING_POINT",
                     real_bytes == 4 ? "FLOATING_POINT = IEEE32LITTLE\n" : "FLOATING_POINT = IEEE64LITTLE\n");
        assert_unchanged();
    }
}

/* The lowest byte of the first number changes, which moves it by less than 2^-45. */
static void test_nersc_links_may_start_with_newline(void **state)
{
    (void)state;
    create_configuration("nersc", 3, 8);
    swap_byte_order(get_nersc_body_offset(), count_reals(), 8);
    replace_text("BIG", "LITTLE");
    replace_line("CHECKSUM", "");
    splice_file(get_nersc_body_offset(), 1, "\n", 1);
    splice_file(get_file_size(), 0, "\n", 1);
    assert_reads_as(&default_read_options, &original, 0x1p-45, nullptr);
}

static void test_nersc_two_row_links_are_read(void **state)
{
    (void)state;
    for (int colors = 2; colors <= 3; colors++) {
        create_configuration("nersc", colors, 8);
        const size_t body = get_nersc_body_offset();
        const size_t row = 16 * (size_t)colors;
        const struct bytes bytes = load_bytes();
        size_t kept = body;
        for (size_t link = body; link < bytes.size; link += row * (size_t)colors) {
            memmove(bytes.data + kept, bytes.data + link, row * (size_t)(colors - 1));
            kept += row * (size_t)(colors - 1);
        }
        uint32_t sum = 0;
        for (size_t i = body; i < kept; i += 4)
            sum += (uint32_t)get_unsigned((unsigned char *)bytes.data + i, 4, true);
        splice_file(0, bytes.size, bytes.data, kept);
        free(bytes.data);
        char line[64];
        snprintf(line, sizeof line, "CHECKSUM = %12x\n", sum);
        replace_line("CHECKSUM", line);
        replace_text(colors == 2 ? "_2x2" : "_3x3", "");
        assert_reads_as(&default_read_options, &original, 1e-15, nullptr);
    }
}

static void test_nersc_su2_labelled_su3_is_read(void **state)
{
    (void)state;
    create_configuration("nersc", 2, 8);
    replace_text("SU2_GAUGE_2x2", "SU3_GAUGE_3x3");
    assert_reads_as(&default_read_options, &original, 0, "those of SU(2)");
}

static void test_big_endian_binary_headers_are_read(void **state)
{
    (void)state;
    create_configuration("milc", 3, 4);
    swap_byte_order(0, 24 + count_reals(), 4);
    assert_unchanged();
    create_configuration("ddalphaamg", 3, 8);
    swap_byte_order(0, 4, 4);
    swap_byte_order(16, 1 + count_reals(), 8);
    assert_unchanged();
    create_configuration("vogt", 2, 4);
    swap_byte_order(0, 7, 2);
    swap_byte_order(14, count_reals(), 4);
    assert_unchanged();
}

static void test_vogt_su2_with_unset_second_rows_is_read(void **state)
{
    (void)state;
    create_configuration("vogt", 2, 8);
    const struct bytes bytes = load_bytes();
    for (size_t link = 14; link < bytes.size; link += 64)
        memset(bytes.data + link + 32, 0, 32);
    splice_file(0, bytes.size, bytes.data, bytes.size);
    free(bytes.data);
    assert_reads_as(&default_read_options, &original, 0, "second rows");
}

static void remove_record(const char *type)
{
    const size_t start = find_text_offset(type) - LIME_TYPE_OFFSET;
    const struct bytes bytes = load_bytes();
    const int64_t size = get_signed((unsigned char *)bytes.data + start + 8, 8, true);
    splice_file(start, LIME_HEADER_BYTES + (size_t)round_up(size, 8), "", 0);
    free(bytes.data);
}

/* Without a NUL, and with no flags. */
static void insert_record(size_t offset, const char *type, const char *text)
{
    struct bytes record = {};
    FILE *stream = open_memstream(&record.data, &record.size);
    lime_put_header(stream, type, 0, (int64_t)strlen(text));
    fputs(text, stream);
    lime_put_padding(stream, (int64_t)strlen(text));
    fclose(stream);
    splice_file(offset, 0, record.data, record.size);
    free(record.data);
}

static void test_lime_with_missing_records_is_read(void **state)
{
    (void)state;
    static const char *const types[] = {"ildg-data-lfn",     "scidac-private-file-xml",
                                        "scidac-file-xml",   "scidac-private-record-xml",
                                        "scidac-record-xml", "scidac-checksum"};
    for (int kind = 0; kind < 4; kind++) {
        create_configuration("ildg", 2 + kind % 2, 4 << kind / 2);
        for (int i = 0; i < COUNT_OF(types); i++) {
            remove_record(types[i]);
            assert_unchanged();
        }
        remove_record("ildg-format");
        assert_read_rejected(&default_read_options, "--lattice");
        assert_reads_as(&(struct gauge_reading){.lattice = &small_lattice}, &original, 0, nullptr);
        assert_read_rejected(&(struct gauge_reading){.lattice = &(struct lattice){{2, 4, 6, 5}}},
                             "check the lattice");
    }
}

static void test_lime_with_unusual_records_is_handled(void **state)
{
    (void)state;
    create_configuration("ildg", 3, 4);
    remove_record("ildg-format");
    insert_record(
        get_file_size(), "ildg-format",
        "\n<?xml a=\"unclosed><LX> 2 </LX>\r\n<ly>4</ly><lz\t>6</lz><lt>\n4\n</lt><precision>32</precision>");
    insert_record(0, "ranluxd-state", "123");
    assert_unchanged();
    splice_file(get_file_size(), 0, "\n", 1);
    assert_unchanged();
    splice_file(get_file_size() - 1, 1, "", 0);
    insert_record(get_file_size(), "unknown", "1");
    splice_file(get_file_size() - 7, 7, "", 0);
    assert_unchanged();
    insert_record(0, "xlf-info", "plaquette = 8.771744e+02\n trajectory nr = 3");
    assert_reads_as(&default_read_options, &original, 0, "plaquette is 877.1744");
}

static void test_lime_text_is_not_truncated(void **state)
{
    (void)state;
    const char *text = "<?xml version=\"1.0\"?>\n<run>\n  <beta>6.0</beta>\n</run>\n";
    create_configuration("scidac", 3, 8);
    remove_record("scidac-record-xml");
    insert_record(0, "scidac-record-xml", text);
    struct gauge_file file;
    ASSERT_OK(gauge_read(CONFIGURATION, &default_read_options, &file, &error));
    write_configuration(&file, "ildg", 0);
    assert_int_equal(find_text_offset(text),
                     find_text_offset("scidac-record-xml") - LIME_TYPE_OFFSET + LIME_HEADER_BYTES);
    gauge_file_free(&file);
}

static void test_little_endian_lime_is_read(void **state)
{
    (void)state;
    create_configuration("ildg", 3, 8);
    remove_record("scidac-checksum");
    swap_byte_order(find_text_offset("ildg-binary-data") - LIME_TYPE_OFFSET + LIME_HEADER_BYTES,
                    count_reals(), 8);
    assert_reads_as(&default_read_options, &original, 0, "little-endian");
}

static void test_unit_field_matches_openqcd_and_ddalphaamg(void **state)
{
    (void)state;
    create_configuration("openqcd", 3, 8);
    field_set_unit(&original.links);
    write_configuration(&original, "openqcd", 0);
    assert_read_rejected(&ignore_checksum_options, "--input-format");
    assert_reads_as(&(struct gauge_reading){.format = "openqcd"}, &original, 0, nullptr);
    struct gauge_file file;
    ASSERT_OK(
        gauge_read_header(CONFIGURATION, &(struct gauge_reading){.format = "ddalphaamg"}, &file, &error));
    assert_string_equal(lattice_name(file.links.lattice).text, "6x4x2x4");
    gauge_file_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_openqcd_schroedinger_boundaries_are_detected_and_converted),
        cmocka_unit_test(test_schroedinger_boundaries_are_detected_when_time_is_split),
        cmocka_unit_test(test_ildg_two_row_links_are_read),
        cmocka_unit_test(test_nersc_header_spellings_are_accepted),
        cmocka_unit_test(test_edited_nersc_headers_are_accepted),
        cmocka_unit_test(test_nersc_is_read_in_either_byte_order),
        cmocka_unit_test(test_nersc_links_may_start_with_newline),
        cmocka_unit_test(test_nersc_two_row_links_are_read),
        cmocka_unit_test(test_nersc_su2_labelled_su3_is_read),
        cmocka_unit_test(test_big_endian_binary_headers_are_read),
        cmocka_unit_test(test_vogt_su2_with_unset_second_rows_is_read),
        cmocka_unit_test(test_lime_with_missing_records_is_read),
        cmocka_unit_test(test_lime_with_unusual_records_is_handled),
        cmocka_unit_test(test_lime_text_is_not_truncated),
        cmocka_unit_test(test_little_endian_lime_is_read),
        cmocka_unit_test(test_unit_field_matches_openqcd_and_ddalphaamg),
    };
    return RUN_IN_SCRATCH_DIRECTORY(tests);
}
