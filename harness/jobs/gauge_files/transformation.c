#include "harness/jobs/gauge_files/transformation.h"

#include "core/files/gauge_file.h"
#include "core/files/source.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct header_text {
    char text[512];
};

static struct header_text format_header(uint64_t input, const struct field *links)
{
    struct header_text header;
    const struct lattice global_lattice = get_global_lattice(links->lattice);
    const int *extent = global_lattice.extent;
    snprintf(header.text, sizeof header.text,
             "BEGIN_HEADER\nDATATYPE = 4D_SU%d_TRANSFORMATION_%dx%d\nDIMENSION_1 = %d\nDIMENSION_2 = %d\n"
             "DIMENSION_3 = %d\nDIMENSION_4 = %d\nFLOATING_POINT = IEEE64%s\nINPUT_FINGERPRINT = %016" PRIx64
             "\nOUTPUT_FINGERPRINT = %016" PRIx64 "\nEND_HEADER\n",
             links->colors, links->colors, links->colors, extent[0], extent[1], extent[2], extent[3],
             __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "LITTLE" : "BIG", input,
             compute_gauge_fingerprint(links));
    return header;
}

/* It is flushed here, so that little time lies between the output's new name and its own. */
bool transformation_stage(struct staged_file *file, const char *output, const struct field *g, uint64_t input,
                          const struct field *links, struct error *error)
{
    char path[PATH_MAX];
    const struct header_text header = format_header(input, links);
    const size_t length = strlen(header.text);
    return format_path(path, error, TRANSFORMATION_PATH, output) && shared_open(file, path, error) &&
           shared_write(file, 0, header.text, length, error) &&
           shared_write_field(file, (int64_t)length, g, error) &&
           ON_FIRST_RANK(fsync(file->descriptor) == 0 ||
                             FAIL(error, CODE_BAD_INPUT, "cannot write %s: %s", path, strerror(errno)),
                         error);
}

/* False unless the file is a transformation. source->start then holds its header, of at most 242 bytes. */
static bool read_header(const char *path, struct source *source)
{
    const bool opened = source_open(path, source, &(struct error){});
    source_close(source);
    return opened &&
           fnmatch("BEGIN_HEADER\nDATATYPE = 4D_SU?_TRANSFORMATION_*", (const char *)source->start, 0) == 0;
}

bool transformation_is_saved(const char *output, uint64_t input, const struct field *links)
{
    char path[PATH_MAX];
    struct source source;
    const struct header_text header = format_header(input, links);
    const size_t length = strlen(header.text);
    return format_path(path, &(struct error){}, TRANSFORMATION_PATH, output) && read_header(path, &source) &&
           source.size == (int64_t)length + get_global_field_bytes(links) / DIRECTIONS &&
           memcmp(source.start, header.text, length) == 0;
}

bool is_transformation_file(const char *path)
{
    struct source source;
    return read_header(path, &source);
}

bool is_stale_transformation(const char *path, const struct field *links)
{
    struct source source;
    if (!read_header(path, &source))
        return false;
    char expected[64];
    snprintf(expected, sizeof expected, "OUTPUT_FINGERPRINT = %016" PRIx64, compute_gauge_fingerprint(links));
    return !strstr((const char *)source.start, expected);
}
