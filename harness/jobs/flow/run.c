#include "harness/jobs/flow/run.h"

#include "core/io/shared_file.h"
#include "harness/jobs/flow/scales.h"
#include "harness/jobs/gauge_files/series.h"
#include "harness/jobs/gauge_files/summary.h"

#include <stdlib.h>
#include <string.h>

constexpr int MAX_STEPS = 1000000;

/* The linearised flow decays at rates up to 16, and a third-order Runge-Kutta step is stable while rate times
 * length is below 2.51. */
constexpr double MAX_STABLE_STEP = 0.15;

struct smoothing_run {
    struct gauge_series series;
    struct provenance_format provenance_format;
    double time, threshold; /* of the flow */
    double step_size, last_step_size;
    int step_count, precision;
    struct problem verified_problem; /* the last whose first step the reference has checked */
    /* Of the current file. */
    struct series_item *item;
    struct flow_scales scales;
};

static bool validate_step(const json_t *, const char *text, struct error *error)
{
    return !(strtod(text, nullptr) > MAX_STABLE_STEP) ||
           FAIL(error, CODE_BAD_INPUT, "the integration is unstable for steps above %g", MAX_STABLE_STEP);
}

#define AT(member) offsetof(struct smoothing_run, member)

#define PRECISION_SETTING                                                                                    \
    {"precision",                                                                                            \
     "P",                                                                                                    \
     "Of the steps: double (default) or single",                                                             \
     SETTING_WORD,                                                                                           \
     AT(precision),                                                                                          \
     "double",                                                                                               \
     .words = {"single", "double"}}

#define SERIES_OPTIONS                                                                                       \
    {"output-dir", "DIR", "Process every argument, into this directory under its own name", SETTING_TEXT,    \
     AT(series.outputs.directory)},                                                                          \
    {                                                                                                        \
        "resume", nullptr, "Skip outputs that were made from this input with these settings",                \
            SETTING_SWITCH, AT(series.outputs.resume)                                                        \
    }

const struct setting flow_setting_table[] = {
    {"time", "T", "The flow time to reach, in lattice units (default 1)", SETTING_NUMBER, AT(time), "1", 0,
     1e5},
    {"step", "H", "The length of a Runge-Kutta step, at most 0.15 (default 0.02)", SETTING_NUMBER,
     AT(step_size), "0.02", 1e-9, MAX_STABLE_STEP, .validate = validate_step},
    {"scale-threshold", "X", "The value that defines t0 and w0 (default 0.3)", SETTING_NUMBER, AT(threshold),
     "0.3", 1e-9, 1e3},
    PRECISION_SETTING,
    /* An output's provenance keeps these results, for --resume. */
    {"t0", .type = SETTING_NUMBER, AT(scales.t0), .high = 1e5, .flags = SETTING_IGNORED_ON_RESUME},
    {"w0", .type = SETTING_NUMBER, AT(scales.w0), .high = 1e5, .flags = SETTING_IGNORED_ON_RESUME},
    {},
};

const struct setting flow_option_table[] = {
    SERIES_OPTIONS,
    {"measure-only", nullptr, "Take every argument as an input, and write no gauge file", SETTING_SWITCH,
     AT(series.has_no_outputs)},
    {},
};

const struct setting smear_setting_table[] = {
    {"rho", "R", "The weight of each staple (default 0.1)", SETTING_NUMBER, AT(step_size), "0.1", 0, 100},
    {"steps", "N", "Smearing steps (default 1)", SETTING_COUNT, AT(step_count), "1", 0, MAX_STEPS},
    PRECISION_SETTING,
    {},
};

const struct setting smear_option_table[] = {SERIES_OPTIONS, {}};

static json_t *sample_to_json(struct flow_sample sample)
{
    return json_pack("{sf sf sf sf}", "time", sample.time, "plaquette", sample.plaquette, "energy",
                     sample.energy, "charge", sample.charge);
}

static void add_flow_results(const struct smoothing_run *run, struct flow_sample sample)
{
    sample.time = run->time;
    json_object_update_new(run->item->entry, sample_to_json(sample));
    SET_MEMBERS(run->item->entry, "{so so}", "t0", make_json_number(run->scales.t0), "w0",
                make_json_number(run->scales.w0));
}

/* Smoothing is not idempotent, so a copy of an input that was smoothed with the same settings is not done. */
static bool verify_existing_output(void *context, const struct gauge_file *file)
{
    struct smoothing_run *run = context;
    const struct gauge_output *output = &run->item->output;
    const struct provenance found = read_provenance(&run->provenance_format, output->path, file);
    json_auto_t *settings = found.settings;
    if (found.input != output->provenance.input &&
        !IS_TRUE_ON_FIRST_RANK(is_same_file(output->input, output->path)))
        return false;
    if (run->provenance_format.settings == smear_setting_table) {
        json_object_update_new(run->item->entry, gauge_file_to_json(output->path, file));
    } else {
        run->scales = (struct flow_scales){get_number(settings, "t0"), get_number(settings, "w0")};
        add_flow_results(run, measure_reference_sample(&file->links));
    }
    SET_MEMBERS(run->item->entry, "{sb sf}", "skipped", true, "seconds", 0.0);
    return true;
}

