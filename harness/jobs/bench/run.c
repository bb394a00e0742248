#include "harness/jobs/bench/run.h"

#include "core/memory.h"
#include "harness/cases.h"
#include "harness/machine.h"
#include "harness/measure/roofline.h"
#include "harness/measure/transfer.h"
#include "harness/process/comm.h"
#include "harness/runs/exit_status.h"
#include "variants/compile/includes.h"
#include "variants/compile/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct run {
    const struct task *task;
    const struct request *request;
    struct watchdog *watchdog;
    struct cases cases;
    struct results results;
    struct telemetry telemetry;
    /* In the results directory; closed if the task keeps none or another process has it. */
    struct journal journal;
    char journal_path[PATH_MAX];
    bool resuming;
    json_t *links;
};

/* The smallest variant must fit. A larger one that does not is skipped when its turn comes. */
static bool check_memory(const struct run *run, const struct space *space, struct error *error)
{
    const bool has_gauge = run->request->gauge_path != nullptr;
    int64_t min_bytes = INT64_MAX;
    for (int i = 0; i < space->count; i++) {
        const struct plan plan = plan_make(&space->problem, &space->variants[i]);
        min_bytes = MIN(min_bytes, count_fixture_host_bytes(&plan, has_gauge));
    }
    return memory_require(min_bytes + (has_gauge ? get_field_bytes(&run->cases.gauge.links) : 0), error) ||
           FAIL_WITH_PREFIX(error, "%s", format_problem_label(&space->problem).text);
}

static bool check_records(const struct run *run, const struct space *allowed, struct error *error)
{
    [[gnu::cleanup(space_free)]] struct space space = {};
    [[gnu::cleanup(records_free)]] struct records records = {};
    return space_make(&space, &allowed->problem, nullptr, error) &&
           records_load(&run->results, &space, &records, error);
}

static bool prepare_timing(struct run *run, struct error *error)
{
    const struct method *method = &run->request->method;
    if (!results_locate(&run->results, run->request, nullptr, error))
        return false;
    run->results.objective = method->objective;
    return telemetry_open(&run->telemetry, &run->cases.device, method, error) &&
           results_prepare(&run->results, "runs", error) &&
           (!run->task->resumes ||
            results_prepare(&run->results, get_records_directory(&run->results), error));
}

static bool check_preconditions(struct run *run, struct error *error)
{
    const struct task *task = run->task;
    if (task->depth == DEPTH_TIME && !prepare_timing(run, error))
        return false;
    for (int i = 0; i < run->cases.count; i++)
        if ((task->depth != DEPTH_COMPILE && !check_memory(run, &run->cases.spaces[i], error)) ||
            (task == &bench_task && !check_records(run, &run->cases.spaces[i], error)))
            return false;
    return true;
}

/* The references are part of the executable, or of a --kernel-dir, and compute_environment_digest covers
 * neither. */
static bool add_references_to_key(const struct run *run, struct digest *key, struct error *error)
{
    size_t size = 0;
    AUTO_FREE char *executable = read_file("/proc/self/exe", &size, error);
    if (!executable)
        return false;
    *key = digest_strings(key->text, digest_bytes(executable, size).text, nullptr);
    for (int i = 0; i < run->cases.count; i++)
        for (const struct embedded_file *file = run->cases.spaces[i].problem.kernel->files;
             file && file->path; file++)
            *key = digest_strings(key->text, file->path, file->text, nullptr);
    return true;
}

/* Two commands with one key would do the same work. */
static bool compute_command_key(const struct run *run, struct digest *key, struct error *error)
{
    const struct request *request = run->request;
    char options[128];
    snprintf(options, sizeof options, "%s %s %" PRIu64 " %d %d", get_string(run->links, "kind"),
             get_string(run->links, "fingerprint"), request->seed, request->exhaustive,
             request->device.index);
    *key = digest_strings(options, digest_bytes(&request->restriction, sizeof request->restriction).text,
                          nullptr);
    const struct method *method = &request->method;
    if (method->objective != OBJECTIVE_TIME || method->counters || run->telemetry.meter)
        *key = digest_strings(key->text, get_records_directory(&run->results),
                              method->counters ? method->counters : "", run->telemetry.meter ? "metered" : "",
                              run->telemetry.meter_events, nullptr);
    for (int i = 0; i < run->cases.count; i++) {
        const struct problem *problem = &run->cases.spaces[i].problem;
        struct digest setting;
        if (!compute_environment_digest(problem, &setting, error))
            return false;
        *key = digest_strings(key->text, format_problem_label(problem).text, setting.text, nullptr);
    }
    return comm_reduce_status(add_references_to_key(run, key, error), error);
}

static bool open_persistent_journal(struct run *run, struct error *error)
{
    struct digest key;
    if (!compute_command_key(run, &key, error) ||
        !results_open_journal(&run->results, key, &run->journal, run->journal_path, error))
        return false;
    /* Only the first worker can tell an earlier command's entries from its own. */
    struct journal *worker_journal = &run->watchdog->journal;
    const bool first = !journal_get(worker_journal, "resuming");
    if (first &&
        !journal_put(worker_journal, "resuming", json_boolean(json_object_size(run->journal.entries)), error))
        return false;
    run->resuming = json_is_true(journal_get(worker_journal, "resuming"));
    if (comm_has_mpi && run->journal.entries)
        watchdog_set_persistent_journal(run->watchdog, &run->journal, run->journal_path);
    if (first && run->resuming)
        observer_notify(&run->request->observer, "resuming where the same command stopped");
    return true;
}

