#include "harness/runs/export.h"

#include "harness/runs/accessors.h"
#include "harness/runs/junit.h"
#include "harness/support/escape.h"

#include <string.h>

static const char *const variant_columns[] = {"status",    "seconds",     "gb_per_second", "gflop_per_second",
                                              "joules",    "error",       "tolerance",     "footprint_bytes",
                                              "registers", "spill_bytes", "occupancy",     "reason"};

static void write_field(FILE *out, const json_t *value)
{
    fputc(',', out);
    if (json_is_string(value))
        write_escaped(out, MARKUP_CSV, json_string_value(value));
    else if (json_is_number(value))
        fprintf(out, "%.15g", json_number_value(value));
}

/* The names that any variant has under this key, as the keys of an object. */
static json_t *collect_member_names(const json_t *run, const char *key)
{
    json_t *names = json_object();
    EACH_ITEM (entry, json_object_get(run, "cases"))
        EACH_ITEM (variant, json_object_get(entry, "variants"))
            json_object_update_missing(names, json_object_get(variant, key));
    return names;
}

/* With no variant, the names themselves. */
static void write_named_fields(FILE *out, json_t *names, const json_t *variant, const char *key)
{
    EACH_ITEM (name, unused, names) {
        write_field(out, json_object_get(json_object_get(variant, key), name));
        if (!variant)
            write_escaped(out, MARKUP_CSV, name);
    }
}

static void write_case_fields(FILE *out, const json_t *run, const json_t *entry)
{
    const json_t *device = get_case_device(run, entry);
    write_escaped(out, MARKUP_CSV, get_run_host(run));
    write_field(out, json_object_get(run, "started"));
    write_field(out, json_object_get(entry, "backend"));
    write_field(out, json_object_get(device, "name"));
    write_field(out, json_object_get(device, "index"));
    write_field(out, json_object_get(device, "threads"));
    fprintf(out, ",%g", get_run_ranks(run));
    write_field(out, json_object_get(entry, "kernel"));
    fprintf(out, ",%s", get_lattice_name(entry, "lattice").text);
    write_field(out, json_object_get(entry, "group"));
    write_field(out, json_object_get(entry, "precision"));
}

static void write_input_fields(FILE *out, const json_t *run, const json_t *entry)
{
    fputc(',', out);
    write_escaped(out, MARKUP_CSV,
                  *get_string(entry, "residency") ? get_string(entry, "residency") : "device");
    fprintf(out, ",%g,%s,", fmax(get_number(json_object_get(run, "machine"), "nodes"), 1),
            get_lattice_name(entry, "grid").text);
    write_escaped(out, MARKUP_CSV, get_links_label(run).text);
}

void export_csv(FILE *out, const json_t *run)
{
    json_auto_t *axes = collect_member_names(run, "axes");
    json_auto_t *counters = collect_member_names(run, "counters");
    fputs("host,started,backend,device,device_index,threads,ranks,kernel,lattice,group,precision", out);
    write_named_fields(out, axes, nullptr, "");
    fputs(",best", out);
    for (int i = 0; i < COUNT_OF(variant_columns); i++)
        fprintf(out, ",%s", variant_columns[i]);
    write_named_fields(out, counters, nullptr, "");
    fputs(",residency,nodes,grid,links\n", out);
    EACH_ITEM (entry, json_object_get(run, "cases"))
        EACH_ITEM (variant, json_object_get(entry, "variants")) {
            write_case_fields(out, run, entry);
            write_named_fields(out, axes, variant, "axes");
            fprintf(out, ",%d", has_equal_member(variant, get_case_best(entry), "axes"));
            for (int i = 0; i < COUNT_OF(variant_columns); i++)
                write_field(out, json_object_get(variant, variant_columns[i]));
            write_named_fields(out, counters, variant, "counters");
            write_input_fields(out, run, entry);
            fputc('\n', out);
        }
}

