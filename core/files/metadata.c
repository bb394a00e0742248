#include "core/files/metadata.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *metadata_get(const struct metadata *metadata, const char *key)
{
    for (int i = 0; i < metadata->count; i++)
        if (strcasecmp(metadata->entries[i].key, key) == 0)
            return metadata->entries[i].value;
    return nullptr;
}

static bool append_entry(struct metadata *metadata, const char *key, const char *value, struct error *error)
{
    if (metadata->count == MAX_METADATA_ENTRIES)
        return FAIL(error, CODE_BAD_INPUT, "the metadata has more than %d entries", MAX_METADATA_ENTRIES);
    struct metadata_entry *entries =
        reallocarray(metadata->entries, (size_t)metadata->count + 1, sizeof *entries);
    if (!entries)
        return OUT_OF_MEMORY(error);
    metadata->entries = entries;
    const struct metadata_entry entry = {strdup(key), strdup(value)};
    if (!entry.key || !entry.value) {
        free(entry.key);
        free(entry.value);
        return OUT_OF_MEMORY(error);
    }
    entries[metadata->count++] = entry;
    return true;
}

static void remove_matching(struct metadata *metadata, const char *pattern, bool has_wildcards)
{
    int kept_count = 0;
    for (int i = 0; i < metadata->count; i++) {
        const struct metadata_entry entry = metadata->entries[i];
        if ((has_wildcards ? fnmatch(pattern, entry.key, FNM_CASEFOLD) : strcasecmp(pattern, entry.key)) !=
            0) {
            metadata->entries[kept_count++] = entry;
            continue;
        }
        /* NOLINTBEGIN(clang-analyzer-unix.Malloc): a freed entry is overwritten or beyond the count. */
        free(entry.key);
        free(entry.value);
        /* NOLINTEND(clang-analyzer-unix.Malloc) */
    }
    metadata->count = kept_count;
}

void metadata_remove(struct metadata *metadata, const char *key)
{
    remove_matching(metadata, key, false);
}

bool metadata_set(struct metadata *metadata, const char *key, struct error *error, const char *format, ...)
{
    if (!*key || strpbrk(key, "=\r\n"))
        return FAIL(error, CODE_BAD_INPUT, "\"%s\" cannot be a metadata key: use one line without '='", key);
    char *value = nullptr;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&value, format, arguments);
    va_end(arguments);
    if (length < 0)
        return OUT_OF_MEMORY(error);
    metadata_remove(metadata, key);
    const bool added = append_entry(metadata, key, value, error);
    free(value);
    return added;
}

void metadata_free(struct metadata *metadata)
{
    for (int i = 0; i < metadata->count; i++) {
        free(metadata->entries[i].key);
        free(metadata->entries[i].value);
    }
    free(metadata->entries);
    *metadata = (struct metadata){};
}

static char *trim_spaces(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = strchr(text, '\0'); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

bool metadata_parse(struct metadata *metadata, const char *text, struct error *error)
{
    char *copy = strdup(text ? text : "");
    bool ok = copy || OUT_OF_MEMORY(error);
    for (char *rest = copy; ok && rest;) {
        char *value = strsep(&rest, "\r\n");
        const char *key = trim_spaces(strsep(&value, "="));
        if (value && *key && *key != '#')
            ok = append_entry(metadata, key, trim_spaces(value), error);
    }
    free(copy);
    return ok;
}

void metadata_keep_descriptive(struct metadata *metadata)
{
    static const char *const derived[] = {
        /* NERSC */
        "HDR_VERSION", "STORAGE_FORMAT", "DATATYPE", "DIMENSION_[1-4]", "FLOATING_POINT", "CHECKSUM",
        "SCIDAC_CHECKSUM[AB]", "PLAQUETTE", "LINK_TRACE",
        /* The copy of its own header that MILC puts inside a NERSC one */
        "MILC_INFO", "magic_number", "checksums", "n[xyzt]", "gauge.s[st]plaq", "gauge.nersc_*"};
    for (int i = 0; i < COUNT_OF(derived); i++)
        remove_matching(metadata, derived[i], true);
}
