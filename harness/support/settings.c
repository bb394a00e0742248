#include "harness/support/settings.h"

#include "core/text.h"
#include "harness/support/parse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool parse_variant(const char *text, struct variant *variant, struct error *error)
{
    char pair[ITEM_SIZE];
    while (read_next_item(&text, ',', pair)) {
        char name[ITEM_SIZE];
        const char *value = pair;
        enum axis axis = 0;
        if (!read_next_item(&value, ':', name) || !axis_parse(name, &axis, error) ||
            !axis_parse_value(axis, value ? value : "", &variant->value[axis], error))
            return false;
    }
    return true;
}

bool parse_setting_member(const struct setting *setting, const char *text, void *member, struct error *error)
{
    switch (setting->type) {
    case SETTING_SWITCH:
        return *(bool *)member = true;
    case SETTING_TEXT:
        *(const char **)member = text;
        return *text || FAIL(error, CODE_BAD_INPUT, "the value is empty");
    case SETTING_WORD:
        return parse_word(text, setting->words, member, error);
    case SETTING_COUNT:
        return parse_count(text, (int)setting->low, (int)setting->high, member, error);
    case SETTING_NUMBER:
        return parse_number(text, setting->low, setting->high, member, error);
    case SETTING_SEED:
        return parse_integer(text, 0, INT64_MAX, member, error);
    case SETTING_AXIS:
        return axis_parse_value(find_axis(setting->axis), text, member, error);
    default:
        return parse_variant(text, member, error);
    }
}

/* An integral value is always a JSON integer, so that json_equal compares numbers by value. */
static json_t *make_canonical_number(double value)
{
    return value == rint(value) && fabs(value) < 1e15 ? json_integer((json_int_t)value) : json_real(value);
}

/* nullptr for a variant, and for a switch or text that is not set. */
static json_t *member_to_json(const struct setting *setting, const void *member)
{
    switch (setting->type) {
    case SETTING_SWITCH:
        return *(const bool *)member ? json_true() : nullptr;
    case SETTING_TEXT:
        return json_string_nocheck(*(const char *const *)member);
    case SETTING_WORD:
        return json_string(setting->words[*(const int *)member]);
    case SETTING_COUNT:
        return json_integer(*(const int *)member);
    case SETTING_NUMBER:
        return make_canonical_number(*(const double *)member);
    case SETTING_SEED:
        return json_integer(*(const int64_t *)member);
    case SETTING_AXIS:
        return axis_is_numeric(find_axis(setting->axis))
                   ? json_integer(*(const int *)member)
                   : json_string(format_axis_value(find_axis(setting->axis), *(const int *)member).text);
    default:
        return nullptr;
    }
}

bool parse_setting(const struct setting *setting, const char *text, json_t *values, struct error *error)
{
    union {
        struct variant variant;
        const char *text;
        double number;
        int64_t seed;
        int index;
        bool is_set;
    } member = {};
    if ((setting->validate && !setting->validate(values, text, error)) ||
        !parse_setting_member(setting, text, &member, error))
        return false;
    if (setting->type == SETTING_WORD && strcmp(setting->words[member.index], "auto") == 0) {
        json_object_del(values, setting->name);
        return true;
    }
    json_t *value =
        setting->type == SETTING_VARIANT ? make_json_string(text) : member_to_json(setting, &member);
    return json_object_set_new(values, setting->name, value) == 0 || OUT_OF_MEMORY(error);
}

bool parse_named_setting(const struct setting *table, const char *name, const char *text, json_t *values,
                         struct error *error)
{
    for (const struct setting *setting = table; setting->name; setting++)
        if (is_same_name(name, setting->name))
            return parse_setting(setting, text, values, error);
    return FAIL(error, CODE_BAD_INPUT, "there is no setting '%.60s'", name);
}

struct setting_text format_setting_value(const json_t *value)
{
    struct setting_text result = {};
    if (json_is_string(value))
        snprintf(result.text, sizeof result.text, "%s", json_string_value(value));
    else if (json_is_real(value)) /* Some tools write the whole number 2 as 2.0. */
        snprintf(result.text, sizeof result.text, "%.15g", json_real_value(value));
    else
        json_dumpb(value, result.text, sizeof result.text - 1, JSON_ENCODE_ANY);
    return result;
}

json_t *settings_from_json(const struct setting *table, const json_t *object, struct error *error)
{
    json_auto_t *values = json_object();
    if (!json_is_object(object))
        return FAIL_WITH_NULL(error, CODE_BAD_INPUT, "the document holds no settings");
    EACH_ITEM (name, value, object)
        if (!parse_named_setting(table, name, format_setting_value(value).text, values, error))
            return prefix_error(error, "%.60s", name), nullptr;
    return json_incref(values);
}

void settings_to_config(const struct setting *table, const json_t *values, void *config)
{
    for (const struct setting *setting = table; setting->name; setting++) {
        const json_t *value = json_object_get(values, setting->name);
        const struct setting_text formatted = format_setting_value(value);
        void *member = (char *)config + setting->offset;
        if (value && setting->type == SETTING_NUMBER)
            *(double *)member = json_number_value(value);
        else if (value && setting->type == SETTING_TEXT)
            *(const char **)member = json_string_value(value);
        else if (value || setting->default_text)
            (void)parse_setting_member(setting, value ? formatted.text : setting->default_text, member,
                                       &(struct error){});
    }
}

static bool applies_to_method(const struct setting *setting, int method)
{
    return !setting->methods || (setting->methods >> method & 1);
}

json_t *settings_from_config(const struct setting *table, const void *config, int method)
{
    json_t *values = json_object();
    for (const struct setting *setting = table; setting->name; setting++) {
        json_auto_t *value = member_to_json(setting, (const char *)config + setting->offset);
        if (value && applies_to_method(setting, method))
            json_object_set_new(values, setting->name,
                                json_is_real(value)
                                    ? make_canonical_number(strtod(format_setting_value(value).text, nullptr))
                                    : json_incref(value));
    }
    return values;
}

void inherit_settings(const struct setting *table, json_t *values, const json_t *source, unsigned flags)
{
    for (const struct setting *setting = table; setting->name; setting++)
        if ((setting->flags & flags) == flags && !json_object_get(values, setting->name))
            json_object_set(values, setting->name, json_object_get(source, setting->name));
}

const struct setting *find_inapplicable_setting(const struct setting *table, const json_t *values, int method)
{
    for (const struct setting *setting = table; setting->name; setting++)
        if (json_object_get(values, setting->name) && !applies_to_method(setting, method))
            return setting;
    return nullptr;
}

bool settings_equal(const struct setting *table, const json_t *a, const json_t *b)
{
    for (const struct setting *setting = table; setting->name; setting++) {
        const json_t *first = json_object_get(a, setting->name);
        const json_t *second = json_object_get(b, setting->name);
        if (!(setting->flags & SETTING_IGNORED_ON_RESUME) && first != second && !json_equal(first, second))
            return false;
    }
    return true;
}
