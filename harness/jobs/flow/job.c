/* The commands `gauge flow` and `gauge smear`, with their text and plots. */
#include "harness/jobs/curves.h"
#include "harness/jobs/flow/run.h"
#include "harness/jobs/flow/smoothing.h"
#include "harness/jobs/gauge_files/summary.h"
#include "harness/jobs/text.h"
#include "kernels/flow/flow.h"

#include <string.h>

static void write_timing(FILE *out, const json_t *entry)
{
    if (get_boolean(entry, "skipped"))
        fputs("  already done\n", out);
    else
        fprintf(out, "  the steps took %s\n", format_seconds(get_number(entry, "seconds")).text);
}

/* Shows about ten evenly spaced samples and the last. */
static void write_history(FILE *out, const json_t *history)
{
    const size_t count = json_array_size(history);
    const size_t stride = MAX(count / 10, 1);
    json_auto_t *table = table_new(">t|>plaquette|>E|>t^2 E|>Q");
    for (size_t i = 0; i < count; i = i + 1 == count ? count : MIN(i + stride, count - 1)) {
        const json_t *sample = json_array_get(history, i);
        const double time = get_number(sample, "time");
        table_add_cell(table, "%g", time);
        table_add_cell(table, "%.10f", get_number(sample, "plaquette"));
        table_add_cell(table, "%.10f", get_number(sample, "energy"));
        table_add_cell(table, "%.6f", time * time * get_number(sample, "energy"));
        table_add_cell(table, "%.6f", get_number(sample, "charge"));
    }
    table_write(out, MARKUP_TEXT, table);
}

static void write_flow_entry(FILE *out, const json_t *entry)
{
    write_escaped(out, MARKUP_TEXT, get_string(entry, "input"));
    fprintf(out, " at t = %g: plaquette %.10f, E %.10f, Q %.6f\n", get_number(entry, "time"),
            get_number(entry, "plaquette"), get_number(entry, "energy"), get_number(entry, "charge"));
    static const char *const scale_names[] = {"t0", "w0"};
    for (int i = 0; i < COUNT_OF(scale_names); i++)
        if (isnan(get_number(entry, scale_names[i])))
            fprintf(out, "  %s is not reached by this --time\n", scale_names[i]);
        else
            fprintf(out, "  %s = %.6f\n", scale_names[i], get_number(entry, scale_names[i]));
}

static void write_entries(FILE *out, const json_t *document, void (*write_entry)(FILE *, const json_t *))
{
    const json_t *results = json_object_get(document, "results");
    if (!results && !get_boolean(document, "succeeded"))
        return;
    write_device(out, json_object_get(document, "device"));
    write_settings(out, json_object_get(document, "settings"));
    write_history(out, json_object_get(document, "history"));
    for (size_t i = 0; i < (results ? json_array_size(results) : 1); i++) {
        const json_t *entry = results ? json_array_get(results, i) : document;
        if (get_boolean(entry, "succeeded")) {
            write_entry(out, entry);
            write_timing(out, entry);
        }
    }
}

static void write_flow_document(FILE *out, const json_t *document)
{
    write_entries(out, document, write_flow_entry);
}

static void write_smear_document(FILE *out, const json_t *document)
{
    write_entries(out, document, write_gauge_summary);
}

static bool is_flow_result(const json_t *result)
{
    return json_object_get(result, "w0") != nullptr;
}

static void add_energy_curve(json_t *plot, const json_t *result)
{
    const json_t *history = json_object_get(result, "history");
    const json_t *settings = json_object_get(result, "settings");
    plot_add_series(plot, "%s (%.8s), step %g, %s", basename(get_string(result, "input")),
                    get_string(result, "input_fingerprint"), get_number(settings, "step"),
                    get_string(settings, "precision"));
    for (size_t i = 0; i < json_array_size(history);
         i = get_next_history_index(i, json_array_size(history))) {
        const json_t *sample = json_array_get(history, i);
        const double time = get_number(sample, "time");
        plot_point(plot, (struct plot_point){time, time * time * get_number(sample, "energy")});
    }
}

static void add_flow_plots(json_t *sections, json_t *results)
{
    static const struct plot_section energy = {.name = "flow",
                                               .heading = "Wilson flow",
                                               .introduction = "",
                                               .title = "Energy density along the Wilson flow",
                                               .x_label = "Flow time t",
                                               .y_label = "t² E",
                                               .add_curve = add_energy_curve};
    add_plot_section(sections, &energy, results);
}

constexpr unsigned SHARED_OPTIONS =
    OPTION_FILE_LATTICE | OPTION_GAUGE_INPUT | OPTION_GAUGE_OUTPUT | OPTION_FORCE | OPTION_SET;

const struct job gauge_flow_job = {
    .identifier = "gauge-flow",
    .command = {.name = "gauge flow",
                .arguments = "IN [OUT] | IN... --output-dir DIR | IN... --measure-only",
                .min_arguments = 1,
                .max_arguments = INT_MAX,
                .summary = "Integrate the Wilson flow, and measure E, Q, t0 and w0",
                .details =
                    "It measures the plaquette, the clover energy density E and the topological charge Q "
                    "after each step. OUT receives the flowed links.\n\nExamples:\n"
                    "  quarkmark gauge flow conf.1200 --time 4\n"
                    "  quarkmark gauge flow conf.1200 conf.1200.flowed --time 1 --step 0.01\n"
                    "  quarkmark gauge flow ensemble/conf.* --measure-only --time 4 --json",
                .shared_options = SHARED_OPTIONS,
                .run = run_gauge_flow,
                .write_text = write_flow_document},
    .settings = flow_setting_table,
    .options = flow_option_table,
    .is_supervised = true,
    .kernel = &flow_kernel,
    .compile = compile_smoothing,
    .is_result = is_flow_result,
    .add_plots = add_flow_plots,
};

const struct job gauge_smear_job = {
    .identifier = "gauge-smear",
    .command = {.name = "gauge smear",
                .arguments = "IN OUT | IN... --output-dir DIR",
                .min_arguments = 1,
                .max_arguments = INT_MAX,
                .summary = "Apply stout smearing",
                .details = "All four directions are smeared with the same weight.\n\nExamples:\n"
                           "  quarkmark gauge smear conf.1200 conf.1200.stout --rho 0.1 --steps 6\n"
                           "  quarkmark gauge smear ensemble/conf.* --output-dir stout --steps 6 --resume",
                .shared_options = SHARED_OPTIONS,
                .run = run_gauge_smear,
                .write_text = write_smear_document},
    .settings = smear_setting_table,
    .options = smear_option_table,
    .is_supervised = true,
    .kernel = &stout_kernel,
    .compile = compile_smoothing,
};
