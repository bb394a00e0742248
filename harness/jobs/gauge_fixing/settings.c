#include "harness/jobs/gauge_fixing/settings.h"

#include "harness/runs/variant_json.h"
#include "harness/tune/selection.h"
#include "kernels/gauge_fixing/fixing_context.h"
#include "kernels/gauge_fixing/gauge_fixing.h"

#define AT(member) offsetof(struct fix_config, member)

constexpr unsigned ANNEALING = 1U << METHOD_SA;

enum { METHOD_INDEX = 1 };

/* On resuming, the sweep limit and the variants may differ. The limit decides whether a run ends, but not
 * where. Variants differ only in their rounding, and a requeued job may land on a node that has others. */
const struct setting fix_setting_table[] = {
    {"to", "GAUGE", "landau, coulomb or mag", SETTING_WORD, AT(settings.condition), "landau",
     .words = {"landau", "coulomb", "mag"}, .flags = SETTING_RECORD_KEY | SETTING_SELECTS_KERNELS},
    [METHOD_INDEX] = {"method", "M",
                      "auto (default), or (overrelaxation), sa (annealing, then or), sr (stochastic "
                      "relaxation) or fourier",
                      SETTING_WORD, AT(settings.method), "or", .words = {"auto", "or", "sa", "sr", "fourier"},
                      .flags = SETTING_TUNABLE | SETTING_SELECTS_KERNELS},
    {"theta", "T", "Stop at this theta (default 1e-14)", SETTING_NUMBER, AT(settings.theta), "1e-14", 1e-100,
     1e3, .flags = SETTING_RECORD_KEY},
    {"criterion", "C", "Judge theta by its mean (default) or by its worst site", SETTING_WORD,
     AT(settings.criterion), "mean", .words = {"mean", "site"}, .flags = SETTING_RECORD_KEY},
    {"precision", "P", "Of the sweeps: mixed (default), double or single", SETTING_WORD,
     AT(settings.precision), "mixed", .words = {"single", "double", "mixed"}, .flags = SETTING_TUNABLE},
    {"omega", "W", "Overrelaxation parameter, from 1 to below 2 (default: by lattice size)", SETTING_NUMBER,
     AT(settings.omega), nullptr, 1, 1.9999, .methods = 1U << METHOD_OR | ANNEALING,
     .flags = SETTING_TUNABLE},
    {"probability", "P", "Of a reflection in stochastic relaxation (default: by lattice size)",
     SETTING_NUMBER, AT(settings.probability), nullptr, 0, 0.9999, .methods = 1U << METHOD_SR,
     .flags = SETTING_TUNABLE},
    {"schedule", "S", "Of the temperature: linear (default) or geometric", SETTING_WORD,
     AT(settings.schedule), "linear", .words = {"linear", "geometric"}, .methods = ANNEALING},
    {"anneal-steps", "N", "Temperatures, with one heatbath sweep each (default 500)", SETTING_COUNT,
     AT(settings.anneal_steps), "500", 1, 1e7, .methods = ANNEALING},
    {"microcanonical", "N", "Microcanonical sweeps at each temperature (default 3)", SETTING_COUNT,
     AT(settings.microcanonical), "3", 0, 100, .methods = ANNEALING},
    {"start-temperature", "T", "Default 0.6, or 1.4 for su2", SETTING_NUMBER, AT(settings.start_temperature),
     nullptr, 1e-9, 1e9, .methods = ANNEALING},
    {"end-temperature", "T", "Default 0.01", SETTING_NUMBER, AT(settings.end_temperature), "0.01", 1e-9, 1e9,
     .methods = ANNEALING},
    {"copies", "N",
     "Fix N random gauge copies and keep the highest functional (default 0: the file's own gauge)",
     SETTING_COUNT, AT(copies), "0", 0, 1e5},
    {"seed", "N", "With a file's fingerprint, gives its random numbers (default 1)", SETTING_SEED, AT(seed),
     "1"},
    {"max-sweeps", "N", "Give up a copy after this many, annealing aside (default 100000)", SETTING_COUNT,
     AT(settings.max_sweeps), "100000", 0, 1e9, .flags = SETTING_IGNORED_ON_RESUME},
    {"reproject-every", "N", "Sweeps between projections onto the group (default 100)", SETTING_COUNT,
     AT(settings.reproject_every), "100", 1, 1e4},
    {"variant-single", .type = SETTING_VARIANT, AT(variants[PRECISION_SINGLE]),
     .flags = SETTING_TUNABLE | SETTING_IGNORED_ON_RESUME},
    {"variant-double", .type = SETTING_VARIANT, AT(variants[PRECISION_DOUBLE]),
     .flags = SETTING_TUNABLE | SETTING_IGNORED_ON_RESUME},
    {},
};

