#include "harness/runs/accessors.h"

#include "core/text.h"
#include "harness/runs/variant_json.h"

json_t *get_case_device(const json_t *run, const json_t *entry)
{
    const json_t *machine = json_object_get(run, "machine");
    EACH_ITEM (device, json_object_get(machine, "devices"))
        if (get_number(device, "index") == get_number(entry, "device"))
            return device;
    return json_object_get(machine, "device");
}

json_t *get_case_best(const json_t *entry)
{
    json_t *best = json_object_get(entry, "best");
    return has_string(best, "status", "ok") ? best : nullptr;
}

static const char *get_variant_fault(const json_t *variant)
{
    const bool is_fault = has_string(variant, "status", "wrong") || has_string(variant, "status", "failed");
    return is_fault ? get_string(variant, "reason") : nullptr;
}

const char *get_case_fault(const json_t *entry)
{
    EACH_ITEM (variant, json_object_get(entry, "variants"))
        if (get_variant_fault(variant))
            return get_variant_fault(variant);
    return get_variant_fault(json_object_get(entry, "best"));
}

json_t *index_cases_by_label(const json_t *run, struct label *duplicate)
{
    json_t *cases = json_object();
    EACH_ITEM (entry, json_object_get(run, "cases")) {
        const struct label label = format_case_label(entry);
        if (duplicate && json_object_get(cases, label.text))
            *duplicate = label;
        json_object_set_nocheck(cases, label.text, entry);
    }
    return cases;
}

double get_variant_flops(const json_t *entry, const json_t *variant)
{
    const double flops = 1e9 * get_number(variant, "gflop_per_second") * get_number(variant, "seconds");
    return flops > 0 && !is_nearly_equal(flops, get_number(entry, "flops")) ? flops
                                                                            : get_number(entry, "flops");
}

double get_case_volume(const json_t *entry)
{
    struct lattice lattice;
    return get_lattice(entry, "lattice", &lattice) ? (double)lattice_volume(lattice) : NAN;
}

double get_run_ranks(const json_t *run)
{
    return fmin(fmax(get_number(json_object_get(run, "machine"), "ranks"), 1), INT_MAX);
}

const char *get_run_host(const json_t *run)
{
    return get_string(json_object_get(run, "machine"), "host");
}

struct samples get_samples(const json_t *variant, const char *key)
{
    struct samples samples = {};
    EACH_ITEM (sample, json_object_get(variant, key))
        if (samples.count < MAX_SAMPLES)
            samples.value[samples.count++] = json_number_value(sample);
    return samples;
}

double compute_sample_median(const json_t *variant)
{
    const struct samples samples = get_samples(variant, "samples");
    return estimate_median(&samples).median;
}

struct estimate get_time_estimate(const json_t *entry)
{
    const json_t *interval = json_object_get(entry, "interval");
    return (struct estimate){get_number(entry, "seconds"), json_number_value(json_array_get(interval, 0)),
                             json_number_value(json_array_get(interval, 1))};
}

bool is_nearly_equal(double a, double b)
{
    return fabs(a - b) <= 1e-5 * fabs(b);
}

bool is_time_consistent(const json_t *variant)
{
    return is_nearly_equal(get_number(variant, "seconds"), compute_sample_median(variant));
}

struct long_label format_axes_label(const json_t *variant)
{
    struct long_label label = {""};
    EACH_ITEM (name, value, json_object_get(variant, "axes"))
        append_text(label.text, sizeof label.text, "%s%s=%s", *label.text ? " " : "", name,
                    axis_text_from_json(value).text);
    return label;
}

struct long_label format_model_label(const json_t *run, const json_t *device)
{
    struct long_label label = {""};
    const double threads = get_number(device, "threads");
    const double nodes = get_number(json_object_get(run, "machine"), "nodes");
    append_text(label.text, sizeof label.text, "%.300s (%.64s", get_string(device, "name"),
                get_string(device, "backend"));
    if (threads > 0)
        append_text(label.text, sizeof label.text, ", %g thread%s", threads, threads == 1 ? "" : "s");
    if (get_run_ranks(run) > 1)
        append_text(label.text, sizeof label.text, ", %g ranks", get_run_ranks(run));
    if (nodes > 1)
        append_text(label.text, sizeof label.text, " on %g nodes", nodes);
    append_text(label.text, sizeof label.text, ")");
    return label;
}

struct long_label get_links_label(const json_t *run)
{
    const json_t *links = json_object_get(run, "links");
    struct long_label label = {""};
    if (has_string(links, "kind", "file"))
        append_text(label.text, sizeof label.text, "%.255s (%.16s)", get_string(links, "name"),
                    get_string(links, "fingerprint"));
    else
        append_text(label.text, sizeof label.text, "%.64s", get_string(links, "kind"));
    return label;
}

void add_remark(json_t *remarks, const char *format, ...)
{
    enum { MAX_REMARKS = 100 };
    va_list arguments;
    va_start(arguments, format);
    json_auto_t *text = json_vformat(format, arguments);
    va_end(arguments);
    bool is_duplicate = false;
    EACH_ITEM (earlier, remarks)
        is_duplicate |= json_equal(earlier, text);
    if (!is_duplicate && json_array_size(remarks) < MAX_REMARKS)
        json_array_append(remarks, text);
}
