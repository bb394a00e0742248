#include "harness/tune/search.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_PASSES = 4 };

/* A value whose cost exceeds this multiple of the current best is not tried again. */
constexpr double PRUNING_RATIO = 1.3;

struct trial *find_fastest_trial(const struct variant_runner *runner, const struct space *allowed)
{
    struct trial *fastest = nullptr;
    double min_cost = INFINITY;
    for (struct trial *trial = runner->trials; trial < runner->trials + runner->space.count; trial++)
        if (get_trial_cost(trial) < min_cost && space_find(allowed, &trial->variant) >= 0) {
            fastest = trial;
            min_cost = get_trial_cost(trial);
        }
    return fastest;
}

bool search_cover(struct variant_runner *runner, const struct space *allowed, enum coverage coverage,
                  struct sampling_limits limits, struct error *error)
{
    AUTO_FREE int *chosen = allocate_zeroed((size_t)allowed->count, sizeof *chosen, error);
    AUTO_FREE struct trial **trials = allocate_zeroed((size_t)allowed->count, sizeof(struct trial *), error);
    if (!chosen || !trials)
        return false;
    const int count = space_cover(allowed, coverage, chosen);
    for (int i = 0; i < count; i++)
        trials[i] = runner_get_trial(runner, &allowed->variants[chosen[i]]);
    runner->expected = count;
    return runner_run(runner, trials, count, limits, error);
}

/* Tries the variants that differ from `current` on `axis`, and elsewhere only as far as they must. */
static bool vary_axis(struct variant_runner *runner, const struct space *allowed, enum axis axis,
                      struct trial **current, struct axis_values *pruned, struct error *error)
{
    const struct axis_values *values = &allowed->offered[axis];
    struct trial *trials[MAX_AXIS_VALUES];
    int count = 0;
    for (int i = 0; i < values->count; i++) {
        struct variant requested_variant = (*current)->variant;
        requested_variant.value[axis] = values->value[i];
        const int found = space_find_nearest(allowed, &requested_variant, 1U << axis);
        if (found >= 0 && !values_contain(pruned, values->value[i]))
            trials[count++] = runner_get_trial(runner, &allowed->variants[found]);
    }
    const struct sampling_limits limits = {
        .min_samples = 10, .seconds = 0.05, .prune_threshold = 1.1 * get_trial_seconds(*current)};
    if (!runner_run(runner, trials, count, limits, error))
        return false;
    for (int i = 0; i < count; i++)
        if (get_trial_cost(trials[i]) < (1 - TIGHT_SPREAD) * get_trial_cost(*current))
            *current = trials[i];
    for (int i = 0; i < count; i++)
        if (trials[i]->status == STATUS_OK &&
            get_trial_cost(trials[i]) > PRUNING_RATIO * get_trial_cost(*current))
            values_add(pruned, trials[i]->variant.value[axis]);
    return true;
}

bool search_descend(struct variant_runner *runner, const struct space *allowed, struct error *error)
{
    struct axis_values pruned[AXES] = {};
    struct trial *current = find_fastest_trial(runner, allowed);
    if (!current)
        current = runner_get_trial(runner, &allowed->variants[space_find_default(allowed)]);
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        const struct trial *start = current;
        for (enum axis axis = 0; axis < AXES; axis++)
            if (!vary_axis(runner, allowed, axis, &current, &pruned[axis], error))
                return false;
        if (current == start)
            break;
    }
    return true;
}