static const char *const variant_names[PRECISIONS] = {"variant-single", "variant-double"};

bool reconcile_fix_settings(json_t *values, const json_t *given, struct error *error)
{
    const char *const *const method_names = fix_setting_table[METHOD_INDEX].words;
    struct fix_config config = {};
    if (!json_object_get(values, "to"))
        return FAIL(error, CODE_BAD_INPUT, "name the gauge with --to landau, coulomb or mag");
    settings_to_config(fix_setting_table, values, &config);
    int method = config.settings.method;
    if (method == METHOD_FOURIER && config.settings.condition == GAUGE_MAG)
        return FAIL(error, CODE_BAD_INPUT, "Fourier acceleration is for Landau and Coulomb gauge, not mag");
    if (method == METHOD_FOURIER && !check_fourier_rank_count(error))
        return false;
    if (!json_object_get(values, "method")) {
        if (!find_inapplicable_setting(fix_setting_table, given, METHOD_AUTO))
            return true;
        while (method < METHOD_SR && find_inapplicable_setting(fix_setting_table, given, method))
            method++;
    }
    const struct setting *inapplicable = find_inapplicable_setting(fix_setting_table, given, method);
    json_object_set_new(values, "method", json_string(method_names[method]));
    return !inapplicable || FAIL(error, CODE_BAD_INPUT, "--%s does not apply to method %s",
                                 inapplicable->name, method_names[method]);
}

struct problem make_fix_problem(struct problem base_problem, int condition, enum precision precision)
{
    base_problem.kernel = &sweep_kernels[condition][RULE_OVERRELAX];
    base_problem.precision = precision;
    return base_problem;
}

/* Young's optimum for a Laplacian is 2 / (1 + c / L); c is fitted to thermalised SU(3) fields, where it
 * serves all three gauges. */
static double get_default_omega(struct lattice lattice, int condition)
{
    const bool spatial = condition == GAUGE_COULOMB;
    const double size = pow((double)(spatial ? get_slice_volume(lattice) : lattice_volume(lattice)),
                            spatial ? 1 / 3.0 : 0.25);
    return round(2000 / (1 + 0.7 / size)) / 1000;
}

bool make_fix_config(struct fix_config *config, const json_t *values, const struct request *request,
                     struct problem base_problem, struct error *error)
{
    /* The computed defaults depend on the gauge, so `values` is applied before and after them. */
    *config = (struct fix_config){};
    settings_to_config(fix_setting_table, values, config);
    const int condition = config->settings.condition;
    config->settings.omega = get_default_omega(base_problem.lattice, condition);
    config->settings.probability = round(1000 * (config->settings.omega - 1)) / 1000;
    config->settings.start_temperature = base_problem.colors == 2 ? 1.4 : 0.6;
    for (enum precision precision = 0; precision < PRECISIONS; precision++) {
        const struct problem problem = make_fix_problem(base_problem, condition, precision);
        config->variants[precision] = make_plain_variant(&problem);
    }
    settings_to_config(fix_setting_table, values, config);
    for (enum precision precision = 0; precision < PRECISIONS; precision++) {
        const struct problem problem = make_fix_problem(base_problem, condition, precision);
        struct variant *variant = &config->variants[precision];
        /* SU(2)'s one row maps to SU(3)'s two, not to the nearest count, whose form has singular points. */
        if (base_problem.colors == 3 && variant->value[AXIS_RECON] == 4)
            variant->value[AXIS_RECON] = 12;
        if (fix_uses_precision(&config->settings, precision == PRECISION_DOUBLE) &&
            !choose_variant(request, &problem,
                            json_object_get(values, variant_names[precision]) ? variant : nullptr, variant,
                            error))
            return false;
    }
    return true;
}

json_t *fix_config_to_json(const struct fix_config *config, struct problem base_problem)
{
    json_t *values = settings_from_config(fix_setting_table, config, config->settings.method);
    for (enum precision precision = 0; precision < PRECISIONS; precision++) {
        const struct problem problem = make_fix_problem(base_problem, config->settings.condition, precision);
        struct setting_text variant;
        format_variant(&problem, &config->variants[precision], variant.text, sizeof variant.text);
        if (fix_uses_precision(&config->settings, precision == PRECISION_DOUBLE))
            json_object_set_new(values, variant_names[precision], json_string(variant.text));
    }
    return values;
}
