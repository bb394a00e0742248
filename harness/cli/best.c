#include "harness/cases.h"
#include "harness/cli/study.h"
#include "harness/cli/tables.h"
#include "harness/runs/accessors.h"
#include "harness/runs/effects.h"
#include "harness/runs/variant_json.h"
#include "harness/tune/advice.h"

#include <ctype.h>

enum { TEXT, JSON, SHELL, HEADER };

static const char *const formats[] = {
    [TEXT] = "text", [JSON] = "json", [SHELL] = "shell", [HEADER] = "c", nullptr};

static json_t *make_accuracy_table(const json_t *rows)
{
    json_t *table = table_new("precision|>recon|>best time|>error");
    EACH_ITEM (row, rows) {
        const double seconds = get_number(row, "seconds");
        TABLE_ADD_STRINGS(table, get_string(row, "precision"),
                          axis_text_from_json(json_object_get(row, "recon")).text,
                          isnan(seconds) ? "not tuned" : format_seconds(seconds).text,
                          format_error(get_number(row, "error")).text);
    }
    return table;
}

static void write_record(FILE *out, const json_t *record)
{
    const json_t *best = json_object_get(record, "best");
    fprintf(out, "%s on ", format_case_label(record).text);
    write_device(out, json_object_get(record, "device"));
    if (get_boolean(record, "nearest"))
        fprintf(out, "  This lattice was not tuned. The figures are those of the nearest that was, %s.\n",
                get_lattice_name(record, "tuned_lattice").text);
    write_variant_heading(out, best);
    write_variant(out, best, "best");
    EACH_ITEM (tie, json_object_get(record, "ties"))
        write_variant(out, tie, "tie");
    if (json_is_number(json_object_get(record, "gain")))
        write_variant(out, json_object_get(record, "default"), "default");
    write_gain(out, record, record);
    fprintf(out, "  Recorded ");
    write_escaped(out, MARKUP_TEXT, get_string(record, "recorded"));
    fprintf(out, "%s%s.\n\n", get_boolean(record, "restricted") ? ", by a search that --set restricted" : "",
            get_boolean(record, "complete") ? "" : ", when time ran out");
    if (get_array_size(record, "effects")) {
        write_table(out, make_effects_table(json_object_get(record, "effects")));
        fputc('\n', out);
    }
    write_table(out, make_accuracy_table(json_object_get(record, "accuracy")));
}

/* The records that have a best variant. */
static json_t *list_tuned_records(const json_t *document)
{
    json_auto_t *all = json_object_get(document, "results")
                           ? json_incref(json_object_get(document, "results"))
                           : json_pack("[O]", document);
    json_t *tuned = json_array();
    EACH_ITEM (record, all)
        if (json_is_object(json_object_get(record, "best")))
            json_array_append(tuned, record);
    return tuned;
}

static void write_records(FILE *out, const json_t *document)
{
    json_auto_t *records = list_tuned_records(document);
    EACH_ITEM (record, records) {
        fputs(record == json_array_get(records, 0) ? "" : "\n", out);
        write_record(out, record);
    }
}

/* The kernel's name, and whatever else tells the case from the others that were asked for. */
static struct label make_variable_prefix(const json_t *document, const json_t *record)
{
    static const char *const keys[] = {"lattice", "group", "precision", "residency"};
    struct label prefix = {""};
    append_text(prefix.text, sizeof prefix.text, "qm_%s", get_string(record, "kernel"));
    for (int i = 0; i < COUNT_OF(keys); i++) {
        bool varies = false;
        EACH_ITEM (other, json_object_get(document, "results"))
            varies |= !has_equal_member(other, record, keys[i]);
        if (varies && json_object_get(record, keys[i]))
            append_text(prefix.text, sizeof prefix.text, "_%s",
                        i == 0 ? get_lattice_name(record, keys[i]).text : get_string(record, keys[i]));
    }
    return prefix;
}

static json_t *make_variables(const json_t *record)
{
    const json_t *best = json_object_get(record, "best");
    json_t *settings = json_object();
    json_object_update(settings, json_object_get(best, "axes"));
    SET_MEMBERS(settings, "{so so so sb ss ss sI}", "seconds", make_json_number(get_number(best, "seconds")),
                "error", make_json_number(get_number(best, "error")), "gain",
                make_json_number(get_number(record, "gain")), "nearest", get_boolean(record, "nearest"),
                "tuned_lattice", get_lattice_name(record, "tuned_lattice").text, "device",
                get_string(json_object_get(record, "device"), "name"), "ties",
                (json_int_t)get_array_size(record, "ties"));
    SET_MEMBERS(settings, "{sb sb}", "complete", get_boolean(record, "complete"), "restricted",
                get_boolean(record, "restricted"));
    int ties = 0;
    EACH_ITEM (tie, json_object_get(record, "ties")) {
        char key[32];
        snprintf(key, sizeof key, "tie_%d", ++ties);
        json_object_set_new(settings, key, make_json_string(format_axes_label(tie).text));
    }
    EACH_ITEM (row, json_object_get(record, "accuracy")) {
        char key[256] = "";
        append_text(key, sizeof key, "error_%s", get_string(row, "precision"));
        if (!isnan(get_number(row, "recon")))
            append_text(key, sizeof key, "_%g", get_number(row, "recon"));
        json_object_set(settings, key, json_object_get(row, "error"));
    }
    return settings;
}

