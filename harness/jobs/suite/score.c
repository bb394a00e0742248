#include "harness/jobs/suite/score.h"

#include "core/text.h"
#include "harness/jobs/suite/solve_case.h"
#include "harness/process/barrier.h"
#include "harness/support/table.h"
#include "variants/compile/source.h"

struct validation {
    const json_t *run;
    json_t *result;
};

#define REJECT(validation, ...) add_remark(get_or_add_array((validation)->result, "rejections"), __VA_ARGS__)
#define FLAG(validation, ...) add_remark(get_or_add_array((validation)->result, "flags"), __VA_ARGS__)

static bool is_listed(const json_t *entry, const json_t *variant)
{
    EACH_ITEM (listed, json_object_get(entry, "variants"))
        if (has_equal_member(listed, variant, "axes"))
            return json_equal(listed, variant);
    return false;
}

static void check_variants(const struct validation *validation, const json_t *entry, double tolerance)
{
    const struct label label = format_case_label(entry);
    const char *fault = get_case_fault(entry);
    if (fault)
        REJECT(validation, "%s: a variant is wrong or failed: %s", label.text, fault);
    EACH_ITEM (variant, json_object_get(entry, "variants")) {
        const double error = get_number(variant, "error");
        if (!has_string(variant, "status", "ok"))
            continue;
        if (!(error >= 0 && error <= tolerance))
            REJECT(validation, "%s: an error of %.2g is not within the tolerance, %.2g", label.text, error,
                   tolerance);
        if (!is_nearly_equal(get_number(variant, "tolerance"), tolerance))
            REJECT(validation, "%s: its tolerance is not the suite's", label.text);
        if (!is_time_consistent(variant))
            REJECT(validation, "%s: a time is not the median of its samples", label.text);
    }
}

static void check_scored(const struct validation *validation, const json_t *entry, const char *key)
{
    const struct label label = format_case_label(entry);
    const json_t *variant = json_object_get(entry, key);
    if (!has_string(variant, "status", "ok"))
        REJECT(validation, "%s has no verified %s", label.text, key);
    else if (!is_listed(entry, variant))
        REJECT(validation, "%s: its %s differs from that entry of its variants", label.text, key);
    else if (get_array_size(variant, "samples") < MIN_SAMPLES)
        REJECT(validation, "%s: its %s has fewer than %d samples", label.text, key, MIN_SAMPLES);
    if (get_array_size(variant, "throttled"))
        FLAG(validation, "%s: the device was throttled", label.text);
}

static void check_footprint(const struct validation *validation, const json_t *entry)
{
    const json_t *device = get_case_device(validation->run, entry);
    double cache = get_number(device, "cache_bytes");
    const json_t *machine = json_object_get(validation->run, "machine");
    const double ranks_per_node =
        ceil(get_run_ranks(validation->run) / fmax(get_number(machine, "nodes"), 1));
    if (!get_boolean(device, "is_gpu"))
        EACH_ITEM (level, json_object_get(machine, "caches"))
            cache = fmax(cache, get_number(level, "bytes") / ranks_per_node);
    const double data_bytes =
        get_number(get_case_best(entry), "footprint_bytes") / get_run_ranks(validation->run);
    if (get_case_best(entry) && !(cache > 0 && data_bytes >= SUITE_CACHE_MULTIPLE * cache))
        FLAG(validation,
             "%s: its data, %s, are under %d times the cache, %s; a larger --size measures the memory",
             format_case_label(entry).text, format_bytes(data_bytes).text, SUITE_CACHE_MULTIPLE,
             format_bytes(cache).text);
}

