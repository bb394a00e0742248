/* A table of settings describes the members of a config struct. Command-line options, the library's setting
 * strings, JSON and provenance all follow from it. A table ends with an entry that has no name.
 *
 * `values` is a JSON object of checked, canonical values by name. A missing name leaves that setting open. */
#ifndef HARNESS_SUPPORT_SETTINGS_H
#define HARNESS_SUPPORT_SETTINGS_H

#include "harness/support/json.h"
#include "variants/space/axes.h"

enum setting_type {
    SETTING_SWITCH,  /* bool */
    SETTING_TEXT,    /* const char *, borrowed from `values` */
    SETTING_WORD,    /* int, an index into `words`; the word "auto" leaves the setting open */
    SETTING_COUNT,   /* int, from `low` to `high` */
    SETTING_NUMBER,  /* double, from `low` to `high` */
    SETTING_SEED,    /* int64_t, not negative */
    SETTING_AXIS,    /* int, a value of `axis` */
    SETTING_VARIANT, /* struct variant, as in layout:aosoa,recon:12 */
};

enum setting_flag {
    SETTING_TUNABLE = 1 << 0,
    SETTING_REQUIRED = 1 << 1,          /* on the command line */
    SETTING_RECORD_KEY = 1 << 2,        /* the job's `best` command takes it */
    SETTING_SELECTS_KERNELS = 1 << 3,   /* `cache fill` takes it */
    SETTING_IGNORED_ON_RESUME = 1 << 4, /* settings_equal skips it */
    SETTING_OUTPUT_PATH = 1 << 5,       /* --output must differ from it */
};

struct setting {
    const char *name;
    const char *placeholder; /* nullptr for a switch */
    const char *help;        /* nullptr if it is no command-line option */
    enum setting_type type;
    size_t offset;            /* of its member in the config */
    const char *default_text; /* nullptr if the job computes the default */
    double low, high;
    const char *words[8];
    const struct axis_definition *axis;
    unsigned methods; /* bit set of the job's methods that it applies to; 0 means all */
    unsigned flags;
    /* An optional further check. `values` holds what was given earlier. */
    bool (*validate)(const json_t *values, const char *text, struct error *error);
};

/* Each checks `text` and adds it to `values`. The caller's message names the setting. */
[[nodiscard]] bool parse_setting(const struct setting *setting, const char *text, json_t *values,
                                 struct error *error);
[[nodiscard]] bool parse_named_setting(const struct setting *table, const char *name, const char *text,
                                       json_t *values, struct error *error);

/* The same, straight into a member of the setting's type. */
[[nodiscard]] bool parse_setting_member(const struct setting *setting, const char *text, void *member,
                                        struct error *error);

/* Axes that `text` does not name keep their values. */
[[nodiscard]] bool parse_variant(const char *text, struct variant *variant, struct error *error);

/* Returns the values of an unchecked object, as from a file, or nullptr. */
[[nodiscard]] json_t *settings_from_json(const struct setting *table, const json_t *object,
                                         struct error *error);

/* Sets each member that has a value or a `default_text`. */
void settings_to_config(const struct setting *table, const json_t *values, void *config);

/* Returns the values that apply to `method`, with numbers rounded to the digits of format_setting_value.
 * Variants are left out, since their text depends on the case. */
[[nodiscard]] json_t *settings_from_config(const struct setting *table, const void *config, int method);

/* Copies from `source` the settings that have all of `flags` and that `values` leaves open. */
void inherit_settings(const struct setting *table, json_t *values, const json_t *source, unsigned flags);

/* The first setting in `values` that does not apply to `method`, or nullptr. */
const struct setting *find_inapplicable_setting(const struct setting *table, const json_t *values,
                                                int method);

bool settings_equal(const struct setting *table, const json_t *a, const json_t *b);

struct setting_text {
    char text[256];
};

/* As it is typed, with 15 significant digits. */
struct setting_text format_setting_value(const json_t *value);

#endif