static void write_name(FILE *out, const char *name)
{
    for (; *name; name++)
        fputc(isascii(*name) && isalnum(*name) ? toupper(*name) : '_', out);
}

/* Writes each number, string and boolean of `settings` as PREFIX_KEY, in MARKUP_SHELL or MARKUP_C. */
static void write_definitions(FILE *out, enum markup markup, const char *prefix, json_t *settings)
{
    EACH_ITEM (key, value, settings) {
        if (!json_is_string(value) && !json_is_number(value) && !json_is_boolean(value))
            continue;
        fputs(markup == MARKUP_C ? "#define " : "", out);
        write_name(out, prefix);
        fputc('_', out);
        write_name(out, key);
        fputc(markup == MARKUP_C ? ' ' : '=', out);
        if (json_is_string(value))
            write_escaped(out, markup, json_string_value(value));
        else
            fprintf(out, "%.6g", json_is_number(value) ? json_number_value(value) : json_is_true(value));
        fputc('\n', out);
    }
}

static void write_variables(FILE *out, const json_t *document, enum markup markup)
{
    json_auto_t *records = list_tuned_records(document);
    EACH_ITEM (record, records) {
        json_auto_t *settings = make_variables(record);
        fprintf(out, markup == MARKUP_C ? "/* %s, on %s */\n" : "# %s, on %s\n",
                format_plain_case_label(record).text, get_string(record, "backend"));
        write_definitions(out, markup, make_variable_prefix(document, record).text, settings);
    }
}

static void write_shell(FILE *out, const json_t *document)
{
    write_variables(out, document, MARKUP_SHELL);
}

static void write_header(FILE *out, const json_t *document)
{
    write_variables(out, document, MARKUP_C);
}

static json_t *find_records(const struct options *options, struct error *error)
{
    [[gnu::cleanup(cases_close)]] struct cases cases;
    struct results results;
    if (!cases_open(&cases, &options->request, error) ||
        !results_locate(&results, &options->request, nullptr, error))
        return nullptr;
    results.objective = options->request.method.objective;
    json_auto_t *records = json_array();
    *error = (struct error){};
    for (int i = 0; i < cases.count; i++) {
        struct error case_error = {};
        json_t *record = look_up_record(&results, &cases.spaces[i], options->nearest, &case_error);
        if (!json_is_object(json_object_get(record, "best")))
            keep_worse_error(error, &case_error);
        json_array_append_new(records, record);
    }
    return cases.count > 1 ? json_pack("{si sO}", "schema", SCHEMA, "results", records)
                           : json_incref(json_array_get(records, 0));
}

static enum status_code run_best(struct options *options)
{
    static document_writer *const writers[] = {
        [TEXT] = write_records, [SHELL] = write_shell, [HEADER] = write_header};
    struct error error;
    json_t *document = parse_kernels(options, &error) ? find_records(options, &error) : nullptr;
    return finish_command(options, document, writers[options->format], &error);
}

static bool parse_best_format(struct options *options, const char *text, struct error *error)
{
    const bool known = parse_word(text, formats, &options->format, error);
    options->json |= known && options->format == JSON;
    return known;
}

static const struct option_spec nearest_option = {
    "nearest", nullptr, "If this lattice was not tuned, answer for the nearest in volume that was",
    OPTION_MEMBER(nearest, SETTING_SWITCH)};
static const struct option_spec format_option = {
    "format", "F", "text (default), json, shell (variables) or c (a header)", parse_best_format};

const struct command best_command = {
    .name = "best",
    .arguments = "KERNEL...",
    .min_arguments = 1,
    .max_arguments = INT_MAX,
    .summary = "Show the recorded best variant, its ties and its gain",
    .details = "A record holds for one device, thread count, compiler and kernel source. Without one the "
               "exit code is 4. The default lattice is 16.\n\nExamples:\n"
               "  quarkmark best landau-or --lattice 16\n"
               "  quarkmark best su3-nn --lattice 24^3x48 --nearest --format c",
    .options = {CASE_OPTIONS, &kernel_dir_option, &residency_option, DEVICE_OPTIONS, &gauge_option,
                &results_option, &nearest_option, &format_option, &objective_option},
    .distributed = true,
    .run = run_best,
};
