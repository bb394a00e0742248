#include "harness/api/array.h"
#include "harness/api/call.h"
#include "harness/jobs/gauge_files/summary.h"

#include <stdlib.h>
#include <string.h>

struct qm_file {
    char path[PATH_MAX];
    struct gauge_file file;
};

static bool read_gauge_file(const char *path, const struct qm_reading *given, struct qm_file *file,
                            struct error *error)
{
    const int64_t extent[] = {given->extent[0], given->extent[1], given->extent[2], given->extent[3]};
    const bool stated = extent[0] || extent[1] || extent[2] || extent[3];
    struct lattice lattice = {};
    const struct gauge_reading reading = {stated ? &lattice : nullptr, given->ignore_checksum, given->format};
    return (!stated || lattice_set_extents(extent, &lattice, error)) &&
           format_path(file->path, error, "%s", path) && gauge_read(path, &reading, &file->file, error);
}

enum qm_status qm_file_read(const char *path, const struct qm_reading *reading, struct qm_file **file,
                            struct qm_error *error)
{
    struct call call = call_begin();
    struct qm_file *new_file = allocate_zeroed(1, sizeof *new_file, &call.error);
    const bool read =
        new_file && REQUIRE_POINTER(file, &call.error) && REQUIRE_POINTER(path, &call.error) &&
        read_gauge_file(path, reading ? reading : &(struct qm_reading){}, new_file, &call.error);
    if (file)
        *file = read ? new_file : nullptr;
    if (!read)
        free(new_file);
    return call_end(&call, read, error);
}

void qm_file_free(struct qm_file *file)
{
    if (file)
        gauge_file_free(&file->file);
    free(file);
}

struct qm_lattice qm_file_lattice(const struct qm_file *file)
{
    struct qm_lattice lattice = {{}, 0};
    if (file) {
        memcpy(lattice.extent, file->file.links.lattice.extent, sizeof lattice.extent);
        lattice.colors = file->file.links.colors;
    }
    return lattice;
}

static bool check_shape(const struct qm_file *file, const struct field *shape, struct error *error)
{
    const struct field *links = &file->file.links;
    return (is_same_lattice(links->lattice, shape->lattice) && links->colors == shape->colors) ||
           FAIL(error, CODE_BAD_INPUT, "%s holds %s on %s, but the array is for %s on %s", file->path,
                get_group_name(links->colors), lattice_name(links->lattice).text,
                get_group_name(shape->colors), lattice_name(shape->lattice).text);
}

enum qm_status qm_file_links(const struct qm_file *file, const struct qm_lattice *lattice,
                             const struct qm_array *links, struct qm_error *error)
{
    struct call call = call_begin();
    struct field shape;
    struct view view;
    const bool ok = REQUIRE_POINTER(file, &call.error) && make_links_field(lattice, &shape, &call.error) &&
                    check_shape(file, &shape, &call.error) &&
                    view_make(&view, "links", links, &shape, &call.error);
    if (ok)
        view_store(&view, &file->file.links);
    return call_end(&call, ok, error);
}

enum qm_status qm_file_describe(const struct qm_file *file, char **json, struct qm_error *error)
{
    struct call call = call_begin();
    json_auto_t *document = REQUIRE_POINTER(file, &call.error) && REQUIRE_POINTER(json, &call.error)
                                ? gauge_file_to_json(file->path, &file->file)
                                : nullptr;
    const bool described =
        document && ((*json = json_dumps(document, JSON_INDENT(1))) || OUT_OF_MEMORY(&call.error));
    return call_end(&call, described, error);
}

static bool add_metadata(const char *lines, struct metadata *metadata, struct error *error)
{
    [[gnu::cleanup(metadata_free)]] struct metadata given = {};
    bool added = metadata_parse(&given, lines, error);
    for (int i = 0; added && i < given.count; i++)
        added = metadata_set(metadata, given.entries[i].key, error, "%s", given.entries[i].value);
    return added;
}

static bool write_gauge_file(const char *path, const struct qm_writing *given, struct gauge_file *file,
                             struct error *error)
{
    const struct qm_writing *options = given ? given : &(struct qm_writing){};
    const struct gauge_writing writing = {options->format, (int)options->precision, options->force};
    return REQUIRE_POINTER(path, error) && add_metadata(options->metadata, &file->metadata, error) &&
           gauge_write_and_reload(path, &writing, file, error);
}

enum qm_status qm_file_write(const char *path, const struct qm_writing *writing,
                             const struct qm_lattice *lattice, const struct qm_array *links,
                             struct qm_error *error)
{
    struct call call = call_begin();
    [[gnu::cleanup(gauge_file_free)]] struct gauge_file file = {};
    struct view view;
    const bool written = make_links_field(lattice, &file.links, &call.error) &&
                         view_make(&view, "links", links, &file.links, &call.error) &&
                         view_load(&view, &file.links, &call.error) &&
                         write_gauge_file(path, writing, &file, &call.error);
    return call_end(&call, written, error);
}

enum qm_status qm_file_convert(struct qm_file *file, const char *path, const struct qm_writing *writing,
                               struct qm_error *error)
{
    struct call call = call_begin();
    const bool written = REQUIRE_POINTER(file, &call.error) &&
                         write_gauge_file(path, writing, &file->file, &call.error) &&
                         format_path(file->path, &call.error, "%s", path);
    return call_end(&call, written, error);
}
