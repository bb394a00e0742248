#include "core/algorithms/solver.h"

#include <float.h>
#include <stdlib.h>

/* Allows for the rounding by which the reference's residual differs. */
constexpr double MARGIN = 4 * DBL_EPSILON;

/* Consecutive passes that reach their target, or break down, with no progress in double precision. */
constexpr int MAX_STALLED_PASSES = 4;

static const struct {
    int (*run_pass)(struct krylov *krylov);
    bool is_flexible;
    int vector_count;     /* besides two for each step of a flexible method */
    int stall_limit;      /* in iterations; for a flexible method, in restarts */
    double max_reduction; /* the residual reduction of one pass, in units of the vectors' epsilon */
} methods[SOLVER_METHODS] = {
    [SOLVER_CG] = {run_cg_pass, false, 5, 4000, 16},
    [SOLVER_BICGSTAB] = {run_bicgstab_pass, false, 6, 1000, 16},
    [SOLVER_SAP_GCR] = {run_gcr_pass, true, 2, 10, 8},
    [SOLVER_SAP_FGMRES_DR] = {run_fgmres_dr_pass, true, 2, 10, 8},
};

bool is_flexible_method(enum solver_method method)
{
    return methods[method].is_flexible;
}

int count_solver_vectors(const struct solver_settings *settings)
{
    return methods[settings->method].vector_count +
           (is_flexible_method(settings->method) ? 2 * settings->restart : 0);
}

/* Every target counts as progress. A restart discards the Krylov space of CG and BiCGStab, so their passes
 * reduce the residual by equal factors, and the last target is slightly below `final_target`. */
static double compute_pass_target(const struct solver_settings *settings, double residual,
                                  double final_target)
{
    const double max_reduction = methods[settings->method].max_reduction * settings->epsilon;
    if (is_flexible_method(settings->method))
        return fmax(fmin(final_target, 0.8 * residual), residual * max_reduction);
    const double passes = ceil(log(final_target / residual) / log(max_reduction));
    return 0.8 * residual * pow(final_target / residual, 1 / passes);
}

/* Runs one pass and recomputes the residual. Returns whether the pass reached its target or broke down. */
static bool run_pass(struct krylov *krylov, const struct solver_settings *settings, double final_target)
{
    const struct outer_system *outer = krylov->outer;
    struct solver_state *state = krylov->state;
    krylov->target = compute_pass_target(settings, state->residual, final_target);
    krylov->progress = (struct progress_point){state->residual, state->iterations};
    krylov->broke_down = false;
    const int correction = methods[settings->method].run_pass(krylov);
    const bool ended_early = krylov->broke_down || state->residual <= krylov->target;

    double norm = NAN;
    krylov->failed = krylov->failed || !outer->add_correction(outer->context, correction, krylov->error) ||
                     !outer->compute_residual(outer->context, &norm, krylov->error);
    state->residual = norm / krylov->source_norm;
    return ended_early;
}

static void run_passes(struct krylov *krylov, const struct solver_settings *settings)
{
    const double final_target = settings->tolerance - fmin(settings->tolerance / 2, MARGIN);
    struct solver_state *state = krylov->state;
    struct progress_point progress = {1, 0};
    int stalled_passes = 0;
    while (!krylov->failed && state->stop_reason == SOLVER_RUNNING) {
        const double required_residual = PROGRESS_FACTOR * state->residual;
        const bool ended_early = run_pass(krylov, settings, final_target);
        stalled_passes = ended_early && !(state->residual < required_residual) ? stalled_passes + 1 : 0;
        if (state->residual <= final_target)
            state->stop_reason = SOLVER_CONVERGED;
        else if (!isfinite(state->residual))
            state->stop_reason = SOLVER_NOT_FINITE;
        else if (state->stop_reason != SOLVER_RUNNING)
            return;
        else if (stalled_passes == MAX_STALLED_PASSES || krylov_has_stalled(krylov, &progress))
            state->stop_reason = krylov->broke_down ? SOLVER_BROKE_DOWN : SOLVER_STALLED;
        else if (state->iterations >= krylov->max_iterations)
            state->stop_reason = SOLVER_OUT_OF_ITERATIONS;
        else
            state->restarts++;
    }
}

bool solve_with_restarts(const struct outer_system *outer, const struct linear_system *inner,
                         const struct solver_settings *settings, struct solver_monitor monitor,
                         struct solver_state *state, struct error *error)
{
    const int stall_limit = methods[settings->method].stall_limit *
                            (is_flexible_method(settings->method) ? MAX(settings->restart, 16) : 1);
    struct krylov krylov = {.system = inner,
                            .outer = outer,
                            .restart_length = settings->restart,
                            .deflation_count = settings->kept,
                            .max_iterations = settings->max_iterations,
                            .stall_limit = settings->has_fallback ? stall_limit / 4 : stall_limit,
                            .monitor = monitor,
                            .state = state,
                            .error = error};
    *state = (struct solver_state){.residual = 1};
    if (!outer->compute_residual(outer->context, &krylov.source_norm, error))
        return false;
    if (krylov.source_norm == 0)
        *state = (struct solver_state){.stop_reason = SOLVER_CONVERGED};
    if (!isfinite(krylov.source_norm))
        *state = (struct solver_state){.stop_reason = SOLVER_NOT_FINITE, .residual = NAN};
    run_passes(&krylov, settings);
    free(krylov.deflation);
    return !krylov.failed;
}
