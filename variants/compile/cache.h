/* The compile cache: private to the user, bounded, and safe for many processes at once. An entry is named
 * KEY.KIND and ends with the digest of its contents, so a damaged one is compiled again rather than run. */
#ifndef VARIANTS_COMPILE_CACHE_H
#define VARIANTS_COMPILE_CACHE_H

#include "core/io/filesystem.h"
#include "core/text.h"

/* The path of the entry with this key. Creates the cache directory if necessary. */
bool get_cache_path(struct digest key, const char *kind, char path[PATH_MAX], struct error *error);

/* The entry's contents followed by a NUL, to be freed; NULL if it is absent or damaged. */
char *cache_load(const char *path, size_t *size);

/* Evicts the least recently used entries to stay within the size limit. */
bool cache_store(const char *path, const void *data, size_t size, struct error *error);

/* A compiler's description, for nodes that cannot run it. Free the result, which may be NULL. */
bool cache_remember_compiler(const char *command, const char *description, struct error *error);
char *cache_recall_compiler(const char *command);

/* The error of a cache miss on such a node. */
bool fail_with_cache_miss(const char *compiler, struct error *error);

struct cache_entry {
    char name[NAME_MAX + 1];
    const char *kind; /* a constant: cpu, cuda, compiler or unfinished */
    int64_t bytes;
    time_t used;
};

/* Least recently used first. Free `entries`, after a failure too. */
struct cache_listing {
    char directory[PATH_MAX];
    int64_t limit, bytes;
    size_t count;
    struct cache_entry *entries;
};

bool cache_list(struct cache_listing *listing, struct error *error);

/* Removes the entries of a listing, and no other file. */
bool cache_remove(const struct cache_listing *listing, struct error *error);

#endif
