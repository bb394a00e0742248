/* How a solve is done: all that changes its time but not its answer. Options, records and the tuner share
 * these choices. */
#ifndef HARNESS_JOBS_SOLVE_CONFIG_H
#define HARNESS_JOBS_SOLVE_CONFIG_H

#include "core/algorithms/solver.h"
#include "harness/request.h"
#include "harness/support/settings.h"

/* Indices in solve_setting_table and in a config's values. */
enum solve_choice {
    CHOICE_SOLVER,
    CHOICE_PRECISION,
    CHOICE_BLOCK,
    CHOICE_CYCLES,
    CHOICE_STEPS,
    CHOICE_RESTART,
    CHOICE_DEFLATE,
    SOLVE_CHOICES,
};

struct solve_config {
    int value[SOLVE_CHOICES];
    struct variant variant; /* of the method's kernel */
};

extern const struct setting solve_setting_table[];

const char *get_solver_name(enum solver_method method);

/* Adds the values that --set names for SAP's axes, and refuses choices that contradict one another. */
[[nodiscard]] bool reconcile_solve_settings(json_t *values, const struct restriction *restriction,
                                            struct error *error);

/* Fills what is open with defaults. Of `base_problem`, the kernel and precision are not used. */
[[nodiscard]] bool make_solve_config(struct solve_config *config, const json_t *values,
                                     const struct request *request, struct problem base_problem,
                                     struct error *error);

/* The case whose variants the config's is among. */
struct problem get_solve_problem(const struct solve_config *config, struct problem base_problem);
struct solver_settings get_solver_settings(const struct solve_config *config);

/* The choices that the method uses. */
json_t *solve_config_to_json(const struct solve_config *config);

/* The solver that `values` names, or SOLVER_METHODS if it is open. */
enum solver_method get_given_solver(const json_t *values);

#endif
