#include "harness/tune/retiming.h"

#include "harness/tune/search.h"

#include <math.h>

enum {
    FASTEST_COUNT = 5,
    MAX_PASSES = 3,
    MIN_ROUNDS = 9,
    MAX_FINALISTS = MAX_PASSES * FASTEST_COUNT + MAX_BASELINES
};

/* After MIN_ROUNDS, more are run only within this time. */
constexpr double RETIMING_SECONDS = 1.5;

struct retiming {
    struct variant_runner *runner;
    double start; /* of the current rounds */
    int count;
    struct finalist {
        struct trial *trial;
        struct program *program;
        struct timing timing;
        struct samples joules;
    } finalists[MAX_FINALISTS];
};

bool is_clearly_slower(const struct trial *a, const struct trial *b)
{
    return is_clearly_costlier(get_trial_costs(a), get_trial_costs(b));
}

static bool is_finalist(const struct retiming *state, const struct trial *trial)
{
    for (int i = 0; i < state->count; i++)
        if (state->finalists[i].trial == trial)
            return true;
    return false;
}

static void add_finalist(struct retiming *state, struct trial *trial)
{
    if (isfinite(get_trial_cost(trial)) && !is_finalist(state, trial))
        state->finalists[state->count++].trial = trial;
}

/* Adds up to FASTEST_COUNT allowed trials whose cost is below `limit`. */
static void add_fastest_trials(struct retiming *state, const struct space *allowed, double limit)
{
    const struct variant_runner *runner = state->runner;
    for (int added_count = 0; added_count < FASTEST_COUNT; added_count++) {
        struct trial *next = nullptr;
        for (struct trial *trial = runner->trials; trial < runner->trials + runner->space.count; trial++)
            if (get_trial_cost(trial) < (next ? get_trial_cost(next) : limit) && !is_finalist(state, trial) &&
                space_find(allowed, &trial->variant) >= 0)
                next = trial;
        if (next)
            add_finalist(state, next);
    }
}

/* One sample per round: consecutive samples would be correlated by placement and background load. */
static void sample_finalist(void *context, int index)
{
    struct retiming *state = context;
    struct variant_runner *runner = state->runner;
    struct finalist *finalist = &state->finalists[index];
    struct timing *timing = &finalist->timing;
    struct error error;
    int repeats = 0;
    runner_load(runner, finalist->trial, &finalist->program);
    if (!warm_up_fixture(&runner->fixture, runner->watchdog, &repeats, &error))
        watchdog_abort_worker(runner->watchdog, error.message);
    if (timing->samples.count == 0)
        timing->repeats = MIN(2 * repeats, get_max_repeats(&runner->fixture));
    telemetry_is_throttled(runner->telemetry);
    if (!add_timing_sample(&runner->fixture, runner->telemetry, timing, &error) ||
        (finalist->trial->objective == OBJECTIVE_ENERGY &&
         !runner_measure_energy(runner, repeats, &finalist->joules, &error)))
        watchdog_abort_worker(runner->watchdog, error.message);
    watchdog_end_step(runner->watchdog);
}

static bool are_intervals_tight(const struct retiming *state)
{
    for (int i = 0; i < state->count; i++)
        if (estimate_spread(estimate_median(&state->finalists[i].timing.samples)) > TIGHT_SPREAD)
            return false;
    return true;
}

static bool needs_another_round(void *context, int round_count)
{
    const struct retiming *state = context;
    if (round_count > 0)
        runner_report_progress(state->runner);
    return round_count < MIN_ROUNDS
               ? runner_has_time(state->runner)
               : !are_intervals_tight(state) &&
                     !is_past_deadline(fmin(state->start + RETIMING_SECONDS, state->runner->deadline));
}

/* Returns whether there were at least MIN_SAMPLES rounds. */
static bool run_rounds(struct retiming *state)
{
    for (int i = 0; i < state->count; i++)
        state->finalists[i].timing.samples.count = state->finalists[i].joules.count = 0;
    state->start = get_time();
    if (!run_round_robin(state->count, sample_finalist, needs_another_round, state))
        return false;
    for (int i = 0; i < state->count; i++) {
        const struct finalist *finalist = &state->finalists[i];
        finalist->trial->timing = finalist->timing;
        if (finalist->joules.count)
            finalist->trial->joules = finalist->joules;
        finalist->trial->finalist = true;
    }
    return true;
}

static struct trial *find_fastest_finalist(const struct retiming *state, const struct space *allowed)
{
    struct trial *fastest = nullptr;
    for (int i = 0; i < state->count; i++) {
        struct trial *trial = state->finalists[i].trial;
        if (space_find(allowed, &trial->variant) >= 0 &&
            (!fastest || get_trial_cost(trial) < get_trial_cost(fastest)))
            fastest = trial;
    }
    return fastest;
}

bool retime_fastest(struct variant_runner *runner, const struct space *allowed,
                    struct trial *const *baselines, int baseline_count, struct trial **winner,
                    struct error *error)
{
    struct retiming state = {.runner = runner};
    *winner = find_fastest_trial(runner, allowed);
    if (!*winner || !runner_has_time(runner))
        return true;
    if (!runner_open_fixture(runner, error))
        return false;
    add_fastest_trials(&state, allowed, FINALIST_RATIO * get_trial_cost(*winner));
    for (int i = 0; i < baseline_count; i++)
        add_finalist(&state, baselines[i]);

    /* If the machine has slowed, earlier times of others may now beat the winner's. They are re-timed too. */
    for (int pass = 1, added_count = 0; state.count > added_count && run_rounds(&state); pass++) {
        *winner = find_fastest_finalist(&state, allowed);
        added_count = state.count;
        if (pass < MAX_PASSES)
            add_fastest_trials(&state, allowed, get_trial_cost(*winner));
    }
    for (int i = 0; i < state.count; i++) {
        struct trial *trial = state.finalists[i].trial;
        trial->tie = trial->finalist && trial != *winner && !is_clearly_slower(trial, *winner) &&
                     !is_clearly_slower(*winner, trial);
        release_program(runner->problem.device, state.finalists[i].program);
    }
    return true;
}
