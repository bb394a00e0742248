#include "core/files/format.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

/* Formats with a magic number come first, since the others are detected only by plausible extents. */
static const struct gauge_format *const formats[] = {
    &nersc_format, &milc_format,    &ildg_format,       &scidac_format,
    &vogt_format,  &openqcd_format, &ddalphaamg_format,
};

const struct gauge_format *find_gauge_format(const char *name, struct error *error)
{
    for (int i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(name, formats[i]->name) == 0)
            return formats[i];
    set_error(error, CODE_BAD_INPUT, "there is no format \"%s\"; the formats are " GAUGE_FORMAT_NAMES, name);
    return nullptr;
}

/* Big-endian Nc, t, x, y, z, a plaquette, and full matrices of doubles. */
static bool is_hirep(const struct source *source)
{
    const double colors = (double)get_signed(source->start, 4, true);
    double bytes = DIRECTIONS * 2 * colors * colors * sizeof(double);
    for (size_t mu = 0; mu < DIRECTIONS; mu++)
        bytes *= (double)get_signed(source->start + 4 + 4 * mu, 4, true);
    return bytes > 0 && bytes + 28 == (double)source->size;
}

/* Describes a file of a known but unsupported type, or returns null. */
static const char *identify_unsupported(const struct source *source)
{
    static const struct {
        int offset;
        const char *magic, *description;
    } unsupported[] = {
        {0, "\x1f\x8b\x08", "compressed by gzip; unpack it first"},
        {0, "BZh", "compressed by bzip2; unpack it first"},
        {1, "7zXZ", "compressed by xz; unpack it first"},
        {0, "\x28\xb5\x2f\xfd", "compressed by zstd; unpack it first"},
        {0, "version https://git-lfs", "a Git LFS pointer; fetch the file with git lfs pull"},
        {180, "\x21\x43\x65\x87", "in FermiQCD's MDP format; convert it to one of " GAUGE_FORMAT_NAMES},
    };
    for (int i = 0; i < COUNT_OF(unsupported); i++)
        if (memcmp(source->start + unsupported[i].offset, unsupported[i].magic,
                   strlen(unsupported[i].magic)) == 0)
            return unsupported[i].description;
    return is_hirep(source) ? "in HiRep's format; convert it to one of " GAUGE_FORMAT_NAMES : nullptr;
}

const struct gauge_format *detect_gauge_format(const struct source *source, struct error *error)
{
    /* HiRep's header would pass for a big-endian DDalphaAMG one. */
    for (int i = 0; i < COUNT_OF(formats) && !is_hirep(source); i++)
        if (formats[i]->recognise(source))
            return formats[i];
    const char *description = identify_unsupported(source);
    return FAIL_WITH_NULL(error, CODE_BAD_INPUT, "the file is %s",
                          description ? description
                                      : "not a gauge file in any of the formats " GAUGE_FORMAT_NAMES);
}

struct storage get_default_storage(const struct gauge_format *format)
{
    return (struct storage){.colors = 3,
                            .rows = 3,
                            .real_bytes = format->only_real_bytes ? format->only_real_bytes : 8,
                            .big_endian = format->big_endian,
                            .order = format->order,
                            .checksum_kind = format->checksum_kind};
}

bool check_format_supports(const struct gauge_format *format, const struct storage *storage,
                           struct error *error)
{
    if (storage->colors != 3 && !format->holds_su2)
        return FAIL(error, CODE_BAD_INPUT, "%s files hold only SU(3), not SU(%d); use --format nersc or ildg",
                    format->title, storage->colors);
    if (format->only_real_bytes && storage->real_bytes != format->only_real_bytes)
        return FAIL(error, CODE_BAD_INPUT,
                    "%s files hold only %d-bit numbers, not %d-bit; leave out --output-precision, or use "
                    "--format nersc or ildg",
                    format->title, 8 * format->only_real_bytes, 8 * storage->real_bytes);
    if (format->needs_even_extents && !lattice_is_even(storage->lattice))
        return FAIL(error, CODE_BAD_INPUT, "%s files hold only even extents, not %s; use another format",
                    format->title, lattice_name(storage->lattice).text);
    return true;
}

bool set_colors(struct storage *storage, int64_t colors, struct error *error)
{
    if (colors != 2 && colors != 3)
        return FAIL(error, CODE_BAD_INPUT, "the group is SU(%" PRId64 "), but must be SU(2) or SU(3)",
                    colors);
    storage->colors = storage->rows = (int)colors;
    return true;
}

static int get_direction(char axis)
{
    return axis == 't' ? DIR_T : axis - 'x';
}

bool get_extents(const unsigned char *bytes, int size, const char *axes, struct storage *storage,
                 struct error *error)
{
    int64_t extent[DIRECTIONS] = {};
    for (; *axes; axes++, bytes += size)
        extent[get_direction(*axes)] = get_signed(bytes, size, storage->big_endian);
    return lattice_set_extents(extent, &storage->lattice, error);
}

void put_extents(FILE *stream, int size, const char *axes, const struct storage *storage)
{
    for (; *axes; axes++)
        put_unsigned(stream, (uint64_t)storage->lattice.extent[get_direction(*axes)], size,
                     storage->big_endian);
}

void put_entry(FILE *stream, struct metadata_entry entry)
{
    fprintf(stream, "%s = ", entry.key);
    for (const char *c = entry.value; *c; c++)
        fputc(iscntrl((unsigned char)*c) ? ' ' : *c, stream);
    fputc('\n', stream);
}

int64_t count_entry_bytes(struct metadata_entry entry)
{
    return (int64_t)(strlen(entry.key) + strlen(" = \n") + strlen(entry.value));
}

void add_warning(struct gauge_file *file, const char *format, ...)
{
    if (file->warning_count == MAX_GAUGE_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *warning = file->warnings[file->warning_count++];
    vsnprintf(warning, MESSAGE_SIZE, format, arguments);
    va_end(arguments);
    for (; *warning; warning++)
        if (iscntrl((unsigned char)*warning))
            *warning = ' ';
}

void describe_storage(struct gauge_file *file, const struct gauge_format *format,
                      const struct storage *storage)
{
    file->format = format->name;
    if (!file->links.data)
        file->links.lattice = storage->lattice;
    file->links.colors = storage->colors;
    file->real_bytes = storage->real_bytes;
    file->rows = storage->rows;
    file->big_endian = storage->big_endian;
}
