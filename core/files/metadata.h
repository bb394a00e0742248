/* A configuration's descriptive keys and values, in insertion order. */
#ifndef CORE_FILES_METADATA_H
#define CORE_FILES_METADATA_H

#include "core/error.h"

enum { MAX_METADATA_ENTRIES = 4096 };

struct metadata_entry {
    char *key, *value;
};

/* All zero is empty. Keys are compared without regard to letter case. */
struct metadata {
    int count;
    struct metadata_entry *entries;
};

/* NULL where there is no such key. */
const char *metadata_get(const struct metadata *metadata, const char *key);

/* Replaces any earlier value. A key is one line without '='. */
__attribute__((format(printf, 4, 5))) bool metadata_set(struct metadata *metadata, const char *key,
                                                        struct error *error, const char *format, ...);

void metadata_remove(struct metadata *metadata, const char *key);
void metadata_free(struct metadata *metadata);

/* Adds each "KEY = value" line of `text`, which may be NULL. A repeated key is kept once for each line. */
bool metadata_parse(struct metadata *metadata, const char *text, struct error *error);

/* Removes the entries that are valid for one file only, such as its checksum. */
void metadata_keep_descriptive(struct metadata *metadata);

#endif
