#include "harness/jobs/gauge_files/outputs.h"

#include "core/files/stale_metadata.h"
#include "harness/cases.h"
#include "harness/jobs/gauge_files/transformation.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool get_output_path(const struct output_config *config, int index, char path[PATH_MAX], struct error *error)
{
    return config->directory
               ? format_path(path, error, "%s/%s", config->directory, basename(config->inputs[index]))
               : format_path(path, error, "%s", config->output ? config->output : "");
}

static int compare_basenames(const void *a, const void *b)
{
    return strcmp(basename(*(const char *const *)a), basename(*(const char *const *)b));
}

static bool check_distinct_names(const struct output_config *config, struct error *error)
{
    AUTO_FREE const char **sorted = allocate_zeroed((size_t)config->input_count, sizeof *sorted, error);
    if (!sorted)
        return false;
    memcpy(sorted, config->inputs, (size_t)config->input_count * sizeof *sorted);
    qsort(sorted, (size_t)config->input_count, sizeof *sorted, compare_basenames);
    for (int i = 1; i < config->input_count; i++)
        if (compare_basenames(&sorted[i - 1], &sorted[i]) == 0)
            return FAIL(error, CODE_BAD_INPUT,
                        "%s and %s would both be written to %s/%s: give them different directories",
                        sorted[i - 1], sorted[i], config->directory, basename(sorted[i]));
    return true;
}

bool is_side_file(const char *path)
{
    return is_transformation_file(path) || is_provenance_file(path);
}

static bool check_side_file(const char *path, bool is_own, bool force, struct error *error)
{
    if (!path_exists(path) || is_own)
        return true;
    if (may_be_gauge_file(path) && !is_transformation_file(path))
        return FAIL(error, CODE_BAD_INPUT,
                    "%s may be a gauge file, so it is not replaced; choose another OUT", path);
    return force || FAIL(error, CODE_BAD_INPUT, "%s: it exists; replace it with --force", path);
}

static bool check_side_files(const struct output_config *config, const char *output,
                             const struct gauge_file *input, struct error *error)
{
    char path[PATH_MAX];
    const bool force = config->writing.force;
    if (config->save_transformation &&
        !(format_path(path, error, TRANSFORMATION_PATH, output) &&
          check_side_file(path, config->resume && is_transformation_file(path), force, error)))
        return false;
    return gauge_output_keeps_metadata(&config->writing, input) ||
           (format_path(path, error, "%s%s", output, config->provenance_format->suffix) &&
            check_side_file(path, is_provenance_file(path), force, error) &&
            format_path(path, error, "%s%s" PENDING_SUFFIX, output, config->provenance_format->suffix) &&
            check_side_file(path, is_provenance_file(path), force, error));
}

/* Adds the bytes that the output will newly take. */
static bool check_output(const struct output_config *config, const struct request *request, int index,
                         int64_t *bytes, struct error *error)
{
    char path[PATH_MAX];
    [[gnu::cleanup(gauge_file_free)]] struct gauge_file header = {};
    const struct gauge_reading reading = get_requested_reading(request);
    if (!get_output_path(config, index, path, error))
        return false;
    if (!gauge_read_header(config->inputs[index], &reading, &header, error))
        return config->directory != nullptr;
    struct gauge_writing writing = config->writing;
    writing.force |= config->resume;
    int64_t size = 0;
    /* A format that cannot hold this one file is that file's failure. */
    const bool sized = compute_gauge_output_size(&writing, &header, &size, error);
    if (!path_exists(path))
        *bytes += size + (config->save_transformation ? get_field_bytes(&header.links) / DIRECTIONS : 0);
    return (!sized && config->directory) || (gauge_check_output(path, &writing, &header, error) &&
                                             check_side_files(config, path, &header, error));
}

