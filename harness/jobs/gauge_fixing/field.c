#include "harness/jobs/gauge_fixing/field.h"

#include "core/memory.h"
#include "core/reference/gauge_fixing.h"
#include "core/reference/observables.h"
#include "kernels/gauge_fixing/fixing_context.h"

#include <stdio.h>

constexpr double INVARIANCE_TOLERANCE = 1e-12;
constexpr double REPORT_SECONDS = 0.1;

enum { MAX_HISTORY = 4096 };

uint64_t initialize_gauge_copy(struct field *g, uint64_t seed, uint64_t fingerprint, int number)
{
    uint32_t words[4];
    draw_random_words((struct draw){seed, number + 1, (uint32_t)fingerprint, PURPOSE_TRANSFORMATION,
                                    .attempt = (uint32_t)(fingerprint >> 32)},
                      words);
    const uint64_t copy_seed = (uint64_t)words[1] << 32 | words[0];
    if (number < 0)
        field_set_unit(g);
    else
        field_randomize(g, copy_seed, PURPOSE_TRANSFORMATION);
    return copy_seed;
}

/* Host and device memory that fixing takes beyond the links themselves. */
static int64_t count_extra_bytes(const struct field *links, const struct fix_config *config)
{
    const int recon =
        config->variants[config->settings.precision == FIX_SINGLE ? PRECISION_SINGLE : PRECISION_DOUBLE]
            .value[AXIS_RECON];
    const int host = (config->copies > 1 ? 2 : 1) * element_reals(ELEMENT_GROUP, links->colors);
    const int vectors = config->settings.method == METHOD_FOURIER ? (VECTORS + 1) * PLAIN_REALS : 0;
    return lattice_volume(links->lattice) * (host + (DIRECTIONS + 1) * recon + vectors) *
           (int64_t)sizeof(double);
}

struct gauge_copy {
    const struct fix_task *task;
    int number;
    json_t *history;
    size_t stride, measurements; /* one measurement in `stride` is kept */
    double reported_at;
};

static void add_to_history(struct gauge_copy *copy, const struct fix_state *state)
{
    json_array_append_new(
        copy->history,
        json_pack("{si so so}", "sweep", state->sweeps, "functional",
                  make_json_number(state->quality.functional), "theta",
                  make_json_number(get_criterion_theta(&copy->task->config->settings, state->quality))));
}

static bool monitor_sweep(void *context, const struct fix_state *state)
{
    struct gauge_copy *copy = context;
    const struct fix_task *task = copy->task;
    const struct fix_settings *settings = &task->config->settings;
    if (copy->measurements++ % copy->stride == 0)
        add_to_history(copy, state);
    /* A long run keeps every second entry, and from then on half as many. */
    if (json_array_size(copy->history) == MAX_HISTORY) {
        for (size_t i = 1; i <= MAX_HISTORY / 2; i++)
            json_array_remove(copy->history, i);
        copy->stride *= 2;
    }
    if (is_past_deadline(task->deadline))
        return false;
    if (get_time() - copy->reported_at < REPORT_SECONDS)
        return true;
    copy->reported_at = get_time();
    const double theta = get_criterion_theta(settings, state->quality);
    const double relaxed =
        state->annealed < 1 ? 0 : fmin(fmax(log(theta) / log(fmin(settings->theta, 0.5)), 0), 1);
    const double done = settings->method == METHOD_SA ? 0.8 * state->annealed + 0.2 * relaxed : relaxed;
    char label[256];
    snprintf(label, sizeof label, "sweep %d  F %.7f  theta %.1e  %s", state->sweeps,
             state->quality.functional, theta, task->label);
    observer_report_progress(task->observer, label,
                             task->progress_from + (copy->number + done) / MAX(task->config->copies, 1) *
                                                       (task->progress_to - task->progress_from));
    return true;
}

/* A copy that converged beats any that did not. */
static bool is_better(const struct fix_state *state, const struct fix_result *best)
{
    if ((state->stop_reason == FIX_CONVERGED) != (best->stop_reason == FIX_CONVERGED))
        return state->stop_reason == FIX_CONVERGED;
    return state->quality.functional > best->quality.functional;
}

