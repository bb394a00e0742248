/* Round trips of links, header values and metadata, on seeded random lattices. */
#include "tests/support/gauge_files.h"

#include <omp.h>

static bool is_one_of(const char *format, const char *names)
{
    return strstr(names, format) != nullptr;
}

static void assert_reference_observables(const struct gauge_file *file)
{
    const struct plaquette plaquette = compute_reference_plaquette(&file->links);
    assert_close(file->plaquette.mean, plaquette.mean, 1e-15);
    assert_close(file->plaquette.spatial, plaquette.spatial, 1e-15);
    assert_close(file->plaquette.temporal, plaquette.temporal, 1e-15);
    assert_close(file->link_trace, compute_reference_link_trace(&file->links), 1e-15);
    assert_close(cabs(file->polyakov - compute_reference_polyakov(&file->links)), 0, 1e-15);
}

static void check_round_trip(const char *format, uint64_t seed)
{
    uint32_t words[4];
    draw_random_words((struct draw){.seed = seed}, words);
    struct lattice lattice = {};
    for (int mu = 0; mu < DIRECTIONS; mu++)
        lattice.extent[mu] =
            is_one_of(format, "openqcd") ? 2 + 2 * (int)(words[mu] % 3) : 1 + (int)(words[mu] % 6);
    const bool su3_only = is_one_of(format, "milc openqcd ddalphaamg");
    const struct gauge_writing writing = {format, su3_only ? 0 : 4 << (seed / 2 % 2), true};
    struct gauge_file file;
    make_random_gauge_file(&file, lattice, su3_only ? 3 : 2 + (int)(seed % 2), seed);

    int64_t expected_bytes = 0;
    ASSERT_OK(compute_gauge_output_size(&writing, &file, &expected_bytes, &error));
    ASSERT_OK(gauge_round_for_output(&writing, &file, &error));
    const uint64_t fingerprint = compute_gauge_fingerprint(&file.links);
    ASSERT_OK(gauge_write(CONFIGURATION, &writing, &file, &error));
    assert_int_equal(get_file_size(), expected_bytes);

    struct gauge_file reloaded;
    ASSERT_OK(gauge_read(CONFIGURATION, &default_read_options, &reloaded, &error));
    assert_string_equal(reloaded.format, format);
    assert_same_links(&reloaded.links, &file.links, 0);
    assert_int_equal(compute_gauge_fingerprint(&reloaded.links), fingerprint);
    assert_int_equal(reloaded.real_bytes, file.real_bytes);
    assert_int_equal(reloaded.checksum_check, file.checksum_check);
    assert_int_equal(reloaded.plaquette_check, file.plaquette_check);
    assert_reference_observables(&reloaded);
    gauge_file_free(&reloaded);

    make_random_gauge_file(&reloaded, lattice, file.links.colors, seed);
    assert_same_links(&reloaded.links, &file.links, file.real_bytes == 4 ? 0x1p-25 : 0);
    gauge_file_free(&reloaded);
    gauge_file_free(&file);
}

static void test_random_fields_round_trip(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT_OF(all_formats); i++)
        for (uint64_t seed = 0; seed < 12; seed++)
            check_round_trip(all_formats[i], 100 * (uint64_t)i + seed);
}

/* The lattice spans several chunks and several blocks. */
static void test_result_is_independent_of_thread_count(void **state)
{
    (void)state;
    const int threads = omp_get_max_threads();
    struct gauge_file file;
    make_random_gauge_file(&file, (struct lattice){{6, 10, 8, 6}}, 3, 1);
    for (int i = 0; i < COUNT_OF(all_formats); i++) {
        omp_set_num_threads(1);
        write_configuration(&file, all_formats[i], 0);
        omp_set_num_threads(3);
        struct gauge_file reloaded;
        ASSERT_OK(gauge_read(CONFIGURATION, &default_read_options, &reloaded, &error));
        assert_close(reloaded.plaquette.mean, file.plaquette.mean, 0);
        assert_close(cabs(reloaded.polyakov - file.polyakov), 0, 0);
        const struct bytes first = load_bytes();
        write_configuration(&reloaded, nullptr, 0);
        const struct bytes second = load_bytes();
        assert_int_equal(first.size, second.size);
        assert_memory_equal(first.data, second.data, first.size);
        free(first.data);
        free(second.data);
        gauge_file_free(&reloaded);
    }
    omp_set_num_threads(threads);
    gauge_file_free(&file);
}