static bool check_free_space(const char *directory, int64_t bytes, struct error *error)
{
    struct statvfs disk;
    if (statvfs(directory, &disk) != 0 || disk.f_blocks == 0)
        return true;
    const double free_bytes = (double)disk.f_bavail * (double)disk.f_frsize;
    return (double)bytes <= free_bytes ||
           FAIL(error, CODE_BAD_INPUT, "the outputs need %.3g GB, but %s has %.3g GB free",
                (double)bytes / 1e9, directory, free_bytes / 1e9);
}

bool check_outputs(const struct output_config *config, const struct request *request, struct error *error)
{
    if (!config->directory && !config->output)
        return true;
    if (config->directory && !(check_distinct_names(config, error) &&
                               ON_FIRST_RANK(make_directory(config->directory, ACCESSPERMS, error), error)))
        return false;
    int64_t bytes = 0;
    for (int i = 0; i < config->input_count; i++)
        if (!check_output(config, request, i, &bytes, error))
            return false;
    return !config->directory || ON_FIRST_RANK(check_free_space(config->directory, bytes, error), error);
}

static bool is_path_in_use(const char *path)
{
    char side_path[PATH_MAX];
    return path_exists(path) ||
           (format_path(side_path, &(struct error){}, TRANSFORMATION_PATH, path) && path_exists(side_path));
}

/* OUTPUT.SUFFIX, or with a number after it if that is taken. */
static bool find_unused_path(const char *output, const char *suffix, char path[PATH_MAX], struct error *error)
{
    bool fits = format_path(path, error, "%s.%s", output, suffix);
    for (int number = 2; fits && is_path_in_use(path); number++)
        fits = format_path(path, error, "%s.%s.%d", output, suffix, number);
    return fits;
}

static const char *get_output_format(const struct output_config *config, const struct gauge_file *input)
{
    return config->writing.format ? config->writing.format : input->format;
}

/* Some files can be read only when their format is named. */
static bool read_existing_output(const struct gauge_output *output, const struct gauge_file *input,
                                 struct gauge_file *file, struct error *error)
{
    const struct gauge_reading any = {.ignore_checksum = true};
    const struct gauge_reading named = {.ignore_checksum = true,
                                        .format = get_output_format(output->config, input)};
    return gauge_read(output->path, &any, file, error) ||
           gauge_read(output->path, &named, file, &(struct error){});
}

/* Only a series knows that a damaged file is at the path of its own output. A single OUT may be the second
 * match of a pattern. */
static bool check_unrelated_file(struct gauge_output *output, bool damaged, struct error *error)
{
    output->existing = EXISTING_DAMAGED;
    return (damaged && output->config->resume && output->config->directory) ||
           FAIL(error, CODE_BAD_INPUT, "%s is a gauge file that %s made from %s, so it is not replaced; %s",
                output->path, damaged ? "cannot be verified and may not have been" : "was not", output->input,
                output->config->directory ? "move it away" : "a series takes --output-dir");
}

bool check_existing_output(struct gauge_output *output, const struct gauge_file *input,
                           output_verifier *verify, void *context, struct error *error)
{
    const struct output_config *config = output->config;
    const struct provenance *requested = &output->provenance;
    output->existing = path_exists(output->path) ? EXISTING_REPLACEABLE : EXISTING_NONE;
    if (output->existing == EXISTING_NONE)
        return true;
    const bool in_place = IS_TRUE_ON_FIRST_RANK(is_same_file(output->input, output->path));
    struct gauge_file file;
    if (!read_existing_output(output, input, &file, error)) {
        if (error->status_code != CODE_BAD_INPUT)
            return false;
        if (!in_place && may_be_gauge_file(output->path))
            return check_unrelated_file(output, true, error);
        return config->writing.force ||
               FAIL(error, CODE_BAD_INPUT, "%s: it exists; replace it with --force", output->path);
    }
    provenance_recover(config->provenance_format, output->path, &file);
    struct provenance found = read_provenance(config->provenance_format, output->path, &file);
    const bool derived = compute_gauge_fingerprint(&file.links) == requested->input ||
                         (found.settings && found.input == requested->input);
    const bool has_same_settings =
        derived && found.settings &&
        settings_equal(config->provenance_format->settings, found.settings, requested->settings) &&
        strcasecmp(get_output_format(config, input), file.format) == 0 &&
        gauge_output_is_single(&config->writing, input) == (file.real_bytes == 4);
    const bool damaged = file.checksum_check == CHECK_FAILED || file.plaquette_check == CHECK_FAILED;
    const bool done =
        config->resume && has_same_settings && !damaged &&
        (!config->save_transformation || transformation_is_saved(output->path, found.input, &file.links)) &&
        (!verify || verify(context, &file));
    json_decref(found.settings);
    gauge_file_free(&file);
    if (!derived)
        return check_unrelated_file(output, damaged, error);
    if (done)
        output->existing = EXISTING_DONE;
    return done || (config->resume && has_same_settings && !in_place) || config->writing.force ||
           FAIL(error, CODE_BAD_INPUT, "%s %s; --force replaces it", output->path,
                in_place ? "is the input" : "was not made with these settings, format and precision");
}

