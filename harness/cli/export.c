#include "harness/runs/export.h"

#include "harness/cli/study.h"
#include "harness/jobs/suite/score.h"
#include "harness/runs/read.h"

#include <stdlib.h>

enum { CSV, GBENCH, T4, JUNIT };

static const char *const formats[] = {
    [CSV] = "csv", [GBENCH] = "gbench", [T4] = "t4", [JUNIT] = "junit", nullptr};

static void write_export_text(FILE *out, const json_t *document)
{
    fputs(get_string(document, "text"), out);
}

static void write_junit(FILE *out, const json_t *run)
{
    json_auto_t *rejections = list_suite_rejections(run);
    export_junit(out, run, rejections);
}

/* With --json, a format that is JSON is itself the document, and any other is its `text`. */
static json_t *export_run(const struct options *options, const json_t *run, struct error *error)
{
    const int format = options->format;
    json_auto_t *converted = format == T4       ? export_t4(run)
                             : format == GBENCH ? export_gbench(run, options->repetitions)
                                                : nullptr;
    document_writer *write = format == CSV ? export_csv : format == JUNIT ? write_junit : write_json;
    if (options->output)
        return save_output(options, write, converted ? converted : run, error)
                   ? json_pack("{si ss so}", "schema", SCHEMA, "format", formats[format], "output",
                               make_json_string(options->output))
                   : nullptr;
    if (converted)
        return json_incref(converted);
    AUTO_FREE char *text = format_document(write, run, &(size_t){}, error);
    return text ? json_pack("{si ss so}", "schema", SCHEMA, "format", formats[format], "text",
                            make_json_string(text))
                : nullptr;
}

static enum status_code run_export(struct options *options)
{
    const int format = options->format;
    struct error error = {CODE_BAD_INPUT, "export needs --format: csv, gbench, t4 or junit"};
    json_auto_t *run = is_option_given(options, "format") && can_write_output(options, OUTPUT_EXPORT, &error)
                           ? run_read(options->arguments[0], &error)
                           : nullptr;
    json_t *document = run ? export_run(options, run, &error) : nullptr;
    const bool as_json = !options->output && (format == GBENCH || format == T4);
    return finish_command(options, document, as_json ? write_json : write_export_text,
                          document ? nullptr : &error);
}

static const struct option_spec format_option = {
    "format", "F", "csv, gbench (Google Benchmark's JSON), t4 (autotuners' results) or junit",
    .formats = formats};
static const struct option_spec repetitions_option = {
    "repetitions", nullptr, "In gbench, a row for each sample, as the U test of compare.py needs",
    OPTION_MEMBER(repetitions, SETTING_SWITCH)};
static const struct option_spec file_option = {"output", "FILE", "Write it here, not to standard output",
                                               OPTION_MEMBER(output, SETTING_TEXT)};

const struct command export_command = {
    .name = "export",
    .arguments = "RUN",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Write a run in another tool's format",
    .details = "A RUN of - is standard input.\n\nExamples:\n"
               "  quarkmark export run.json --format csv --output run.csv\n"
               "  quarkmark export run.json --format gbench --repetitions",
    .options = {&format_option, &repetitions_option, &file_option, &force_output_option, &results_option},
    .run = run_export,
};
