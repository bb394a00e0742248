#include "harness/measure/variant_runner.h"

#include "harness/process/barrier.h"
#include "harness/process/comm.h"
#include "variants/compile/source.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_BATCH = 64 };

/* Without --timeout, a step may take this long plus a multiple of the reference's time. */
constexpr double STEP_SECONDS = 30;
constexpr double REFERENCE_MULTIPLE = 100;
constexpr double COMPILE_SECONDS = 300;

/* The watchdog key of a batch, whose failure cannot be attributed to one variant. */
#define BATCH_KEY "compiling in parallel"

static struct label format_trial_key(const struct variant_runner *runner, const struct trial *trial)
{
    struct label key = format_problem_label(&runner->problem);
    for (int axis = 0; axis < AXES; axis++)
        append_text(key.text, sizeof key.text, " %d", trial->variant.value[axis]);
    return key;
}

bool runner_open(struct variant_runner *runner, struct error *error)
{
    if (!space_make(&runner->space, &runner->problem, nullptr, error))
        return false;
    runner->trials = allocate_zeroed((size_t)runner->space.count, sizeof *runner->trials, error);
    for (int i = 0; runner->trials && i < runner->space.count; i++)
        runner->trials[i] =
            (struct trial){.variant = runner->space.variants[i], .objective = runner->method.objective};
    return runner->trials != nullptr;
}

void runner_close(struct variant_runner *runner)
{
    fixture_close(&runner->fixture);
    for (int i = 0; runner->trials && i < runner->space.count; i++)
        json_decref(runner->trials[i].counters);
    free(runner->trials);
    space_free(&runner->space);
}

struct trial *runner_get_trial(const struct variant_runner *runner, const struct variant *variant)
{
    return &runner->trials[space_find(&runner->space, variant)];
}

bool runner_has_time(struct variant_runner *runner)
{
    const bool in_time = !is_past_deadline(runner->deadline);
    runner->hit_deadline |= !in_time;
    return in_time;
}

bool runner_open_fixture(struct variant_runner *runner, struct error *error)
{
    if (runner->fixture_is_open)
        return true;
    runner->fixture_is_open = true;
    watchdog_begin_step(runner->watchdog, nullptr, 0);
    const bool opened = fixture_open(&runner->fixture, &runner->problem, runner->inputs, error);
    watchdog_end_step(runner->watchdog);
    return opened;
}

void runner_report_progress(const struct variant_runner *runner)
{
    const double fraction = (double)runner->done / MAX(runner->expected, runner->done + 1);
    observer_report_progress(runner->observer, format_problem_label(&runner->problem).text,
                             runner->progress_from +
                                 fraction * (runner->progress_to - runner->progress_from));
}

/* Starts a step whose crash or hang is recorded as a failure of `trial`. */
static void runner_begin_step(struct variant_runner *runner, const struct trial *trial)
{
    const double default_timeout = STEP_SECONDS + REFERENCE_MULTIPLE * runner->fixture.reference_seconds;
    watchdog_begin_step(runner->watchdog, format_trial_key(runner, trial).text,
                        runner->timeout > 0 ? runner->timeout : default_timeout);
    char axes[256];
    format_variant(&runner->problem, &trial->variant, axes, sizeof axes);
    snprintf(runner->watchdog->name, sizeof runner->watchdog->name, "%.200s %s",
             format_problem_label(&runner->problem).text, axes);
}

/* Resolves a trial that ended an earlier worker, is in the journal, or exceeds a device limit. An MPI job may
 * have been ended by its time limit instead, so there the variant is only skipped. */
static void resolve_without_running(struct variant_runner *runner, struct trial *trial)
{
    const struct label key = format_trial_key(runner, trial);
    const char *failure_reason = watchdog_get_failure_reason(runner->watchdog, key.text);
    const struct plan plan = plan_make(&runner->problem, &trial->variant);
    const json_t *journalled = journal_get(runner->journal, key.text);
    struct error limit;
    if (failure_reason)
        trial_reject(trial, comm_has_mpi ? STATUS_SKIPPED : STATUS_FAILED, "%s", failure_reason);
    else if (!(runner->resuming && is_compiler_failure(journalled)) && trial_from_json(journalled, trial))
        trial->resumed = runner->resuming;
    else if (!plan_fits_device(&plan, &limit))
        trial_reject(trial, STATUS_SKIPPED, "%s", limit.message);
    runner->done += trial->status != STATUS_UNTRIED;
}

