#include "harness/runs/merge.h"

#include "harness/runs/accessors.h"
#include "harness/runs/phases.h"
#include "harness/runs/variant_json.h"

#include <string.h>

static bool is_timed(const json_t *entry)
{
    return get_number(get_case_best(entry), "seconds") > 0 && !get_case_fault(entry);
}

/* Adds the time of `process_best`, the best variant of one process, to the case's samples. */
static void add_sample(json_t *entry, const json_t *process_best)
{
    json_t *best = get_case_best(entry);
    const double flops = get_variant_flops(entry, best);
    struct samples samples = get_samples(best, "samples");
    if (samples.count == MAX_SAMPLES)
        return;
    if (get_array_size(process_best, "throttled"))
        json_array_append_new(get_or_add_array(best, "throttled"), json_integer(samples.count));
    samples.value[samples.count++] = get_number(process_best, "seconds");
    json_object_update_new(best, samples_to_json(&samples, get_number(best, "bytes"), flops));
    rescale_phases(best);
    json_object_set_new(best, "processes", json_integer(samples.count));
}

static void initialize_case(json_t *entry)
{
    if (!is_timed(entry))
        return;
    json_t *best = get_case_best(entry);
    json_auto_t *process_best = json_copy(best);
    json_object_del(best, "samples");
    json_object_del(best, "throttled");
    SET_MEMBERS(entry, "{s[O] s[]}", "variants", best, "ties");
    add_sample(entry, process_best);
}

static bool add_case(json_t *pool, json_t *pooled, const json_t *run, json_t *entry, struct error *error)
{
    if (pooled && (get_case_fault(pooled) || !(is_timed(entry) || get_case_fault(entry))))
        return true;
    if (!pooled || !is_timed(pooled) || !is_timed(entry)) {
        initialize_case(entry);
        if (!pooled)
            return json_array_append(json_object_get(pool, "cases"), entry) == 0 || OUT_OF_MEMORY(error);
        json_object_clear(pooled);
        return json_object_update(pooled, entry) == 0 || OUT_OF_MEMORY(error);
    }
    if (!has_equal_member(get_case_best(pooled), get_case_best(entry), "axes") ||
        !has_equal_member(pooled, entry, "grid") ||
        strcmp(get_links_label(pool).text, get_links_label(run).text) != 0 ||
        strcmp(format_model_label(pool, get_case_device(pool, pooled)).text,
               format_model_label(run, get_case_device(run, entry)).text) != 0)
        return FAIL(error, CODE_INCONCLUSIVE,
                    "%s changed its variant or device, grid or links between two processes",
                    format_case_label(entry).text);
    add_sample(pooled, get_case_best(entry));
    return true;
}

bool pool_add(json_t **pool, json_t *run, struct error *error)
{
    if (!*pool) {
        *pool = json_copy(run);
        json_object_set_new(*pool, "cases", json_array());
    }
    json_auto_t *pooled = index_cases_by_label(*pool, nullptr);
    bool added = true;
    EACH_ITEM (entry, json_object_get(run, "cases"))
        added = added &&
                add_case(*pool, json_object_get(pooled, format_case_label(entry).text), run, entry, error);
    json_decref(run);
    return added;
}