static void check_case(const struct validation *validation, const json_t *entry, json_t *definition)
{
    EACH_ITEM (key, value, definition)
        if (json_is_number(value) ? !is_nearly_equal(get_number(entry, key), json_number_value(value))
                                  : !has_equal_member(entry, definition, key))
            REJECT(validation, "%s: its %s is not the suite's", format_case_label(entry).text, key);
    if (!has_equal_member(entry, get_case_device(validation->run, entry), "backend") ||
        !has_equal_member(entry, get_case_device(validation->run, nullptr), "backend"))
        REJECT(validation, "%s: its backend is not the run's", format_case_label(entry).text);
    if (json_object_get(entry, "residency"))
        REJECT(validation, "%s: the suite keeps its fields on the device", format_case_label(entry).text);
    check_variants(validation, entry, get_number(definition, "tolerance"));
    check_scored(validation, entry, "default");
    check_scored(validation, entry, "best");
    check_footprint(validation, entry);
}

static const json_t *find_case(const json_t *run, const json_t *definition, const json_t *device)
{
    EACH_ITEM (entry, json_object_get(run, "cases"))
        if (has_equal_member(entry, definition, "kernel") && get_case_device(run, entry) == device)
            return entry;
    return nullptr;
}

/* Returns the devices that the score covers, or nullptr after a rejection. */
static json_t *get_scored_devices(const struct validation *validation)
{
    const json_t *machine = json_object_get(validation->run, "machine");
    const bool node = has_string(validation->run, "scope", "node");
    json_auto_t *devices = node ? json_incref(json_object_get(machine, "devices"))
                                : json_pack("[O]", json_object_get(machine, "device"));
    bool named = json_array_size(devices) > 0 && json_array_size(devices) <= MAX_NODE_DEVICES &&
                 node == (json_object_get(machine, "devices") != nullptr);
    EACH_ITEM (device, devices) {
        named &= *get_string(device, "name") && *get_string(device, "compiler");
        if (get_boolean(device, "is_emulated"))
            REJECT(validation, "device %g is emulated, so its times are not measurements",
                   get_number(device, "index"));
    }
    if (named)
        return json_incref(devices);
    REJECT(validation, "the run does not name each device of its scope, with its compiler");
    return nullptr;
}

/* Sums of logarithms over the cases. */
struct log_means {
    double untuned, tuned, efficiency;
};

static void add_case(const struct validation *validation, json_t *definition, const json_t *devices,
                     struct log_means *means)
{
    const double megasites = 1e-6 * get_case_volume(definition);
    double untuned = 0;
    double tuned = 0;
    double watts = 0;
    EACH_ITEM (device, devices) {
        const json_t *entry = find_case(validation->run, definition, device);
        if (!entry) {
            REJECT(validation, "%s is missing for device %g", format_case_label(definition).text,
                   get_number(device, "index"));
            continue;
        }
        check_case(validation, entry, definition);
        untuned += megasites / compute_sample_median(json_object_get(entry, "default"));
        tuned += megasites / compute_sample_median(get_case_best(entry));
        watts += get_number(get_case_best(entry), "joules") / compute_sample_median(get_case_best(entry));
    }
    const int case_count = count_suite_cases(get_run_ranks(validation->run));
    means->untuned += log(untuned) / case_count;
    means->tuned += log(tuned) / case_count;
    means->efficiency += log(tuned / watts) / case_count;
}

static void check_run(const struct validation *validation, size_t devices)
{
    const json_t *run = validation->run;
    if (get_number(run, "seed") != SUITE_SEED || !has_string(json_object_get(run, "links"), "kind", "random"))
        REJECT(validation, "the run's seed or its links are not the suite's");
    if (get_array_size(run, "cases") > devices * (size_t)count_suite_cases(get_run_ranks(run)))
        REJECT(validation, "the run has cases that are not the suite's%s, or one of them twice",
               get_run_ranks(run) > 1 ? " on many ranks" : "");
    if (!get_boolean(run, "complete"))
        REJECT(validation, "the run is not complete");
}

