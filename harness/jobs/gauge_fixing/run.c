#include "harness/jobs/gauge_fixing/run.h"

#include "core/reference/gauge_fixing.h"
#include "harness/jobs/gauge_files/series.h"
#include "harness/jobs/gauge_fixing/field.h"
#include "harness/jobs/gauge_fixing/tuning.h"

#include <string.h>

/* The most that rounding links to 32 bits adds to theta. */
constexpr double SINGLE_OUTPUT_THETA = 1e-13;

struct fix_run {
    struct gauge_series series; /* whose settings are those given, and from the first file on, all */
    const struct request *request;
    const char *settings_path;
    bool tune, has_chosen_settings;
    json_t *tuning;
    /* Of the current file. */
    struct fix_config config;
    struct gauge_quality existing_quality;
};

#define AT(member) offsetof(struct fix_run, member)

const struct setting fix_option_table[] = {
    {"output-dir", "DIR", "Fix every argument, into this folder under its own name", SETTING_TEXT,
     AT(series.outputs.directory)},
    {"settings", "FILE", "Replay the settings of an output, or of the JSON of a run", SETTING_TEXT,
     AT(settings_path)},
    {"resume", nullptr, "Skip outputs that are verified as done with this input and these settings",
     SETTING_SWITCH, AT(series.outputs.resume)},
    {"tune", nullptr, "First search for the fastest way to theta, and record it; --budget limits the search",
     SETTING_SWITCH, AT(tune)},
    {"save-transformation", nullptr, "Also write g(n), as OUT.g", SETTING_SWITCH,
     AT(series.outputs.save_transformation)},
    {},
};

const struct provenance_format fix_provenance_format = {fix_setting_table, "GAUGE_FIX", FIX_PROVENANCE_SUFFIX,
                                                        "a gauge fixing"};

/* Annealing and single precision are never chosen automatically. */
static bool could_be_chosen(const json_t *given, const json_t *earlier, const char *name,
                            const char *excluded)
{
    return json_object_get(earlier, name) &&
           (json_object_get(given, name) || !has_string(earlier, name, excluded));
}

/* Open settings are chosen as they were for the outputs that exist, whatever has been tuned since. Returns
 * whether there is such an output. */
static bool adopt_earlier_choices(const struct gauge_series *series)
{
    for (int i = 0; i < series->outputs.input_count; i++) {
        char path[PATH_MAX];
        struct gauge_file header;
        struct error unused;
        if (!get_output_path(&series->outputs, i, path, &unused) ||
            !gauge_read_header(path, &(struct gauge_reading){}, &header, &unused))
            continue;
        json_auto_t *earlier = read_provenance(&fix_provenance_format, path, &header).settings;
        gauge_file_free(&header);
        if (has_equal_member(series->settings, earlier, "to") &&
            could_be_chosen(series->settings, earlier, "method", "sa") &&
            could_be_chosen(series->settings, earlier, "precision", "single")) {
            inherit_settings(fix_setting_table, series->settings, earlier, SETTING_TUNABLE);
            return true;
        }
    }
    return false;
}

/* Fills the open settings for the whole series, from its first readable file. */
static bool choose_settings(struct fix_run *run, const struct series_item *item, struct error *error)
{
    struct gauge_series *series = &run->series;
    const bool is_replay = run->settings_path || (series->outputs.resume && adopt_earlier_choices(series));
    if (!is_replay && run->tune) {
        if (!(run->tuning =
                  fix_tune(run->request, item->problem, &item->file.links, series->settings, error)))
            return false;
        series->is_cut_short |= !get_boolean(run->tuning, "complete");
    } else if (!is_replay && !fix_adopt_record(run->request, item->problem, series->settings, error)) {
        return false;
    }
    if (!make_fix_config(&run->config, series->settings, run->request, item->problem, error))
        return false;
    json_decref(series->settings);
    series->settings = fix_config_to_json(&run->config, item->problem);
    return run->has_chosen_settings = true;
}

static void add_quality(json_t *entry, const struct fix_settings *settings, struct gauge_quality quality)
{
    SET_MEMBERS(entry, "{so so so so}", "functional", make_json_number(quality.functional), "theta",
                make_json_number(get_criterion_theta(settings, quality)), "theta_mean",
                make_json_number(quality.theta), "theta_site", make_json_number(quality.theta_site));
}

