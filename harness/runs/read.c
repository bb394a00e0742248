#include "harness/runs/read.h"

#include "harness/runs/variant_json.h"
#include "harness/support/statistics.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAME = 64, MAX_AXES = 32, MAX_DISTINCT_NAMES = 256, MAX_CASE_VARIANTS = 100000 };
enum { MAX_DEVICES = 256, MAX_TEXT_BYTES = 1024 };

/* Within these no ratio or product of times overflows. */
constexpr double MIN_SECONDS = 1e-15;
constexpr double MAX_SECONDS = 1e9;

#define REJECT_INPUT(...) FAIL(error, CODE_BAD_INPUT, __VA_ARGS__)

char *read_stream(FILE *stream, size_t *size, struct error *error)
{
    char *text = nullptr;
    FILE *copy = open_memstream(&text, size);
    if (!copy)
        return (void)OUT_OF_MEMORY(error), nullptr;
    char block[1 << 16];
    size_t total = 0;
    while (total <= MAX_RUN_BYTES && !feof(stream) && !ferror(stream)) {
        const size_t bytes = fread(block, 1, sizeof block, stream);
        fwrite(block, 1, bytes, copy);
        total += bytes;
    }
    const bool is_complete = (!ferror(stream) || REJECT_INPUT("cannot read it: %s", strerror(errno))) &&
                             (total <= MAX_RUN_BYTES ||
                              REJECT_INPUT("the document is over the limit of %d MiB", MAX_RUN_BYTES >> 20));
    if (fclose(copy) == 0 ? is_complete : OUT_OF_MEMORY(error))
        return text;
    free(text);
    return nullptr;
}

json_t *document_parse(const char *text, size_t size, struct error *error)
{
    json_auto_t *document = json_parse(text, size, error);
    const double schema = get_number(document, "schema");
    if (schema > SCHEMA)
        set_error(error, CODE_BAD_INPUT,
                  "the document's schema is %g, and this quarkmark reads %d: use a newer one", schema,
                  SCHEMA);
    else if (document && schema != SCHEMA)
        set_error(error, CODE_BAD_INPUT, "the document is not quarkmark's JSON: it has no \"schema\": %d",
                  SCHEMA);
    return schema == SCHEMA ? json_incref(document) : nullptr;
}

json_t *document_read(const char *path, struct error *error)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    FILE *file = is_stdin ? stdin : fopen(path, "re");
    size_t size = 0;
    AUTO_FREE char *text = file || REJECT_INPUT("cannot read it: %s", strerror(errno))
                               ? read_stream(file, &size, error)
                               : nullptr;
    json_t *document = text ? document_parse(text, size, error) : nullptr;
    if (file && !is_stdin)
        fclose(file);
    if (!document)
        prefix_error(error, "%.700s", is_stdin ? "standard input" : path);
    return document;
}

static bool is_name(const json_t *value)
{
    return json_string_length(value) > 0 && json_string_length(value) <= MAX_NAME;
}

static bool is_time(const json_t *value)
{
    return json_number_value(value) >= MIN_SECONDS && json_number_value(value) <= MAX_SECONDS;
}

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

static bool check_variant(const json_t *variant, struct error *error)
{
    json_t *axes = json_object_get(variant, "axes");
    if (!json_is_object(axes) || json_object_size(axes) > MAX_AXES)
        return REJECT_INPUT("a variant needs \"axes\", an object of at most %d", MAX_AXES);
    EACH_ITEM (name, value, axes)
        if (strlen(name) > MAX_NAME || !(json_is_integer(value) || is_name(value)))
            return REJECT_INPUT("the axis '%.64s' needs a whole number or a name of at most %d bytes", name,
                                MAX_NAME);
    if (!has_string(variant, "status", "ok") && !has_string(variant, "status", "wrong") &&
        !has_string(variant, "status", "failed") && !has_string(variant, "status", "skipped"))
        return REJECT_INPUT("a variant's \"status\" is not ok, wrong, failed or skipped");
    const json_t *seconds = json_object_get(variant, "seconds");
    const json_t *samples = json_object_get(variant, "samples");
    if (!is_absent(samples) && (!json_is_array(samples) || json_array_size(samples) > MAX_SAMPLES))
        return REJECT_INPUT("\"samples\" is not a list of at most %d times", MAX_SAMPLES);
    bool has_valid_times = is_absent(seconds) || is_time(seconds);
    EACH_ITEM (sample, samples)
        has_valid_times &= is_time(sample);
    return has_valid_times ||
           REJECT_INPUT("a time is not a number from %g to %g seconds", MIN_SECONDS, MAX_SECONDS);
}

