#include "variants/compile/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TRAILER_BYTES = sizeof(struct digest), KEY_DIGITS = TRAILER_BYTES - 1, DEFAULT_MEGABYTES = 1000 };

/* The entries are sharded by the first digit of their keys, so that a store lists few files. */
enum { SHARDS = 16 };

/* Another process may be about to load an entry that was used so recently. */
enum { IN_USE_SECONDS = 60 };

/* A cache that is already there may be read-only, as homes are on some compute nodes. */
static bool prepare_directory(char directory[PATH_MAX], struct error *error)
{
    struct stat status;
    if (!get_user_directory("XDG_CACHE_HOME", ".cache", directory, error) ||
        (stat(directory, &status) != 0 && !make_directory(directory, S_IRWXU, error)))
        return FAIL_WITH_PREFIX(error, "the compile cache (XDG_CACHE_HOME moves it)");
    /* The directory's contents are executed. */
    if (stat(directory, &status) != 0 || status.st_uid != geteuid() ||
        ((status.st_mode & (S_IWGRP | S_IWOTH)) && chmod(directory, S_IRWXU) != 0))
        return FAIL(error, CODE_BAD_INPUT,
                    "the compile cache %s belongs to another user: set XDG_CACHE_HOME to your own directory",
                    directory);
    return true;
}

bool get_cache_path(struct digest key, const char *kind, char path[PATH_MAX], struct error *error)
{
    char directory[PATH_MAX];
    return prepare_directory(directory, error) &&
           format_path(path, error, "%s/%s.%s", directory, key.text, kind);
}

char *cache_load(const char *path, size_t *size)
{
    char *data = read_file(path, size, &(struct error){});
    if (data && *size >= TRAILER_BYTES) {
        *size -= TRAILER_BYTES;
        if (memcmp(digest_bytes(data, *size).text, data + *size, TRAILER_BYTES) == 0) {
            data[*size] = '\0';
            /* Many file systems keep no time of access. */
            utimensat(AT_FDCWD, path, nullptr, 0);
            return data;
        }
    }
    free(data);
    return nullptr;
}

static bool read_limit(int64_t *bytes, struct error *error)
{
    const char *text = getenv("QUARKMARK_CACHE_MB");
    char *end = nullptr;
    const double megabytes = text && *text ? strtod(text, &end) : DEFAULT_MEGABYTES;
    if ((end && end[strspn(end, " \t\r\n")]) || !(megabytes > 0 && megabytes <= 1e9))
        return FAIL(error, CODE_BAD_INPUT,
                    "QUARKMARK_CACHE_MB=%.40s: expected a positive number of megabytes", text);
    *bytes = (int64_t)(megabytes * 1e6);
    return true;
}

/* NULL for a file that the cache did not write. */
static const char *get_entry_kind(const char *name)
{
    static const char *const kinds[][2] = {
        {".so", "cpu"}, {".cubin", "cuda"}, {".compiler", "compiler"}, {".so.??????", "unfinished"}};
    if (fnmatch(".quarkmark-*.tmp", name, 0) == 0)
        return "unfinished";
    for (int i = 0; i < COUNT_OF(kinds) && strspn(name, "0123456789abcdef") == KEY_DIGITS; i++)
        if (fnmatch(kinds[i][0], name + KEY_DIGITS, 0) == 0)
            return kinds[i][1];
    return nullptr;
}

static int compare_use_times(const void *first, const void *second)
{
    const time_t a = ((const struct cache_entry *)first)->used;
    const time_t b = ((const struct cache_entry *)second)->used;
    return (a > b) - (a < b);
}