static bool prepare_item(struct smoothing_run *run, struct series_item *item, struct error *error)
{
    run->item = item;
    item->output.provenance.settings = json_copy(run->series.settings);
    return check_existing_output(&item->output, &item->file, verify_existing_output, run, error);
}

static bool smooth_item(struct smoothing_run *run, struct flow_sample *history, struct error *error)
{
    struct series_item *item = run->item;
    const struct smoothing_task task = {
        .request = run->series.input->request,
        .problem = item->problem,
        .step_count = run->step_count,
        .step_size = run->step_size,
        .last_step_size = run->last_step_size,
        .history = history,
        .verifies_first_step = item->problem.colors != run->verified_problem.colors ||
                               !is_same_lattice(item->problem.lattice, run->verified_problem.lattice),
        .label = basename(item->output.input),
        .progress_from = item->progress_from,
        .progress_to = item->progress_to};
    if (!smooth_links(&task, &item->file.links, item->entry, error))
        return FAIL_WITH_PREFIX(error, "%s", item->output.input);
    run->verified_problem = item->problem;
    return true;
}

static bool save_item(const struct smoothing_run *run, struct error *error)
{
    struct series_item *item = run->item;
    if (!write_output(&item->output, &item->file, nullptr, true, error))
        return false;
    report_gauge_warnings(&run->series.input->request->observer, item->output.path, &item->file);
    return true;
}

static bool flow_item(void *context, struct series_item *item, struct error *error)
{
    struct smoothing_run *run = context;
    if (!prepare_item(run, item, error))
        return false;
    if (item->output.existing == EXISTING_DONE)
        return true;
    const int sample_count = run->step_count + 1;
    AUTO_FREE struct flow_sample *history = allocate_zeroed((size_t)sample_count, sizeof *history, error);
    if (!comm_reduce_status(history != nullptr, error) || !history || !smooth_item(run, history, error))
        return false;
    json_t *samples = json_array();
    for (int i = 0; i < sample_count; i++)
        json_array_append_new(samples, sample_to_json(history[i]));
    run->scales = compute_flow_scales(history, sample_count, run->threshold);
    add_flow_results(run, history[run->step_count]);
    SET_MEMBERS(item->entry, "{si so}", "steps", run->step_count, "history", samples);
    SET_MEMBERS(item->output.provenance.settings, "{so* so*}", "t0", json_real(run->scales.t0), "w0",
                json_real(run->scales.w0));
    return save_item(run, error);
}

static bool smear_item(void *context, struct series_item *item, struct error *error)
{
    struct smoothing_run *run = context;
    if (!prepare_item(run, item, error))
        return false;
    if (item->output.existing == EXISTING_DONE)
        return true;
    if (!smooth_item(run, nullptr, error) || !save_item(run, error) ||
        !reload_metadata(item->output.path, &item->file, error))
        return false;
    json_object_update_new(item->entry, gauge_file_to_json(item->output.path, &item->file));
    return true;
}

static json_t *run_series(struct smoothing_run *run, const struct job_input *input, struct error *error)
{
    struct gauge_series *series = &run->series;
    settings_to_config(input->job->options, input->values, run);
    series->outputs.provenance_format = &run->provenance_format;
    series->precision = (enum precision)run->precision;
    series->deadline = INFINITY;
    series->success_key = "succeeded";
    series->context = run;
    series->settings = settings_from_config(input->job->settings, run, 0);
    json_object_del(series->settings, "t0");
    json_object_del(series->settings, "w0");
    json_t *document = series_open(series, input, error) ? series_run(series, error) : nullptr;
    series_close(series);
    return document;
}

json_t *run_gauge_flow(const struct job_input *input, struct error *error)
{
    struct smoothing_run run = {{.is_output_optional = true, .participle = "flowed", .process = flow_item},
                                {flow_setting_table, "GAUGE_FLOW", PROVENANCE_SUFFIX, "a Wilson flow"}};
    settings_to_config(flow_setting_table, input->values, &run);
    /* The last step is shorter if the time is no multiple of the step, unless only rounding makes it so. */
    const double step_count = run.time > 0 ? fmax(1, ceil(run.time / run.step_size - 1e-6)) : 0;
    if (step_count > MAX_STEPS)
        return FAIL_WITH_NULL(error, CODE_BAD_INPUT,
                              "--time %g and --step %g make %.0f steps, and the limit is %d", run.time,
                              run.step_size, step_count, MAX_STEPS);
    run.step_count = (int)step_count;
    run.last_step_size = run.time - (step_count - 1) * run.step_size;
    return run_series(&run, input, error);
}

json_t *run_gauge_smear(const struct job_input *input, struct error *error)
{
    struct smoothing_run run = {{.participle = "smeared", .process = smear_item},
                                {smear_setting_table, "GAUGE_SMEAR", PROVENANCE_SUFFIX, "a stout smearing"}};
    settings_to_config(smear_setting_table, input->values, &run);
    run.last_step_size = run.step_size;
    return run_series(&run, input, error);
}