static json_t *case_to_json(const struct case_work *work, struct error *error)
{
    const struct variant_runner *runner = work->runner;
    const struct problem *problem = &runner->problem;
    struct digest source;
    if (!compute_source_digest(problem->kernel, problem->device->backend, &source, error))
        return nullptr;
    json_t *variants = json_array();
    json_t *ties = json_array();
    for (const struct trial *trial = runner->trials; trial < runner->trials + runner->space.count; trial++) {
        if (trial->status == STATUS_UNTRIED || space_find(work->allowed, &trial->variant) < 0)
            continue;
        json_array_append_new(variants, trial_to_json(problem, trial));
        if (trial->tie)
            json_array_append_new(ties, variant_to_json(problem, &trial->variant));
    }
    json_t *entry = problem_to_json(problem);
    SET_MEMBERS(entry, "{ss sf sf si sb ss? so so}", "source_hash", source.text, "flops",
                compute_problem_flops(problem), "tolerance", get_problem_tolerance(problem), "space",
                work->allowed->count, "complete", !runner->hit_deadline, "chosen_by", work->chosen_by, "best",
                work->best ? trial_to_json(problem, work->best) : json_null(), "ties", ties);
    if (comm_get_size() > 1)
        json_object_set_new(entry, "grid", make_json_lattice(get_rank_grid(problem->lattice)));
    json_object_update(entry, work->extra);
    json_object_update_missing_new(entry, json_pack("{so}", "variants", variants));
    return entry;
}

static json_t *run_case(struct run *run, int index, struct error *error)
{
    const struct request *request = run->request;
    const struct space *allowed = &run->cases.spaces[index];
    const double case_deadline = get_time() + (request->deadline - get_time()) / (run->cases.count - index);
    [[gnu::cleanup(runner_close)]] struct variant_runner runner = {
        .problem = allowed->problem,
        .inputs = {request->gauge_path ? &run->cases.gauge.links : nullptr, request->unit_links,
                   request->seed},
        .depth = run->task->depth,
        .method = request->method,
        .telemetry = run->task->depth == DEPTH_TIME ? &run->telemetry : nullptr,
        .watchdog = run->watchdog,
        .journal = run->journal.entries ? &run->journal : &run->watchdog->journal,
        .resuming = run->resuming,
        .timeout = request->timeout,
        .deadline = case_deadline,
        .observer = &request->observer,
        .progress_from = (double)index / run->cases.count,
        .progress_to = (double)(index + 1) / run->cases.count,
    };
    json_auto_t *extra = json_object();
    struct case_work work = {
        request, &run->results, allowed, &runner, case_deadline, 1 + ROUNDS_PER_CASE * index, .extra = extra};
    return runner_open(&runner, error) && run->task->run(&work, error) ? case_to_json(&work, error) : nullptr;
}

/* Measured just before a case, when none holds memory, unless an earlier case's are still fresh: a shared
 * machine's bandwidth can halve within a minute. Under a short budget the cases matter more. */
static json_t *get_recent_ceilings(struct run *run, const struct problem *problem)
{
    enum { MAX_AGE_SECONDS = 3, MIN_BUDGET_SECONDS = 4 };
    struct journal *worker_journal = &run->watchdog->journal;
    char key[32];
    snprintf(key, sizeof key, "measured %s", get_precision_name(problem->precision));
    const json_t *last = journal_get(worker_journal, key);
    const bool has_time = !is_past_deadline(run->request->deadline - MIN_BUDGET_SECONDS);
    if (!last || (has_time && get_elapsed_seconds(get_number(last, "at")) > MAX_AGE_SECONDS)) {
        json_t *ceilings = has_time ? measure_ceilings(problem->device, problem->precision, run->watchdog)
                                    : json_pack("{sn sn ss}", "gb_per_second", "gflop_per_second", "reason",
                                                "the budget is too short");
        journal_put(worker_journal, key, json_pack("{sf so}", "at", get_time(), "ceilings", ceilings),
                    &(struct error){});
    }
    return json_object_get(journal_get(worker_journal, key), "ceilings");
}

static bool has_compiler_failure(const json_t *entry)
{
    EACH_ITEM (variant, json_object_get(entry, "variants"))
        if (is_compiler_failure(variant))
            return true;
    return is_compiler_failure(json_object_get(entry, "default"));
}

