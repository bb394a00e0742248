#include "harness/report/report_data.h"

#include "core/io/filesystem.h"
#include "core/text.h"
#include "harness/jobs/job.h"
#include "harness/jobs/suite/score.h"
#include "harness/runs/effects.h"
#include "harness/runs/read.h"
#include "harness/runs/variant_json.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* The end of a path, since a plot cuts off a long name. */
enum { MAX_SHOWN_PATH = 48 };

static const char *const lists[] = {"exchanges",   "runs",   "timings", "scores",
                                    "job_results", "faults", "refused"};

/* As people write it: 16^3x32. */
static struct lattice_name format_short_lattice(const json_t *entry)
{
    struct lattice lattice = {};
    get_lattice(entry, "lattice", &lattice);
    const int *extent = lattice.extent;
    struct lattice_name name = lattice_name(lattice);
    if (extent[DIR_X] == extent[DIR_Y] && extent[DIR_X] == extent[DIR_Z])
        snprintf(name.text, sizeof name.text, extent[DIR_T] == extent[DIR_X] ? "%d⁴" : "%d³×%d",
                 extent[DIR_X], extent[DIR_T]);
    return name;
}

static double parse_start_time(const json_t *run)
{
    struct tm calendar_time = {};
    return strptime(get_string(run, "started"), "%Y-%m-%dT%H:%M:%S", &calendar_time)
               ? (double)timegm(&calendar_time)
               : NAN;
}

/* Machines that are never given a name share one, so their files tell them apart. A results directory is one
 * machine's. */
static void append_origin(char *location, size_t size, const char *host, const char *file)
{
    if (fnmatch("localhost", host, FNM_CASEFOLD) != 0 && fnmatch("localhost.*", host, FNM_CASEFOLD) != 0)
        return;
    const int length = (int)(strlen(file) - (fnmatch("*/runs/*", file, 0) == 0 ? strlen(basename(file)) : 0));
    const int skipped = MAX(length - 200, 0);
    append_text(location, size, " (%.*s)", length - skipped, file + skipped);
}

/* `entry` is nullptr for the run as a whole. */
static json_t *make_row(const json_t *run, const json_t *entry, const char *file)
{
    const json_t *device = get_case_device(run, entry);
    const size_t devices = get_array_size(json_object_get(run, "machine"), "devices");
    struct long_label model = format_model_label(run, device);
    char location[512];
    snprintf(location, sizeof location, "%.255s", get_run_host(run));
    append_origin(location, sizeof location, get_run_host(run), file);
    if (devices > 1)
        append_text(model.text, sizeof model.text, ", %zu at once", devices);
    if (devices > 1 ? entry != nullptr : get_number(device, "index") > 0)
        append_text(location, sizeof location, " device %g", get_number(device, "index"));
    return json_pack("{so so so so so so so so sf sf sb sf}", "file", make_json_string(file), "host",
                     make_json_string(get_run_host(run)), "device",
                     make_json_string(get_string(device, "name")), "model", make_json_string(model.text),
                     "place", make_json_string(location), "unit", json_format("%s: %s", location, model.text),
                     "time", make_json_number(parse_start_time(run)), "started",
                     json_format("%.32s", get_string(run, "started")), "ranks", get_run_ranks(run), "nodes",
                     fmax(get_number(json_object_get(run, "machine"), "nodes"), 1), "is_gpu",
                     get_boolean(device, "is_gpu"), "sharers", entry ? fmax((double)devices, 1) : 1);
}

static void copy_numbers(json_t *row, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++)
        if (json_is_number(json_object_get(from, *keys)))
            json_object_set(row, *keys, json_object_get(from, *keys));
}

/* In bytes, by level, for all the threads together. */
static json_t *list_caches(const json_t *run, const json_t *device)
{
    enum { MAX_LEVELS = 4 };
    const json_t *levels = json_object_get(json_object_get(run, "machine"), "caches");
    const size_t count = get_boolean(device, "is_gpu") ? 0 : MIN(json_array_size(levels), MAX_LEVELS);
    json_t *caches = json_array();
    for (size_t i = 0; i + 1 < count; i++) {
        const json_t *level = json_array_get(levels, i);
        const double used =
            fmin(get_number(level, "count"), get_number(device, "threads") * get_run_ranks(run));
        json_array_append_new(caches, json_pack("{so so}", "name", json_format("L%zu", i + 1), "bytes",
                                                make_json_number(used * get_number(level, "bytes"))));
    }
    json_array_append_new(
        caches, json_pack("{so so}", "name", count ? json_format("L%zu", count) : json_string("cache"),
                          "bytes", make_json_number(get_number(device, "cache_bytes") * get_run_ranks(run))));
    return caches;
}

