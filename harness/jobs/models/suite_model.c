#include "harness/jobs/models/suite_model.h"

#include "harness/cases.h"
#include "harness/jobs/suite/solve_case.h"
#include "harness/measure/roofline.h"
#include "harness/runs/accessors.h"
#include "kernels/force/force.h"

#include <string.h>

/* By nested staples the force takes 776 products of matrices and 64 of vectors, which is a sixth of its
 * nominal count. */
constexpr double FORCE_FLOPS = (776 * 216.0 + 64 * 72.0);

bool compute_kernel_cost(const json_t *entry, struct cost *cost, struct error *error)
{
    struct request request = {};
    struct device device = {.backend = &cpu_backend, .threads = 1, .vector_bytes = 16};
    [[gnu::cleanup(space_free)]] struct space space = {};
    if (!request_timed_case(&request, entry, error))
        return false;
    const struct problem problem = {request.kernels[0],  request.lattices[0], 3, PRECISION_SINGLE, &device,
                                    &request.restriction};
    if (!space_make(&space, &problem, nullptr, error))
        return false;
    const struct plan plan = plan_make(&problem, &space.variants[space_find_default(&space)]);
    *cost = (struct cost){compute_plan_bytes(&plan), problem.kernel == &force_kernel
                                                         ? FORCE_FLOPS * get_case_volume(entry)
                                                         : compute_variant_flops(&problem, &plan.variant)};
    return true;
}

/* An iteration of GCR applies SAP once, and in so short a solve its linear algebra moves about ten spinors.
 */
static void scale_to_solve(struct cost *cost, double volume)
{
    const double reals = 10 * element_reals(ELEMENT_SPINOR, 3) * volume;
    cost->bytes = suite_solve.iterations * (cost->bytes + reals * sizeof(float));
    cost->flops = suite_solve.iterations * (cost->flops + 4 * reals);
}

static double find_measured_seconds(const json_t *run, const json_t *definition)
{
    EACH_ITEM (entry, json_object_get(run, "cases"))
        if (strcmp(format_plain_case_label(entry).text, format_plain_case_label(definition).text) == 0)
            return get_number(get_case_best(entry), "seconds");
    return NAN;
}

json_t *model_suite(const struct suite_size *size, struct rates rates, const json_t *run, struct error *error)
{
    json_auto_t *model =
        json_pack("{si ss si ss sf sf}", "schema", SCHEMA, "command", "model", "suite_version", SUITE_VERSION,
                  "size", size->name, "gb_per_second", rates.bytes, "gflop_per_second", rates.flops);
    double score = 1;
    for (int i = 0; i < SUITE_CASES; i++) {
        json_t *entry = make_suite_case(size, i);
        struct cost cost;
        json_array_append_new(get_or_add_array(model, "cases"), entry);
        if (!compute_kernel_cost(entry, &cost, error))
            return nullptr;
        if (has_string(entry, "kernel", SUITE_SOLVE))
            scale_to_solve(&cost, get_case_volume(entry));
        const double memory_seconds = 1e-9 * cost.bytes / rates.bytes;
        const double compute_seconds = 1e-9 * cost.flops / rates.flops;
        const double seconds = fmax(memory_seconds, compute_seconds);
        score *= pow(1e-6 * get_case_volume(entry) / seconds, 1.0 / SUITE_CASES);
        SET_MEMBERS(entry, "{sf sf sf ss so}", "bytes", cost.bytes, "flops", cost.flops, "seconds", seconds,
                    "bound", memory_seconds >= compute_seconds ? "memory" : "arithmetic", "measured_seconds",
                    make_json_number(find_measured_seconds(run, entry)));
    }
    json_object_set_new(model, "score", make_json_number(score));
    return json_incref(model);
}

struct rates get_run_rates(const json_t *run)
{
    struct rates rates = {NAN, NAN};
    EACH_ITEM (entry, json_object_get(run, "cases")) {
        const json_t *ceilings = json_object_get(entry, "ceilings");
        rates.bytes = fmax(rates.bytes, get_number(ceilings, "gb_per_second"));
        if (has_string(entry, "precision", "single"))
            rates.flops = fmax(rates.flops, get_number(ceilings, "gflop_per_second"));
    }
    return rates;
}

static json_t *measure_device_ceilings([[maybe_unused]] const void *context, const struct request *request,
                                       struct watchdog *watchdog, struct error *error)
{
    [[gnu::cleanup(cases_close)]] struct cases cases;
    return cases_open(&cases, request, error) ? measure_ceilings(&cases.device, PRECISION_SINGLE, watchdog)
                                              : nullptr;
}

bool rates_measure(const struct request *request, struct rates *rates, struct error *error)
{
    json_auto_t *ceilings = run_on_node(
        &(struct node){}, (struct worker_task){measure_device_ceilings, nullptr}, request, nullptr, error);
    *rates = (struct rates){get_number(ceilings, "gb_per_second"), get_number(ceilings, "gflop_per_second")};
    return ceilings &&
           (!isnan(rates->bytes + rates->flops) ||
            FAIL(error, CODE_UNAVAILABLE, "cannot measure the ceilings: %s", get_string(ceilings, "reason")));
}
