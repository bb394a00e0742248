/* Writes a gauge file atomically. Its checksum and observables are those of the links as stored. */
#include "core/files/format.h"
#include "core/files/schroedinger.h"
#include "core/files/stale_metadata.h"
#include "core/files/survey.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/statvfs.h>

struct output {
    const struct gauge_format *format;
    struct storage storage;
    char *frame; /* the header, of storage.offset bytes, and then the trailer */
    size_t frame_size;
};

static void output_free(struct output *output)
{
    free(output->frame);
}

/* Sets the frame, and with it the offset of the body. */
static bool print_frame(struct output *output, const struct gauge_file *file, struct checksum checksum,
                        struct error *error)
{
    free(output->frame);
    output->frame = nullptr;
    const struct frame frame = {open_memstream(&output->frame, &output->frame_size), &output->storage,
                                checksum, file};
    if (!frame.stream)
        return OUT_OF_MEMORY(error);
    output->format->print_header(frame);
    output->storage.offset = ftell(frame.stream);
    if (output->format->print_trailer)
        output->format->print_trailer(frame);
    const bool intact = !ferror(frame.stream);
    return (fclose(frame.stream) == 0 && intact) || OUT_OF_MEMORY(error);
}

static const struct gauge_format *get_output_format(const struct gauge_writing *writing,
                                                    const struct gauge_file *file, struct error *error)
{
    const char *name = writing->format ? writing->format : file->format;
    return name ? find_gauge_format(name, error) : &nersc_format;
}

/* Chooses the format and storage. The offset of the body is set only by print_frame. */
static bool plan_output(const struct gauge_writing *writing, const struct gauge_file *file,
                        struct output *output, struct error *error)
{
    output->format = get_output_format(writing, file, error);
    if (!output->format)
        return false;
    if (is_schroedinger(file->boundary) && !output->format->holds_metadata &&
        output->format != &openqcd_format)
        return FAIL(
            error, CODE_BAD_INPUT,
            "%s files cannot name a Schroedinger-functional boundary; use --format openqcd, nersc or ildg",
            output->format->title);
    struct storage *storage = &output->storage;
    *storage = get_default_storage(output->format);
    storage->lattice = get_global_lattice(file->links.lattice);
    if (writing->real_bytes)
        storage->real_bytes = writing->real_bytes;
    if (storage->real_bytes != 4 && storage->real_bytes != 8)
        return FAIL(error, CODE_BAD_INPUT, "a stored number has 4 or 8 bytes, not %d", storage->real_bytes);
    return set_colors(storage, file->links.colors, error) &&
           check_format_supports(output->format, storage, error);
}

bool compute_gauge_output_size(const struct gauge_writing *writing, const struct gauge_file *file,
                               int64_t *bytes, struct error *error)
{
    [[gnu::cleanup(output_free)]] struct output output = {};
    const bool planned = plan_output(writing, file, &output, error) &&
                         comm_reduce_status(print_frame(&output, file, (struct checksum){}, error), error);
    *bytes = planned ? get_body_bytes(&output.storage) + (int64_t)output.frame_size : 0;
    return planned;
}

bool gauge_output_is_single(const struct gauge_writing *writing, const struct gauge_file *file)
{
    struct output output;
    struct error unused;
    return plan_output(writing, file, &output, &unused) && output.storage.real_bytes == 4;
}

bool gauge_output_keeps_metadata(const struct gauge_writing *writing, const struct gauge_file *file)
{
    struct error ignored;
    const struct gauge_format *format = get_output_format(writing, file, &ignored);
    return format && format->holds_metadata;
}

/* A replaced file occupies its space until the new one is complete. Some file systems report no size. */
static bool check_free_space(const struct staged_file *staged, const char *path, int64_t bytes,
                             struct error *error)
{
    struct statvfs disk;
    if (fstatvfs(staged->descriptor, &disk) != 0 || disk.f_blocks == 0)
        return true;
    const double available = (double)disk.f_bavail * (double)disk.f_frsize;
    return (double)bytes <= available ||
           FAIL(error, CODE_BAD_INPUT,
                "%s: the file needs %" PRId64
                " bytes, but the disk has space for %.0f; free some or write elsewhere",
                path, bytes, available);
}