/* What else tells the work of two timings apart: links that are not random, and open axes. A case with
 * `parameters` is a solve, whose result does not depend on them. */
static struct long_label describe_work(const json_t *run, const json_t *entry)
{
    struct long_label label = {""};
    const struct long_label links = get_links_label(run);
    for (enum axis axis = FIRST_FAMILY_AXIS;
         axis < AXES && get_axis_name(axis) && !json_object_get(entry, "parameters"); axis++) {
        const json_t *value =
            json_object_get(json_object_get(get_case_best(entry), "axes"), get_axis_name(axis));
        if (value && axis_is_open(axis))
            append_text(label.text, sizeof label.text, " %s=%s", get_axis_name(axis),
                        axis_text_from_json(value).text);
    }
    if (*links.text && strcmp(links.text, "random") != 0)
        append_text(label.text, sizeof label.text, ", %s links", links.text);
    return label;
}

static json_t *make_timing_row(const json_t *run, const json_t *entry, const char *file)
{
    const json_t *best = get_case_best(entry);
    const json_t *device = get_case_device(run, entry);
    const json_t *ceilings = json_object_get(entry, "ceilings");
    const char *precision = get_string(entry, "precision");
    const char *residency = get_string(entry, "residency");
    const char *group = has_string(entry, "group", "su3") ? "" : get_string(entry, "group");
    json_auto_t *name = json_format("%s%s%s%s%.64s", get_string(entry, "kernel"), *group ? " " : "", group,
                                    *residency ? " " : "", residency);
    const struct lattice_name grid = get_lattice_name(entry, "grid");
    json_t *row = make_row(run, entry, file);
    SET_MEMBERS(row, "{sO ss ss so so so so so so so so sb}", "kernel", name, "precision", precision,
                "lattice", format_short_lattice(entry).text, "label",
                json_format("%s %s %s%s", json_string_value(name), format_short_lattice(entry).text,
                            precision, describe_work(run, entry).text),
                "variant",
                json_format("%s%s%s", format_axes_label(best).text, *grid.text ? " grid=" : "", grid.text),
                "volume", make_json_number(get_case_volume(entry)), "bandwidth",
                make_json_number(get_number(ceilings, "gb_per_second")), "peak",
                make_json_number(get_number(ceilings, "gflop_per_second")), "caches",
                list_caches(run, device), "effects", compute_axis_effects(json_object_get(entry, "variants")),
                "rank_model", make_json_string(format_model_label(nullptr, device).text), "throttled",
                get_array_size(best, "throttled") > 0);
    json_object_set_new(row, "flops", make_json_number(get_variant_flops(entry, best)));
    copy_numbers(
        row, best,
        (const char *[]){"seconds", "bytes", "footprint_bytes", "joules", "error", "alone_seconds", nullptr});
    copy_numbers(row, json_object_get(device, "transfer_gb_per_second"),
                 (const char *[]){"alone", "together", nullptr});
    json_object_set(row, "interval", json_object_get(best, "interval"));
    return row;
}

static json_t *make_score_row(const json_t *run, const char *file)
{
    json_t *row = make_row(run, nullptr, file);
    json_auto_t *validation = suite_validate(run);
    json_t *score = json_object_get(validation, "score");
    copy_numbers(row, score, (const char *[]){"tuned", "default", "megasites_per_joule", "devices", nullptr});
    json_object_set(row, "backend", json_object_get(score, "backend"));
    SET_MEMBERS(row, "{so sO sO}", "label", make_json_string(format_score_class(score).text), "rejections",
                json_object_get(validation, "rejections"), "flags", json_object_get(validation, "flags"));
    return row;
}

static void add_fault(json_t *report_data, const char *file, const char *subject, const char *reason)
{
    json_array_append_new(get_or_add_array(report_data, "faults"),
                          json_pack("{so so so}", "file", make_json_string(file), "subject",
                                    make_json_string(subject), "reason", make_json_string(reason)));
}

/* No time of a rejected suite run is shown. */
static void add_run(json_t *report_data, const json_t *run, const char *file)
{
    json_t *row = make_row(run, nullptr, file);
    json_object_set(row, "description", get_case_device(run, nullptr));
    json_array_append_new(get_or_add_array(report_data, "runs"), row);
    if (json_object_get(run, "score") || has_string(run, "command", "suite")) {
        json_auto_t *score = make_score_row(run, file);
        const char *rejection = json_string_value(json_array_get(json_object_get(score, "rejections"), 0));
        json_object_set_new(row, "rejected", json_boolean(rejection != nullptr));
        if (rejection) {
            add_fault(report_data, file, "rejected", rejection);
            return;
        }
        json_array_append(get_or_add_array(report_data, "scores"), score);
    }
    EACH_ITEM (entry, json_object_get(run, "cases")) {
        const char *reason = get_case_fault(entry);
        if (reason)
            add_fault(report_data, file, format_case_label(entry).text, reason);
        if (get_number(get_case_best(entry), "seconds") > 0)
            json_array_append_new(get_or_add_array(report_data, "timings"),
                                  make_timing_row(run, entry, file));
    }
}