static bool check_case(const json_t *entry, struct error *error)
{
    static const char *const names[] = {"kernel", "group", "precision", "backend"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (!is_name(json_object_get(entry, names[i])))
            return REJECT_INPUT("\"%s\" is not a name of at most %d bytes", names[i], MAX_NAME);
    struct lattice lattice;
    if (!get_lattice(entry, "lattice", &lattice))
        return REJECT_INPUT("\"lattice\" is not four extents from 1 to %d", MAX_EXTENT);
    if (!json_is_array(json_object_get(entry, "variants")))
        return REJECT_INPUT("the case has no list of \"variants\"");
    if (get_array_size(entry, "variants") > MAX_CASE_VARIANTS)
        return REJECT_INPUT("the case has more than %d variants", MAX_CASE_VARIANTS);
    EACH_ITEM (variant, json_object_get(entry, "variants"))
        if (!check_variant(variant, error))
            return false;
    const json_t *best = json_object_get(entry, "best");
    const json_t *default_variant = json_object_get(entry, "default");
    return (is_absent(best) || check_variant(best, error)) &&
           (is_absent(default_variant) || check_variant(default_variant, error));
}

/* Adds the names in `members` to `names`, each with the set of its values if `with_values`. */
static bool add_names(json_t *names, json_t *members, bool with_values)
{
    EACH_ITEM (name, value, members) {
        json_t *values = get_or_add_object(names, name);
        if (with_values)
            json_object_set(values, axis_text_from_json(value).text, json_null());
        if (json_object_size(names) > MAX_DISTINCT_NAMES || json_object_size(values) > MAX_DISTINCT_NAMES)
            return false;
    }
    return true;
}

/* Each name is a column of every row in an export, and each value a bar in a plot. */
static bool check_name_counts(const json_t *cases, struct error *error)
{
    json_auto_t *axes = json_object();
    json_auto_t *counters = json_object();
    EACH_ITEM (entry, cases)
        EACH_ITEM (variant, json_object_get(entry, "variants"))
            if (!add_names(axes, json_object_get(variant, "axes"), true) ||
                !add_names(counters, json_object_get(variant, "counters"), false))
                return REJECT_INPUT(
                    "the document is over the limit of %d axis names, values of one axis, or counter names",
                    MAX_DISTINCT_NAMES);
    return true;
}

/* These texts are repeated in every row of an export or a report, and each case looks up its device. */
static bool check_machine(const json_t *document, struct error *error)
{
    const json_t *machine = json_object_get(document, "machine");
    const json_t *devices = json_object_get(machine, "devices");
    size_t longest = MAX(strlen(get_string(machine, "host")), strlen(get_string(document, "started")));
    longest = MAX(longest, strlen(get_string(json_object_get(machine, "device"), "name")));
    EACH_ITEM (device, devices)
        longest = MAX(longest, strlen(get_string(device, "name")));
    return (json_array_size(devices) <= MAX_DEVICES && longest <= MAX_TEXT_BYTES) ||
           REJECT_INPUT(
               "the run is over the limit of %d devices, or of %d bytes in a host, date or device name",
               MAX_DEVICES, MAX_TEXT_BYTES);
}

bool run_check(const json_t *document, struct error *error)
{
    const json_t *cases = json_object_get(document, "cases");
    if (!json_is_array(cases) && *get_string(document, "message"))
        return REJECT_INPUT("the document holds no run, but the message of a command that failed: %.500s",
                            get_string(document, "message"));
    if (!json_is_array(cases) || !json_is_object(json_object_get(document, "machine")))
        return REJECT_INPUT("the document lacks \"machine\" or \"cases\", so it is not a run: bench, tune, "
                            "inspect and suite print one");
    if (json_array_size(cases) > MAX_RUN_CASES)
        return REJECT_INPUT("the run has more than %d cases", MAX_RUN_CASES);
    for (size_t i = 0; i < json_array_size(cases); i++)
        if (!check_case(json_array_get(cases, i), error))
            return FAIL_WITH_PREFIX(error, "case %zu", i + 1);
    return check_machine(document, error) && check_name_counts(cases, error);
}

json_t *run_read(const char *path, struct error *error)
{
    json_auto_t *run = document_read(path, error);
    if (run && !run_check(run, error))
        return prefix_error(error, "%.400s", path), nullptr;
    return json_incref(run);
}
