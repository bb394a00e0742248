#include "variants/compile/includes.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FILES = 256 + MAX_PLUGIN_FILES };

struct assembly {
    FILE *out;
    const struct embedded_file *plugin_files;
    const struct embedded_file *included[MAX_FILES];
    int count;
};

/* NULL if the list, which may be NULL too, lacks it. */
static const struct embedded_file *find_file(const struct embedded_file *files, const char *path,
                                             size_t length)
{
    for (const struct embedded_file *file = files; file && file->path; file++)
        if (strlen(file->path) == length && strncmp(file->path, path, length) == 0)
            return file;
    return nullptr;
}

/* What follows the opening quote, or NULL if the line is no #include "...". */
static const char *parse_include_line(const char *line)
{
    static const char *const words[] = {"#", "include", "\""};
    for (int i = 0; i < COUNT_OF(words); i++) {
        line += strspn(line, " \t");
        if (strncmp(line, words[i], strlen(words[i])) != 0)
            return nullptr;
        line += strlen(words[i]);
    }
    return strncmp(line, "./", 2) == 0 ? line + 2 : line;
}

/* NOLINTNEXTLINE(misc-no-recursion): a file is entered once. */
static bool include_file(struct assembly *assembly, const char *path, size_t length, struct error *error)
{
    const struct embedded_file *file = find_file(assembly->plugin_files, path, length);
    if (!file && !(file = find_file(embedded_files, path, length)))
        return FAIL(error, CODE_BAD_INPUT, "\"%.*s\" is not built in%s", (int)MIN(length, 200), path,
                    assembly->plugin_files
                        ? ", nor a .h or .c file of the directory itself; a system header takes <>"
                        : "");
    for (int i = 0; i < assembly->count; i++)
        if (assembly->included[i] == file)
            return true;
    if (assembly->count == MAX_FILES)
        return FAIL(error, CODE_BAD_INPUT, "a kernel includes more than %d files", MAX_FILES);
    assembly->included[assembly->count++] = file;

    fprintf(assembly->out, "#line 1 \"%s\"\n", file->path);
    int line_number = 1;
    for (const char *line = file->text; *line; line_number++) {
        const size_t width = strcspn(line, "\n");
        const char *name = parse_include_line(line);
        if (!name)
            fprintf(assembly->out, "%.*s\n", (int)width, line);
        else if (include_file(assembly, name, strcspn(name, "\"\n"), error))
            fprintf(assembly->out, "#line %d \"%s\"\n", line_number + 1, file->path);
        else
            return FAIL_WITH_PREFIX(error, "%s:%d", file->path, line_number);
        line += width + (line[width] == '\n');
    }
    return true;
}

char *expand_files(const char *preamble, const struct embedded_file *plugin_files, const char *const *paths,
                   int count, struct error *error)
{
    char *text = nullptr;
    size_t size = 0;
    struct assembly assembly = {open_memstream(&text, &size), plugin_files};
    bool ok = (assembly.out && fputs(preamble, assembly.out) >= 0) || OUT_OF_MEMORY(error);
    for (int i = 0; ok && i < count; i++)
        ok = include_file(&assembly, paths[i], strlen(paths[i]), error);
    if ((!assembly.out || fclose(assembly.out) == 0 || OUT_OF_MEMORY(error)) && ok)
        return text;
    free(text);
    return nullptr;
}
