#include "core/files/source.h"

#include "core/io/shared_file.h"
#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_to_read(struct error *error)
{
    return FAIL(error, CODE_BAD_INPUT, "cannot read it: %s", strerror(errno));
}

static bool read_locally(const struct source *source, int64_t offset, void *data, size_t size,
                         struct error *error)
{
    for (size_t done = 0; done < size;) {
        const ssize_t read_count =
            pread(source->descriptor, (char *)data + done, size - done, offset + (int64_t)done);
        if (read_count < 0)
            return fail_to_read(error);
        if (read_count == 0)
            return FAIL(error, CODE_BAD_INPUT, "the file shrank from %" PRId64 " bytes while it was read",
                        source->size);
        done += (size_t)read_count;
    }
    return true;
}

/* Call source_close after a failure too. */
static bool open_locally(const char *path, struct source *source, struct error *error)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    *source = (struct source){.path = path, .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0)
        return fail_to_read(error);
    if (S_ISDIR(status.st_mode))
        return FAIL(error, CODE_BAD_INPUT, "the path is a folder; name a gauge file in it");
    if (!S_ISREG(status.st_mode))
        return FAIL(error, CODE_BAD_INPUT,
                    "the path is a pipe or a device; save the data to a regular file first");
    source->size = status.st_size;
    if (source->size == 0)
        return FAIL(error, CODE_BAD_INPUT, "the file is empty");
    return read_locally(source, 0, source->start, (size_t)MIN(source->size, SOURCE_START_BYTES), error);
}

bool source_open(const char *path, struct source *source, struct error *error)
{
    *source = (struct source){.path = path, .descriptor = -1};
    if (!ON_FIRST_RANK(open_locally(path, source, error), error)) {
        source_close(source);
        return false;
    }
    comm_broadcast(&source->size, sizeof source->size);
    comm_broadcast(source->start, sizeof source->start);
    return true;
}

void source_close(struct source *source)
{
    if (source->descriptor >= 0)
        close(source->descriptor);
    source->descriptor = -1;
}

bool source_read(const struct source *source, int64_t offset, void *data, size_t size, struct error *error)
{
    if (comm_get_size() == 1)
        return read_locally(source, offset, data, size, error);
    if (!ON_FIRST_RANK(read_locally(source, offset, data, size, error), error))
        return false;
    comm_broadcast(data, (int64_t)size);
    return true;
}

/* On another node the path may name a different file, or none. */
static bool reopen_source(const struct source *source, struct source *local, struct error *error)
{
    return open_locally(source->path, local, error) &&
           ((local->size == source->size && memcmp(local->start, source->start, sizeof local->start) == 0) ||
            FAIL(error, CODE_BAD_INPUT, "the path is not the file that rank 0 reads"));
}

bool source_read_slices(const struct source *source, const struct slices *slices, struct error *error)
{
    [[gnu::cleanup(source_close)]] struct source local = {.descriptor = -1};
    const bool opened = comm_get_rank() == 0 || reopen_source(source, &local, error);
    if (!opened)
        append_text(error->message, sizeof error->message, "; every node must see the same file");
    return comm_reduce_status(opened, error) &&
           (transfer_slices(slices, (comm_get_rank() == 0 ? source : &local)->descriptor, false, error) ||
            FAIL_WITH_PREFIX(error, "cannot read it"));
}

char *source_read_text(const struct source *source, int64_t offset, int64_t size, struct error *error)
{
    char *text = allocate_zeroed((size_t)size + 1, 1, error);
    if (comm_reduce_status(text != nullptr, error) && source_read(source, offset, text, (size_t)size, error))
        return text;
    free(text);
    return nullptr;
}

bool source_require(const struct source *source, int64_t end, const char *subject, struct error *error)
{
    return end <= source->size ||
           FAIL(error, CODE_BAD_INPUT,
                "%s runs to byte %" PRId64 ", but the file ends after %" PRId64 "; copy it again", subject,
                end, source->size);
}

uint64_t get_unsigned(const unsigned char *bytes, int size, bool big_endian)
{
    uint64_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

int64_t get_signed(const unsigned char *bytes, int size, bool big_endian)
{
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((get_unsigned(bytes, size, big_endian) ^ sign) - sign);
}

void put_unsigned(FILE *stream, uint64_t value, int size, bool big_endian)
{
    for (int i = 0; i < size; i++)
        fputc((unsigned char)(value >> 8 * (big_endian ? size - 1 - i : i)), stream);
}

void put_padded(FILE *stream, const char *text, int size)
{
    for (int i = 0; i < size; i++)
        fputc(*text && i < size - 1 ? *text++ : '\0', stream);
}

static const char *skip_padding(const char *text)
{
    return text + strspn(text, " \t\r\n\"");
}

bool parse_header_integer(const char *text, int base, int64_t *value)
{
    char *end = nullptr;
    text = skip_padding(text);
    errno = 0;
    *value = strtoll(text, &end, base);
    return errno == 0 && end != text && !*skip_padding(end);
}

bool parse_header_real(const char *text, double *value)
{
    char *end = nullptr;
    text = skip_padding(text);
    *value = strtod(text, &end);
    return end != text && !*skip_padding(end);
}

bool parse_checksum_word(const char *text, uint32_t *word)
{
    int64_t value = 0;
    const bool parsed = parse_header_integer(text, 16, &value) && value >= 0 && value <= UINT32_MAX;
    *word = (uint32_t)value;
    return parsed;
}
