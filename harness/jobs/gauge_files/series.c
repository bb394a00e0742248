#include "harness/jobs/gauge_files/series.h"

#include "harness/machine.h"

#include <inttypes.h>

/* Returns the new count. If there are only side files they stay, to be refused by name. */
static int remove_side_files(char **paths, int count, const struct observer *observer)
{
    int kept_count = 0;
    for (int i = 0; i < count; i++)
        if (!is_side_file(paths[i]))
            paths[kept_count++] = paths[i];
    struct error notice;
    set_error(&notice, CODE_SUCCESS, "passing over %d of the arguments, being side files (.g or .json)",
              count - kept_count);
    if (kept_count > 0 && kept_count < count)
        observer_notify(observer, notice.message);
    return kept_count ? kept_count : count;
}

static bool has_input_list(const struct gauge_series *series)
{
    return series->outputs.directory || series->has_no_outputs;
}

bool series_open(struct gauge_series *series, const struct job_input *input, struct error *error)
{
    struct output_config *outputs = &series->outputs;
    series->input = input;
    outputs->writing = input->writing;
    outputs->inputs = input->arguments;
    outputs->input_count = has_input_list(series) ? remove_side_files(input->arguments, input->argument_count,
                                                                      &input->request->observer)
                                                  : 1;
    outputs->output = !has_input_list(series) && input->argument_count == 2 ? input->arguments[1] : nullptr;
    if (outputs->directory && series->has_no_outputs)
        return FAIL(error, CODE_BAD_INPUT, "--measure-only writes no file, so it takes no --output-dir");
    return has_input_list(series) || outputs->output ||
           (input->argument_count == 1 && series->is_output_optional) ||
           FAIL(error, CODE_BAD_INPUT, "%s takes IN %s, or for a series IN... --output-dir DIR",
                input->job->command.name, series->is_output_optional ? "[OUT]" : "OUT");
}

void series_close(struct gauge_series *series)
{
    json_decref(series->settings);
    cases_close(&series->cases);
}

/* A --set that no file could satisfy is refused here, on the default lattice, which every variant fits. */
static bool open_device(struct gauge_series *series, struct error *error)
{
    struct request request = *series->input->request;
    request.kernels[0] = series->input->job->kernel;
    request.kernel_count = 1;
    request.lattice_count = 0;
    request.precisions = (struct axis_values){1, {(int)series->precision}};
    request.colors =
        (struct axis_values){1, {values_contain(&request.restriction.allowed[AXIS_RECON], 4) ? 2 : 3}};
    return cases_open(&series->cases, &request, error);
}

/* Odd extents, or a --set that does not fit the lattice or group, fail this file and not the series. */
static bool check_variants(const struct request *request, const struct problem *problem, struct error *error)
{
    [[gnu::cleanup(space_free)]] struct space space = {};
    return space_make(&space, problem, &request->restriction, error) ||
           FAIL_WITH_PREFIX(error, "%s on %s", get_group_name(problem->colors),
                            lattice_name(problem->lattice).text);
}

static bool read_item(struct gauge_series *series, int index, struct series_item *item, struct error *error)
{
    const struct request *request = series->input->request;
    const struct gauge_reading reading = get_requested_reading(request);
    struct gauge_output *output = &item->output;
    const double start = get_time();
    if (is_past_deadline(series->deadline))
        return FAIL(error, CODE_INCONCLUSIVE, "%s: the budget ran out before its turn", output->input);
    if (!get_output_path(&series->outputs, index, output->path, error) ||
        !gauge_read(output->input, &reading, &item->file, error))
        return false;
    report_gauge_warnings(&request->observer, output->input, &item->file);
    const struct field *links = &item->file.links;
    output->provenance.input = compute_gauge_fingerprint(links);
    item->problem = (struct problem){series->input->job->kernel, get_global_lattice(links->lattice),
                                     links->colors, series->precision, &series->cases.device};
    const bool is_usable =
        check_variants(request, &item->problem, error) && project_periodic_links(&item->file, error);
    if (!is_usable)
        prefix_error(error, "%s", output->input);
    SET_MEMBERS(item->entry, "{so* so ss so sf}", "output",
                *output->path ? make_json_string(output->path) : nullptr, "lattice",
                make_json_lattice(item->problem.lattice), "group", get_group_name(links->colors),
                "input_fingerprint", json_sprintf("%016" PRIx64, output->provenance.input), "read_seconds",
                get_time() - start);
    return is_usable;
}

/* Returns the file's entry. `error` receives its status. */
static json_t *run_item(struct gauge_series *series, int index, struct error *error)
{
    const char *input = series->outputs.inputs[index];
    struct series_item item = {
        .output = {&series->outputs, input},
        .progress_from = (double)index / series->outputs.input_count,
        .progress_to = (double)(index + 1) / series->outputs.input_count,
        .entry = json_pack("{so sb}", "input", make_json_string(input), series->success_key, false)};
    if (read_item(series, index, &item, error) && series->process(series->context, &item, error)) {
        error->status_code = CODE_SUCCESS;
        json_object_set_new(item.entry, series->success_key, json_true());
    } else {
        json_object_set_new(item.entry, "message", make_json_string(error->message));
    }
    json_decref(item.output.provenance.settings);
    gauge_file_free(&item.file);
    return item.entry;
}

json_t *series_run(struct gauge_series *series, struct error *error)
{
    const struct output_config *outputs = &series->outputs;
    const struct request *request = series->input->request;
    if (!open_device(series, error) || !check_outputs(outputs, request, error))
        return nullptr;
    json_auto_t *entries = json_array();
    int failure_count = 0;
    *error = (struct error){};
    for (int i = 0; i < outputs->input_count; i++) {
        struct error item_error;
        json_array_append_new(entries, run_item(series, i, &item_error));
        if (series->is_aborted) {
            *error = item_error;
            return json_pack("{si sb sb}", "schema", SCHEMA, "complete", false, series->success_key, false);
        }
        series->is_cut_short |= item_error.status_code == CODE_INCONCLUSIVE;
        failure_count += item_error.status_code != CODE_SUCCESS;
        if (item_error.status_code != CODE_SUCCESS && has_input_list(series))
            observer_notify(&request->observer, item_error.message);
        keep_worse_error(error, &item_error);
    }
    json_t *document = json_pack("{si sb}", "schema", SCHEMA, "complete", !series->is_cut_short);
    json_object_update_new(
        document, has_input_list(series)
                      ? json_pack("{sb sO}", series->success_key, failure_count == 0, "results", entries)
                      : json_incref(json_array_get(entries, 0)));
    SET_MEMBERS(document, "{sO* so}", "settings", series->settings, "device",
                device_to_json(&series->cases.device));
    if (failure_count && has_input_list(series))
        set_error(error, error->status_code, "%d of %d files were not %s", failure_count,
                  outputs->input_count, series->participle);
    return document;
}