/* A case that its budget cut short is not journalled as done, so the same command resumes it. */
static bool add_case(struct run *run, int index, json_t *entries, struct error *error)
{
    const struct problem *problem = &run->cases.spaces[index].problem;
    const struct label key = format_problem_label(problem);
    json_auto_t *entry = json_incref(journal_get(&run->watchdog->journal, key.text));
    if (!entry && (entry = json_incref(journal_get(&run->journal, key.text))))
        json_object_set_new(entry, "resumed", json_true());
    if (!entry) {
        const bool requested = run->task->depth == DEPTH_TIME && !run->request->method.without_ceilings;
        json_t *ceilings = requested ? get_recent_ceilings(run, problem) : nullptr;
        if (!(entry = run_case(run, index, error)))
            return false;
        json_object_set(entry, "ceilings", ceilings);
        if (!journal_put(&run->watchdog->journal, key.text, json_incref(entry), error) ||
            (run->journal.entries && get_boolean(entry, "complete") && !has_compiler_failure(entry) &&
             !journal_put(&run->journal, key.text, json_incref(entry), error)))
            return false;
    }
    return json_array_append(entries, entry) == 0 || OUT_OF_MEMORY(error);
}

/* Once for the command, since a later worker would find the other devices past this barrier. */
static json_t *get_transfer_rates(struct run *run)
{
    struct journal *worker_journal = &run->watchdog->journal;
    if (!journal_get(worker_journal, "transfers"))
        journal_put(worker_journal, "transfers",
                    measure_transfers(&run->cases.device, run->request->method.device_barrier, run->watchdog),
                    &(struct error){});
    return journal_get(worker_journal, "transfers");
}

json_t *run_start(const char *command, const struct request *request, const struct device *device)
{
    json_t *machine = machine_to_json(device->topology);
    json_object_set_new(machine, "device", device_to_json(device));
    return json_pack("{si ss ss so sI sb so}", "schema", SCHEMA, "version", QUARKMARK_VERSION, "command",
                     command, "started", make_json_timestamp(), "seed", (json_int_t)request->seed, "complete",
                     true, "machine", machine);
}

static json_t *run_cases(struct run *run, struct error *error)
{
    const struct method *method = &run->request->method;
    json_auto_t *document = run_start(run->task->name, run->request, &run->cases.device);
    json_t *device = json_object_get(json_object_get(document, "machine"), "device");
    json_object_set(document, "links", run->links);
    if (method->objective == OBJECTIVE_ENERGY)
        json_object_set_new(document, "objective", json_string("energy"));
    json_object_update_new(document, telemetry_to_json(&run->telemetry));
    if (method->device_barrier && !method->without_ceilings)
        json_object_set(device, "transfer_gb_per_second", get_transfer_rates(run));
    json_t *entries = get_or_add_array(document, "cases");
    for (int i = 0; i < run->cases.count; i++) {
        machine_add_grid(json_object_get(document, "machine"), run->cases.spaces[i].problem.lattice);
        if (!add_case(run, i, entries, error))
            return nullptr;
        if (!get_boolean(json_array_get(entries, (size_t)i), "complete"))
            json_object_set_new(document, "complete", json_false());
    }
    /* Last, so that the clocks are those of a device at work. */
    if (run->task->depth == DEPTH_TIME)
        json_object_set_new(device, "state", telemetry_get_state(&run->telemetry));
    return json_incref(document);
}

bool run_finish(json_t *run, const struct request *request, char saved[PATH_MAX], struct error *error)
{
    struct results results;
    struct error run_error;
    compute_run_status(run, &run_error);
    keep_worse_error(error, &run_error);
    json_object_del(run, "message");
    if (error->status_code != CODE_SUCCESS)
        json_object_set_new(run, "message", make_json_string(error->message));
    if (!saved || (results_locate(&results, request, nullptr, error) &&
                   results_save(&results, "runs", run, saved, error)))
        return true;
    *saved = '\0';
    return false;
}

json_t *perform_run(const struct task *task, const struct request *request, struct watchdog *watchdog,
                    char saved[PATH_MAX], struct error *error)
{
    struct run run = {.task = task, .request = request, .watchdog = watchdog};
    json_t *document = nullptr;
    if (cases_open(&run.cases, request, error) && check_preconditions(&run, error) &&
        cases_read_gauge(&run.cases, request, error)) {
        run.links = describe_links(&run.cases, request);
        if (!task->resumes || open_persistent_journal(&run, error))
            document = task->run ? run_cases(&run, error) : json_object();
    }
    if (saved)
        *saved = '\0';
    if (document) {
        const bool saves = task->depth == DEPTH_TIME && !request->method.unsaved;
        *error = (struct error){};
        /* If the run cannot be saved it is still returned, and the journal is kept. */
        if (run_finish(document, request, saves ? saved : nullptr, error) && run.journal.entries &&
            get_boolean(document, "complete"))
            unlink(run.journal_path);
    }
    telemetry_close(&run.telemetry);
    json_decref(run.links);
    watchdog_set_persistent_journal(watchdog, nullptr, nullptr);
    journal_close(&run.journal);
    cases_close(&run.cases);
    return document;
}

static json_t *run_unsaved_task(const void *task, const struct request *request, struct watchdog *watchdog,
                                struct error *error)
{
    return perform_run(task, request, watchdog, nullptr, error);
}

struct worker_task make_worker_task(const struct task *task)
{
    return (struct worker_task){run_unsaved_task, task};
}
