#include "core/algorithms/gauge_fixing.h"

enum {
    SWEEPS_PER_MEASUREMENT = 20,
    ANNEALING_REPORTS = 100,
    STALL_LIMIT = 1000,
    SWITCH_STALL_LIMIT = 100,
    MAX_SINGLE_PHASES = 4,
};

/* In single precision theta stays above about 1e-13, so a mixed run switches to double before that. */
constexpr double SWITCH_THETA = 4e-12;
constexpr double SITE_TO_MEAN_THETA = 16;
constexpr double SINGLE_NOISE = 1e-6;
constexpr double DOUBLE_NOISE = 1e-13;

/* Theta must fall by this factor to count as progress. Near a saddle point theta may rise for many sweeps, so
 * an increase of the functional counts too. */
constexpr double THETA_PROGRESS = 0.9;

struct fix_run {
    const struct fix_operations *operations;
    const struct fix_settings *settings;
    struct fix_monitor monitor;
    struct fix_state *state;
    struct field *g;
    struct error *error;
    uint64_t seed;
    int sweep_limit, last_reprojection_sweep;

    /* Of the current phase, which runs in one precision. */
    double target_theta, functional_noise;
    int stall_limit; /* sweeps without progress */
    struct gauge_quality progress_quality;
    int progress_sweep;
    bool is_finished;

    struct gauge_quality slices[MAX_EXTENT];
    bool unconverged_slices[MAX_EXTENT];
};

static struct gauge_quality reduce_slices(struct fix_run *run)
{
    const int slice_count = get_global_lattice(run->g->lattice).extent[DIR_T];
    struct gauge_quality total = {};
    for (int t = 0; t < slice_count; t++) {
        const struct gauge_quality slice = run->slices[t];
        total.functional += slice.functional / slice_count;
        total.theta = run->settings->condition == GAUGE_COULOMB ? max_or_nan(total.theta, slice.theta)
                                                                : total.theta + slice.theta / slice_count;
        total.theta_site = max_or_nan(total.theta_site, slice.theta_site);
        run->unconverged_slices[t] = !(get_criterion_theta(run->settings, slice) <= run->target_theta);
    }
    return total;
}

static bool has_stalled(struct fix_run *run)
{
    const struct gauge_quality quality = run->state->quality;
    if (quality.theta < THETA_PROGRESS * run->progress_quality.theta ||
        quality.functional > run->progress_quality.functional + run->functional_noise) {
        run->progress_quality = quality;
        run->progress_sweep = run->state->sweeps;
    }
    return run->state->sweeps - run->progress_sweep >= run->stall_limit;
}

/* Also calls the monitor, and sets `is_finished` and the stop reason if the phase must end. */
static bool measure_quality(struct fix_run *run)
{
    struct fix_state *state = run->state;
    if (!run->operations->measure(run->operations->context, run->slices, run->error))
        return false;
    state->quality = reduce_slices(run);
    const bool is_cancelled = !run->monitor.report(run->monitor.context, state);
    const bool is_relaxing = state->annealed == 1;
    run->is_finished = true;
    if (!isfinite(state->quality.theta))
        state->stop_reason = FIX_NOT_A_NUMBER;
    else if (is_relaxing && get_criterion_theta(run->settings, state->quality) <= run->target_theta)
        state->stop_reason = FIX_CONVERGED;
    else if (is_cancelled)
        state->stop_reason = FIX_CANCELLED;
    else if (is_relaxing && state->sweeps >= run->sweep_limit)
        state->stop_reason = FIX_OUT_OF_SWEEPS;
    else if (is_relaxing && has_stalled(run))
        state->stop_reason = FIX_STALLED;
    else
        run->is_finished = false;
    return true;
}

/* Also reprojects every `reproject_every` sweeps. */
static bool count_sweeps(struct fix_run *run, int count)
{
    run->state->sweeps += count;
    if (run->state->sweeps - run->last_reprojection_sweep < run->settings->reproject_every)
        return true;
    run->last_reprojection_sweep = run->state->sweeps;
    return run->operations->reproject(run->operations->context, run->error);
}

static bool run_sweeps(struct fix_run *run, enum update_rule rule, double parameter, int count,
                       const bool *slices)
{
    const struct sweep_request request = {rule,  parameter, run->seed, (uint32_t)run->state->sweeps,
                                          count, slices};
    return run->operations->sweep(run->operations->context, &request, run->error) && count_sweeps(run, count);
}

static double compute_temperature(const struct fix_settings *settings, int step)
{
    const double fraction = settings->anneal_steps > 1 ? (double)step / (settings->anneal_steps - 1) : 1;
    const double start = settings->start_temperature;
    const double end = settings->end_temperature;
    return settings->schedule == SCHEDULE_GEOMETRIC ? start * pow(end / start, fraction)
                                                    : start + fraction * (end - start);
}

static bool run_annealing(struct fix_run *run)
{
    const struct fix_settings *settings = run->settings;
    const int steps_per_report = (int)divide_up(settings->anneal_steps, ANNEALING_REPORTS);
    for (int step = 0; step < settings->anneal_steps && !run->is_finished; step++) {
        run->state->annealed = (double)step / settings->anneal_steps;
        if (!run_sweeps(run, RULE_ANNEAL, compute_temperature(settings, step), 1, nullptr) ||
            !run_sweeps(run, RULE_STOCHASTIC, 1, settings->microcanonical, nullptr) ||
            (step % steps_per_report == 0 && !measure_quality(run)))
            return false;
    }
    run->state->annealed = 1;
    run->sweep_limit += run->state->sweeps;
    return true;
}