void export_junit(FILE *out, const json_t *run, const json_t *rejections)
{
    json_auto_t *tests = json_array();
    EACH_ITEM (rejection, rejections)
        json_array_append_new(tests, json_pack("{ss ss ss sO}", "classname", "suite", "name", "validate",
                                               "kind", "failure", "message", rejection));
    EACH_ITEM (entry, json_object_get(run, "cases")) {
        const struct label label = format_case_label(entry);
        EACH_ITEM (variant, json_object_get(entry, "variants")) {
            const char *kind = has_string(variant, "status", "wrong")     ? "failure"
                               : has_string(variant, "status", "failed")  ? "error"
                               : has_string(variant, "status", "skipped") ? "skipped"
                                                                          : "";
            json_array_append_new(tests,
                                  json_pack("{so so so ss ss}", "classname", make_json_string(label.text),
                                            "name", make_json_string(format_axes_label(variant).text),
                                            "seconds", make_json_number(get_number(variant, "seconds")),
                                            "kind", kind, "message", get_string(variant, "reason")));
        }
        if (get_array_size(entry, "variants") == 0)
            json_array_append_new(tests, json_pack("{so ss ss ss}", "classname", make_json_string(label.text),
                                                   "name", "any variant", "kind", "error", "message",
                                                   "none was tried"));
    }
    json_auto_t *notes = json_pack(
        "[oo]", json_format("Device: %s", format_model_label(run, get_case_device(run, nullptr)).text),
        json_format("Links: %s", get_links_label(run).text));
    junit_write(out, "quarkmark", get_run_host(run), tests, notes);
}

static json_int_t convert_to_integer(double value, double fallback)
{
    return (json_int_t)(value >= 0 && value < 1e18 ? value : fallback);
}

static json_t *make_gbench_context(const json_t *run)
{
    const json_t *machine = json_object_get(run, "machine");
    const double processors = get_number(machine, "processors");
    json_t *caches = json_array();
    EACH_ITEM (cache, json_object_get(machine, "caches"))
        json_array_append_new(
            caches, json_pack("{ss sI sI sI}", "type", get_number(cache, "level") == 1 ? "Data" : "Unified",
                              "level", convert_to_integer(get_number(cache, "level"), 0), "size",
                              convert_to_integer(get_number(cache, "bytes"), 0), "num_sharing",
                              convert_to_integer(processors / get_number(cache, "count"), 1)));
    return json_pack("{ss ss ss sI so so so si}", "date", get_string(run, "started"), "host_name",
                     get_run_host(run), "executable", "quarkmark", "num_cpus",
                     convert_to_integer(processors, 1), "caches", caches, "device",
                     make_json_string(format_model_label(run, json_object_get(machine, "device")).text),
                     "links", make_json_string(get_links_label(run).text), "json_schema_version", 1);
}

static void add_grid_name(json_t *object, const json_t *entry)
{
    const struct lattice_name grid = get_lattice_name(entry, "grid");
    if (*grid.text)
        json_object_set_new(object, "grid", json_string(grid.text));
}

/* The name leaves the variant out, so that a case keeps its history when it is tuned again. Both times are
 * the wall time, since a device has no other. */
static json_t *make_gbench_row(const json_t *entry, double seconds, int index, int count)
{
    const json_t *best = get_case_best(entry);
    struct label name = format_case_label(entry);
    for (char *space; (space = strchr(name.text, ' '));)
        *space = '/';
    json_t *row =
        json_pack("{so so ss si si si sI sf sf ss so}", "name", make_json_string(name.text), "run_name",
                  make_json_string(name.text), "run_type", "iteration", "repetitions", count,
                  "repetition_index", index, "threads", 1, "iterations",
                  convert_to_integer(get_number(best, "repeats"), 1), "real_time", 1e9 * seconds, "cpu_time",
                  1e9 * seconds, "time_unit", "ns", "label", make_json_string(format_axes_label(best).text));
    add_grid_name(row, entry);
    json_object_set_new(row, "fault", json_string(get_case_fault(entry)));
    json_object_set_new(row, "bytes_per_second", json_real(get_number(best, "bytes") / seconds));
    return row;
}