struct batch {
    struct variant_runner *runner;
    int count;
    struct entry {
        struct trial *trial;
        struct program *program;
        struct error error;
    } entries[MAX_BATCH];
};

static void compile_entry(void *context, int index)
{
    struct batch *batch = context;
    struct entry *entry = &batch->entries[index];
    const struct plan plan = plan_make(&batch->runner->problem, &entry->trial->variant);
    entry->program = variant_compile(&plan, &entry->error);
    watchdog_send_heartbeat(batch->runner->watchdog);
}

static void compile_batch(struct batch *batch)
{
    const struct variant_runner *runner = batch->runner;
    watchdog_begin_step(runner->watchdog,
                        batch->count > 1 ? BATCH_KEY : format_trial_key(runner, batch->entries[0].trial).text,
                        fmax(runner->timeout, COMPILE_SECONDS));
    topology_compile_parallel(runner->problem.device->topology, batch->count, compile_entry, batch);
    for (struct entry *entry = batch->entries; entry < batch->entries + batch->count; entry++)
        entry->program = require_program_on_all_ranks(runner->problem.device, entry->program, &entry->error);
    watchdog_end_step(runner->watchdog);
}

/* The loaded variant as a workload for telemetry or a barrier round. */
struct trial_work {
    struct variant_runner *runner;
    int repeats;
    struct trial *trial; /* this and `limits` are for time_barrier_phase */
    struct sampling_limits limits;
};

/* It does not refill the fields, which would be counted. */
static bool apply_loaded_variant(void *context, struct error *error)
{
    const struct trial_work *work = context;
    watchdog_send_heartbeat(work->runner->watchdog);
    /* The next sample then refills a field that is updated in place. */
    work->runner->fixture.applications = INT_MAX / 2;
    return fixture_apply(&work->runner->fixture, work->repeats, nullptr, error);
}

bool runner_measure_energy(struct variant_runner *runner, int repeats, struct samples *joules,
                           struct error *error)
{
    const struct workload workload = {apply_loaded_variant, &(struct trial_work){runner, repeats}, repeats};
    if (!telemetry_measure_joules(runner->telemetry, workload, &joules->value[joules->count], error))
        return false;
    joules->count++;
    return true;
}

/* A stalled meter rejects the variant only if energy is the objective. */
static bool measure_trial(struct variant_runner *runner, struct trial *trial, struct sampling_limits limits,
                          struct error *error)
{
    limits.telemetry = runner->telemetry;
    if (!measure(&runner->fixture, runner->watchdog, limits, &trial->timing, error))
        return false;
    const int repeats = trial->timing.repeats;
    const struct workload workload = {apply_loaded_variant, &(struct trial_work){runner, repeats}, repeats};
    json_decref(trial->counters);
    trial->counters = nullptr;
    trial->joules.count = 0;
    if (runner->telemetry->counters &&
        !(trial->counters = telemetry_count_events(runner->telemetry, workload, error)))
        return false;
    return !runner->telemetry->meter || runner_measure_energy(runner, repeats, &trial->joules, error) ||
           (error->status_code == CODE_UNAVAILABLE && trial->objective != OBJECTIVE_ENERGY);
}

static bool verify_and_time(struct variant_runner *runner, struct entry *entry, struct sampling_limits limits,
                            struct error *error)
{
    struct trial *trial = entry->trial;
    fixture_load(&runner->fixture, &trial->variant, entry->program);
    if (!fixture_verify(&runner->fixture, &trial->check, error))
        return false;
    trial->checked = true;
    const double tolerance = get_problem_tolerance(&runner->problem);
    if (isnan(trial->check.error))
        trial_reject(trial, STATUS_WRONG, "an output is NaN or was not written");
    else if (!(trial->check.error <= tolerance))
        trial_reject(trial, STATUS_WRONG, "differs from the reference by %.2g, and the tolerance is %.2g",
                     trial->check.error, tolerance);
    return trial->status != STATUS_OK || runner->depth != DEPTH_TIME ||
           measure_trial(runner, trial, limits, error);
}

static bool run_entry(struct variant_runner *runner, struct entry *entry, struct sampling_limits limits,
                      struct error *error)
{
    const struct device *device = runner->problem.device;
    struct trial *trial = entry->trial;
    if (!entry->program) {
        /* A full disk or a missing compiler is not the variant's fault. */
        if (entry->error.status_code != CODE_WRONG)
            return *error = entry->error, false;
        trial_reject(trial, STATUS_FAILED, "%s", entry->error.message);
        return true;
    }
    trial->status = STATUS_OK;
    if (device->backend->resources)
        trial->resources =
            device->backend->resources(device, entry->program, trial->variant.value[AXIS_BLOCK]);
    if (runner->depth == DEPTH_COMPILE)
        return true;
    runner_begin_step(runner, trial);
    if (!verify_and_time(runner, entry, limits, &entry->error)) {
        if (entry->error.status_code != CODE_UNAVAILABLE)
            watchdog_abort_worker(runner->watchdog, entry->error.message);
        trial_reject(trial, STATUS_SKIPPED, "%s", entry->error.message);
    }
    watchdog_end_step(runner->watchdog);
    return true;
}

