#include "tests/support/readers.h"

#include "harness/jobs/models/suite_model.h"
#include "harness/jobs/suite/score.h"
#include "harness/report/prices.h"
#include "harness/report/sections.h"
#include "harness/runs/compare.h"
#include "harness/runs/export.h"
#include "harness/runs/merge.h"
#include "harness/runs/read.h"

#include <stdlib.h>
#include <string.h>

static size_t draw_index(size_t count, unsigned short random[3])
{
    return (size_t)nrand48(random) % count;
}

static json_t *draw_edge_case_value(unsigned short random[3])
{
    static const char *const values[] = {
        "null",
        "true",
        "0",
        "-1",
        "2",
        "1e308",
        "-1e308",
        "1e-320",
        "9223372036854775807",
        "\"\"",
        "[]",
        "{}",
        "[[]]",
        "[1, 2]",
        "\"node\"",
        "\"inspect\"",
        "\"wrong\"",
        "\"<script>`x`\\n\\u001b%s%n\\\"\"",
        "[{\"index\": 0, \"name\": \"a\", \"compiler\": \"b\"}, {\"index\": 1}]"};
    return json_loads(values[draw_index(COUNT_OF(values), random)], JSON_DECODE_ANY, nullptr);
}

static const char *draw_key(json_t *object, unsigned short random[3])
{
    static const char *const optional_keys[] = {
        "device",   "devices", "scope", "ranks",   "joules", "alone_seconds", "throttled",
        "counters", "results", "ritz",  "history", "theta",  "true_residual"};
    if (json_object_size(object) == 0 || draw_index(8, random) == 0)
        return optional_keys[draw_index(COUNT_OF(optional_keys), random)];
    void *member = json_object_iter(object);
    for (size_t skipped = draw_index(json_object_size(object), random); skipped > 0; skipped--)
        member = json_object_iter_next(object, member);
    return json_object_iter_key(member);
}

void mutate_json(json_t *document, unsigned short random[3])
{
    for (json_t *parent = document, *child = nullptr;; parent = child) {
        const char *key = json_is_object(parent) ? draw_key(parent, random) : nullptr;
        const size_t index = draw_index(MAX(json_array_size(parent), 1), random);
        child = key ? json_object_get(parent, key) : json_array_get(parent, index);
        if (json_object_size(child) + json_array_size(child) > 0 && draw_index(6, random) > 0)
            continue;
        const size_t action = draw_index(4, random);
        if (key && action == 0)
            json_object_del(parent, key);
        else if (key)
            json_object_set_new(parent, key, draw_edge_case_value(random));
        else if (action == 0)
            json_array_remove(parent, index);
        else if (action == 1)
            json_array_append_new(parent, json_deep_copy(child));
        else
            json_array_set_new(parent, index, draw_edge_case_value(random));
        return;
    }
}

static void write_report(FILE *out, const json_t *document)
{
    struct error error;
    json_t *report_data = extract_report_data(document, "run.json", &error);
    if (!report_data)
        return;
    json_t *findings = json_pack("{si}", "run.json", 1000);
    prices_apply(report_data, findings, &error);
    json_t *items = report_compose(report_data, findings);
    page_write_html(out, items);
    EACH_ITEM (item, items)
        if (json_object_get(item, "plot"))
            plot_write_data(out, json_object_get(item, "plot"));
    json_decref(items);
    json_decref(findings);
    json_decref(report_data);
}

static void write_markup(FILE *out, const json_t *run)
{
    struct error error;
    json_t *pool = nullptr;
    for (int process = 0; process < 2; process++)
        pool_add(&pool, json_deep_copy(run), &error);
    json_t *comparison = compare_runs(run, pool, (struct gate){DEFAULT_THRESHOLD, false}, &error);
    if (comparison)
        comparison_write(out, MARKUP_XML, comparison);
    export_junit(out, run, nullptr);
    json_decref(comparison);
    json_decref(pool);
}

static const char *exercise_run_consumers(const json_t *run)
{
    struct error error;
    char *csv = nullptr;
    size_t size = 0;
    FILE *out = open_memstream(&csv, &size);
    export_csv(out, run);
    fclose(out);
    json_t *validation = suite_validate(run);
    json_t *exports = json_pack("[ooo]", export_gbench(run, true), export_t4(run),
                                model_suite(suite_sizes, (struct rates){1, 1}, run, &error));
    const bool scored = get_number(json_object_get(validation, "score"), "tuned") > 0;
    const bool rejected = json_array_size(json_object_get(validation, "rejections")) > 0;
    const bool is_valid = exports && !strchr(csv, '\033');
    free(csv);
    json_decref(exports);
    json_decref(validation);
    if (scored == rejected)
        return "a score must be void exactly if the run is rejected";
    return is_valid ? nullptr : "an export is missing, or holds a control character";
}

const char *exercise_readers(const char *text, size_t size, bool *accepted)
{
    struct error error = {};
    json_t *document = document_parse(text, size, &error);
    char *markup = nullptr;
    size_t length = 0;
    FILE *out = open_memstream(&markup, &length);
    const char *fault = nullptr;
    if (document)
        write_report(out, document);
    const size_t page = (size_t)ftell(out);
    if ((*accepted = document && run_check(document, &error))) {
        write_markup(out, document);
        fault = exercise_run_consumers(document);
    } else if (error.status_code != CODE_BAD_INPUT || !*error.message || strchr(error.message, '\n')) {
        fault = "a refusal is not one line";
    }
    fclose(out);
    if (strstr(markup, "<script") || strchr(markup, '\033') || (*accepted && page == 0))
        fault = "a run's text has become markup, or a run has no page";
    free(markup);
    json_decref(document);
    return fault;
}
