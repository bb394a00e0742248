#include "harness/jobs/gauge_files/provenance.h"

#include "core/files/source.h"
#include "core/io/shared_file.h"
#include "core/text.h"
#include "harness/support/parse.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The settings are packed into a few lines, since some readers of NERSC files take only short headers. */
enum { MAX_LINES = 9, LINE_WIDTH = 111 };

/* A record takes under a kilobyte. Gauge files are probed too, so the size is bounded. */
enum { MAX_RECORD_BYTES = 1 << 20 };

struct metadata_key {
    char text[64];
};

constexpr int INPUT_LINE = -1;

static struct metadata_key get_line_key(const char *prefix, int line)
{
    struct metadata_key key;
    snprintf(key.text, sizeof key.text, line == INPUT_LINE ? "%s_INPUT" : "%s_%d", prefix, line + 1);
    return key;
}

/* A list that is too long for a line is cut at a comma, and continues under the same name. */
static int get_fitting_length(const char *value, size_t max_length)
{
    const char *comma = strlen(value) > max_length ? memrchr(value, ',', max_length + 1) : nullptr;
    return (int)(comma ? (size_t)(comma - value) : strlen(value));
}

static bool add_to_metadata(const struct provenance_format *format, struct metadata *metadata,
                            const struct provenance *provenance, struct error *error)
{
    char lines[MAX_LINES][2 * ITEM_SIZE] = {""};
    int line = 0;
    EACH_ITEM (name, value, provenance->settings) {
        const struct setting_text formatted = format_setting_value(value);
        const char *rest = formatted.text;
        do {
            const int length = get_fitting_length(rest, LINE_WIDTH - strlen(name) - 1);
            if (strlen(lines[line]) + strlen(name) + (size_t)length + 2 > LINE_WIDTH && *lines[line] &&
                line + 1 < MAX_LINES)
                line++;
            append_text(lines[line], sizeof lines[line], "%s%s=%.*s", *lines[line] ? " " : "", name, length,
                        rest);
            rest += length + (rest[length] == ',');
        } while (*rest);
    }
    /* The input's own provenance, from any job, does not hold for the new links. */
    for (int i = metadata->count - 1; i >= 0; i--)
        if (i < metadata->count && fnmatch("GAUGE_*_INPUT", metadata->entries[i].key, FNM_CASEFOLD) == 0) {
            char prefix[48];
            const char *key = metadata->entries[i].key;
            snprintf(prefix, sizeof prefix, "%.*s", (int)(strlen(key) - strlen("_INPUT")), key);
            for (line = INPUT_LINE; line < MAX_LINES; line++)
                metadata_remove(metadata, get_line_key(prefix, line).text);
        }
    for (line = 0; line < MAX_LINES; line++) {
        metadata_remove(metadata, get_line_key(format->key_prefix, line).text);
        if (*lines[line] &&
            !metadata_set(metadata, get_line_key(format->key_prefix, line).text, error, "%s", lines[line]))
            return false;
    }
    return metadata_set(metadata, get_line_key(format->key_prefix, INPUT_LINE).text, error, "%016" PRIx64,
                        provenance->input);
}

static bool get_side_paths(const struct provenance_format *format, const char *path, char side_path[PATH_MAX],
                           char pending_path[PATH_MAX], struct error *error)
{
    return format_path(side_path, error, "%s%s", path, format->suffix) &&
           format_path(pending_path, error, "%s" PENDING_SUFFIX, side_path);
}

bool provenance_write(const struct provenance_format *format, const char *path,
                      const struct gauge_writing *writing, struct gauge_file *file,
                      const struct provenance *provenance, struct error *error)
{
    if (gauge_output_keeps_metadata(writing, file))
        return add_to_metadata(format, &file->metadata, provenance, error) &&
               gauge_write(path, writing, file, error);
    char side_path[PATH_MAX];
    char pending_path[PATH_MAX];
    json_auto_t *document = json_pack("{si so so sO}", "schema", SCHEMA, "input_fingerprint",
                                      json_sprintf("%016" PRIx64, provenance->input), "fingerprint",
                                      json_sprintf("%016" PRIx64, compute_gauge_fingerprint(&file->links)),
                                      "settings", provenance->settings);
    const bool saved = get_side_paths(format, path, side_path, pending_path, error) &&
                       ON_FIRST_RANK(json_save(document, pending_path, error), error);
    const bool written = saved && gauge_write(path, writing, file, error);
    /* The record is saved again, not renamed: a job that lost the race for `path` may have replaced
     * `pending_path`. */
    const bool recorded = written && ON_FIRST_RANK(json_save(document, side_path, error), error);
    if (saved && written == recorded && comm_get_rank() == 0)
        unlink(pending_path);
    return recorded;
}