static void test_large_slices_match_reference(void **state)
{
    (void)state;
    struct gauge_file file;
    make_random_gauge_file(&file, (struct lattice){{35, 33, 31, 2}}, 2, 1);
    write_configuration(&file, "vogt", 4);
    assert_reference_observables(&file);
    gauge_file_free(&file);
}

/* A round trip cannot detect a permutation of the axes, so one link is checked at the offset that the format
 * specifies. */
static void test_link_offsets_match_format(void **state)
{
    (void)state;
    enum { X = 1, Y = 2, Z = 4, T = 2, LX = 2, LY = 4, LZ = 6, LT = 8 };
    enum { NATURAL = X + LX * (Y + LY * (Z + LZ * T)), Z_FASTEST = Z + LZ * (Y + LY * (X + LX * T)) };
    static const struct {
        const char *format;
        size_t header_bytes, x_link, start_bytes;
        const char *start;
    } cases[] = {
        {"openqcd", 24, 8 * (Z_FASTEST / 2) + 2, 16, "\x08\0\0\0\x02\0\0\0\x04\0\0\0\x06\0\0\0"},
        {"ddalphaamg", 24, 4 * NATURAL + 3, 16, "\x08\0\0\0\x06\0\0\0\x04\0\0\0\x02\0\0\0"},
        {"vogt", 14, 4 * Z_FASTEST + 1, 14, "\x04\0\x03\0\x08\0\x02\0\x04\0\x06\0\x08\0"},
    };
    struct gauge_file file;
    make_random_gauge_file(&file, (struct lattice){{LX, LY, LZ, LT}}, 3, 2);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_configuration(&file, cases[i].format, 0);
        const struct bytes bytes = load_bytes();
        assert_memory_equal(bytes.data, cases[i].start, cases[i].start_bytes);
        assert_memory_equal(bytes.data + cases[i].header_bytes + 144 * cases[i].x_link,
                            field_at(&file.links, NATURAL, DIR_X), 144);
        free(bytes.data);
    }
    gauge_file_free(&file);
}

static void test_conversion_preserves_boundaries(void **state)
{
    (void)state;
    const int64_t slice = get_slice_volume(small_lattice);
    for (enum time_boundary kind = BOUNDARY_OPEN; kind <= BOUNDARY_FIXED; kind++) {
        struct gauge_file file;
        make_random_gauge_file(&file, small_lattice, 3, 3);
        for (int64_t n = 0; n < slice; n++) {
            if (kind != BOUNDARY_FIXED)
                scale_link(&file.links, lattice_volume(small_lattice) - 1 - n, DIR_T,
                           kind == BOUNDARY_OPEN ? 0 : -1);
            for (int mu = 0; kind == BOUNDARY_FIXED && mu < DIR_T; mu++)
                matrix_store(&file.links, n, mu, matrix_add((struct matrix){}, 0.9, matrix_unit(3)));
        }
        for (int i = 0; i < COUNT_OF(all_formats); i++) {
            write_configuration(&file, all_formats[i], 0);
            assert_int_equal(file.boundary, kind);
            assert_reads_as(&default_read_options, &file, 0,
                            kind == BOUNDARY_FIXED ? "fixed boundary" : nullptr);
        }
        struct error error;
        assert_false(field_project(&file.links, &error));
        gauge_file_free(&file);
    }
}

