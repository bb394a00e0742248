#include "kernels/force/force_context.h"

#include "kernels/force/device_steps.h"

bool force_open(struct force_context *context, const struct problem *problem, const struct variant *variant,
                struct error *error)
{
    struct pipeline *pipeline = &context->pipeline;
    struct stage_definition definition = {force_kernel, .shared_axes = EVERY_AXIS};
    *pipeline = (struct pipeline){};
    for (int i = 0; i < FORCE_FIELDS; i++)
        definition.fields[i] = i;
    return pipeline_add_stage(pipeline, 0, &definition, *problem, variant, error) &&
           pipeline_compile(pipeline, error) && pipeline_allocate_fields(pipeline, error) &&
           pipeline_prepare(pipeline, 0, 1, error);
}

void force_close(struct force_context *context)
{
    pipeline_close(&context->pipeline);
}

static bool submit_schedule(struct force_context *context, qm_schedule *schedule,
                            const struct qm_parameters *parameters, struct error *error)
{
    return pipeline_submit(&context->pipeline,
                           &(struct stage_launch){.submission = {*parameters, .schedule = schedule}}, error);
}

static bool load_field(struct force_context *context, int index, const struct host_array *arrays,
                       struct error *error)
{
    const struct field shape = make_problem_field(&get_stage_plan(&context->pipeline, 0)->problem, index);
    return device_field_gather(&context->pipeline.fields[index], &shape, arrays, error);
}

/* The last batch is padded with zeros. */
static bool sum_outer_products(struct force_context *context, const struct force_call *call,
                               struct error *error)
{
    for (int64_t first_term = 0; first_term < MAX(call->terms, 1); first_term += BATCH_TERMS) {
        struct host_array vectors[BATCH_TERMS] = {{}};
        struct qm_parameters parameters = {};
        for (int k = 0; k < MIN(BATCH_TERMS, call->terms - first_term); k++) {
            vectors[k] = call->vectors[first_term + k];
            parameters.scalars[k] = call->residues[first_term + k];
        }
        if (!load_field(context, FORCE_VECTORS, vectors, error) ||
            !submit_schedule(context, first_term ? schedule_next_batch : schedule_first_batch, &parameters,
                             error))
            return false;
    }
    return true;
}

/* The device starts from zero momenta and the host adds, so the caller's keep their precision and cross the
 * bus once. */
bool force_compute(struct force_context *context, const struct force_call *call, struct error *error)
{
    const struct plan *plan = get_stage_plan(&context->pipeline, 0);
    const struct field momenta = make_problem_field(&plan->problem, FORCE_MOMENTA);
    struct qm_parameters parameters = {};
    force_set_coefficients(&parameters, call->coefficients, 2 * call->step);
    return load_field(context, FORCE_LINKS, call->links, error) && sum_outer_products(context, call, error) &&
           load_field(context, FORCE_MOMENTA, nullptr, error) &&
           submit_schedule(context, force_from_products[get_axis_value(&plan->variant, &strategy_axis)],
                           &parameters, error) &&
           device_field_add_to(&context->pipeline.fields[FORCE_MOMENTA], &momenta, call->momenta, error);
}
