/* The axes along which variants differ, and their names. */
#ifndef VARIANTS_SPACE_AXES_H
#define VARIANTS_SPACE_AXES_H

#include "core/error.h"

enum axis {
    AXIS_LAYOUT,
    AXIS_RECON,
    AXIS_THREADS_PER_SITE,
    AXIS_LOAD,
    AXIS_LANES,
    AXIS_LOAD_WIDTH,
    AXIS_STORES,
    AXIS_PREFETCH,
    AXIS_TRAVERSAL,
    AXIS_BLOCK,
    AXIS_REGISTER_CAP,
    AXIS_OVERLAP,
    AXIS_MESSAGES,
    AXIS_HALO_BUFFERS,
    FIRST_FAMILY_AXIS, /* the indices from here on follow family_axes */
    AXES = 24,
    PRIMARY_AXES = AXIS_LOAD + 1,
};

enum { LAYOUT_AOS, LAYOUT_SOA, LAYOUT_AOSOA };
enum { LOAD_GLOBAL, LOAD_READONLY, LOAD_TEXTURE };
enum { STORES_CACHED, STORES_STREAMING };
enum { OVERLAP_OFF, OVERLAP_ON };
enum { BUFFERS_HOST, BUFFERS_DEVICE };
enum traversal { TRAVERSAL_LEXICAL, TRAVERSAL_TILED, TRAVERSAL_WAVEFRONT };

enum { MAX_AXIS_VALUES = 8 };

struct axis_values {
    int count;
    int value[MAX_AXIS_VALUES];
};

/* An axis that a case does not list holds the value that changes nothing. */
struct variant {
    int value[AXES];
};

/* What --set allows. An axis with no values is free. */
struct restriction {
    struct axis_values allowed[AXES];
};

struct axis_text {
    char text[128];
};

struct problem;

struct axis_definition {
    const char *name;
    const char *summary;
    const char *words[MAX_AXIS_VALUES]; /* the names of values that count from 0; none for a numeric axis */
    struct axis_values values;          /* all that it has anywhere; the first changes nothing */

    /* The rest is for a family's axis. */
    const char *macro; /* null, or defined as the value in the source of each kernel that has the axis */
    /* Null to offer all its values, or gives those for a case. */
    struct axis_values (*offer)(const struct problem *problem);
    /* Makes the axis open: it takes any value that fits the case, and changes the result. */
    bool (*parse)(const char *text, int *value, struct error *error);
    struct axis_text (*format)(int value); /* for an open axis that is not numeric */
};

/* Defined beside kernel_list. A null ends it. */
extern const struct axis_definition *const family_axes[];

/* An index past the family axes has no name and the one value 0. */
const struct axis_definition *get_axis_definition(enum axis axis);
enum axis find_axis(const struct axis_definition *definition);

static inline int get_axis_value(const struct variant *variant, const struct axis_definition *definition)
{
    return variant->value[find_axis(definition)];
}

static inline bool axis_is_open(enum axis axis)
{
    return get_axis_definition(axis)->parse != nullptr;
}

static inline bool is_restricted(const struct restriction *restriction)
{
    for (enum axis axis = 0; axis < AXES; axis++)
        if (!axis_is_open(axis) && restriction->allowed[axis].count)
            return true;
    return false;
}

const char *get_axis_name(enum axis axis);
const char *get_axis_summary(enum axis axis);
bool axis_is_numeric(enum axis axis);
struct axis_values get_all_axis_values(enum axis axis);
struct axis_text format_axis_value(enum axis axis, int value);
struct axis_text format_axis_values(enum axis axis, const struct axis_values *values);
bool axis_parse(const char *name, enum axis *axis, struct error *error);
bool axis_parse_value(enum axis axis, const char *text, int *value, struct error *error);

bool values_contain(const struct axis_values *values, int value);
void values_add(struct axis_values *values, int value);

#endif