static void test_conversion_preserves_metadata(void **state)
{
    (void)state;
    static const char *const chain[] = {"nersc", "ildg", "scidac", "nersc"};
    struct gauge_file file;
    make_random_gauge_file(&file, small_lattice, 3, 4);
    ASSERT_OK(metadata_set(&file.metadata, "SEQUENCE_NUMBER", &error, "%d", 1200));
    ASSERT_OK(metadata_set(&file.metadata, "method", &error, "replaced"));
    ASSERT_OK(metadata_set(&file.metadata, "METHOD", &error, "<or> omega = 1.7\nEND_HEADER\n& more"));
    ASSERT_OK(metadata_set(&file.metadata, "gauge.nersc_checksum", &error, "stale"));
    for (int i = 0; i < COUNT_OF(chain); i++) {
        assert_true(gauge_output_keeps_metadata(&(struct gauge_writing){.format = chain[i]}, &file));
        write_configuration(&file, chain[i], 0);
        gauge_file_free(&file);
        ASSERT_OK(gauge_read(CONFIGURATION, &default_read_options, &file, &error));
        assert_string_equal(metadata_get(&file.metadata, "sequence_number"), "1200");
        assert_string_equal(metadata_get(&file.metadata, "method"), "<or> omega = 1.7 END_HEADER & more");
        assert_null(metadata_get(&file.metadata, "gauge.nersc_checksum"));
        assert_null(metadata_get(&file.metadata, "CHECKSUM"));
    }
    assert_false(gauge_output_keeps_metadata(&(struct gauge_writing){.format = "openqcd"}, &file));
    gauge_file_free(&file);
}

static void test_nersc_headers_are_compatible_with_other_readers(void **state)
{
    (void)state;
    struct gauge_file file;
    make_random_gauge_file(&file, small_lattice, 3, 5);
    ASSERT_OK(metadata_set(&file.metadata, "ENSEMBLE_ID", &error, "kept"));
    ASSERT_OK(metadata_set(&file.metadata, "long", &error, "%0200d", 0));
    for (int i = 0; i < 40; i++) {
        char key[32];
        snprintf(key, sizeof key, "key%d", i);
        ASSERT_OK(metadata_set(&file.metadata, key, &error, "value"));
    }
    write_configuration(&file, "nersc", 0);
    assert_contains(file.warnings[0], "long, key0, ");
    assert_true(find_text_offset("ENSEMBLE_ID = kept\n") < find_text_offset("key39 = value\n"));
    const struct bytes bytes = load_bytes();
    int lines = 0;
    for (const char *line = bytes.data; strncmp(line, "END_HEADER", 10) != 0;
         line = strchr(line, '\n') + 1, lines++)
        assert_in_range(strcspn(line, "\n"), 1, 126);
    assert_int_equal(lines, 1 + 48);
    free(bytes.data);
    gauge_file_free(&file);
}

static void test_fingerprint_distinguishes_fields(void **state)
{
    (void)state;
    struct gauge_file file;
    make_random_gauge_file(&file, small_lattice, 3, 6);
    const uint64_t before = compute_gauge_fingerprint(&file.links);
    const struct matrix first = matrix_load(&file.links, 0, DIR_X);
    matrix_store(&file.links, 0, DIR_X, matrix_load(&file.links, 9, DIR_X));
    matrix_store(&file.links, 9, DIR_X, first);
    const uint64_t exchanged = compute_gauge_fingerprint(&file.links);
    assert_int_not_equal(exchanged, before);
    file.links.data[5] = nextafter(file.links.data[5], 2);
    assert_int_not_equal(compute_gauge_fingerprint(&file.links), exchanged);

    /* Records store fingerprints, so the hash function must not change. */
    field_set_unit(&file.links);
    assert_int_equal(compute_gauge_fingerprint(&file.links), UINT64_C(0xcaa5e2393f09cffa));
    gauge_file_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_fields_round_trip),
        cmocka_unit_test(test_result_is_independent_of_thread_count),
        cmocka_unit_test(test_large_slices_match_reference),
        cmocka_unit_test(test_link_offsets_match_format),
        cmocka_unit_test(test_conversion_preserves_boundaries),
        cmocka_unit_test(test_conversion_preserves_metadata),
        cmocka_unit_test(test_nersc_headers_are_compatible_with_other_readers),
        cmocka_unit_test(test_fingerprint_distinguishes_fields),
    };
    return RUN_IN_SCRATCH_DIRECTORY(tests);
}