json_t *export_gbench(const json_t *run, bool repetitions)
{
    json_t *rows = json_array();
    EACH_ITEM (entry, json_object_get(run, "cases")) {
        const double seconds = get_number(get_case_best(entry), "seconds");
        if (isnan(seconds)) {
            const char *reason = get_case_fault(entry) ? get_case_fault(entry) : "no variant was timed";
            json_array_append_new(rows, make_gbench_row(entry, 0, 0, 1));
            SET_MEMBERS(get_last_row(rows), "{sb so}", "error_occurred", true, "error_message",
                        make_json_string(reason));
            continue;
        }
        struct samples samples = get_samples(get_case_best(entry), "samples");
        if (!repetitions || samples.count == 0)
            samples = (struct samples){1, {seconds}};
        for (int i = 0; i < samples.count; i++)
            json_array_append_new(rows, make_gbench_row(entry, samples.value[i], i, samples.count));
    }
    return json_pack("{so so}", "context", make_gbench_context(run), "benchmarks", rows);
}

static const char *get_t4_invalidity(const json_t *variant)
{
    const char *reason = get_string(variant, "reason");
    if (has_string(variant, "status", "ok"))
        return "correct";
    if (!has_string(variant, "status", "failed"))
        return has_string(variant, "status", "wrong") ? "correctness" : "constraints";
    if (strncmp(reason, "hung", 4) == 0)
        return "timeout";
    return strstr(reason, "compile") || strstr(reason, "NVRTC") ? "compile" : "runtime";
}

static json_t *make_t4_result(const json_t *run, const json_t *entry, const json_t *variant)
{
    static const struct {
        const char *key, *name, *unit;
        double scale;
    } metrics[] = {{"seconds", "time", "ms", 1e3},
                   {"joules", "energy", "J", 1},
                   {"gb_per_second", "bandwidth", "GB/s", 1},
                   {"gflop_per_second", "rate", "GFLOP/s", 1},
                   {"error", "error", "", 1},
                   {"registers", "registers", "", 1},
                   {"spill_bytes", "spills", "B", 1}};
    json_t *measurements = json_array();
    for (int i = 0; i < COUNT_OF(metrics); i++) {
        const double value = metrics[i].scale * get_number(variant, metrics[i].key);
        if (isfinite(value))
            json_array_append_new(measurements, json_pack("{ss sf ss}", "name", metrics[i].name, "value",
                                                          value, "unit", metrics[i].unit));
    }
    json_t *times = json_array();
    EACH_ITEM (sample, json_object_get(variant, "samples"))
        json_array_append_new(times, json_real(1e3 * json_number_value(sample)));
    json_t *configuration = json_pack("{so}", "case", make_json_string(format_case_label(entry).text));
    add_grid_name(configuration, entry);
    json_object_update(configuration, json_object_get(variant, "axes"));
    return json_pack("{ss so s[s] s{so} ss si so}", "timestamp", get_string(run, "started"), "configuration",
                     configuration, "objectives", has_string(run, "objective", "energy") ? "energy" : "time",
                     "times", "runtimes", times, "invalidity", get_t4_invalidity(variant), "correctness",
                     has_string(variant, "status", "ok"), "measurements", measurements);
}

json_t *export_t4(const json_t *run)
{
    json_t *results = json_array();
    EACH_ITEM (entry, json_object_get(run, "cases"))
        EACH_ITEM (variant, json_object_get(entry, "variants"))
            json_array_append_new(results, make_t4_result(run, entry, variant));
    return json_pack("{ss s{ss so so} so}", "schema_version", "1.0.0", "metadata", "timeunit", "milliseconds",
                     "device", make_json_string(format_model_label(run, get_case_device(run, nullptr)).text),
                     "links", make_json_string(get_links_label(run).text), "results", results);
}
