#include "harness/runs/variant_json.h"

#include "core/text.h"
#include "variants/backends/diagnostic.h"
#include "variants/space/search_space.h"

#include <stdio.h>

json_t *variant_to_json(const struct problem *problem, const struct variant *variant)
{
    json_t *axes = json_object();
    for (enum axis axis = 0; axis < AXES; axis++)
        if (get_offered_values(problem, axis).count)
            json_object_set_new(axes, get_axis_name(axis), axis_value_to_json(axis, variant->value[axis]));
    return axes;
}

json_t *axis_value_to_json(enum axis axis, int value)
{
    return axis_is_numeric(axis) ? json_integer(value) : json_string(format_axis_value(axis, value).text);
}

struct axis_text axis_text_from_json(const json_t *value)
{
    struct axis_text text = {""};
    if (json_is_integer(value))
        snprintf(text.text, sizeof text.text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_string(value))
        snprintf(text.text, sizeof text.text, "%s", json_string_value(value));
    return text;
}

bool variant_from_json(const struct problem *problem, const json_t *axes, struct variant *variant,
                       struct error *error)
{
    *variant = make_plain_variant(problem);
    for (enum axis axis = 0; axis < AXES; axis++) {
        const struct axis_text text = axis_text_from_json(json_object_get(axes, get_axis_name(axis)));
        if (get_offered_values(problem, axis).count &&
            !axis_parse_value(axis, text.text, &variant->value[axis], error))
            return false;
    }
    return true;
}

json_t *values_to_json(const struct samples *samples)
{
    json_t *values = json_array();
    for (int i = 0; i < samples->count; i++)
        json_array_append_new(values, make_json_number(samples->value[i]));
    return values;
}

json_t *samples_to_json(const struct samples *samples, double bytes, double flops)
{
    const struct estimate time = estimate_median(samples);
    return json_pack("{so s[oo] sb so so so so}", "seconds", make_json_number(time.median), "interval",
                     make_json_number(time.low), make_json_number(time.high), "tight",
                     samples->count >= MIN_SAMPLES && estimate_spread(time) <= TIGHT_SPREAD, "gb_per_second",
                     make_json_number(bytes / time.median / 1e9), "gflop_per_second",
                     make_json_number(flops / time.median / 1e9), "bytes", make_json_number(bytes), "samples",
                     values_to_json(samples));
}

bool is_compiler_failure(const json_t *variant)
{
    return strncmp(get_string(variant, "reason"), COMPILER_FAILURE, strlen(COMPILER_FAILURE)) == 0;
}

void format_variant(const struct problem *problem, const struct variant *variant, char *text, size_t size)
{
    *text = '\0';
    for (enum axis axis = 0; axis < AXES; axis++)
        if (get_offered_values(problem, axis).count)
            append_text(text, size, "%s%s:%s", *text ? "," : "", get_axis_name(axis),
                        format_axis_value(axis, variant->value[axis]).text);
}
