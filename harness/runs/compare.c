#include "harness/runs/compare.h"

#include "core/text.h"
#include "harness/runs/accessors.h"
#include "harness/runs/rank_tests.h"

#include <stdlib.h>
#include <string.h>

/* The one-sided significance level over all cases. Interleaved runs are tested after every round, so theirs
 * is lower. */
constexpr double SIGNIFICANCE_LEVEL = 0.025;
constexpr double PAIRED_SIGNIFICANCE_LEVEL = 0.005;

enum finding { SAME, FASTER, ADDED, SLOWER, INCONCLUSIVE, MISSING, NOT_COMPARABLE, WRONG };

static const struct {
    const char *name;
    enum status_code status_code;
} findings[] = {
    [SAME] = {"pass", CODE_SUCCESS},
    [FASTER] = {"faster", CODE_SUCCESS},
    [ADDED] = {"new", CODE_SUCCESS},
    [SLOWER] = {"slower", CODE_SLOWER},
    [INCONCLUSIVE] = {"inconclusive", CODE_INCONCLUSIVE},
    [MISSING] = {"missing", CODE_INCONCLUSIVE},
    [NOT_COMPARABLE] = {"not comparable", CODE_INCONCLUSIVE},
    [WRONG] = {"wrong", CODE_WRONG},
};

/* One case in both runs. Either entry may be nullptr. */
struct pair {
    const json_t *base_run, *new_run, *base, *new;
    struct gate gate;
    double alpha;
    json_t *result;
};

[[gnu::format(printf, 3, 4)]] static enum finding set_reason(const struct pair *pair, enum finding finding,
                                                             const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_object_set_new(pair->result, "reason", json_vformat(format, arguments));
    va_end(arguments);
    return finding;
}

/* A slowdown must be both significant and as large as the threshold. A pass must rule the threshold out. */
static enum finding compare_times(const struct pair *pair)
{
    const struct samples base = get_samples(get_case_best(pair->base), "samples");
    const struct samples new = get_samples(get_case_best(pair->new), "samples");
    const struct estimate ratio = pair->gate.paired && base.count == new.count
                                      ? estimate_paired_ratio(&new, &base, pair->alpha)
                                      : estimate_unpaired_ratio(&new, &base, pair->alpha);
    const double limit = 1 + pair->gate.threshold;
    SET_MEMBERS(pair->result, "{so s[oo] s[ii] sb}", "ratio", make_json_number(ratio.median), "interval",
                make_json_number(ratio.low), make_json_number(ratio.high), "samples", base.count, new.count,
                "clear", ratio.high < limit || ratio.low > limit);
    if (ratio.low > 1 && ratio.median >= limit)
        return set_reason(pair, SLOWER, "the case takes %.1f%% longer", 100 * (ratio.median - 1));
    if (ratio.high < limit)
        return ratio.high < 1 && ratio.median * limit <= 1 ? FASTER : SAME;
    if (isinf(ratio.high))
        return set_reason(pair, INCONCLUSIVE, "%d and %d samples are too few", base.count, new.count);
    return set_reason(pair, INCONCLUSIVE, "the times are too scattered to rule out %g%%",
                      100 * pair->gate.threshold);
}

static json_t *index_variants_by_axes(const json_t *entry)
{
    json_t *variants = json_object();
    EACH_ITEM (variant, json_object_get(entry, "variants")) {
        AUTO_FREE char *key = json_dumps(json_object_get(variant, "axes"), JSON_SORT_KEYS);
        if (has_string(variant, "status", "ok"))
            json_object_set(variants, key, variant);
    }
    return variants;
}

static enum finding compare_resources(const struct pair *pair)
{
    json_auto_t *before = index_variants_by_axes(pair->base);
    json_auto_t *after = index_variants_by_axes(pair->new);
    int worse_count = 0;
    int missing_count = 0;
    EACH_ITEM (key, base, before) {
        const json_t *new = json_object_get(after, key);
        missing_count += isnan(get_number(new, "spill_bytes") + get_number(base, "spill_bytes"));
        const bool is_worse = get_number(new, "spill_bytes") > get_number(base, "spill_bytes") ||
                              get_number(new, "occupancy") < get_number(base, "occupancy") - 1e-6;
        if (!is_worse || worse_count++)
            continue;
        json_object_set(pair->result, "axes", json_object_get(base, "axes"));
        set_reason(pair, SLOWER,
                   "spills %g -> %g bytes, occupancy %.0f%% -> %.0f%%, registers %g -> %g at %s",
                   get_number(base, "spill_bytes"), get_number(new, "spill_bytes"),
                   100 * get_number(base, "occupancy"), 100 * get_number(new, "occupancy"),
                   get_number(base, "registers"), get_number(new, "registers"), format_axes_label(base).text);
    }
    const size_t count = json_object_size(before);
    if (worse_count)
        return set_reason(pair, SLOWER, "%d of %zu variants are worse; the first: %s", worse_count, count,
                          get_string(pair->result, "reason"));
    if (missing_count || count == 0)
        return set_reason(pair, MISSING, "the new run lacks %d of the base's %zu variants", missing_count,
                          count);
    return SAME;
}

