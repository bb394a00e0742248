/* The effect of each axis on the time. */
#ifndef HARNESS_RUNS_EFFECTS_H
#define HARNESS_RUNS_EFFECTS_H

#include "harness/support/json.h"

/* For each axis, the timed variants that differ in it alone, around the fastest that has any such neighbour:
 * [{"axis", "worth", "values": [{"value", "seconds", "error"}]}]. `worth` is the slowest of those times over
 * the fastest, and the axes come in its order, largest first. */
json_t *compute_axis_effects(const json_t *variants);

/* One row for each axis. */
json_t *make_effects_table(const json_t *effects);

#endif
