#include "harness/jobs/bench/replay.h"

#include "harness/jobs/bench/run.h"
#include "harness/jobs/suite/definition.h"
#include "harness/jobs/suite/solve_case.h"
#include "harness/runs/accessors.h"
#include "harness/runs/merge.h"

#include <string.h>

struct replay_state {
    struct replay replay;
    struct request request;
    struct node node;
    json_t *pool;
    json_t *active; /* label -> the first entry of each case that has not failed */
    struct error first_error;
};

static bool pin_axes(const json_t *entry, struct restriction *restriction, struct error *error)
{
    *restriction = (struct restriction){};
    if (!get_case_best(entry))
        return FAIL(error, CODE_INCONCLUSIVE, "the base has no verified best for it");
    EACH_ITEM (name, value, json_object_get(get_case_best(entry), "axes")) {
        enum axis axis = 0;
        int parsed = 0;
        if (!axis_parse(name, &axis, error) ||
            !axis_parse_value(axis, axis_text_from_json(value).text, &parsed, error))
            return false;
        values_add(&restriction->allowed[axis], parsed);
    }
    return true;
}

/* With --device all each device keeps the variant that the base's device at the same index had. */
static bool pin_variants(const struct replay_state *state, const json_t *entry,
                         struct restriction *restrictions, struct error *error)
{
    int pinned = 0;
    if (!state->node.whole)
        return pin_axes(entry, restrictions, error);
    EACH_ITEM (other, json_object_get(state->replay.base, "cases"))
        if (pinned < state->node.count &&
            strcmp(format_plain_case_label(other).text, format_plain_case_label(entry).text) == 0 &&
            !pin_axes(other, &restrictions[pinned++], error))
            return false;
    for (; pinned < state->node.count; pinned++)
        restrictions[pinned] = restrictions[0];
    return true;
}

static json_t *replay_case(const struct replay_state *state, const json_t *entry, int process,
                           struct error *error)
{
    struct request request = state->request;
    struct restriction restrictions[MAX_NODE_DEVICES];
    const bool solve = has_string(entry, "kernel", SUITE_SOLVE);
    if (!request_timed_case(&request, entry, error) || !pin_variants(state, entry, restrictions, error) ||
        (!request.backend && !(request.backend = find_backend(get_string(entry, "backend"), error))))
        return nullptr;
    request.observer.progress = nullptr;
    request.method.brief = true;
    if (process > 0)
        request.method = (struct method){.brief = true, .without_ceilings = true};
    return run_on_node(&state->node, make_worker_task(solve ? &solve_case_task : &bench_task), &request,
                       restrictions, error);
}

static bool add_process(struct replay_state *state, const json_t *entry, int process, struct error *error)
{
    const struct label label = format_plain_case_label(entry);
    json_t *run = replay_case(state, entry, process, error);
    if (!run || error->status_code != CODE_SUCCESS)
        json_object_del(state->active, label.text);
    if (run)
        return pool_add(&state->pool, run, error);
    prefix_error(error, "cannot replay %s", label.text);
    if (state->first_error.status_code == CODE_SUCCESS)
        state->first_error = *error;
    else
        observer_notify(&state->request.observer, error->message);
    return true;
}

/* Each process of a case is taken at another time, between those of the other cases. */
static bool run_processes(struct replay_state *state, struct error *error)
{
    const json_t *cases = json_object_get(state->replay.base, "cases");
    const size_t count = json_array_size(cases);
    const size_t steps = count * (size_t)state->replay.processes;
    EACH_ITEM (entry, cases)
        if (!json_object_get(state->active, format_plain_case_label(entry).text))
            json_object_set_nocheck(state->active, format_plain_case_label(entry).text, entry);
    bool ok = true;
    size_t step = 0;
    for (; ok && step < steps && (step == 0 || get_time() < state->request.deadline); step++) {
        const json_t *entry = json_array_get(cases, step % count);
        const struct label label = format_plain_case_label(entry);
        if (json_object_get(state->active, label.text) != entry)
            continue;
        observer_report_progress(&state->request.observer, label.text, (double)step / (double)steps);
        ok = add_process(state, entry, (int)(step / count), error);
    }
    if (step < steps && state->first_error.status_code == CODE_SUCCESS)
        set_error(&state->first_error, CODE_INCONCLUSIVE, "the budget ran out after %zu of %zu processes",
                  step, steps);
    return ok;
}

/* Never the compiler or its flags, which would let an untrusted run choose a command. */
static bool adopt_base_settings(struct replay_state *state, struct error *error)
{
    const json_t *base = state->replay.base;
    const json_t *links = json_object_get(base, "links");
    const json_t *device = json_object_get(json_object_get(base, "machine"), "device");
    struct request *request = &state->request;
    if (get_array_size(base, "cases") == 0 || has_string(base, "command", "verify") ||
        has_string(base, "command", "inspect"))
        return FAIL(error, CODE_BAD_INPUT, "the base has no timed cases: bench, tune and suite make them");
    if (has_string(links, "kind", "file") && !request->gauge_path)
        return FAIL(error, CODE_BAD_INPUT, "the base ran on the gauge file '%.200s': name it with --gauge",
                    get_string(links, "name"));
    request->unit_links = has_string(links, "kind", "unit") && !request->gauge_path;
    if (!state->replay.keeps_seed && json_integer_value(json_object_get(base, "seed")) > 0)
        request->seed = (uint64_t)json_integer_value(json_object_get(base, "seed"));
    const double index = get_number(device, "index");
    const double threads = get_number(device, "threads");
    if (!state->replay.keeps_device && !request->backend && index > 0 && index < INT_MAX)
        request->device.index = (int)index;
    if (!request->device.threads && threads >= 1 && threads <= count_usable_processors())
        request->device.threads = (int)threads;
    if (!state->node.whole && (state->replay.keeps_device || !has_string(base, "scope", "node")))
        return true;
    return (request->backend || (request->backend = find_backend(get_string(device, "backend"), error))) &&
           find_node_devices(&state->node, request, error);
}

json_t *replay_run(struct replay replay, const struct request *request, struct error *error)
{
    json_auto_t *active = json_object();
    struct replay_state state = {replay, *request, {.whole = replay.all_devices}, .active = active};
    const bool ok = adopt_base_settings(&state, error) && run_processes(&state, error);
    json_auto_t *pool = state.pool;
    if (!ok)
        return nullptr;
    *error = state.first_error;
    SET_MEMBERS(pool, "{sb s{ss ss}}", "complete", error->status_code == CODE_SUCCESS, "replayed", "host",
                get_run_host(replay.base), "started", get_string(replay.base, "started"));
    return json_incref(pool);
}