static struct long_label format_device_identity(const json_t *run, const json_t *entry)
{
    const json_t *device = get_case_device(run, entry);
    struct long_label label = format_model_label(run, device);
    if (is_inspection(run))
        snprintf(label.text, sizeof label.text, "%s (compiled only)", get_string(device, "target"));
    if (json_object_get(entry, "device"))
        append_text(label.text, sizeof label.text, " as one of %zu at once",
                    get_array_size(json_object_get(run, "machine"), "devices"));
    return label;
}

/* An axis that only one run has was added between their versions. */
static bool agree_on_shared_axes(const json_t *base, const json_t *new)
{
    EACH_ITEM (name, value, json_object_get(base, "axes")) {
        const json_t *other = json_object_get(json_object_get(new, "axes"), name);
        if (other && !json_equal(value, other))
            return false;
    }
    return true;
}

static enum finding compare_pair(const struct pair *pair)
{
    const char *fault = get_case_fault(pair->new);
    if (fault)
        return set_reason(pair, WRONG, "%s", fault);
    if (!pair->base)
        return set_reason(pair, ADDED, "the base does not have it");
    if (!pair->new)
        return set_reason(pair, MISSING, "the new run does not have it");
    const struct long_label base_device = format_device_identity(pair->base_run, pair->base);
    const struct long_label new_device = format_device_identity(pair->new_run, pair->new);
    if (strcmp(base_device.text, new_device.text) != 0 || !has_equal_member(pair->base, pair->new, "backend"))
        return set_reason(pair, NOT_COMPARABLE, "another device: %s, then %s", base_device.text,
                          new_device.text);
    if (!has_equal_member(pair->base, pair->new, "grid"))
        return set_reason(pair, NOT_COMPARABLE, "another grid of ranks");
    if (!has_equal_member(pair->base, pair->new, "parameters"))
        return set_reason(pair, NOT_COMPARABLE, "other parameters");
    const char *base_links = get_string(json_object_get(pair->base_run, "links"), "kind");
    const char *new_links = get_string(json_object_get(pair->new_run, "links"), "kind");
    if (*base_links && *new_links && strcmp(base_links, new_links) != 0)
        return set_reason(pair, NOT_COMPARABLE, "other links: %.64s, then %.64s", base_links, new_links);
    const json_t *base = get_case_best(pair->base);
    const json_t *new = get_case_best(pair->new);
    const bool changed = base && new && !agree_on_shared_axes(base, new);
    if (is_inspection(pair->base_run)) {
        const enum finding finding = compare_resources(pair);
        if (finding != SAME || !changed)
            return finding;
    }
    if (changed)
        return set_reason(pair, NOT_COMPARABLE, "another variant: %s, then %s; `bench --replay` pins it",
                          format_axes_label(base).text, format_axes_label(new).text);
    if (get_boolean(get_case_device(pair->base_run, pair->base), "is_emulated"))
        return set_reason(pair, NOT_COMPARABLE, "the device is emulated, so its times are not measurements");
    if (isnan(get_number(base, "seconds")))
        return set_reason(pair, NOT_COMPARABLE, "the base has no verified time for it");
    if (isnan(get_number(new, "seconds")))
        return set_reason(pair, MISSING, "the new run has no time for it");
    return compare_times(pair);
}

#define ADD_NOTE(comparison, ...) add_remark(get_or_add_array(comparison, "notes"), __VA_ARGS__)

static void note_change(json_t *comparison, const json_t *base, const json_t *new, const char *key,
                        const char *description)
{
    if (!has_string(base, key, get_string(new, key)))
        ADD_NOTE(comparison, "The %s changed from '%.400s' to '%.400s'.", description, get_string(base, key),
                 get_string(new, key));
}

static void note_environment(json_t *comparison, const struct pair *pair)
{
    static const char *const settings[] = {"compiler", "flags", "target", "driver"};
    for (int i = 0; i < COUNT_OF(settings); i++)
        note_change(comparison, get_case_device(pair->base_run, pair->base),
                    get_case_device(pair->new_run, pair->new), settings[i], settings[i]);
    const json_t *const bests[] = {get_case_best(pair->base), get_case_best(pair->new)};
    for (int side = 0; side < 2; side++) {
        const char *name = side ? "new run" : "base";
        if (json_object_get(bests[side], "samples") && !json_object_get(bests[side], "processes"))
            ADD_NOTE(comparison,
                     "The %s was sampled in one process, which understates the noise: `bench --replay` "
                     "uses several.",
                     name);
        if (get_array_size(bests[side], "throttled"))
            ADD_NOTE(comparison, "The device was throttled during the %s.", name);
    }
}

/* The geometric mean, over the cases, of how one of the machine's own ceilings changed. */
static double compute_drift(const json_t *base_cases, const json_t *new_cases, const char *key)
{
    double sum = 0;
    int count = 0;
    EACH_ITEM (label, base, base_cases) {
        const json_t *new = json_object_get(new_cases, label);
        const double change = log(get_number(json_object_get(new, "ceilings"), key) /
                                  get_number(json_object_get(base, "ceilings"), key));
        if (isfinite(change))
            sum += change, count++;
    }
    return count ? exp(sum / count) : NAN;
}