/* One result of a series inherits its missing members from `document`. */
static bool add_result(json_t *report_data, json_t *result, const json_t *document, const char *file)
{
    const struct job *const *job = job_list;
    while (*job && !((*job)->is_result && (*job)->is_result(result)))
        job++;
    if (!*job)
        return false;
    json_t *row = json_copy(result);
    json_object_update_missing(row, (json_t *)document);
    json_object_del(row, "results");
    SET_MEMBERS(row, "{ss so ss}", "job", (*job)->identifier, "file",
                make_json_string(file + MAX((int)strlen(file) - MAX_SHOWN_PATH, 0)), "lattice",
                isnan(get_case_volume(row)) ? "" : format_short_lattice(row).text);
    json_array_append_new(get_or_add_array(report_data, "job_results"), row);
    return true;
}

static bool add_exchange(json_t *report_data, json_t *exchange, const json_t *run)
{
    struct lattice grid;
    if (!json_is_object(exchange) || !get_lattice(json_object_get(run, "machine"), "grid", &grid))
        return false;
    json_t *row = json_copy(exchange);
    json_object_set_new(row, "label",
                        json_format("%.64s, grid %s, along %.4s, %.16s buffers", get_run_host(run),
                                    lattice_name(grid).text, get_string(exchange, "directions"),
                                    get_string(exchange, "buffers")));
    json_array_append_new(get_or_add_array(report_data, "exchanges"), row);
    return true;
}

json_t *extract_report_data(const json_t *document, const char *file, struct error *error)
{
    json_auto_t *report_data = json_object();
    json_auto_t *results = json_object_get(document, "results")
                               ? json_incref(json_object_get(document, "results"))
                               : json_pack("[O]", document);
    bool known = false;
    EACH_ITEM (result, results)
        known |= add_result(report_data, result, document, file);
    EACH_ITEM (exchange, json_object_get(document, "exchanges"))
        known |= add_exchange(report_data, exchange, document);
    if (!known && !run_check(document, error))
        return prefix_error(error, "%.400s", file), nullptr;
    if (!known)
        add_run(report_data, document, file);
    return json_incref(report_data);
}

static int is_json(const struct dirent *entry)
{
    return fnmatch("*.json", entry->d_name, FNM_PERIOD | FNM_CASEFOLD) == 0;
}

static bool list_files(const char *path, json_t *files, struct error *error)
{
    struct dirent **entries = nullptr;
    const int count = scandir(path, &entries, is_json, alphasort);
    bool listed = count != 0 || FAIL(error, CODE_BAD_INPUT, "%.700s holds no JSON file", path);
    if (count < 0)
        json_array_append_new(files, json_string_nocheck(path));
    for (int i = 0; i < count; i++) {
        char file[PATH_MAX];
        if ((listed = listed && format_path(file, error, "%s/%s", path, entries[i]->d_name)))
            json_array_append_new(files, json_string_nocheck(file));
        free(entries[i]);
    }
    free(entries);
    return listed && (json_array_size(files) <= MAX_REPORT_FILES ||
                      FAIL(error, CODE_BAD_INPUT, "a report takes at most %d files", MAX_REPORT_FILES));
}

json_t *gather_report_data(const char *const *paths, int count, struct error *error)
{
    json_auto_t *files = json_array();
    for (int i = 0; i < count; i++)
        if (!list_files(paths[i], files, error))
            return nullptr;
    json_t *report_data = json_object();
#pragma omp parallel for ordered schedule(dynamic)
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i));
        struct error file_error;
        json_auto_t *document = document_read(file, &file_error);
        json_auto_t *file_data = document ? extract_report_data(document, file, &file_error) : nullptr;
        if (!file_data)
            file_data = json_pack("{s[o]}", "refused", make_json_string(file_error.message));
#pragma omp ordered
        for (int k = 0; k < COUNT_OF(lists); k++)
            json_array_extend(get_or_add_array(report_data, lists[k]), json_object_get(file_data, lists[k]));
    }
    for (int k = 0; k < COUNT_OF(lists); k++)
        sort_by_number(json_object_get(report_data, lists[k]), "time", 1);
    return report_data;
}

json_t *get_latest_rows(const json_t *rows, const char *key)
{
    json_auto_t *groups = group_rows(rows, key, nullptr);
    json_t *latest = json_array();
    EACH_ITEM (group, groups)
        json_array_append(latest, get_last_row(group));
    return latest;
}
