#include "harness/cli/study.h"
#include "harness/cli/tables.h"
#include "harness/jobs/models/suite_model.h"
#include "harness/jobs/suite/score.h"
#include "harness/runs/read.h"

static void write_model(FILE *out, const json_t *model)
{
    bool measured = false;
    EACH_ITEM (entry, json_object_get(model, "cases"))
        measured |= !isnan(get_number(entry, "measured_seconds"));
    json_t *table =
        table_new(measured ? "Case|>Flop/byte|Bound by|>Predicted|>" SCORE_UNIT "|>Measured|>Reached"
                           : "Case|>Flop/byte|Bound by|>Predicted|>" SCORE_UNIT);
    EACH_ITEM (entry, json_object_get(model, "cases")) {
        const double seconds = get_number(entry, "seconds");
        const double share = 100 * seconds / get_number(entry, "measured_seconds");
        table_add_cell(table, "%s", format_case_label(entry).text);
        table_add_cell(table, "%.2f", get_number(entry, "flops") / get_number(entry, "bytes"));
        TABLE_ADD_STRINGS(table, get_string(entry, "bound"), format_seconds(seconds).text,
                          format_number(1e-6 * get_case_volume(entry) / seconds).text);
        if (measured) {
            table_add_cell(table, "%s", format_seconds(get_number(entry, "measured_seconds")).text);
            table_add_cell(table, "%s%s", format_number(share).text, isnan(share) ? "" : "%");
        }
    }
    fprintf(out, "At %s GB/s and %s GFLOP/s:\n\n", format_number(get_number(model, "gb_per_second")).text,
            format_number(get_number(model, "gflop_per_second")).text);
    write_table(out, table);
    fprintf(out, "\nPredicted score: %s " SCORE_UNIT " (suite %d, %s), if every case reached its bound.\n",
            format_number(get_number(model, "score")).text, SUITE_VERSION, get_string(model, "size"));
}

static bool is_rate(double rate)
{
    return rate >= MIN_RATE && rate <= MAX_RATE;
}

/* Those that are given, else the run's, else this machine's. */
static bool find_rates(const struct options *options, const json_t *run, struct rates *rates,
                       struct error *error)
{
    *rates = get_run_rates(run);
    if (!run && options->model.bandwidth == 0 && options->model.arithmetic == 0)
        return rates_measure(&options->request, rates, error);
    if (options->model.bandwidth > 0)
        rates->bytes = options->model.bandwidth;
    if (options->model.arithmetic > 0)
        rates->flops = options->model.arithmetic;
    return (is_rate(rates->bytes) && is_rate(rates->flops)) ||
           FAIL(error, CODE_BAD_INPUT, "%sthe model needs %s too", run ? "the run lacks a ceiling, so " : "",
                is_rate(rates->bytes) ? "--gflops" : "--bandwidth");
}

static enum status_code run_model(struct options *options)
{
    struct error error;
    struct rates rates;
    json_auto_t *run = options->argument_count ? run_read(options->arguments[0], &error) : nullptr;
    if (options->argument_count && !run)
        return finish_command(options, nullptr, nullptr, &error);
    const struct suite_size *size = options->size;
    if (!size)
        size = find_suite_size(get_string(json_object_get(run, "score"), "size"), &error);
    json_t *model = find_rates(options, run, &rates, &error)
                        ? model_suite(size ? size : suite_default_size, rates, run, &error)
                        : nullptr;
    json_auto_t *rejections = list_suite_rejections(run);
    const char *rejection = json_string_value(json_array_get(rejections, 0));
    if (model && rejection)
        set_error(&error, CODE_WRONG, "the measured times are those of a rejected run: %s", rejection);
    return finish_command(options, model, write_model, model && !rejection ? nullptr : &error);
}

const struct option_spec bandwidth_option = {
    "bandwidth", "GB/S", "Sustained memory bandwidth, as of a triad",
    OPTION_MEMBER(model.bandwidth, SETTING_NUMBER, .low = MIN_RATE, MAX_RATE)};
const struct option_spec arithmetic_option = {
    "gflops", "GFLOP/S", "Arithmetic rate in single precision",
    OPTION_MEMBER(model.arithmetic, SETTING_NUMBER, .low = MIN_RATE, MAX_RATE)};

const struct command model_command = {
    .name = "model",
    .arguments = "[RUN]",
    .max_arguments = 1,
    .summary = "Predict the suite from a machine's bandwidth and arithmetic rate",
    .details = "A rate that is not given is that of the RUN, whose times then stand beside the prediction. "
               "With neither, this machine's rates are measured. `model scaling` takes the network's rates "
               "too.\n\nExamples:\n"
               "  quarkmark model --bandwidth 3000 --gflops 60000\n"
               "  quarkmark model hand-in.json",
    .options = {&bandwidth_option, &arithmetic_option, &size_option, DEVICE_OPTIONS, &results_option},
    .run = run_model,
};
