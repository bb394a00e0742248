/* The tasks of `verify`, `inspect` and `bench`. */
#include "harness/jobs/bench/run.h"

#include "harness/tune/retiming.h"
#include "harness/tune/search.h"

#include <math.h>

static bool verify_case(struct case_work *work, struct error *error)
{
    return search_cover(work->runner, work->allowed, work->request->coverage, (struct sampling_limits){},
                        error);
}

static bool inspect_case(struct case_work *work, struct error *error)
{
    if (!verify_case(work, error))
        return false;
    struct trial *default_trial =
        runner_get_trial(work->runner, &work->allowed->variants[space_find_default(work->allowed)]);
    if (default_trial->status == STATUS_OK)
        work->best = default_trial;
    work->chosen_by = work->allowed->count < work->runner->space.count ? "pinned" : "default";
    return true;
}

/* As a bit set. */
static unsigned get_named_axes(const struct case_work *work)
{
    unsigned named = 0;
    for (enum axis axis = 0; axis < AXES; axis++)
        if (work->request->restriction.allowed[axis].count && work->allowed->offered[axis].count)
            named |= 1U << axis;
    return named;
}

/* One variant for each combination of the values that --set names, as near to `base` as it can be. */
static bool narrow_to_pinned(const struct case_work *work, const struct variant *base, struct space *pinned,
                             struct error *error)
{
    const struct space *allowed = work->allowed;
    const unsigned named = get_named_axes(work);
    *pinned = *allowed;
    pinned->count = 0;
    pinned->variants = allocate_zeroed((size_t)allowed->count, sizeof *pinned->variants, error);
    for (int i = 0; pinned->variants && i < allowed->count; i++) {
        struct variant requested_variant = *base;
        for (enum axis axis = 0; axis < AXES; axis++)
            if (named >> axis & 1)
                requested_variant.value[axis] = allowed->variants[i].value[axis];
        if (space_find_nearest(allowed, &requested_variant, named) == i)
            pinned->variants[pinned->count++] = allowed->variants[i];
    }
    return pinned->variants != nullptr;
}

static bool bench_case(struct case_work *work, struct error *error)
{
    struct variant_runner *runner = work->runner;
    [[gnu::cleanup(records_free)]] struct records records = {};
    if (!records_load(work->results, &runner->space, &records, error))
        return false;
    const struct record *effective = get_effective_record(&records);
    const struct variant base =
        effective ? effective->variant : runner->space.variants[space_find_default(&runner->space)];
    work->chosen_by = effective ? "tuned" : "default";
    if (get_named_axes(work))
        work->chosen_by = "pinned";

    [[gnu::cleanup(space_free)]] struct space pinned = {};
    if (!narrow_to_pinned(work, &base, &pinned, error))
        return false;
    struct sampling_limits limits = {
        .min_samples = 30, .seconds = pinned.count > 1 ? 0.2 : 0.4, .prune_threshold = INFINITY};
    if (runner->method.brief)
        limits = (struct sampling_limits){.min_samples = 15, .seconds = 0.05, .prune_threshold = INFINITY};
    if (!search_cover(runner, &pinned, COVER_ALL, limits, error))
        return false;
    work->best = find_fastest_trial(runner, &pinned);
    if (pinned.count > 1 && !retime_fastest(runner, &pinned, nullptr, 0, &work->best, error))
        return false;
    return !work->best || !runner->method.device_barrier ||
           runner_retime(runner, work->best, limits, work->first_round, error);
}

const struct task verify_task = {.name = "verify", .depth = DEPTH_VERIFY, .run = verify_case};
const struct task inspect_task = {.name = "inspect", .depth = DEPTH_COMPILE, .run = inspect_case};
const struct task bench_task = {.name = "bench", .depth = DEPTH_TIME, .run = bench_case};
