#include "core/io/filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALL_FILE_LIMIT = 256 << 20 };

static bool fail_with_errno(const char *verb, const char *path, struct error *error)
{
    return FAIL(error, CODE_BAD_INPUT, "cannot %s %s: %s", verb, path, strerror(errno));
}

bool format_path(char path[PATH_MAX], struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    return length < PATH_MAX || FAIL(error, CODE_BAD_INPUT, "the path %.60s... is too long", path);
}

struct proc_path get_descriptor_path(int descriptor)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

/* An O_TMPFILE file is deleted if the process is killed. NFS does not support it. */
static int open_unnamed_file(const char *path, int directory_length, mode_t mode)
{
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%.*s.", directory_length, path);
    const int descriptor = open(directory, O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
    if (descriptor < 0 || access(get_descriptor_path(descriptor).text, F_OK) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

void reserve_standard_descriptors()
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

bool staged_open(struct staged_file *file, const char *path, struct error *error)
{
    *file = (struct staged_file){.descriptor = -1};
    if (!realpath(path, file->path) && !format_path(file->path, error, "%s", path))
        return false;
    struct stat old_status;
    const bool replaces = stat(file->path, &old_status) == 0;
    if (replaces && !S_ISREG(old_status.st_mode))
        return FAIL(error, CODE_BAD_INPUT, "cannot write %s: the path is not a regular file", path);
    if (is_same_file(path, get_descriptor_path(STDOUT_FILENO).text) ||
        is_same_file(path, get_descriptor_path(STDERR_FILENO).text))
        return FAIL(error, CODE_BAD_INPUT,
                    "cannot replace %s: the file is open as standard output or standard error", path);

    uint64_t unique = 0;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return fail_with_errno("name a temporary file for", path, error);
    const int directory = (int)(strlen(file->path) - strlen(basename(file->path)));
    if (!format_path(file->temporary, error, "%.*s.quarkmark-%016" PRIx64 ".tmp", directory, file->path,
                     unique))
        return false;
    const mode_t mode = replaces ? old_status.st_mode & ACCESSPERMS : DEFFILEMODE;
    file->descriptor = open_unnamed_file(file->path, directory, mode);
    file->is_unnamed = file->descriptor >= 0;
    if (!file->is_unnamed)
        file->descriptor = open(file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    file->is_open = file->descriptor >= 0;
    return file->is_open || fail_with_errno("write", path, error);
}

bool staged_write(const struct staged_file *file, int64_t offset, const void *data, size_t size,
                  struct error *error)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written =
            pwrite(file->descriptor, (const char *)data + done, size - done, offset + (int64_t)done);
        if (written < 0)
            return fail_with_errno("write", file->path, error);
        done += (size_t)written;
    }
    return true;
}

bool staged_link(struct staged_file *file)
{
    if (file->is_unnamed && linkat(AT_FDCWD, get_descriptor_path(file->descriptor).text, AT_FDCWD,
                                   file->temporary, AT_SYMLINK_FOLLOW) == 0)
        file->is_unnamed = false;
    return !file->is_unnamed;
}

/* NFS and Lustre reject RENAME_NOREPLACE, and some FUSE file systems have no hard links either. */
static bool rename_exclusively(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (link(from, to) == 0) {
        unlink(from);
        return true;
    }
    const int placeholder = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    return placeholder >= 0 && close(placeholder) == 0 && rename(from, to) == 0;
}

bool staged_commit(struct staged_file *file, struct error *error)
{
    file->is_open = false;
    const bool flushed =
        (fsync(file->descriptor) == 0 && staged_link(file)) || fail_with_errno("write", file->path, error);
    if ((close(file->descriptor) == 0 || fail_with_errno("write", file->path, error)) && flushed) {
        if (file->exclusive ? rename_exclusively(file->temporary, file->path)
                            : rename(file->temporary, file->path) == 0)
            return true;
        if (errno == EEXIST)
            set_error(error, CODE_BAD_INPUT, "%s: it exists; replace it with --force", file->path);
        else
            fail_with_errno("write", file->path, error);
    }
    unlink(file->temporary);
    return false;
}

void staged_discard(struct staged_file *file)
{
    if (file->is_open) {
        close(file->descriptor);
        unlink(file->temporary);
    }
    file->is_open = false;
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool rename_with_suffix(const char *path, const char *suffix)
{
    char destination[PATH_MAX];
    struct error unused;
    bool ok = format_path(destination, &unused, "%s.%s", path, suffix);
    for (int number = 2; ok && !rename_exclusively(path, destination); number++)
        ok = errno == EEXIST && format_path(destination, &unused, "%s.%s.%d", path, suffix, number);
    return ok;
}

bool replace_file(const char *path, const void *data, size_t size, struct error *error)
{
    return write_file(path, data, size, false, error);
}

bool write_file(const char *path, const void *data, size_t size, bool exclusive, struct error *error)
{
    [[gnu::cleanup(staged_discard)]] struct staged_file file = {};
    if (!staged_open(&file, path, error))
        return false;
    file.exclusive = exclusive;
    return staged_write(&file, 0, data, size, error) && staged_commit(&file, error);
}

char *read_file(const char *path, size_t *size, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    struct stat status;
    char *data = nullptr;
    if (file && fstat(fileno(file), &status) == 0) {
        *size = (size_t)status.st_size;
        errno = EFBIG;
        data = *size <= SMALL_FILE_LIMIT ? calloc(*size + 1, 1) : nullptr;
    }
    if (!data || fread(data, 1, *size, file) != *size) {
        fail_with_errno("read", path, error);
        free(data);
        data = nullptr;
    }
    if (file)
        fclose(file);
    return data;
}

bool make_directory(const char *path, mode_t mode, struct error *error)
{
    char partial[PATH_MAX];
    if (!format_path(partial, error, "%s/", path))
        return false;
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, mode) != 0 && errno != EEXIST)
            return fail_with_errno("create the directory", path, error);
        *slash = '/';
    }
    return access(partial, W_OK | X_OK) == 0 || fail_with_errno("write in the directory", path, error);
}

bool get_user_directory(const char *variable, const char *fallback, char path[PATH_MAX], struct error *error)
{
    const char *base = getenv(variable);
    if (base && *base)
        return format_path(path, error, "%s/quarkmark", base);
    const char *home = getenv("HOME");
    if (!home || !*home)
        return FAIL(error, CODE_BAD_INPUT, "neither %s nor HOME is set", variable);
    return format_path(path, error, "%s/%s/quarkmark", home, fallback);
}

bool read_keyed_text(const char *path, const char *key, char text[PATH_MAX])
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[PATH_MAX];
    const char *found = nullptr;
    while (!found && fgets(line, sizeof line, file))
        found = strstr(line, key);
    fclose(file);
    if (found)
        snprintf(text, PATH_MAX, "%.*s", (int)strcspn(found + strlen(key), "\n"), found + strlen(key));
    return found != nullptr;
}

int64_t read_keyed_number(const char *path, const char *key, int64_t fallback)
{
    char text[PATH_MAX];
    if (!read_keyed_text(path, key, text))
        return fallback;
    char *end = nullptr;
    const int64_t value = strtoll(text, &end, 10);
    return end == text ? fallback : value;
}
