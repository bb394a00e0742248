#include "harness/api/call.h"
#include "harness/cases.h"
#include "harness/runs/variant_json.h"
#include "harness/tune/selection.h"

static bool find_best_variant(struct qm_context *context, const char *kernel,
                              const struct qm_lattice *lattice, enum qm_precision precision,
                              struct qm_variant *result, struct error *error)
{
    struct problem problem;
    struct variant variant;
    json_auto_t *record = nullptr;
    if (precision != QM_SINGLE && precision != QM_DOUBLE)
        return FAIL(error, CODE_BAD_INPUT, "precision is QM_SINGLE or QM_DOUBLE");
    if (!make_base_problem(context, lattice, &problem, error) ||
        !(problem.kernel = find_kernel(kernel, error)))
        return false;
    problem.precision = precision == QM_SINGLE ? PRECISION_SINGLE : PRECISION_DOUBLE;
    if (!get_recorded_or_default(&context->request, &problem, &variant, &record, error))
        return false;
    *result = (struct qm_variant){.tuned = record != nullptr,
                                  .seconds = get_number(json_object_get(record, "best"), "seconds"),
                                  .gain = get_number(record, "gain")};
    format_variant(&problem, &variant, result->axes, sizeof result->axes);
    return true;
}

enum qm_status qm_best_variant(struct qm_context *context, const char *kernel,
                               const struct qm_lattice *lattice, enum qm_precision precision,
                               struct qm_variant *variant, struct qm_error *error)
{
    struct call call = call_begin();
    return call_end(&call,
                    REQUIRE_POINTER(context, &call.error) && REQUIRE_POINTER(kernel, &call.error) &&
                        REQUIRE_POINTER(variant, &call.error) &&
                        find_best_variant(context, kernel, lattice, precision, variant, &call.error),
                    error);
}
