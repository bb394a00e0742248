/* make_seeds FORMAT DIRECTORY writes a small file for each group and precision that the format holds. */
#include "core/files/gauge_file.h"
#include "core/io/filesystem.h"
#include "core/random.h"

#include <stdio.h>

static bool write_seed(const char *directory, const struct gauge_writing *writing, int colors,
                       struct error *error)
{
    struct gauge_file file = {.links = make_gauge_field((struct lattice){{2, 2, 2, 2}}, colors)};
    int64_t bytes = 0;
    if (!compute_gauge_output_size(writing, &file, &bytes, error))
        return true;
    if (!field_allocate(&file.links, error))
        return false;
    field_randomize(&file.links, 1, PURPOSE_FIELD);
    char path[PATH_MAX];
    const bool written = format_path(path, error, "%s/su%d-%d", directory, colors, 8 * writing->real_bytes) &&
                         metadata_set(&file.metadata, "ENSEMBLE_LABEL", error, "seed") &&
                         metadata_set(&file.metadata, "xlf-info", error, "plaquette = 0.5") &&
                         gauge_write(path, writing, &file, error);
    gauge_file_free(&file);
    return written;
}

int main(int count, char **arguments)
{
    struct error error = {CODE_BAD_INPUT, "usage: make_seeds FORMAT FOLDER"};
    bool ok = count == 3 && make_directory(arguments[2], 0777, &error);
    for (int colors = 2; colors <= 3; colors++)
        for (int real_bytes = 4; real_bytes <= 8; real_bytes += 4)
            ok = ok && write_seed(arguments[2], &(struct gauge_writing){arguments[1], real_bytes, true},
                                  colors, &error);
    if (!ok)
        fprintf(stderr, "make_seeds: %s\n", error.message);
    return ok ? 0 : (int)error.status_code;
}
