#include "harness/runs/compare.h"

#include "harness/cli/study.h"
#include "harness/runs/read.h"
#include "harness/support/statistics.h"

static const char *const formats[] = {"table", "markdown", "junit", nullptr};

static void write_text(FILE *out, const json_t *comparison)
{
    comparison_write(out, MARKUP_TEXT, comparison);
}

static void write_markdown(FILE *out, const json_t *comparison)
{
    comparison_write(out, MARKUP_MARKDOWN, comparison);
}

static void write_junit(FILE *out, const json_t *comparison)
{
    comparison_write(out, MARKUP_XML, comparison);
}

static json_t *compare_arguments(const struct options *options, struct error *error)
{
    const double threshold = options->threshold > 0 ? options->threshold : DEFAULT_THRESHOLD;
    if (options->run_commands)
        return compare_commands((const char *const *)options->arguments, threshold,
                                options->rounds ? options->rounds : DEFAULT_ROUNDS, &options->request, error);
    json_auto_t *base = run_read(options->arguments[0], error);
    json_auto_t *new = base ? run_read(options->arguments[1], error) : nullptr;
    json_t *comparison = new ? compare_runs(base, new, (struct gate){threshold, false}, error) : nullptr;
    if (new && !comparison)
        prefix_error(error, "%.300s against %.300s", options->arguments[1], options->arguments[0]);
    return comparison;
}

static enum status_code run_compare(struct options *options)
{
    static document_writer *const writers[] = {write_text, write_markdown, write_junit};
    document_writer *write = writers[options->format];
    struct error error;
    json_t *comparison =
        can_write_output(options, OUTPUT_COMPARISON, &error) ? compare_arguments(options, &error) : nullptr;
    if (comparison && options->output)
        save_output(options, write, comparison, &error);
    return finish_command(options, comparison, options->output ? write_text : write, &error);
}

static bool parse_threshold(struct options *options, const char *text, struct error *error)
{
    char number[ITEM_SIZE];
    double percent = 0;
    read_next_item(&text, '%', number);
    if (!parse_number(number, 0.01, 1000, &percent, error) || (text && *text))
        return FAIL(error, CODE_BAD_INPUT,
                    "the option takes a percentage from 0.01%% to 1000%%, with a decimal point and no comma, "
                    "as in 2.5%%");
    if (!text && percent < 1)
        return FAIL(error, CODE_BAD_INPUT, "the value could be a share or a percentage: write %g%% or %g%%",
                    100 * percent, percent);
    options->threshold = percent / 100;
    return true;
}

static const struct option_spec threshold_option = {
    "threshold", "PERCENT", "The smallest slowdown that fails (default 5%)", parse_threshold};
static const struct option_spec run_option = {
    "run", nullptr, "BASE and NEW are shell commands that each print a run; they are run in turn",
    OPTION_MEMBER(run_commands, SETTING_SWITCH)};
static const struct option_spec rounds_option = {
    "rounds", "N", "With --run, the most times that each is run (default 40)",
    OPTION_MEMBER(rounds, SETTING_COUNT, .low = 10, MAX_SAMPLES)};
static const struct option_spec format_option = {"format", "F", "table (default), markdown or junit",
                                                 .formats = formats};
static const struct option_spec file_option = {
    "output", "FILE", "Write that format here, and print the table", OPTION_MEMBER(output, SETTING_TEXT)};

const struct command compare_command = {
    .name = "compare",
    .arguments = "BASE NEW",
    .min_arguments = 2,
    .max_arguments = 2,
    .summary = "Fail if a run is slower than its baseline",
    .details = "Exit codes: 0 no case is slower, 1 one is, 3 one is wrong, 4 inconclusive or not comparable. "
               "Runs of `inspect` are compared by spills and occupancy.\n\nExamples:\n"
               "  quarkmark compare base.json new.json --threshold 3%\n"
               "  quarkmark compare base.json new.json --format junit --output gate.xml\n"
               "  quarkmark compare --run 'old/quarkmark bench su3-nn --brief --json' 'new/quarkmark bench "
               "su3-nn --brief --json'",
    .options = {&threshold_option, &run_option, &rounds_option, &budget_option, &format_option, &file_option,
                &force_output_option, &results_option},
    .run = run_compare,
};