static void note_drift(json_t *comparison, const json_t *base_cases, const json_t *new_cases,
                       double threshold)
{
    static const char *const keys[] = {"gb_per_second", "gflop_per_second"};
    static const char *const names[] = {"memory bandwidth", "arithmetic rate"};
    for (int i = 0; i < COUNT_OF(keys); i++) {
        const double ratio = compute_drift(base_cases, new_cases, keys[i]);
        json_object_set_new(get_or_add_object(comparison, "ceilings"), keys[i], make_json_number(ratio));
        if (fabs(ratio - 1) > threshold)
            ADD_NOTE(comparison,
                     "The machine's own %s drifted by %+.1f%% between the runs. `compare --run` cancels such "
                     "drift.",
                     names[i], 100 * (ratio - 1));
    }
}

static void add_pair(json_t *comparison, struct pair pair, struct error *error)
{
    static const char *const keys[] = {"kernel",  "lattice",   "group", "precision",
                                       "backend", "residency", "device"};
    const json_t *entry = pair.base ? pair.base : pair.new;
    pair.result = json_pack("{so so so}", "name", make_json_string(format_case_label(entry).text),
                            "base_seconds", make_json_number(get_number(get_case_best(pair.base), "seconds")),
                            "new_seconds", make_json_number(get_number(get_case_best(pair.new), "seconds")));
    for (int i = 0; i < COUNT_OF(keys); i++)
        json_object_set(pair.result, keys[i], json_object_get(entry, keys[i]));
    json_object_set(pair.result, "axes", json_object_get(get_case_best(entry), "axes"));
    const enum finding finding = compare_pair(&pair);
    const enum status_code status_code = findings[finding].status_code;
    json_object_set_new(pair.result, "verdict", json_string(findings[finding].name));
    if (status_code != CODE_SUCCESS)
        json_object_set_new(pair.result, "repeat",
                            format_reproducing_command(pair.base ? pair.base_run : pair.new_run, entry,
                                                       json_object_get(pair.result, "axes")));
    if (get_worse_status(error->status_code, status_code) != error->status_code) {
        set_error(error, status_code, "%s: %s: %s", format_case_label(entry).text, findings[finding].name,
                  get_string(pair.result, "reason"));
        json_object_set_new(comparison, "verdict", json_string(findings[finding].name));
    }
    if (pair.base && pair.new)
        note_environment(comparison, &pair);
    json_array_append_new(get_or_add_array(comparison, "cases"), pair.result);
}

static json_t *index_cases(const json_t *run, const char *side, struct error *error)
{
    EACH_ITEM (entry, json_object_get(run, "cases")) {
        const json_t *best = get_case_best(entry);
        if (get_array_size(best, "samples") && !is_time_consistent(best))
            return FAIL_WITH_NULL(error, CODE_BAD_INPUT,
                                  "the %s: %s: its time is not the median of its samples", side,
                                  format_case_label(entry).text);
    }
    struct label duplicate = {""};
    json_auto_t *cases = index_cases_by_label(run, &duplicate);
    if (*duplicate.text)
        return FAIL_WITH_NULL(error, CODE_BAD_INPUT, "the %s has %s twice", side, duplicate.text);
    return json_incref(cases);
}

json_t *compare_runs(const json_t *base, const json_t *new, struct gate gate, struct error *error)
{
    json_auto_t *before = index_cases(base, "base", error);
    json_auto_t *after = before ? index_cases(new, "new run", error) : nullptr;
    if (!after)
        return nullptr;

    const double alpha = gate.paired ? PAIRED_SIGNIFICANCE_LEVEL : SIGNIFICANCE_LEVEL;
    struct pair pair = {base, new, .gate = gate, .alpha = alpha / (double)MAX(json_object_size(before), 1)};
    json_t *comparison =
        json_pack("{si ss ss sf sf s[] s[]}", "schema", SCHEMA, "command", "compare", "verdict", "pass",
                  "threshold", gate.threshold, "confidence", 1 - 2 * alpha, "notes", "cases");
    *error = (struct error){};
    if (json_object_size(before) == 0) {
        set_error(error, CODE_INCONCLUSIVE, "the base has no cases");
        json_object_set_new(comparison, "verdict", json_string(findings[NOT_COMPARABLE].name));
    }
    EACH_ITEM (label, entry, before) {
        pair.base = entry;
        pair.new = json_object_get(after, label);
        add_pair(comparison, pair, error);
    }
    pair.base = nullptr;
    EACH_ITEM (label, entry, after) {
        pair.new = entry;
        if (!json_object_get(before, label))
            add_pair(comparison, pair, error);
    }
    note_change(comparison, base, new, "version", "version of quarkmark");
    note_change(comparison, json_object_get(base, "links"), json_object_get(new, "links"), "fingerprint",
                "gauge file's fingerprint");
    note_drift(comparison, before, after, gate.threshold);
    return comparison;
}
