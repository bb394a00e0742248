/* Residency in commands and runs: its names, and the time of each phase of an application. */
#ifndef HARNESS_RUNS_PHASES_H
#define HARNESS_RUNS_PHASES_H

#include "harness/support/json.h"
#include "variants/problem.h"

/* Of an application, in order. */
enum phase { PHASE_CONVERT_IN, PHASE_TO_DEVICE, PHASE_KERNEL, PHASE_FROM_DEVICE, PHASE_CONVERT_OUT, PHASES };

/* Adds the residencies of a comma list. */
bool residencies_parse(const char *text, struct axis_values *residencies, struct error *error);

/* Adds `parts` and `bus` to a variant's entry, whose `seconds` are divided as `weights` are. `bus_bytes` is
 * indexed by copy direction. */
void phases_to_json(json_t *entry, const struct device *device, const int64_t bus_bytes[2],
                    const double weights[PHASES]);
void phases_from_json(const json_t *entry, double weights[PHASES]);

/* Divides them again, after `seconds` has changed. It leaves an entry without parts alone. */
void rescale_phases(json_t *entry);

struct phases_text {
    char text[320];
};

/* One line for a table; empty for an entry without parts. */
struct phases_text format_phases(const json_t *entry);

#endif