/* An incomplete result gets a new path. A damaged file at the path is renamed, never replaced. */
static bool reserve_output_path(struct gauge_output *output, bool is_complete, struct error *error)
{
    char other[PATH_MAX];
    if (is_complete && output->existing != EXISTING_DAMAGED)
        return true;
    if (!find_unused_path(output->path, is_complete ? "damaged" : "partial", other, error))
        return false;
    if (is_complete)
        return ON_FIRST_RANK(
            rename(output->path, other) == 0 ||
                FAIL(error, CODE_BAD_INPUT, "cannot move %s aside: %s", output->path, strerror(errno)),
            error);
    memcpy(output->path, other, PATH_MAX);
    return true;
}

static void remove_or_rename_side_files(const char *output, const struct field *links, bool deletes)
{
    static const struct {
        const char *suffix;
        bool (*is_stale)(const char *path, const struct field *links);
    } kinds[] = {{TRANSFORMATION_SUFFIX, is_stale_transformation},
                 {PROVENANCE_SUFFIX, is_stale_provenance},
                 {FIX_PROVENANCE_SUFFIX, is_stale_provenance}};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        char path[PATH_MAX];
        if (!format_path(path, &(struct error){}, "%s%s", output, kinds[i].suffix) ||
            !kinds[i].is_stale(path, links) || comm_get_rank() != 0)
            continue;
        if (deletes)
            unlink(path);
        else
            rename_with_suffix(path, "orphan");
    }
}

void remove_stale_side_files(const char *output, const struct field *links, bool is_forced)
{
    char resolved[PATH_MAX] = "";
    remove_or_rename_side_files(output, links, is_forced);
    const bool is_resolved = IS_TRUE_ON_FIRST_RANK(realpath(output, resolved) != nullptr);
    comm_broadcast(resolved, sizeof resolved);
    if (is_resolved)
        remove_or_rename_side_files(resolved, links, is_forced);
}

bool write_output(struct gauge_output *output, struct gauge_file *file, const struct field *g,
                  bool is_complete, struct error *error)
{
    const struct output_config *config = output->config;
    struct gauge_writing writing = config->writing;
    /* Even with --force, what has appeared since the check is not replaced. */
    writing.force = is_complete && output->existing == EXISTING_REPLACEABLE;
    [[gnu::cleanup(shared_discard)]] struct staged_file staged = {};
    if (!*output->path)
        return true;
    if (!remove_gauge_dependent_metadata(&file->metadata, error) ||
        !gauge_round_for_output(&writing, file, error) || !reserve_output_path(output, is_complete, error) ||
        !check_side_files(config, output->path, file, error) ||
        (config->save_transformation &&
         !transformation_stage(&staged, output->path, g, output->provenance.input, &file->links, error)) ||
        !provenance_write(config->provenance_format, output->path, &writing, file, &output->provenance,
                          error))
        return false;
    const bool committed = !config->save_transformation || shared_commit(&staged, error);
    remove_stale_side_files(output->path, &file->links, writing.force);
    return committed;
}
