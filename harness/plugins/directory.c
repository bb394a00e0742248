#include "harness/plugins/directory.h"

#include "core/io/filesystem.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_SOURCE_BYTES = 1 << 20 };

/* Hidden files are editors' locks and macOS's attributes. */
static int is_source(const struct dirent *entry)
{
    return fnmatch("*.[ch]", entry->d_name, FNM_PERIOD) == 0;
}

static void normalize_line_endings(char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *to = text;
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    for (; *text; text++)
        if (*text != '\r')
            *to++ = *text;
        else if (text[1] != '\n')
            *to++ = '\n';
    *to = '\0';
}

/* Of the literal, the comment or else the one character that begins the text. */
static size_t get_token_length(const char *text, bool *is_comment)
{
    const bool block = strncmp(text, "/*", 2) == 0;
    const char *end = block ? strstr(text + 2, "*/") : nullptr;
    *is_comment = end || strncmp(text, "//", 2) == 0;
    if (block)
        return end ? (size_t)(end + 2 - text) : strlen(text);
    if (!*is_comment && *text != '"' && *text != '\'')
        return 1;
    size_t length = 1;
    while (text[length] && text[length] != '\n' && (*is_comment || text[length] != *text))
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (!*is_comment && text[length] == *text);
}

/* An #include in a comment is then not followed, and a new comment loses no recorded best. A comment's line
 * ends move to the end of the line, so that it splits no directive and later lines keep their numbers. */
static void strip_comments(char *text)
{
    char *to = text;
    size_t pending_newlines = 0;
    while (*text) {
        bool is_comment = false;
        const size_t length = get_token_length(text, &is_comment);
        if (is_comment) {
            for (size_t i = 0; i < length; i++)
                pending_newlines += text[i] == '\n';
            *to++ = ' ';
        } else {
            memmove(to, text, length);
            to += length;
            const bool ends_line = length == 1 && to[-1] == '\n' && pending_newlines && to[-2] != '\\';
            for (; ends_line && pending_newlines; pending_newlines--)
                *to++ = '\n';
        }
        text += length;
    }
    *to = '\0';
}

static bool read_source(const char *directory, const char *name, struct embedded_file *file,
                        struct error *error)
{
    char path[PATH_MAX];
    struct stat status;
    size_t size = 0;
    if (!format_path(path, error, "%s/%s", directory, name))
        return false;
    if (strpbrk(name, "\"\\\n"))
        return FAIL(error, CODE_BAD_INPUT, "%s: a source's name may hold no quote, backslash or line end",
                    name);
    if (stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size > MAX_SOURCE_BYTES))
        return FAIL(error, CODE_BAD_INPUT, "%s is not a plain file of at most %d MiB", name,
                    MAX_SOURCE_BYTES >> 20);
    if (!(file->path = strdup(name)))
        return OUT_OF_MEMORY(error);
    char *text = read_file(path, &size, error);
    if (!(file->text = text))
        return false;
    if (strlen(text) != size)
        return FAIL(error, CODE_BAD_INPUT, "%s holds zero bytes, as UTF-16 does: save it as UTF-8", name);
    normalize_line_endings(text);
    strip_comments(text);
    return true;
}

struct embedded_file *read_plugin_sources(const char *directory, struct error *error)
{
    struct dirent **entries = nullptr;
    const int count = scandir(directory, &entries, is_source, alphasort);
    if (count < 0)
        return FAIL_WITH_NULL(error, CODE_BAD_INPUT, "%s",
                              errno == ENOTDIR ? "the path is a file: name the folder that holds it"
                                               : strerror(errno));
    struct embedded_file *files = allocate_zeroed((size_t)count + 1, sizeof *files, error);
    bool ok =
        files && (count <= MAX_PLUGIN_FILES ||
                  FAIL(error, CODE_BAD_INPUT, "there are more than %d .c and .h files", MAX_PLUGIN_FILES));
    for (int i = 0; i < count; i++) {
        ok = ok && read_source(directory, entries[i]->d_name, &files[i], error);
        free(entries[i]);
    }
    free(entries);
    if (ok)
        return files;
    free_plugin_sources(files);
    return nullptr;
}

void free_plugin_sources(struct embedded_file *files)
{
    for (const struct embedded_file *file = files; file && file->path; file++) {
        free((char *)file->path);
        free((char *)file->text);
    }
    free(files);
}