/* nullptr unless it is such a record and, where links are given, names them. */
static json_t *load_record(const char *path, const struct field *links)
{
    struct source source;
    struct error unused;
    if (!source_open(path, &source, &unused))
        return nullptr;
    AUTO_FREE char *text =
        source.size <= MAX_RECORD_BYTES ? source_read_text(&source, 0, source.size, &unused) : nullptr;
    json_auto_t *record = text ? json_loads(text, 0, nullptr) : nullptr;
    source_close(&source);
    const char *fingerprint = get_string(record, "fingerprint");
    const bool is_valid = *fingerprint && *get_string(record, "input_fingerprint") &&
                          (!links || strtoull(fingerprint, nullptr, 16) == compute_gauge_fingerprint(links));
    return is_valid ? json_incref(record) : nullptr;
}

static bool is_record(const char *path, const struct field *links)
{
    json_auto_t *record = load_record(path, links);
    return record != nullptr;
}

bool is_provenance_file(const char *path)
{
    return is_record(path, nullptr);
}

bool is_stale_provenance(const char *path, const struct field *links)
{
    return is_provenance_file(path) && !is_record(path, links);
}

void provenance_recover(const struct provenance_format *format, const char *path,
                        const struct gauge_file *file)
{
    char side_path[PATH_MAX];
    char pending_path[PATH_MAX];
    if (get_side_paths(format, path, side_path, pending_path, &(struct error){}) &&
        is_record(pending_path, &file->links) && comm_get_rank() == 0)
        rename(pending_path, side_path);
}

/* Returns the unchecked settings as strings, or nullptr. */
static json_t *read_metadata_settings(const struct provenance_format *format, const struct metadata *metadata)
{
    json_auto_t *settings = json_object();
    for (int line = 0; line < MAX_LINES; line++) {
        char pair[ITEM_SIZE];
        for (const char *cursor = metadata_get(metadata, get_line_key(format->key_prefix, line).text);
             read_next_item(&cursor, ' ', pair);) {
            char name[ITEM_SIZE];
            const char *value = pair;
            if (!read_next_item(&value, '=', name) || !value)
                return nullptr;
            const char *start = get_string(settings, name);
            json_object_set_new(settings, name, json_format("%s%s%s", start, *start ? "," : "", value));
        }
    }
    return json_incref(settings);
}

struct provenance read_provenance(const struct provenance_format *format, const char *path,
                                  const struct gauge_file *file)
{
    struct error unused;
    const char *input = metadata_get(&file->metadata, get_line_key(format->key_prefix, INPUT_LINE).text);
    json_auto_t *texts = input ? read_metadata_settings(format, &file->metadata) : nullptr;
    json_t *settings = settings_from_json(format->settings, texts, &unused);
    if (input && settings)
        return (struct provenance){strtoull(input, nullptr, 16), settings};
    char side_path[PATH_MAX];
    json_auto_t *record = format_path(side_path, &unused, "%s%s", path, format->suffix)
                              ? load_record(side_path, file->links.data ? &file->links : nullptr)
                              : nullptr;
    return (struct provenance){
        strtoull(get_string(record, "input_fingerprint"), nullptr, 16),
        settings_from_json(format->settings, json_object_get(record, "settings"), &unused)};
}

static json_t *read_json_settings(const struct provenance_format *format, const char *path,
                                  struct error *error)
{
    json_auto_t *document = nullptr;
    if (!ON_FIRST_RANK((document = json_read(path, error)) != nullptr, error))
        return nullptr;
    document = json_broadcast(document);
    const json_t *inner = json_object_get(document, "settings");
    if (json_is_object(inner ? inner : document))
        return settings_from_json(format->settings, inner ? inner : document, error);
    return FAIL_WITH_NULL(error, CODE_BAD_INPUT, "the file holds no settings of %s", format->description);
}

json_t *read_settings_file(const struct provenance_format *format, const char *path, struct error *error)
{
    struct gauge_file header;
    json_t *settings = nullptr;
    if (gauge_read_header(path, &(struct gauge_reading){}, &header, error)) {
        settings = read_provenance(format, path, &header).settings;
        gauge_file_free(&header);
        if (!settings)
            set_error(error, CODE_BAD_INPUT, "the file records no settings of %s", format->description);
    } else {
        settings = read_json_settings(format, path, error);
    }
    if (!settings)
        prefix_error(error, "--settings %s", path);
    return settings;
}
