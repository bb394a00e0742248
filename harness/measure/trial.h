/* The result of one variant, and its entry in a run. */
#ifndef HARNESS_MEASURE_TRIAL_H
#define HARNESS_MEASURE_TRIAL_H

#include "harness/measure/timing.h"
#include "harness/runs/variant_json.h"

enum status { STATUS_UNTRIED, STATUS_OK, STATUS_WRONG, STATUS_FAILED, STATUS_SKIPPED };

struct trial {
    struct variant variant;
    enum status status;
    char reason[MESSAGE_SIZE / 2];
    bool checked;
    struct check check;
    struct timing timing;
    enum objective objective;
    struct samples joules;      /* an application */
    json_t *counters;           /* NULL unless they were counted; the runner releases them */
    double alone_seconds;       /* on a whole node, with its other devices idle; else 0 */
    struct resources resources; /* no registers where the compiler does not report them */
    bool finalist;              /* sampled round-robin with the other finalists */
    bool tie;
    bool resumed; /* it was measured by a command that did not finish */
};

__attribute__((format(printf, 3, 4))) void trial_reject(struct trial *trial, enum status status,
                                                        const char *format, ...);

/* The median, or infinity for a trial that cannot win. */
double get_trial_seconds(const struct trial *trial);

/* Likewise, of what it is ranked by: seconds or joules. */
double get_trial_cost(const struct trial *trial);
const struct samples *get_trial_costs(const struct trial *trial);

json_t *trial_to_json(const struct problem *problem, const struct trial *trial);

/* Restores all but the variant. Returns false, changing nothing, for an incomplete entry. */
bool trial_from_json(const json_t *entry, struct trial *trial);

#endif
