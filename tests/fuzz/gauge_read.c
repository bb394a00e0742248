/* libFuzzer's target for the gauge file parsers. Any input is either rejected with a one-line message or
 * parsed, and a parsed field must round-trip. */
#include "core/files/gauge_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

/* Writing blocks on the disk, so only a subset of the inputs is written. */
enum { INPUTS_PER_WRITE = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_condition(bool condition, const char *description, const struct error *error)
{
    if (condition)
        return;
    fprintf(stderr, "%s: %s\n", description, error->message);
    abort();
}

static void write_and_read_back(struct gauge_file *file)
{
    struct error error = {};
    /* Only corrupt links, which --ignore-checksum accepts, may fail to be written. */
    if (!gauge_write("written", &(struct gauge_writing){.force = true}, file, &error)) {
        require_condition(strstr(error.message, "not written") != nullptr, "cannot write what was read",
                          &error);
        return;
    }
    struct gauge_file back;
    require_condition(gauge_read("written", &(struct gauge_reading){.format = file->format}, &back, &error),
                      "cannot read what was written", &error);
    require_condition(compute_gauge_fingerprint(&back.links) == compute_gauge_fingerprint(&file->links),
                      "the links changed", &error);
    gauge_file_free(&back);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {};
    const int descriptor = memfd_create("input", 0);
    require_condition(descriptor >= 0 && write(descriptor, data, size) == (ssize_t)size,
                      "cannot hold the input", &error);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);

    /* The options come from a hash, so that every byte of the input is a byte of the file. */
    const unsigned long choice = crc32(0, data, (uInt)size);
    const struct lattice seed_lattice = {{2, 2, 2, 2}};
    const struct gauge_reading reading = {.lattice = choice & 1 ? &seed_lattice : nullptr,
                                          .ignore_checksum = choice & 6};
    struct gauge_file file;
    if (gauge_read_header(path, &reading, &file, &error))
        gauge_file_free(&file);
    if (gauge_read(path, &reading, &file, &error)) {
        if (choice / 8 % INPUTS_PER_WRITE == 0)
            write_and_read_back(&file);
        gauge_file_free(&file);
    } else {
        require_condition(error.status_code == CODE_BAD_INPUT &&
                              strncmp(error.message, path, strlen(path)) == 0 && !strchr(error.message, '\n'),
                          "a refusal is not one line about the file", &error);
    }
    close(descriptor);
    return 0;
}
