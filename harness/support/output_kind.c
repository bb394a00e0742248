#include "harness/support/output_kind.h"

#include "harness/support/json.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { PREFIX_BYTES = 4096 };

/* What a failed command prints with --json. */
static bool is_failure_message(const json_t *document)
{
    return json_object_size(document) == 2 && *get_string(document, "message");
}

static bool is_solve_summary(const json_t *document)
{
    return json_object_get(document, "schema") &&
           (is_failure_message(document) ||
            (json_object_get(document, "source") && json_object_get(document, "converged")));
}

static bool is_run(const json_t *document)
{
    return json_object_get(document, "schema") &&
           (is_failure_message(document) ||
            (json_object_get(document, "machine") && *get_string(document, "command")));
}

/* Other tools write Google Benchmark's format and T4 as well. */
static bool is_json_export(const json_t *document)
{
    const json_t *first_result = json_array_get(json_object_get(document, "results"), 0);
    return has_string(json_object_get(document, "context"), "executable", "quarkmark") ||
           (json_object_get(document, "schema_version") &&
            *get_string(json_object_get(first_result, "configuration"), "case"));
}

#define JUNIT_PATTERN "<?xml*<testsuitename=\"quarkmark*"

static const struct {
    const char *description;
    bool (*matches_json)(const json_t *document);
    const char *patterns[3]; /* for fnmatch, on the prefix that read_prefix returns */
} kinds[] = {
    [OUTPUT_RUN] = {"a run", is_run},
    [OUTPUT_SOLVE_SUMMARY] = {"the JSON of a solve", is_solve_summary},
    [OUTPUT_EXPORT] = {"an export", is_json_export, {"host,started,backend,*", JUNIT_PATTERN}},
    [OUTPUT_COMPARISON] = {"a comparison",
                           nullptr,
                           {"Verdict:*(threshold*", "###Verdict:*(threshold*", JUNIT_PATTERN}},
    [OUTPUT_PAGE] = {"a report", nullptr, {"<!DOCTYPEhtml>*<title>quarkmarkreport</title>*"}},
    [OUTPUT_PLOT] = {"a plot", nullptr, {"<?xml*ProducedbyGNUPLOT*", "%PDF-*"}},
    [OUTPUT_PLOT_DATA] = {"a plot's data", nullptr, {"*ylabelnotelowhigh*"}},
};

/* Keeps only the graphic ASCII characters, so that line endings and a byte order mark do not matter. */
static void read_prefix(const char *path, char prefix[PREFIX_BYTES + 1])
{
    FILE *file = fopen(path, "re");
    const size_t size = file ? fread(prefix, 1, PREFIX_BYTES, file) : 0;
    size_t length = 0;
    for (size_t i = 0; i < size; i++)
        if (isgraph((unsigned char)prefix[i]))
            prefix[length++] = prefix[i];
    prefix[length] = '\0';
    if (file)
        fclose(file);
}

static bool has_kind(const char *path, enum output_kind kind)
{
    char prefix[PREFIX_BYTES + 1];
    read_prefix(path, prefix);
    for (int i = 0; i < COUNT_OF(kinds[kind].patterns) && kinds[kind].patterns[i]; i++)
        if (fnmatch(kinds[kind].patterns[i], prefix, 0) == 0)
            return true;
    if (*prefix != '{' || !kinds[kind].matches_json)
        return false;
    json_auto_t *document = json_read(path, &(struct error){});
    return kinds[kind].matches_json(document);
}

static bool has_contents(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

bool check_output_kind(const char *path, enum output_kind kind, struct error *error)
{
    return !has_contents(path) || has_kind(path, kind) ||
           FAIL(error, CODE_BAD_INPUT, "%.700s exists and is not %s; --force replaces it", path,
                kinds[kind].description);
}

bool check_plot_kind(const char *picture_path, const char *data_path, struct error *error)
{
    return check_output_kind(data_path, OUTPUT_PLOT_DATA, error) &&
           check_output_kind(picture_path, OUTPUT_PLOT, error) &&
           (!has_contents(picture_path) || has_contents(data_path) ||
            FAIL(error, CODE_BAD_INPUT,
                 "%.700s exists without a report's data file beside it; --force replaces it", picture_path));
}
