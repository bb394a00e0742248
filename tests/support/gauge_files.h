/* Shared helpers of the gauge file tests. Each program runs in its own directory. */
#ifndef TESTS_SUPPORT_GAUGE_FILES_H
#define TESTS_SUPPORT_GAUGE_FILES_H

#include "core/files/gauge_file.h"
#include "core/io/filesystem.h"
#include "core/random.h"
#include "core/reference/matrix.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CONFIGURATION "conf"

static const char *const all_formats[] = {"nersc", "milc", "ildg", "scidac", "openqcd", "ddalphaamg", "vogt"};

static const struct lattice small_lattice = {{2, 4, 6, 4}};
static const struct gauge_reading default_read_options = {};
static const struct gauge_reading ignore_checksum_options = {.ignore_checksum = true};

/* The file that create_configuration last wrote. */
static struct gauge_file original;

static inline int finish_gauge_tests(void **state)
{
    gauge_file_free(&original);
    return leave_scratch_directory(state);
}

#define RUN_IN_SCRATCH_DIRECTORY(tests)                                                                      \
    cmocka_run_group_tests(tests, enter_scratch_directory, finish_gauge_tests)

static inline void assert_same_links(const struct field *a, const struct field *b, double tolerance)
{
    assert_true(is_same_lattice(a->lattice, b->lattice));
    assert_int_equal(a->colors, b->colors);
    for (int64_t i = 0; i < count_field_reals(a); i++)
        assert_close(a->data[i], b->data[i], tolerance);
}

static inline void make_random_gauge_file(struct gauge_file *file, struct lattice lattice, int colors,
                                          uint64_t seed)
{
    *file = (struct gauge_file){.links = make_gauge_field(lattice, colors)};
    ASSERT_OK(field_allocate(&file->links, &error));
    field_randomize(&file->links, seed, PURPOSE_FIELD);
}

static inline void scale_link(struct field *links, int64_t n, int mu, double factor)
{
    matrix_store(links, n, mu, matrix_add((struct matrix){}, factor, matrix_load(links, n, mu)));
}

static inline void write_configuration(struct gauge_file *file, const char *format, int real_bytes)
{
    ASSERT_OK(gauge_write(CONFIGURATION, &(struct gauge_writing){format, real_bytes, true}, file, &error));
}

static inline void create_configuration(const char *format, int colors, int real_bytes)
{
    gauge_file_free(&original);
    make_random_gauge_file(&original, small_lattice, colors, 7);
    write_configuration(&original, format, real_bytes);
}

/* A file's contents, for simulating other writers and corruption. */
struct bytes {
    char *data;
    size_t size;
};

static inline struct bytes load_bytes(void)
{
    struct bytes bytes = {};
    ASSERT_OK(bytes.data = read_file(CONFIGURATION, &bytes.size, &error));
    return bytes;
}

/* Replaces `removed` bytes at `offset` with `size` bytes of `data`. */
static inline void splice_file(size_t offset, size_t removed, const void *data, size_t size)
{
    const struct bytes bytes = load_bytes();
    assert_true(offset + removed <= bytes.size);
    FILE *stream = fopen(CONFIGURATION, "wbe");
    assert_non_null(stream);
    fwrite(bytes.data, 1, offset, stream);
    fwrite(data, 1, size, stream);
    fwrite(bytes.data + offset + removed, 1, bytes.size - offset - removed, stream);
    assert_int_equal(fclose(stream), 0);
    free(bytes.data);
}

static inline size_t get_file_size(void)
{
    const struct bytes bytes = load_bytes();
    free(bytes.data);
    return bytes.size;
}

static inline size_t find_text_offset(const char *text)
{
    const struct bytes bytes = load_bytes();
    const char *found = memmem(bytes.data, bytes.size, text, strlen(text));
    assert_non_null(found);
    const size_t offset = (size_t)(found - bytes.data);
    free(bytes.data);
    return offset;
}

static inline void replace_text(const char *old, const char *replacement)
{
    splice_file(find_text_offset(old), strlen(old), replacement, strlen(replacement));
}

/* Of a NERSC header: the line that starts with `key` becomes `text`. */
static inline void replace_line(const char *key, const char *text)
{
    const size_t offset = find_text_offset(key);
    const struct bytes bytes = load_bytes();
    splice_file(offset, strcspn(bytes.data + offset, "\n") + 1, text, strlen(text));
    free(bytes.data);
}

/* Reverses the bytes of each of `count` numbers. */
static inline void swap_byte_order(size_t offset, size_t count, size_t width)
{
    const struct bytes bytes = load_bytes();
    for (char *number = bytes.data + offset; number < bytes.data + offset + count * width; number += width)
        for (size_t i = 0; i < width / 2; i++) {
            const char byte = number[i];
            number[i] = number[width - 1 - i];
            number[width - 1 - i] = byte;
        }
    splice_file(0, bytes.size, bytes.data, bytes.size);
    free(bytes.data);
}

static inline size_t get_nersc_body_offset(void)
{
    return find_text_offset("END_HEADER\n") + strlen("END_HEADER\n");
}

/* `warning` is a substring of the first warning, or nullptr if no warning is expected. */
static inline void assert_reads_as(const struct gauge_reading *reading, const struct gauge_file *expected,
                                   double tolerance, const char *warning)
{
    struct gauge_file file;
    ASSERT_OK(gauge_read(CONFIGURATION, reading, &file, &error));
    assert_string_equal(file.format, expected->format);
    assert_same_links(&file.links, &expected->links, tolerance);
    assert_int_equal(file.warning_count > 0, warning != nullptr);
    if (warning)
        assert_contains(file.warnings[0], warning);
    gauge_file_free(&file);
}

static inline void assert_read_rejected(const struct gauge_reading *reading, const char *cause)
{
    struct gauge_file file;
    struct error error = {};
    if (gauge_read(CONFIGURATION, reading, &file, &error))
        fail_msg("accepted a file that should give \"%s\"", cause);
    assert_int_equal(error.status_code, CODE_BAD_INPUT);
    assert_memory_equal(error.message, CONFIGURATION ": ", strlen(CONFIGURATION ": "));
    assert_contains(error.message, cause);
}

#endif
