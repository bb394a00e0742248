/* Atomic file writes, which survive a crash or a full disk, and small file system helpers. */
#ifndef CORE_IO_FILESYSTEM_H
#define CORE_IO_FILESYSTEM_H

#include "core/error.h"

#include <limits.h>
#include <sys/types.h>

/* A file written under a temporary name beside `path`. A symbolic link at `path` is followed. */
struct staged_file {
    int descriptor;
    bool is_open;    /* until the commit or the discard */
    bool is_unnamed; /* opened with O_TMPFILE, and not yet linked to `temporary` */
    bool exclusive;  /* set after opening: the commit then fails if `path` exists */
    char path[PATH_MAX];
    char temporary[PATH_MAX];
};

bool staged_open(struct staged_file *file, const char *path, struct error *error);

/* Threads may write different ranges at once. */
bool staged_write(const struct staged_file *file, int64_t offset, const void *data, size_t size,
                  struct error *error);

/* Links the file to its temporary name, for other processes to open. A failure sets errno. */
bool staged_link(struct staged_file *file);

/* Flushes the file and renames it to `path`. The temporary name is removed, on failure too. */
bool staged_commit(struct staged_file *file, struct error *error);

/* Does nothing unless the file is open, so it serves as a cleanup function. */
void staged_discard(struct staged_file *file);

/* Opens /dev/null on closed standard descriptors, so that no later file receives their output. The streams
 * remain unusable. */
void reserve_standard_descriptors();

/* A name by which this process can open the same file again. */
struct proc_path {
    char text[32];
};

struct proc_path get_descriptor_path(int descriptor);

bool is_same_file(const char *a, const char *b);

/* With `exclusive`, it fails if `path` exists. */
bool write_file(const char *path, const void *data, size_t size, bool exclusive, struct error *error);
bool replace_file(const char *path, const void *data, size_t size, struct error *error);

/* Renames a file to PATH.SUFFIX, with a number after it if that exists. A failure sets errno. */
bool rename_with_suffix(const char *path, const char *suffix);

/* Reads a small file and appends a NUL, which `size` excludes. Release the result with free(). */
char *read_file(const char *path, size_t *size, struct error *error);

/* For the kernel's files under /proc and /sys: the rest of the first line that holds `key`, without its
 * newline; and the number that begins that text, or `fallback` if there is none, as for a limit of "max". */
bool read_keyed_text(const char *path, const char *key, char text[PATH_MAX]);
int64_t read_keyed_number(const char *path, const char *key, int64_t fallback);

/* Creates the directory and its parents, and checks that it is writable. */
bool make_directory(const char *path, mode_t mode, struct error *error);

__attribute__((format(printf, 3, 4))) bool format_path(char path[PATH_MAX], struct error *error,
                                                       const char *format, ...);

/* $VARIABLE/quarkmark, else $HOME/FALLBACK/quarkmark, by the XDG base directory rules. */
bool get_user_directory(const char *variable, const char *fallback, char path[PATH_MAX], struct error *error);

#endif
