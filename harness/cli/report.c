#include "core/io/filesystem.h"
#include "harness/cli/study.h"
#include "harness/cli/terminal.h"
#include "harness/report/prices.h"
#include "harness/report/sections.h"
#include "harness/tune/results.h"

#include <string.h>

static const char *const formats[] = {"svg", "pdf", nullptr};

static json_t *load_report_data(const struct options *options, struct error *error)
{
    struct results results;
    char runs[PATH_MAX];
    if (options->argument_count)
        return gather_report_data((const char *const *)options->arguments, options->argument_count, error);
    return results_locate(&results, &options->request, nullptr, error) &&
                   format_path(runs, error, "%s/runs", results.path)
               ? gather_report_data((const char *[]){runs}, 1, error)
               : nullptr;
}

/* Each refused file gets its line, and the last is the command's message. */
static bool has_usable_rows(json_t *report_data, struct error *error)
{
    const json_t *refused = json_object_get(report_data, "refused");
    EACH_ITEM (message, refused)
        if (message == get_last_row(refused))
            set_error(error, CODE_BAD_INPUT, "%s", json_string_value(message));
        else
            show_notice(json_string_value(message));
    EACH_ITEM (name, rows, report_data)
        if (rows != refused && json_array_size(rows))
            return true;
    return false;
}

static bool check_plot_files(const struct options *options, const json_t *items, struct error *error)
{
    const char *directory = options->plot_directory;
    if (!directory || options->writing.force)
        return true;
    EACH_ITEM (item, items) {
        const char *name = get_string(json_object_get(item, "plot"), "name");
        char picture[PATH_MAX];
        char data[PATH_MAX];
        if (*name && !(format_path(picture, error, "%s/%s.%s", directory, name, formats[options->format]) &&
                       format_path(data, error, "%s/%s.dat", directory, name) &&
                       check_plot_kind(picture, data, error)))
            return false;
    }
    return true;
}

static json_t *write_report(const struct options *options, json_t *report_data, struct error *error)
{
    json_auto_t *document =
        json_pack("{si ss so sO sO s[] s[] s[]}", "schema", SCHEMA, "command", "report", "output",
                  make_json_string(options->output), "refused", json_object_get(report_data, "refused"),
                  "faults", json_object_get(report_data, "faults"), "rankings", "spreads", "plots");
    json_auto_t *items = report_compose(report_data, document);
    if (!check_plot_files(options, items, error))
        return nullptr;
    struct error plot_error;
    if (!page_draw(items, options->plot_directory, formats[options->format], &plot_error))
        keep_worse_error(error, &plot_error);
    EACH_ITEM (item, items)
        if (json_object_get(json_object_get(item, "plot"), "svg"))
            json_array_append(get_or_add_array(document, "plots"),
                              json_object_get(json_object_get(item, "plot"), "name"));
    const bool written = save_output(options, page_write_html, items, error);
    if (written && !options->json)
        page_write_summary(stdout, items);
    return written ? json_incref(document) : nullptr;
}

static void write_location(FILE *out, const json_t *document)
{
    fprintf(out, "The report is %s\n", get_string(document, "output"));
}

/* As in `report --output *.json`, where the page would replace the first run. */
static bool check_output(struct options *options, struct error *error)
{
    const char *extension = strrchr(options->output, '.');
    if (extension && strcasecmp(extension, ".json") == 0)
        return FAIL(error, CODE_BAD_INPUT, "--output %.700s: the page is HTML, so it must not replace a run",
                    options->output);
    if (is_option_given(options, "format") && !options->plot_directory)
        return FAIL(error, CODE_BAD_INPUT, "--format is that of the plots' files, so it needs --plots DIR");
    return can_write_output(options, OUTPUT_PAGE, error);
}

static enum status_code run_report(struct options *options)
{
    struct error error = {};
    if (!options->output)
        options->output = "report.html";
    json_auto_t *report_data = check_output(options, &error) ? load_report_data(options, &error) : nullptr;
    json_t *document = report_data && has_usable_rows(report_data, &error) &&
                               prices_apply(report_data, options->prices, &error)
                           ? write_report(options, report_data, &error)
                           : nullptr;
    return finish_command(options, document, write_location, &error);
}

static bool parse_price(struct options *options, const char *text, struct error *error)
{
    const char *equals = strrchr(text, '=');
    double amount = 0;
    if (!equals || equals == text || !parse_number(equals + 1, 1e-6, 1e15, &amount, error))
        return FAIL(error, CODE_BAD_INPUT,
                    "the option takes NAME=AMOUNT, with a positive amount that has no currency or commas, as "
                    "in H100=25000");
    if (!options->prices)
        options->prices = json_object();
    if (json_object_getn(options->prices, text, (size_t)(equals - text)))
        return FAIL(error, CODE_BAD_INPUT, "the name has a price already");
    json_object_setn_new_nocheck(options->prices, text, (size_t)(equals - text), json_real(amount));
    return true;
}

static const struct option_spec page_option = {"output", "FILE", "The page (default report.html)",
                                               OPTION_MEMBER(output, SETTING_TEXT)};
static const struct option_spec plots_option = {"plots", "DIR", "Also write each plot there, with its data",
                                                OPTION_MEMBER(plot_directory, SETTING_TEXT)};
static const struct option_spec format_option = {"format", "F", "Of those plots: svg (default) or pdf",
                                                 .formats = formats};
static const struct option_spec price_option = {
    "price", "NAME=AMOUNT", "The price of a run's file or host, or of each device with that in its name",
    parse_price};

const struct command report_command = {
    .name = "report",
    .arguments = "[RUN...]",
    .max_arguments = INT_MAX,
    .summary = "Write one HTML page of tables and plots",
    .details = "A RUN may also be a folder of runs, or the JSON of `gauge fix` or `solve`. With none, it "
               "takes the runs in the results folder. It needs gnuplot.\n\nExamples:\n"
               "  quarkmark report offers/ --price H100=25000 --price MI300X=18000 --output offers.html\n"
               "  quarkmark report run.json --plots figures --format pdf",
    .options = {&page_option, &force_output_option, &plots_option, &format_option, &price_option,
                &results_option},
    .run = run_report,
};
