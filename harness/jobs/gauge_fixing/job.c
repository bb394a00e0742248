/* The commands `gauge fix` and `best gauge-fix`, with their text and plots. */
#include "harness/cases.h"
#include "harness/jobs/curves.h"
#include "harness/jobs/gauge_fixing/run.h"
#include "harness/jobs/gauge_fixing/tuning.h"
#include "harness/jobs/text.h"
#include "harness/tune/selection.h"
#include "kernels/gauge_fixing/fixing_context.h"
#include "kernels/gauge_fixing/gauge_fixing.h"

#include <string.h>

static void write_entry(FILE *out, const json_t *entry)
{
    if (!json_object_get(entry, "functional"))
        return;
    write_escaped(out, MARKUP_TEXT, get_string(entry, "output"));
    fprintf(out, ": F %.10f, theta %.2e, ", get_number(entry, "functional"), get_number(entry, "theta"));
    if (get_boolean(entry, "skipped"))
        fputs("already done\n", out);
    else
        fprintf(out, "%.0f sweeps in %s%s\n", get_number(entry, "sweeps"),
                format_seconds(get_number(entry, "seconds")).text,
                get_boolean(entry, "converged") ? "" : ", not converged");
    const json_t *copies = json_object_get(entry, "copies");
    for (size_t i = 0; json_array_size(copies) > 1 && i < json_array_size(copies); i++) {
        const json_t *copy = json_array_get(copies, i);
        fprintf(out, "  copy %-4zu F %.10f, %.0f sweeps%s%s\n", i, get_number(copy, "functional"),
                get_number(copy, "sweeps"), get_boolean(copy, "converged") ? "" : ", not converged",
                (double)i == get_number(entry, "best_copy") ? ", kept" : "");
    }
}

static void write_fix_document(FILE *out, const json_t *document)
{
    const json_t *results = json_object_get(document, "results");
    if (!results && !json_object_get(document, "functional"))
        return;
    write_device(out, json_object_get(document, "device"));
    write_settings(out, json_object_get(document, "settings"));
    write_tuning(out, json_object_get(document, "tuning"));
    write_entry(out, document);
    EACH_ITEM (entry, results)
        write_entry(out, entry);
}

static void write_fix_record(FILE *out, const json_t *record)
{
    write_job_record(out, record, "to theta, the mean of three random copies");
}

static bool is_fix_result(const json_t *result)
{
    return json_object_get(result, "theta") != nullptr;
}

static void add_theta_curve(json_t *plot, const json_t *fixing)
{
    const json_t *history = json_object_get(fixing, "history");
    const json_t *settings = json_object_get(fixing, "settings");
    plot_add_series(plot, "%s, %s: %s%s", get_string(settings, "to"), get_string(settings, "method"),
                    basename(get_string(fixing, "input")), get_convergence_note(fixing));
    for (size_t i = 0; i < json_array_size(history);
         i = get_next_history_index(i, json_array_size(history))) {
        const json_t *step = json_array_get(history, i);
        plot_point(plot, (struct plot_point){get_number(step, "sweep"), .y = get_number(step, "theta")});
    }
}

static void add_fix_plots(json_t *sections, json_t *results)
{
    static const struct plot_section convergence = {
        "fixing", "Gauge fixing", "",  "Convergence of gauge fixing",
        LOG_Y,    "Sweep",        "θ", .add_curve = add_theta_curve};
    add_plot_section(sections, &convergence, results);
}

static json_t *find_record(const struct job_input *input, struct error *error)
{
    [[gnu::cleanup(cases_close)]] struct cases cases = {};
    if (!cases_open_device(&cases, input->request, error) ||
        !(cases.base_problem_count == 1 ||
          FAIL(error, CODE_BAD_INPUT, "best gauge-fix takes one lattice and group")))
        return nullptr;
    const struct job_key key = make_fix_key(cases.base_problem, input->values);
    return require_job_record(input->request, &key, "gauge, theta", "gauge fix", error);
}

static bool compile_gauge(const struct request *request, const json_t *given, const char *gauge,
                          struct problem problem, struct error *error)
{
    const struct field links = make_gauge_field(problem.lattice, problem.colors);
    json_auto_t *values = json_pack("{ss ss*}", "to", gauge, "precision",
                                    problem.precision == PRECISION_DOUBLE ? "double" : nullptr);
    struct fix_config config;
    [[gnu::cleanup(fixing_close)]] struct fixing_context fixing = {};
    inherit_settings(fix_setting_table, values, given, SETTING_SELECTS_KERNELS);
    return reconcile_fix_settings(values, values, error) &&
           fix_adopt_record(request, problem, values, error) &&
           make_fix_config(&config, values, request, problem, error) &&
           fixing_open(&fixing, problem.device, &links, &config.settings, config.variants, error);
}

/* Without --to, every gauge that the method can fix. */
static bool compile_gauges(const struct request *request, const json_t *values, struct problem problem,
                           struct error *error)
{
    if (json_object_get(values, "to"))
        return compile_gauge(request, values, get_string(values, "to"), problem, error);
    return compile_gauge(request, values, "landau", problem, error) &&
           compile_gauge(request, values, "coulomb", problem, error) &&
           (has_string(values, "method", "fourier") || compile_gauge(request, values, "mag", problem, error));
}

const struct job gauge_fix_job = {
    .identifier = "gauge-fix",
    .command = {.name = "gauge fix",
                .arguments = "IN OUT | IN... --output-dir DIR",
                .min_arguments = 1,
                .max_arguments = INT_MAX,
                .summary = "Fix Landau, Coulomb or maximally Abelian gauge",
                .details = "The reference checks each result before it is written. A run that does not "
                           "converge exits with 3 and keeps its work as OUT.partial.\n\nExamples:\n"
                           "  quarkmark gauge fix conf.1200 conf.1200.landau --to landau\n"
                           "  quarkmark gauge fix conf.1200 conf.1200.mag --to mag --method sa --copies 5\n"
                           "  quarkmark gauge fix ensemble/conf.* --output-dir coulomb --to coulomb --resume",
                .shared_options = OPTION_FILE_LATTICE | OPTION_GAUGE_INPUT | OPTION_GAUGE_OUTPUT |
                                  OPTION_FORCE | OPTION_BUDGET | OPTION_SET,
                .run = run_gauge_fix,
                .write_text = write_fix_document},
    .best = {.name = "best gauge-fix",
             .summary = "Show the settings that `gauge fix --tune` recorded",
             .details = "A record holds for one gauge, theta, criterion, lattice and device. The defaults "
                        "are landau and 16.\n\nExamples:\n"
                        "  quarkmark best gauge-fix --to coulomb --lattice 24^3x48",
             .shared_options = OPTION_LATTICE | OPTION_GROUP | OPTION_GAUGE,
             .run = find_record,
             .write_text = write_fix_record},
    .settings = fix_setting_table,
    .options = fix_option_table,
    .is_supervised = true,
    .kernel = &sweep_kernels[GAUGE_LANDAU][RULE_OVERRELAX],
    .compile = compile_gauges,
    .is_result = is_fix_result,
    .add_plots = add_fix_plots,
};
