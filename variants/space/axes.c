#include "variants/space/axes.h"

#include "core/text.h"

#include <stdio.h>

static const struct axis_definition engine_axes[FIRST_FAMILY_AXIS] = {
    [AXIS_LAYOUT] = {"layout", "order of sites and components", {"aos", "soa", "aosoa"}, {3, {0, 1, 2}}},
    [AXIS_RECON] = {"recon", "reals stored for a group element", {}, {4, {18, 12, 8, 4}}},
    [AXIS_THREADS_PER_SITE] = {"threads_per_site", "threads that share a site", {}, {3, {1, 4, 8}}},
    [AXIS_LOAD] = {"load", "path of loads", {"global", "readonly", "texture"}, {3, {0, 1, 2}}},
    [AXIS_LANES] = {"lanes", "sites in a SIMD vector", {}, {5, {1, 2, 4, 8, 16}}},
    [AXIS_LOAD_WIDTH] = {"load_width", "reals in one load or store", {}, {3, {1, 2, 4}}},
    [AXIS_STORES] = {"stores", "whether stores bypass the caches", {"cached", "streaming"}, {2, {0, 1}}},
    [AXIS_PREFETCH] = {"prefetch", "vectors of sites fetched ahead", {}, {4, {0, 1, 3, 8}}},
    [AXIS_TRAVERSAL] = {"traversal", "order of visits", {"lexical", "tiled", "wavefront"}, {3, {0, 1, 2}}},
    [AXIS_BLOCK] = {"block", "threads in a block", {}, {4, {64, 128, 256, 512}}},
    [AXIS_REGISTER_CAP] = {"register_cap", "most registers a thread, 0 for no cap", {}, {3, {0, 64, 128}}},
    [AXIS_OVERLAP] = {"overlap",
                      "whether the interior is worked on while halos travel",
                      {"off", "on"},
                      {2, {0, 1}}},
    [AXIS_MESSAGES] = {"messages", "faces in flight at once", {}, {4, {8, 4, 2, 1}}},
    [AXIS_HALO_BUFFERS] = {"halo_buffers", "whose memory MPI is given", {"host", "device"}, {2, {0, 1}}},
};

const struct axis_definition *get_axis_definition(enum axis axis)
{
    static const struct axis_definition unused = {.values = {1, {}}};
    if (axis < FIRST_FAMILY_AXIS)
        return &engine_axes[axis];
    const struct axis_definition *const *definition = family_axes;
    for (enum axis index = FIRST_FAMILY_AXIS; *definition && index < axis; index++)
        definition++;
    return *definition ? *definition : &unused;
}

enum axis find_axis(const struct axis_definition *definition)
{
    enum axis axis = FIRST_FAMILY_AXIS;
    while (axis + 1 < AXES && get_axis_definition(axis) != definition)
        axis++;
    return axis;
}

const char *get_axis_name(enum axis axis)
{
    return get_axis_definition(axis)->name;
}

const char *get_axis_summary(enum axis axis)
{
    return get_axis_definition(axis)->summary;
}

bool axis_is_numeric(enum axis axis)
{
    return get_axis_definition(axis)->words[0] == nullptr && !get_axis_definition(axis)->format;
}

struct axis_values get_all_axis_values(enum axis axis)
{
    return get_axis_definition(axis)->values;
}

struct axis_text format_axis_value(enum axis axis, int value)
{
    struct axis_text name;
    if (axis_is_numeric(axis))
        snprintf(name.text, sizeof name.text, "%d", value);
    else if (get_axis_definition(axis)->format)
        name = get_axis_definition(axis)->format(value);
    else
        snprintf(name.text, sizeof name.text, "%s", get_axis_definition(axis)->words[value]);
    return name;
}

struct axis_text format_axis_values(enum axis axis, const struct axis_values *values)
{
    struct axis_text list = {""};
    for (int i = 0; i < values->count; i++)
        append_text(list.text, sizeof list.text, "%s%s", i ? ", " : "",
                    format_axis_value(axis, values->value[i]).text);
    return list;
}

bool axis_parse(const char *name, enum axis *axis, struct error *error)
{
    char known[256] = "";
    for (*axis = 0; *axis < AXES && get_axis_name(*axis); ++*axis) {
        if (is_same_name(name, get_axis_name(*axis)))
            return true;
        append_text(known, sizeof known, "%s%s", *axis ? ", " : "", get_axis_name(*axis));
    }
    return FAIL(error, CODE_BAD_INPUT, "unknown axis '%s': the axes are %s", name, known);
}

bool axis_parse_value(enum axis axis, const char *text, int *value, struct error *error)
{
    if (axis_is_open(axis))
        return get_axis_definition(axis)->parse(text, value, error);
    const struct axis_values *values = &get_axis_definition(axis)->values;
    for (int i = 0; i < values->count; i++)
        if (is_same_name(text, format_axis_value(axis, values->value[i]).text)) {
            *value = values->value[i];
            return true;
        }
    return FAIL(error, CODE_BAD_INPUT, "%s is one of %s", get_axis_definition(axis)->name,
                axis == AXIS_RECON ? "18, 12, 8 (for su2: 8, 4)" : format_axis_values(axis, values).text);
}

bool values_contain(const struct axis_values *values, int value)
{
    for (int i = 0; i < values->count; i++)
        if (values->value[i] == value)
            return true;
    return false;
}

void values_add(struct axis_values *values, int value)
{
    if (!values_contain(values, value) && values->count < MAX_AXIS_VALUES)
        values->value[values->count++] = value;
}