static bool run_batch(struct batch *batch, struct sampling_limits limits, struct error *error)
{
    struct variant_runner *runner = batch->runner;
    runner_report_progress(runner);
    if (runner->depth != DEPTH_COMPILE && !runner_open_fixture(runner, error))
        return false;
    compile_batch(batch);
    bool ok = true;
    for (struct entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        /* The first trial of a compiled batch always runs, so that a short budget still has a result. */
        if (ok && (entry == batch->entries || runner_has_time(runner))) {
            ok = run_entry(runner, entry, limits, error) &&
                 journal_put(runner->journal, format_trial_key(runner, entry->trial).text,
                             trial_to_json(&runner->problem, entry->trial), error);
            runner->done++;
            runner_report_progress(runner);
        }
        release_program(runner->problem.device, entry->program);
    }
    return ok;
}

static bool is_in_batch(const struct batch *batch, const struct trial *trial)
{
    for (int i = 0; i < batch->count; i++)
        if (batch->entries[i].trial == trial)
            return true;
    return false;
}

/* Several for each processor keep all of them busy; near the deadline that would compile what never runs. */
static int choose_batch_size(struct variant_runner *runner)
{
    const int processors =
        (int)comm_get_max(topology_count_processors(runner->problem.device->topology) * comm_get_node_size());
    if (watchdog_get_failure_reason(runner->watchdog, BATCH_KEY))
        return 1;
    return MIN(processors * (is_past_deadline(runner->deadline - 10) ? 1 : 4), MAX_BATCH);
}

bool runner_run(struct variant_runner *runner, struct trial *const *trials, int count,
                struct sampling_limits limits, struct error *error)
{
    for (int i = 0; i < count; i++)
        if (trials[i]->status == STATUS_UNTRIED)
            resolve_without_running(runner, trials[i]);
    for (int next = 0; next < count;) {
        struct batch batch = {.runner = runner};
        for (const int size = choose_batch_size(runner); next < count && batch.count < size; next++)
            if (trials[next]->status == STATUS_UNTRIED && !is_in_batch(&batch, trials[next]))
                batch.entries[batch.count++].trial = trials[next];
        if (batch.count == 0 || !runner_has_time(runner))
            break;
        if (!run_batch(&batch, limits, error))
            return false;
    }
    return true;
}

void runner_load(struct variant_runner *runner, const struct trial *trial, struct program **program)
{
    const struct plan plan = plan_make(&runner->problem, &trial->variant);
    struct error error;
    runner_begin_step(runner, trial);
    if (!*program && !(*program = variant_compile(&plan, &error)))
        watchdog_abort_worker(runner->watchdog, error.message);
    fixture_load(&runner->fixture, &trial->variant, *program);
}

static bool time_barrier_phase(void *context, bool alone, struct error *error)
{
    const struct trial_work *work = context;
    struct trial *trial = work->trial;
    if (!alone)
        return measure_trial(work->runner, trial, work->limits, error);
    if (!measure(&work->runner->fixture, work->runner->watchdog, work->limits, &trial->timing, error))
        return false;
    trial->alone_seconds = get_trial_seconds(trial);
    return true;
}

bool runner_retime(struct variant_runner *runner, struct trial *trial, struct sampling_limits limits,
                   int round, struct error *error)
{
    struct trial_work work = {runner, trial->timing.repeats, trial, limits};
    const struct barrier_callbacks callbacks = {time_barrier_phase, apply_loaded_variant, &work};
    struct program *program = nullptr;
    if (!runner_open_fixture(runner, error))
        return false;
    runner_load(runner, trial, &program);
    if (runner->method.device_barrier
            ? !run_barrier_round(runner->method.device_barrier, round, runner->watchdog, callbacks, error)
            : !measure_trial(runner, trial, limits, error))
        watchdog_abort_worker(runner->watchdog, error->message);
    watchdog_end_step(runner->watchdog);
    trial->finalist = trial->tie = false;
    release_program(runner->problem.device, program);
    return true;
}
