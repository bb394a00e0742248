#include "harness/jobs/solve/config.h"

#include "harness/runs/variant_json.h"
#include "harness/tune/selection.h"
#include "kernels/wilson/axes.h"
#include "kernels/wilson/solver.h"

constexpr int DEFAULT_RESTART = 16;
constexpr unsigned WITH_SAP = 1U << SOLVER_SAP_GCR | 1U << SOLVER_SAP_FGMRES_DR;

#define AT(choice) offsetof(struct solve_config, value[choice])

const struct setting solve_setting_table[] = {
    {"solver", "S", "auto (default), cg, bicgstab, sap-gcr or sap-fgmres-dr", SETTING_WORD, AT(CHOICE_SOLVER),
     .words = {"cg", "bicgstab", "sap-gcr", "sap-fgmres-dr", "auto"}, .flags = SETTING_TUNABLE},
    {"precision", "P", "Of the inner vectors: single (default), half or double", SETTING_WORD,
     AT(CHOICE_PRECISION), "single", .words = {"single", "double", "half"}, .flags = SETTING_TUNABLE},
    {"block", "B", "Extents of an SAP block (default: the nearest to 4^4 that tile)", SETTING_AXIS,
     AT(CHOICE_BLOCK), .axis = &sap_block_axis, WITH_SAP, SETTING_TUNABLE},
    {"cycles", "N", "SAP cycles (default 5)", SETTING_AXIS, AT(CHOICE_CYCLES), .axis = &sap_cycles_axis,
     WITH_SAP, SETTING_TUNABLE},
    {"steps", "N", "Minimal residual steps on a block (default 4)", SETTING_AXIS, AT(CHOICE_STEPS),
     .axis = &sap_steps_axis, WITH_SAP, SETTING_TUNABLE},
    {"restart", "N", "Krylov vectors before an SAP solver restarts (default 16)", SETTING_COUNT,
     AT(CHOICE_RESTART), nullptr, 1, MAX_RESTART, .methods = WITH_SAP, SETTING_TUNABLE},
    {"deflate", "N", "Of those, the Ritz vectors that sap-fgmres-dr keeps (default 3/8)", SETTING_COUNT,
     AT(CHOICE_DEFLATE), nullptr, 0, MAX_RESTART - 1, .methods = 1U << SOLVER_SAP_FGMRES_DR, SETTING_TUNABLE},
    {},
};

static_assert(COUNT_OF(solve_setting_table) == SOLVE_CHOICES + 1);

const char *get_solver_name(enum solver_method method)
{
    return solve_setting_table[CHOICE_SOLVER].words[method];
}

enum solver_method get_given_solver(const json_t *values)
{
    struct solve_config config = {.value[CHOICE_SOLVER] = SOLVER_METHODS};
    settings_to_config(solve_setting_table, values, &config);
    return config.value[CHOICE_SOLVER];
}

bool reconcile_solve_settings(json_t *values, const struct restriction *restriction, struct error *error)
{
    for (enum axis axis = 0; axis < AXES; axis++)
        if (restriction->allowed[axis].count > 1)
            return FAIL(error, CODE_BAD_INPUT, "a solve takes one value of %s", get_axis_name(axis));
    for (const struct setting *setting = solve_setting_table; setting->name; setting++) {
        if (setting->type != SETTING_AXIS || restriction->allowed[find_axis(setting->axis)].count == 0)
            continue;
        json_auto_t *value = axis_value_to_json(find_axis(setting->axis),
                                                restriction->allowed[find_axis(setting->axis)].value[0]);
        const json_t *given = json_object_get(values, setting->name);
        if (given && !json_equal(given, value))
            return FAIL(error, CODE_BAD_INPUT, "a solve takes one value of %s, which is also --%s",
                        get_axis_name(find_axis(setting->axis)), setting->name);
        json_object_set(values, setting->name, value);
    }
    const enum solver_method method = get_given_solver(values);
    const struct setting *inapplicable = find_inapplicable_setting(solve_setting_table, values, method);
    return method == SOLVER_METHODS || !inapplicable ||
           FAIL(error, CODE_BAD_INPUT, "--%s does not apply to --solver %s", inapplicable->name,
                get_solver_name(method));
}

struct problem get_solve_problem(const struct solve_config *config, struct problem base_problem)
{
    base_problem.kernel = get_solver_kernel(config->value[CHOICE_SOLVER]);
    base_problem.precision = (enum precision)config->value[CHOICE_PRECISION];
    base_problem.named = nullptr;
    return base_problem;
}

/* The kernel's record or default, for the config's blocks. */
static bool choose_kernel_variant(struct solve_config *config, const struct request *request,
                                  struct problem base_problem, struct error *error)
{
    struct problem problem = get_solve_problem(config, base_problem);
    struct restriction named = {};
    struct variant requested_variant;
    if (!get_recorded_or_default(request, &problem, &requested_variant, nullptr, error))
        return false;
    for (enum solve_choice choice = 0; choice < SOLVE_CHOICES; choice++)
        if (solve_setting_table[choice].type == SETTING_AXIS)
            values_add(&named.allowed[find_axis(solve_setting_table[choice].axis)], config->value[choice]);
    problem.named = &named;
    return choose_variant(request, &problem, &requested_variant, &config->variant, error);
}

bool make_solve_config(struct solve_config *config, const json_t *values, const struct request *request,
                       struct problem base_problem, struct error *error)
{
    const struct lattice block = get_default_block(base_problem.lattice);
    int *value = config->value;
    *config = (struct solve_config){
        .value = {
            find_inapplicable_setting(solve_setting_table, values, SOLVER_BICGSTAB) ? SOLVER_SAP_FGMRES_DR
                                                                                    : SOLVER_BICGSTAB,
            PRECISION_SINGLE, encode_block(block), DEFAULT_SAP_CYCLES, DEFAULT_SAP_STEPS, DEFAULT_RESTART}};
    settings_to_config(solve_setting_table, values, config);
    if (!json_object_get(values, "deflate"))
        value[CHOICE_DEFLATE] = value[CHOICE_RESTART] * 3 / 8;
    if (!json_object_get(values, "restart"))
        value[CHOICE_RESTART] = MIN(MAX(DEFAULT_RESTART, 2 * value[CHOICE_DEFLATE]), MAX_RESTART);
    if (value[CHOICE_DEFLATE] >= value[CHOICE_RESTART])
        return FAIL(error, CODE_BAD_INPUT,
                    "--deflate %d must be less than --restart %d, of whose vectors it keeps some",
                    value[CHOICE_DEFLATE], value[CHOICE_RESTART]);
    if (is_flexible_method(value[CHOICE_SOLVER]) &&
        !block_check(base_problem.lattice, decode_block(value[CHOICE_BLOCK]), error))
        return false;
    return choose_kernel_variant(config, request, base_problem, error);
}

struct solver_settings get_solver_settings(const struct solve_config *config)
{
    const int *value = config->value;
    return (struct solver_settings){
        .method = value[CHOICE_SOLVER],
        .schwarz = {decode_block(value[CHOICE_BLOCK]), value[CHOICE_CYCLES], value[CHOICE_STEPS]},
        .restart = value[CHOICE_RESTART],
        .kept = value[CHOICE_DEFLATE],
        .epsilon = get_precision_epsilon((enum precision)value[CHOICE_PRECISION]),
    };
}

json_t *solve_config_to_json(const struct solve_config *config)
{
    return settings_from_config(solve_setting_table, config, config->value[CHOICE_SOLVER]);
}