/* The values that are reported are those of the links as they are stored. */
static bool write_item(const struct fix_run *run, struct series_item *item, const struct field *g,
                       const struct fix_result *result, struct error *error)
{
    const struct fix_settings *settings = &run->config.settings;
    const bool converged = result->stop_reason == FIX_CONVERGED;
    const double start = get_time();
    if (!write_output(&item->output, &item->file, g, converged, error))
        return false;
    report_gauge_warnings(&run->request->observer, item->output.path, &item->file);
    const struct gauge_quality stored =
        item->file.real_bytes == 8
            ? result->quality
            : compute_gauge_quality(&item->file.links, (enum gauge_condition)settings->condition);
    add_quality(item->entry, settings, stored);
    SET_MEMBERS(item->entry, "{sb so ss sf sf}", "converged", converged, "output",
                make_json_string(item->output.path), "format", item->file.format, "plaquette",
                item->file.plaquette.mean, "write_seconds", get_time() - start);
    if (converged && get_criterion_theta(settings, stored) > settings->theta) {
        set_error(error, CODE_SUCCESS, "%s: theta reached %.2e, but 32-bit links hold only %.2e",
                  item->output.path, get_criterion_theta(settings, result->quality),
                  get_criterion_theta(settings, stored));
        json_object_set_new(item->entry, "warning", make_json_string(error->message));
        observer_notify(&run->request->observer, error->message);
    }
    if (fix_has_converged(settings, result, error))
        return true;
    append_text(error->message, sizeof error->message, "; the work is kept in %s", item->output.path);
    return FAIL_WITH_PREFIX(error, "%s", item->output.input);
}

static bool fix_item(struct fix_run *run, struct series_item *item, struct error *error)
{
    const struct fix_task task = {&run->config,
                                  item->problem.device,
                                  item->output.provenance.input,
                                  gauge_output_is_single(&run->series.outputs.writing, &item->file),
                                  run->series.deadline,
                                  &run->request->observer,
                                  basename(item->output.input),
                                  item->progress_from,
                                  item->progress_to};
    [[gnu::cleanup(field_free)]] struct field g = {};
    struct fix_result result = {};
    const bool is_fixed = fix_field(&task, &item->file.links, &g, &result, error);
    json_auto_t *copies = result.copies;
    json_auto_t *history = result.history;
    if (!is_fixed)
        return FAIL_WITH_PREFIX(error, "%s", item->output.input);
    SET_MEMBERS(item->entry, "{si sf sf sf si sO sO}", "sweeps", result.sweeps, "seconds", result.seconds,
                "compile_seconds", result.compile_seconds, "check_seconds", result.check_seconds, "best_copy",
                result.best_copy, "copies", copies, "history", history);
    return write_item(run, item, &g, &result, error);
}

static bool verify_existing_output(void *context, const struct gauge_file *file)
{
    struct fix_run *run = context;
    const struct fix_settings *settings = &run->config.settings;
    run->existing_quality = compute_gauge_quality(&file->links, (enum gauge_condition)settings->condition);
    return get_criterion_theta(settings, run->existing_quality) <=
           settings->theta + (file->real_bytes == 4 ? SINGLE_OUTPUT_THETA : 0);
}

static bool process_item(void *context, struct series_item *item, struct error *error)
{
    struct fix_run *run = context;
    run->series.is_aborted = !run->has_chosen_settings && !choose_settings(run, item, error);
    if (run->series.is_aborted)
        return false;
    if (!make_fix_config(&run->config, run->series.settings, run->request, item->problem, error))
        return FAIL_WITH_PREFIX(error, "%s", item->output.input);
    item->output.provenance.settings = fix_config_to_json(&run->config, item->problem);
    if (!check_existing_output(&item->output, &item->file, verify_existing_output, run, error))
        return false;
    if (item->output.existing != EXISTING_DONE)
        return fix_item(run, item, error);
    add_quality(item->entry, &run->config.settings, run->existing_quality);
    SET_MEMBERS(item->entry, "{sb si sf}", "skipped", true, "sweeps", 0, "seconds", 0.0);
    return true;
}

static bool read_settings(const struct fix_run *run, const json_t *given, struct error *error)
{
    if (run->tune && run->settings_path)
        return FAIL(error, CODE_BAD_INPUT, "--settings replays a choice, so it takes no --tune");
    json_auto_t *replayed = run->settings_path
                                ? read_settings_file(&fix_provenance_format, run->settings_path, error)
                                : json_object();
    inherit_settings(fix_setting_table, run->series.settings, given, 0);
    inherit_settings(fix_setting_table, run->series.settings, replayed, 0);
    return replayed && reconcile_fix_settings(run->series.settings, given, error);
}

json_t *run_gauge_fix(const struct job_input *input, struct error *error)
{
    struct fix_run run = {{.outputs.provenance_format = &fix_provenance_format,
                           .precision = PRECISION_SINGLE,
                           .success_key = "converged",
                           .participle = "fixed",
                           .process = process_item,
                           .context = &run,
                           .settings = json_object()},
                          input->request};
    settings_to_config(fix_option_table, input->values, &run);
    /* With --tune, the budget limits only the search. */
    run.series.deadline = run.tune ? INFINITY : input->request->deadline;
    json_t *document = series_open(&run.series, input, error) && read_settings(&run, input->values, error)
                           ? series_run(&run.series, error)
                           : nullptr;
    json_object_set_new(document, "tuning", run.tuning);
    series_close(&run.series);
    return document;
}
