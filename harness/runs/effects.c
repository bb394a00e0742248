#include "harness/runs/effects.h"

#include "core/text.h"
#include "harness/runs/variant_json.h"
#include "harness/support/table.h"

#include <inttypes.h>
#include <stdlib.h>

static uint64_t hash_setting(const char *axis, const json_t *value)
{
    struct digest digest = digest_strings(axis, axis_text_from_json(value).text, nullptr);
    digest.text[16] = '\0';
    return strtoull(digest.text, nullptr, 16);
}

/* The timed variants, each beside the XOR of its settings' hashes. `names` gains the names of their axes. */
static json_t *hash_timed_variants(const json_t *variants, json_t *names)
{
    json_t *pairs = json_array();
    EACH_ITEM (variant, variants) {
        uint64_t hash = 0;
        if (!has_string(variant, "status", "ok") || isnan(get_number(variant, "seconds")))
            continue;
        EACH_ITEM (axis, value, json_object_get(variant, "axes"))
            hash ^= hash_setting(axis, value);
        json_object_update_missing(names, json_object_get(variant, "axes"));
        json_array_append_new(pairs, json_pack("[OI]", variant, (json_int_t)hash));
    }
    return pairs;
}

/* The hash of the other axes -> value -> variant. The variants in one group differ in `axis` alone. */
static json_t *group_by_other_axes(const json_t *pairs, const char *axis)
{
    json_t *groups = json_object();
    EACH_ITEM (pair, pairs) {
        json_t *variant = json_array_get(pair, 0);
        const json_t *value = json_object_get(json_object_get(variant, "axes"), axis);
        if (!value)
            continue;
        char key[17];
        snprintf(key, sizeof key, "%" PRIx64,
                 (uint64_t)json_integer_value(json_array_get(pair, 1)) ^ hash_setting(axis, value));
        json_object_set(get_or_add_object(groups, key), axis_text_from_json(value).text, variant);
    }
    return groups;
}

/* Of the groups with more than one value, the one that holds the fastest variant; nullptr if there is none.
 */
static json_t *find_fastest_group(json_t *groups)
{
    json_t *fastest = nullptr;
    double min_seconds = INFINITY;
    EACH_ITEM (key, group, groups) {
        EACH_ITEM (value, variant, group)
            if (json_object_size(group) > 1 && get_number(variant, "seconds") < min_seconds) {
                min_seconds = get_number(variant, "seconds");
                fastest = group;
            }
    }
    return fastest;
}

static json_t *make_effect(const char *axis, json_t *group)
{
    json_t *values = json_array();
    EACH_ITEM (name, variant, group)
        json_array_append_new(values, json_pack("{sO sf so}", "value",
                                                json_object_get(json_object_get(variant, "axes"), axis),
                                                "seconds", get_number(variant, "seconds"), "error",
                                                make_json_number(get_number(variant, "error"))));
    sort_by_number(values, "seconds", 1);
    return json_pack("{ss sf so}", "axis", axis, "worth",
                     get_number(get_last_row(values), "seconds") /
                         get_number(json_array_get(values, 0), "seconds"),
                     "values", values);
}

json_t *compute_axis_effects(const json_t *variants)
{
    json_auto_t *names = json_object();
    json_auto_t *pairs = hash_timed_variants(variants, names);
    json_t *effects = json_array();
    EACH_ITEM (axis, unused, names) {
        json_auto_t *groups = group_by_other_axes(pairs, axis);
        json_t *group = find_fastest_group(groups);
        if (group)
            json_array_append_new(effects, make_effect(axis, group));
    }
    sort_by_number(effects, "worth", -1);
    return effects;
}

json_t *make_effects_table(const json_t *effects)
{
    json_t *table = table_new("axis|>worth|time with each value, other axes equal");
    EACH_ITEM (effect, effects) {
        char times[512] = "";
        EACH_ITEM (value, json_object_get(effect, "values"))
            append_text(times, sizeof times, "%s%s: %s", *times ? ",  " : "",
                        axis_text_from_json(json_object_get(value, "value")).text,
                        format_seconds(get_number(value, "seconds")).text);
        table_add_cell(table, "%s", get_string(effect, "axis"));
        table_add_cell(table, "%.2fx", get_number(effect, "worth"));
        table_add_cell(table, "%s", times);
    }
    return table;
}