/* The time slices of Coulomb gauge are independent, so converged slices are skipped. */
static bool run_relaxation(struct fix_run *run)
{
    const struct fix_settings *settings = run->settings;
    const bool is_stochastic = settings->method == METHOD_SR;
    bool ok = measure_quality(run);
    while (ok && !run->is_finished) {
        const int count = MIN(MIN(SWEEPS_PER_MEASUREMENT, settings->reproject_every),
                              run->sweep_limit - run->state->sweeps);
        ok = run_sweeps(run, is_stochastic ? RULE_STOCHASTIC : RULE_OVERRELAX,
                        is_stochastic ? settings->probability : settings->omega, count,
                        settings->condition == GAUGE_COULOMB ? run->unconverged_slices : nullptr) &&
             measure_quality(run);
    }
    return ok;
}

static bool take_step(struct fix_run *run, double length)
{
    return run->operations->step(run->operations->context, length, run->error) && measure_quality(run);
}

/* A secant step on the slope, since near the maximum the functional changes by less than its rounding error.
 * `length` is the trial step, and receives the next one. */
static bool search_line(struct fix_run *run, double *length, double slope)
{
    constexpr double min_length = 0.05;
    constexpr double max_growth = 3;
    /* A trial step within this fraction of the secant step is accepted, which saves a pass over the links. */
    constexpr double tolerance = 0.2;
    const double trial = *length;
    double trial_slope = 0;
    if (!take_step(run, trial) ||
        !run->operations->compute_slope(run->operations->context, &trial_slope, run->error))
        return false;
    const double secant = trial * slope / fmax(slope - trial_slope, slope / max_growth);
    *length = fmax(sqrt(trial * secant), min_length);
    return run->is_finished || !(fabs(secant - trial) > tolerance * trial) || take_step(run, secant - trial);
}

/* Polak and Ribiere's conjugate gradient on the functional, preconditioned by the inverse free Laplacian. */
static bool run_fourier_cg(struct fix_run *run)
{
    const struct fix_operations *operations = run->operations;
    double length = 1; /* exact on unit links */
    double d_p = 0;
    bool ok = measure_quality(run);
    while (ok && !run->is_finished) {
        const double previous_d_p = d_p;
        double old_d_p = 0;
        double slope = 0;
        if (!operations->precondition(operations->context, &d_p, &old_d_p, run->error))
            return false;
        const double beta = previous_d_p > 0 ? fmax((d_p - old_d_p) / previous_d_p, 0) : 0;
        ok = operations->update_direction(operations->context, beta, &slope, run->error) &&
             (slope > 0 || operations->update_direction(operations->context, 0, &slope, run->error)) &&
             count_sweeps(run, 1) && search_line(run, &length, slope);
    }
    return ok;
}

static bool run_phase(struct fix_run *run, bool in_double, bool (*method)(struct fix_run *))
{
    const struct fix_operations *operations = run->operations;
    run->functional_noise = in_double ? DOUBLE_NOISE : SINGLE_NOISE;
    run->progress_quality = (struct gauge_quality){-INFINITY, INFINITY, INFINITY};
    run->last_reprojection_sweep = run->state->sweeps;
    run->is_finished = false;
    return operations->load(operations->context, in_double, run->g, run->error) && method(run) &&
           (run->state->stop_reason == FIX_NOT_A_NUMBER ||
            operations->store(operations->context, run->g, run->error));
}

static bool run_phases(struct fix_run *run)
{
    const struct fix_settings *settings = run->settings;
    const struct fix_state *state = run->state;
    bool (*const method)(struct fix_run *) =
        settings->method == METHOD_FOURIER ? run_fourier_cg : run_relaxation;
    if (settings->method == METHOD_SA) {
        if (!run_phase(run, settings->precision == FIX_DOUBLE, run_annealing))
            return false;
        if (run->is_finished)
            return true;
    }
    if (settings->precision == FIX_MIXED) {
        run->target_theta = fmax(
            settings->theta, SWITCH_THETA * (settings->criterion == CRITERION_SITE ? SITE_TO_MEAN_THETA : 1));
        run->stall_limit = SWITCH_STALL_LIMIT;
        if (!run_phase(run, false, method))
            return false;
        if (state->stop_reason != FIX_CONVERGED && state->stop_reason != FIX_STALLED)
            return true;
    }
    /* The margins allow for the difference between the working links and the reference's. */
    run->target_theta = settings->theta * (settings->precision == FIX_SINGLE ? 0.5 : 0.99);
    run->stall_limit = STALL_LIMIT;
    if (settings->precision != FIX_SINGLE)
        return run_phase(run, true, method);
    /* In single precision the working links drift from those that g gives, so they are reloaded until a
     * reloaded copy needs no sweep. */
    for (int phase = 0; phase < MAX_SINGLE_PHASES; phase++) {
        const int first_sweep = state->sweeps;
        if (!run_phase(run, false, method))
            return false;
        if (state->stop_reason != FIX_CONVERGED || state->sweeps == first_sweep)
            break;
    }
    return true;
}

bool fix_gauge(const struct fix_operations *operations, const struct fix_settings *settings, uint64_t seed,
               struct field *g, struct fix_monitor monitor, struct fix_state *state, struct error *error)
{
    *state = (struct fix_state){.annealed = 1};
    struct fix_run run = {operations, settings, monitor, state, g, error, seed, settings->max_sweeps};
    return run_phases(&run);
}
