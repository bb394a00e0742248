/* The settings of a gauge fixing: all that decides which Gribov copy it finds. */
#ifndef HARNESS_JOBS_GAUGE_FIXING_SETTINGS_H
#define HARNESS_JOBS_GAUGE_FIXING_SETTINGS_H

#include "core/algorithms/gauge_fixing.h"
#include "harness/request.h"
#include "harness/support/settings.h"

struct fix_config {
    struct fix_settings settings;
    int copies; /* 0 starts from the file's own gauge */
    int64_t seed;
    struct variant variants[PRECISIONS];
};

extern const struct setting fix_setting_table[];

/* Refuses what no field could satisfy. A setting in `given` that only some methods have chooses the method
 * where `values` leaves it open, and must otherwise apply to that method. */
[[nodiscard]] bool reconcile_fix_settings(json_t *values, const json_t *given, struct error *error);

/* `values` has "to" at least, and defaults fill the rest. Of `base_problem`, the kernel and precision are not
 * used. */
[[nodiscard]] bool make_fix_config(struct fix_config *config, const json_t *values,
                                   const struct request *request, struct problem base_problem,
                                   struct error *error);

/* Every setting that the config's method uses. */
[[nodiscard]] json_t *fix_config_to_json(const struct fix_config *config, struct problem base_problem);

/* The case of the gauge's -or kernel, whose variants a config names. */
struct problem make_fix_problem(struct problem base_problem, int condition, enum precision precision);

#endif
