#include "harness/tune/selection.h"

#include "harness/runs/label.h"
#include "harness/tune/record.h"

bool get_recorded_or_default(const struct request *request, const struct problem *problem,
                             struct variant *variant, json_t **record, struct error *error)
{
    struct results results;
    [[gnu::cleanup(space_free)]] struct space space = {};
    [[gnu::cleanup(records_free)]] struct records records = {};
    if (!results_locate(&results, request, nullptr, error) || !space_make(&space, problem, nullptr, error) ||
        !records_load(&results, &space, &records, error))
        return false;
    const struct record *effective = get_effective_record(&records);
    *variant = effective ? effective->variant : space.variants[space_find_default(&space)];
    if (record)
        *record = effective ? json_incref(effective->document) : nullptr;
    return true;
}

bool choose_variant(const struct request *request, const struct problem *problem,
                    const struct variant *requested_variant, struct variant *variant, struct error *error)
{
    [[gnu::cleanup(space_free)]] struct space allowed = {};
    if (requested_variant)
        *variant = *requested_variant;
    else if (!get_recorded_or_default(request, problem, variant, nullptr, error))
        return false;
    if (!space_make(&allowed, problem, &request->restriction, error))
        return FAIL_WITH_PREFIX(error, "--set does not fit %s", format_problem_label(problem).text);
    *variant = allowed.variants[space_find_nearest(&allowed, variant, 0)];
    return true;
}

json_t *load_job_record(const struct request *request, const struct job_key *key, struct error *error)
{
    struct results results;
    [[gnu::cleanup(space_free)]] struct space space = {};
    [[gnu::cleanup(records_free)]] struct records records = {};
    if (!results_locate(&results, request, key, error) ||
        !space_make(&space, &key->problem, nullptr, error) ||
        !records_load(&results, &space, &records, error))
        return nullptr;
    return records.count ? json_incref(records.record[0].document) : json_null();
}

json_t *require_job_record(const struct request *request, const struct job_key *key, const char *parameters,
                           const char *command, struct error *error)
{
    json_t *record = load_job_record(request, key, error);
    if (json_is_object(record))
        *error = (struct error){};
    if (!json_is_null(record))
        return record;
    return FAIL_WITH_NULL(
        error, CODE_INCONCLUSIVE,
        "this %s and lattice have not been tuned with this device, thread count, compiler and source: "
        "run `quarkmark %s --tune`",
        parameters, command);
}
