/* suite and validate: making the submission to a procurement, and checking one. */
#include "harness/jobs/suite/suite.h"

#include "harness/cli/study.h"
#include "harness/cli/tables.h"
#include "harness/jobs/bench/run.h"
#include "harness/jobs/suite/score.h"
#include "harness/runs/read.h"

static void write_remarks(FILE *out, const char *kind, const json_t *remarks)
{
    EACH_ITEM (remark, remarks) {
        fprintf(out, "%s: ", kind);
        write_escaped(out, MARKUP_TEXT, json_string_value(remark));
        fputc('\n', out);
    }
}

static void write_validation(FILE *out, const json_t *validation)
{
    const json_t *score = json_object_get(validation, "score");
    write_remarks(out, "Rejected", json_object_get(validation, "rejections"));
    write_remarks(out, "Flagged", json_object_get(validation, "flags"));
    if (isnan(get_number(score, "tuned"))) {
        fputs("The score is void.\n", out);
        return;
    }
    fprintf(out, "Score: %s " SCORE_UNIT " tuned, %s as default (",
            format_number(get_number(score, "tuned")).text, format_number(get_number(score, "default")).text);
    write_escaped(out, MARKUP_TEXT, format_score_class(score).text);
    fputs(")\n", out);
    if (!isnan(get_number(score, "megasites_per_joule")))
        fprintf(out, "For a joule: %s Msite\n", format_number(get_number(score, "megasites_per_joule")).text);
    if (has_string(score, "backend", "opencl"))
        fprintf(out, "%s\n", OPENCL_CAVEAT);
}

static void write_suite(FILE *out, const json_t *run)
{
    json_t *table = table_new("Case|>Default|>Tuned|>" SCORE_UNIT "|>GB/s|>Error|Tuned variant");
    EACH_ITEM (entry, json_object_get(run, "cases")) {
        const json_t *best = get_case_best(entry);
        TABLE_ADD_STRINGS(table, format_case_label(entry).text,
                          format_seconds(get_number(json_object_get(entry, "default"), "seconds")).text,
                          format_seconds(get_number(best, "seconds")).text,
                          format_number(1e-6 * get_case_volume(entry) / get_number(best, "seconds")).text,
                          format_number(get_number(best, "gb_per_second")).text,
                          format_error(get_number(best, "error")).text, format_axes_label(best).text);
    }
    write_devices(out, run);
    fputc('\n', out);
    write_table(out, table);
    fputc('\n', out);
    write_validation(out, run);
}

static enum status_code run_suite(struct options *options)
{
    const struct suite_size *size = options->size ? options->size : suite_default_size;
    struct request *request = &options->request;
    struct error error = {CODE_BAD_INPUT, "suite needs --backend, since a score holds for one"};
    struct node node = {};
    char saved[PATH_MAX] = "";
    if (!is_option_given(options, "search"))
        request->method.search_seconds = size->search_seconds;
    const bool ready = request->backend && can_write_output(options, OUTPUT_RUN, &error) &&
                       (!options->all_devices || find_node_devices(&node, request, &error));
    json_t *run = ready ? suite_run(size, &node, request, &error) : nullptr;
    if (run)
        run_finish(run, request, saved, &error);
    return finish_run_command(options, run, write_suite, saved, &error);
}

static enum status_code run_validate(struct options *options)
{
    struct error error = {};
    json_auto_t *run = run_read(options->arguments[0], &error);
    if (!run)
        return finish_command(options, nullptr, nullptr, &error);
    json_t *validation = suite_validate(run);
    const char *rejection = json_string_value(json_array_get(json_object_get(validation, "rejections"), 0));
    if (rejection)
        set_error(&error, CODE_WRONG, "%.400s is rejected: %s", options->arguments[0], rejection);
    json_t *document = json_pack("{si ss sb}", "schema", SCHEMA, "command", "validate", "valid", !rejection);
    json_object_update_new(document, validation);
    return finish_command(options, document, write_validation, &error);
}

static const struct option_spec search_option = {
    "search", "SECONDS", "How long to search each case (default: 8, 40 or 300, by size)",
    OPTION_MEMBER(request.method.search_seconds, SETTING_NUMBER, .high = 1e6)};

const struct command suite_command = {
    .name = "suite",
    .summary = "Run the frozen procurement suite, and score the machine",
    .details = "It needs --backend. The score is the geometric mean of six cases' rates, in millions of "
               "sites a second. A variant that `tune` has recorded for a case is tried too.\n\nExamples:\n"
               "  quarkmark suite --backend cpu --size small\n"
               "  quarkmark suite --backend cuda --device all --energy --output hand-in.json",
    .options = {NODE_OPTIONS, &size_option, &search_option, TELEMETRY_OPTIONS, &budget_option,
                &timeout_option, &output_option, &force_output_option, &results_option},
    .distributed = true,
    .run = run_suite,
};

const struct command validate_command = {
    .name = "validate",
    .arguments = "RUN",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Check a suite run, and compute its score again from the samples",
    .details =
        "It needs no GPU. Exit codes: 0 valid, perhaps with flags; 2 malformed; 3 rejected.\n\nExamples:\n"
        "  quarkmark validate hand-in.json",
    .options = {&results_option},
    .run = run_validate,
};
