#include "harness/measure/trial.h"

#include "harness/runs/accessors.h"
#include "harness/runs/phases.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *const status_names[] = {"untried", "ok", "wrong", "failed", "skipped"};

void trial_reject(struct trial *trial, enum status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trial->reason, sizeof trial->reason, format, arguments);
    va_end(arguments);
    trial->status = status;
    trial->timing.samples.count = 0;
}

double get_trial_seconds(const struct trial *trial)
{
    return trial->status == STATUS_OK && trial->timing.samples.count
               ? estimate_median(&trial->timing.samples).median
               : INFINITY;
}

const struct samples *get_trial_costs(const struct trial *trial)
{
    return trial->objective == OBJECTIVE_ENERGY ? &trial->joules : &trial->timing.samples;
}

double get_trial_cost(const struct trial *trial)
{
    return isfinite(get_trial_seconds(trial)) && get_trial_costs(trial)->count
               ? estimate_median(get_trial_costs(trial)).median
               : INFINITY;
}

static void add_timing(json_t *entry, const struct problem *problem, const struct trial *trial)
{
    const struct plan plan = plan_make(problem, &trial->variant);
    json_object_update_new(entry, samples_to_json(&trial->timing.samples, compute_plan_bytes(&plan),
                                                  compute_variant_flops(problem, &trial->variant)));
    const json_int_t footprint = compute_plan_footprint(&plan);
    SET_MEMBERS(entry, "{sI sb sb sb si sO*}", "footprint_bytes", footprint * comm_get_size(),
                "fits_in_cache", footprint <= problem->device->cache_bytes, "finalist", trial->finalist,
                "tie", trial->tie, "repeats", trial->timing.repeats, "counters", trial->counters);
    const int64_t bus_bytes[] = {[TO_DEVICE] = count_bus_bytes(&plan, TO_DEVICE),
                                 [FROM_DEVICE] = count_bus_bytes(&plan, FROM_DEVICE)};
    if (problem->residency != RESIDENCY_DEVICE)
        phases_to_json(entry, problem->device, bus_bytes, trial->timing.phase_seconds);
    for (int i = 0; i < trial->timing.samples.count; i++)
        if (trial->timing.throttled[i])
            json_array_append_new(get_or_add_array(entry, "throttled"), json_integer(i));
    if (trial->joules.count)
        SET_MEMBERS(entry, "{so so}", "joules", make_json_number(estimate_median(&trial->joules).median),
                    "joule_samples", values_to_json(&trial->joules));
    if (trial->alone_seconds > 0)
        json_object_set_new(entry, "alone_seconds", json_real(trial->alone_seconds));
}

json_t *trial_to_json(const struct problem *problem, const struct trial *trial)
{
    json_t *entry = json_pack("{so ss}", "axes", variant_to_json(problem, &trial->variant), "status",
                              status_names[trial->status]);
    if (trial->status != STATUS_OK)
        json_object_set_new(entry, "reason", make_json_string(trial->reason));
    if (trial->checked) {
        json_object_set_new(entry, "error", make_json_number(trial->check.error));
        json_object_set_new(entry, "tolerance", json_real(get_problem_tolerance(problem)));
    }
    if (trial->checked && problem->kernel->verify_step)
        json_object_set_new(entry, "borderline", json_integer(trial->check.borderline));
    const struct resources *resources = &trial->resources;
    if (resources->registers)
        SET_MEMBERS(entry, "{si si si si sf}", "registers", resources->registers, "spill_bytes",
                    resources->spill_bytes, "stack_bytes", resources->stack_bytes, "shared_bytes",
                    resources->shared_bytes, "occupancy", resources->occupancy);
    if (trial->resumed)
        json_object_set_new(entry, "resumed", json_true());
    if (trial->timing.samples.count)
        add_timing(entry, problem, trial);
    return entry;
}

static int get_int(const json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}

bool trial_from_json(const json_t *entry, struct trial *trial)
{
    struct trial restored = {
        .variant = trial->variant,
        .checked = json_object_get(entry, "tolerance") != nullptr,
        .check = {get_number(entry, "error"), get_int(entry, "borderline")},
        .timing = {.samples = get_samples(entry, "samples"), .repeats = get_int(entry, "repeats")},
        .objective = trial->objective,
        .joules = get_samples(entry, "joule_samples"),
        .resources = {get_int(entry, "registers"), get_int(entry, "spill_bytes"),
                      get_int(entry, "stack_bytes"), get_int(entry, "shared_bytes"),
                      get_number(entry, "occupancy")},
    };
    for (enum status status = STATUS_OK; status <= STATUS_SKIPPED; status++)
        if (strcmp(get_string(entry, "status"), status_names[status]) == 0)
            restored.status = status;
    snprintf(restored.reason, sizeof restored.reason, "%s", get_string(entry, "reason"));
    for (int i = 0; i < restored.timing.samples.count; i++)
        if (!(restored.timing.samples.value[i] > 0))
            return false;
    EACH_ITEM (index, json_object_get(entry, "throttled"))
        restored.timing.throttled[(size_t)json_integer_value(index) % MAX_SAMPLES] = true;
    if (restored.status == STATUS_UNTRIED)
        return false;
    phases_from_json(entry, restored.timing.phase_seconds);
    restored.counters = json_incref(json_object_get(entry, "counters"));
    *trial = restored;
    return true;
}