json_t *suite_compute_score(const json_t *run, const struct suite_size *size)
{
    const struct validation validation = {run, json_pack("{sn s[] s[]}", "score", "rejections", "flags")};
    json_auto_t *devices = get_scored_devices(&validation);
    struct log_means means = {};
    for (int i = 0; i < count_suite_cases(get_run_ranks(run)); i++) {
        json_auto_t *definition = make_suite_case(size, i);
        add_case(&validation, definition, devices, &means);
    }
    check_run(&validation, json_array_size(devices));
    if (get_array_size(validation.result, "rejections"))
        means = (struct log_means){NAN, NAN, NAN};
    json_object_set_new(validation.result, "score",
                        json_pack("{si ss ss ss si sI ss so so so}", "suite_version", SUITE_VERSION, "size",
                                  size->name, "backend", get_string(get_case_device(run, nullptr), "backend"),
                                  "scope", has_string(run, "scope", "node") ? "node" : "device", "devices",
                                  (int)json_array_size(devices), "ranks", (json_int_t)get_run_ranks(run),
                                  "unit", SCORE_UNIT, "default", make_json_number(exp(means.untuned)),
                                  "tuned", make_json_number(exp(means.tuned)), "megasites_per_joule",
                                  make_json_number(exp(means.efficiency))));
    return validation.result;
}

static void check_stored_score(const struct validation *validation)
{
    const json_t *stored_score = json_object_get(validation->run, "score");
    json_t *score = json_object_get(validation->result, "score");
    if (get_array_size(validation->result, "rejections"))
        return;
    EACH_ITEM (key, value, score) {
        if (has_equal_member(stored_score, score, key) ||
            is_nearly_equal(get_number(stored_score, key), json_number_value(value)))
            continue;
        if (json_is_number(value))
            REJECT(validation, "the run's score claims %s = %.6g, but the run gives %.6g", key,
                   get_number(stored_score, key), json_number_value(value));
        else
            REJECT(validation, "the %s of its score is not the run's", key);
    }
    if (get_array_size(validation->result, "rejections"))
        SET_MEMBERS(score, "{sn sn sn}", "default", "tuned", "megasites_per_joule");
}

/* Every submission to a study should have run the same kernels. */
static void flag_other_sources(const struct validation *validation)
{
    EACH_ITEM (entry, json_object_get(validation->run, "cases")) {
        struct request request = {};
        struct digest source;
        struct error unused;
        const struct backend *backend = find_backend(get_string(entry, "backend"), &unused);
        if (backend && *get_string(entry, "source_hash") && request_timed_case(&request, entry, &unused) &&
            compute_source_digest(request.kernels[0], backend, &source, &unused) &&
            !has_string(entry, "source_hash", source.text))
            FLAG(validation, "%s ran on other source than this quarkmark has", get_string(entry, "kernel"));
    }
}

json_t *suite_validate(const json_t *run)
{
    const json_t *stored_score = json_object_get(run, "score");
    const struct suite_size *size = find_suite_size(get_string(stored_score, "size"), &(struct error){});
    if (size && get_number(stored_score, "suite_version") == SUITE_VERSION) {
        const struct validation validation = {run, suite_compute_score(run, size)};
        check_stored_score(&validation);
        flag_other_sources(&validation);
        return validation.result;
    }
    const struct validation validation = {run, json_pack("{sn s[] s[]}", "score", "rejections", "flags")};
    if (!json_is_object(stored_score))
        REJECT(&validation,
               "the run is no suite run, since it has no score: `quarkmark suite` makes the run to hand in");
    else
        REJECT(&validation,
               "the run claims suite %g, size '%.64s', and this quarkmark knows the sizes of suite %d",
               get_number(stored_score, "suite_version"), get_string(stored_score, "size"), SUITE_VERSION);
    return validation.result;
}

json_t *list_suite_rejections(const json_t *run)
{
    if (!json_object_get(run, "score") && !has_string(run, "command", "suite"))
        return nullptr;
    json_auto_t *result = suite_validate(run);
    return json_incref(json_object_get(result, "rejections"));
}

struct long_label format_score_class(const json_t *score)
{
    struct long_label label = {""};
    const char *scope = get_number(score, "ranks") > 1       ? "many ranks, without the force"
                        : has_string(score, "scope", "node") ? "whole node"
                                                             : "one device";
    append_text(label.text, sizeof label.text, "suite %g, %.64s, %.64s backend, %s",
                get_number(score, "suite_version"), get_string(score, "size"), get_string(score, "backend"),
                scope);
    return label;
}