static bool add_entry(struct cache_listing *listing, DIR *directory, const char *name, struct error *error)
{
    enum { GROWTH = 1024 };
    struct stat status;
    const int descriptor = dirfd(directory);
    if (!get_entry_kind(name) || descriptor < 0 ||
        fstatat(descriptor, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return true;
    if (listing->count % GROWTH == 0) {
        struct cache_entry *grown = reallocarray(listing->entries, listing->count + GROWTH, sizeof *grown);
        if (!grown)
            return OUT_OF_MEMORY(error);
        listing->entries = grown;
    }
    struct cache_entry *entry = &listing->entries[listing->count++];
    *entry = (struct cache_entry){"", get_entry_kind(name), status.st_size, status.st_mtime};
    append_text(entry->name, sizeof entry->name, "%s", name);
    listing->bytes += entry->bytes;
    return true;
}

/* Those whose names begin with `first`, or all if that is NUL. */
static bool list_entries(struct cache_listing *listing, char first, struct error *error)
{
    *listing = (struct cache_listing){};
    if (!read_limit(&listing->limit, error) || !prepare_directory(listing->directory, error))
        return false;
    DIR *directory = opendir(listing->directory);
    if (!directory)
        return FAIL(error, CODE_BAD_INPUT, "cannot read %s: %s", listing->directory, strerror(errno));
    bool listed = true;
    for (const struct dirent *file; listed && (file = readdir(directory));)
        listed = (first && file->d_name[0] != first) || add_entry(listing, directory, file->d_name, error);
    closedir(directory);
    if (listing->count)
        qsort(listing->entries, listing->count, sizeof *listing->entries, compare_use_times);
    return listed;
}

bool cache_list(struct cache_listing *listing, struct error *error)
{
    return list_entries(listing, '\0', error);
}

static bool remove_entry(const struct cache_listing *listing, size_t index, struct error *error)
{
    char path[PATH_MAX];
    return format_path(path, error, "%s/%s", listing->directory, listing->entries[index].name) &&
           (unlink(path) == 0 || errno == ENOENT ||
            FAIL(error, CODE_BAD_INPUT, "cannot remove %s: %s", path, strerror(errno)));
}

bool cache_remove(const struct cache_listing *listing, struct error *error)
{
    for (size_t i = 0; i < listing->count; i++)
        if (!remove_entry(listing, i, error))
            return false;
    return true;
}

static bool evict_entries(const char *path, int64_t bytes, struct error *error)
{
    struct cache_listing shard;
    bool ok = list_entries(&shard, *basename(path), error);
    int64_t excess = shard.bytes + bytes - shard.limit / SHARDS;
    for (size_t i = 0; ok && excess > 0 && i < shard.count; i++) {
        const struct cache_entry *entry = &shard.entries[i];
        if (time(nullptr) - entry->used < IN_USE_SECONDS || strcmp(entry->kind, "compiler") == 0)
            continue;
        ok = remove_entry(&shard, i, error);
        excess -= entry->bytes;
    }
    free(shard.entries);
    return ok;
}

bool cache_store(const char *path, const void *data, size_t size, struct error *error)
{
    struct staged_file file;
    if (!evict_entries(path, (int64_t)size + TRAILER_BYTES, error) || !staged_open(&file, path, error))
        return false;
    if (staged_write(&file, 0, data, size, error) &&
        staged_write(&file, (int64_t)size, digest_bytes(data, size).text, TRAILER_BYTES, error))
        return staged_commit(&file, error);
    staged_discard(&file);
    return false;
}

bool cache_remember_compiler(const char *command, const char *description, struct error *error)
{
    char path[PATH_MAX];
    return get_cache_path(digest_strings(command, nullptr), "compiler", path, error) &&
           cache_store(path, description, strlen(description), error);
}

char *cache_recall_compiler(const char *command)
{
    char path[PATH_MAX];
    size_t size = 0;
    return get_cache_path(digest_strings(command, nullptr), "compiler", path, &(struct error){})
               ? cache_load(path, &size)
               : nullptr;
}

bool fail_with_cache_miss(const char *compiler, struct error *error)
{
    return FAIL(error, CODE_UNAVAILABLE,
                "this node has no %s that runs, and the cache lacks the variant: run `quarkmark cache fill` "
                "for this case on a node that has",
                compiler);
}