/* Leaves the better of this copy and the best so far in `g`. */
static bool run_copy(const struct fix_task *task, int number, struct fixing_context *fixing, struct field *g,
                     struct field *scratch, struct fix_result *result, struct error *error)
{
    const struct fix_config *config = task->config;
    const struct fix_operations operations = get_fixing_operations(fixing);
    struct fix_settings settings = config->settings;
    settings.theta *= task->rounded ? 0.5 : 1;
    struct field *target = number == 0 ? g : scratch;
    const uint64_t seed = initialize_gauge_copy(target, (uint64_t)config->seed, task->fingerprint,
                                                config->copies ? number : -1);
    json_auto_t *history = json_array();
    struct gauge_copy copy = {task, number, history, .stride = 1};
    struct fix_state state;
    const double start = get_time();
    if (!fix_gauge(&operations, &settings, seed, target, (struct fix_monitor){monitor_sweep, &copy}, &state,
                   error))
        return false;
    if (state.stop_reason == FIX_NOT_A_NUMBER)
        return FAIL(error, CODE_WRONG, "the links became NaN after %d sweeps", state.sweeps);
    result->seconds += get_elapsed_seconds(start);
    result->sweeps += state.sweeps;
    json_array_append_new(result->copies,
                          json_pack("{sb so so si sf}", "converged", state.stop_reason == FIX_CONVERGED,
                                    "functional", make_json_number(state.quality.functional), "theta",
                                    make_json_number(get_criterion_theta(&settings, state.quality)), "sweeps",
                                    state.sweeps, "seconds", get_time() - start));
    if (number > 0 && !is_better(&state, result)) {
        if (state.stop_reason == FIX_CANCELLED)
            result->stop_reason = FIX_CANCELLED;
        return true;
    }
    if (number > 0)
        field_copy(g, scratch);
    if ((copy.measurements - 1) % copy.stride)
        add_to_history(&copy, &state);
    result->stop_reason = state.stop_reason;
    result->quality = state.quality;
    result->best_copy = number;
    json_decref(result->history);
    result->history = json_incref(history);
    return true;
}

static bool run_copies(const struct fix_task *task, const struct field *links, struct field *g,
                       struct fix_result *result, struct error *error)
{
    const int count = MAX(task->config->copies, 1);
    [[gnu::cleanup(fixing_close)]] struct fixing_context fixing = {};
    [[gnu::cleanup(field_free)]] struct field scratch = make_transformation_field(links);
    const double start = get_time();
    if (!fixing_open(&fixing, task->device, links, &task->config->settings, task->config->variants, error) ||
        (count > 1 && !field_allocate(&scratch, error)))
        return false;
    result->compile_seconds = get_time() - start;
    for (int number = 0; number < count && result->stop_reason != FIX_CANCELLED; number++)
        if (!run_copy(task, number, &fixing, g, &scratch, result, error))
            return false;
    return true;
}

static bool transform_and_check(const struct fix_settings *settings, struct field *links,
                                const struct field *g, struct fix_result *result, struct error *error)
{
    const double before = compute_reference_plaquette(links).mean;
    apply_gauge_transformation(links, g);
    const double after = compute_reference_plaquette(links).mean;
    const double distance = compute_max_group_distance(links);
    if (!(fabs(after - before) <= INVARIANCE_TOLERANCE))
        return FAIL(error, CODE_WRONG, "the transformation changed the plaquette from %.15f to %.15f", before,
                    after);
    if (!(distance <= INVARIANCE_TOLERANCE))
        return FAIL(error, CODE_WRONG, "the transformation left a link %.2g away from the group", distance);
    result->quality = compute_gauge_quality(links, (enum gauge_condition)settings->condition);
    /* The best of fewer copies than were asked for is not what its settings would replay. */
    if (result->stop_reason == FIX_CANCELLED)
        return true;
    if (get_criterion_theta(settings, result->quality) <= settings->theta)
        result->stop_reason = FIX_CONVERGED;
    else if (result->stop_reason == FIX_CONVERGED)
        result->stop_reason = FIX_STALLED;
    return true;
}

bool fix_field(const struct fix_task *task, struct field *links, struct field *g, struct fix_result *result,
               struct error *error)
{
    const struct fix_settings *settings = &task->config->settings;
    const double start = get_time();
    *result = (struct fix_result){.copies = json_array(), .history = json_array()};
    *g = make_transformation_field(links);
    if (!memory_require(count_extra_bytes(links, task->config), error) || !field_allocate(g, error))
        return false;
    const bool in_place = task->config->copies == 0 && settings->method != METHOD_SA;
    if (in_place)
        result->quality = compute_gauge_quality(links, (enum gauge_condition)settings->condition);
    if (in_place && get_criterion_theta(settings, result->quality) <= settings->theta)
        field_set_unit(g);
    else if (!run_copies(task, links, g, result, error) ||
             !transform_and_check(settings, links, g, result, error))
        return false;
    result->check_seconds = get_time() - start - result->seconds - result->compile_seconds;
    return true;
}

bool fix_has_converged(const struct fix_settings *settings, const struct fix_result *result,
                       struct error *error)
{
    const double theta = get_criterion_theta(settings, result->quality);
    if (result->stop_reason == FIX_CANCELLED)
        return FAIL(error, CODE_INCONCLUSIVE, "the budget ran out after %d sweeps at theta %.2e",
                    result->sweeps, theta);
    const bool stalled = result->stop_reason == FIX_STALLED;
    return result->stop_reason == FIX_CONVERGED ||
           FAIL(error, CODE_WRONG, "%s after %d sweeps at theta %.2e, short of %g%s",
                stalled ? "stalled" : "reached --max-sweeps", result->sweeps, theta, settings->theta,
                stalled && settings->precision == FIX_SINGLE ? " (single precision ends near 1e-12)" : "");
}