bool gauge_check_output(const char *path, const struct gauge_writing *writing, const struct gauge_file *file,
                        struct error *error)
{
    int64_t bytes = 0;
    if (!compute_gauge_output_size(writing, file, &bytes, error))
        return FAIL_WITH_PREFIX(error, "%s", path);
    [[gnu::cleanup(shared_discard)]] struct staged_file staged = {};
    return shared_open(&staged, path, error) &&
           (writing->force || !path_exists(path) ||
            FAIL(error, CODE_BAD_INPUT, "%s: it exists; replace it with --force", path)) &&
           ON_FIRST_RANK(check_free_space(&staged, path, bytes, error), error);
}

void round_to_single(struct field *links)
{
    const int64_t reals = count_field_reals(links);
#pragma omp parallel for
    for (int64_t i = 0; i < reals; i++)
        links->data[i] = (float)links->data[i];
}

bool gauge_round_for_output(const struct gauge_writing *writing, struct gauge_file *file, struct error *error)
{
    struct output output;
    if (!plan_output(writing, file, &output, error))
        return false;
    if (output.storage.real_bytes == 4)
        round_to_single(&file->links);
    return true;
}

static bool write_frame(const struct staged_file *staged, const struct output *output, struct error *error)
{
    const int64_t header_size = output->storage.offset;
    return staged_write(staged, 0, output->frame, (size_t)header_size, error) &&
           staged_write(staged, header_size + get_body_bytes(&output->storage), output->frame + header_size,
                        output->frame_size - (size_t)header_size, error);
}

static void warn_of_lost_metadata(const struct gauge_format *format, struct gauge_file *file)
{
    char keys[MESSAGE_SIZE / 2] = "";
    for (int i = 0; format->keeps_entry && i < file->metadata.count; i++)
        if (!format->keeps_entry(&file->metadata, i))
            append_text(keys, sizeof keys, "%s%s", *keys ? ", " : "", file->metadata.entries[i].key);
    if (*keys)
        add_warning(file, "metadata left out, to suit other programs' %s readers: %s; --format ildg keeps it",
                    format->title, keys);
}

bool gauge_write(const char *path, const struct gauge_writing *writing, struct gauge_file *file,
                 struct error *error)
{
    metadata_keep_descriptive(&file->metadata);
    file->warning_count = 0;
    if (!gauge_check_output(path, writing, file, error))
        return false;
    [[gnu::cleanup(output_free)]] struct output output = {};
    struct checksum checksum = {};
    /* Links that gauge_read would reject are not written, so corrupt data never gets a valid checksum. */
    if (!gauge_round_for_output(writing, file, error) ||
        !(check_survey(survey_links(file), file, error) || FAIL_WITH_PREFIX(error, "not written")) ||
        !comm_reduce_status(update_stale_metadata(file, error), error) ||
        !plan_output(writing, file, &output, error) ||
        !comm_reduce_status(print_frame(&output, file, checksum, error), error))
        return FAIL_WITH_PREFIX(error, "%s", path);
    [[gnu::cleanup(shared_discard)]] struct staged_file staged = {};
    if (!shared_open(&staged, path, error))
        return false;
    staged.exclusive = !writing->force;
    if (!storage_save(&staged, &output.storage, &file->links, &checksum, error) ||
        !ON_FIRST_RANK(print_frame(&output, file, checksum, error) && write_frame(&staged, &output, error),
                       error) ||
        !shared_commit(&staged, error))
        return false;
    describe_storage(file, output.format, &output.storage);
    file->checksum_check = output.storage.checksum_kind == CHECKSUM_NONE ? CHECK_ABSENT : CHECK_PASSED;
    file->plaquette_check = output.format->holds_plaquette ? CHECK_PASSED : CHECK_ABSENT;
    warn_of_lost_metadata(output.format, file);
    return true;
}
