#include "variants/launch/pipeline.h"

#include "variants/compile/source.h"
#include "variants/space/search_space.h"

#include <string.h>

static bool plan_stage(struct stage *stage, const struct problem *problem, const struct variant *model,
                       unsigned shared_axes, struct error *error)
{
    [[gnu::cleanup(space_free)]] struct space space;
    if (!space_make(&space, problem, nullptr, error))
        return false;
    struct variant requested = space.variants[space_find_default(&space)];
    requested.value[AXIS_LOAD] = LOAD_GLOBAL;
    for (enum axis axis = 0; axis < AXES; axis++)
        if (shared_axes >> axis & 1 && space.offered[axis].count)
            requested.value[axis] = model->value[axis];
    const int index = space_find_nearest(&space, &requested, shared_axes & STORAGE_AXES);
    if (index < 0)
        return FAIL(error, CODE_BAD_INPUT, "kernel %s has no variant with layout=%s recon=%d lanes=%d",
                    stage->kernel.name, format_axis_value(AXIS_LAYOUT, requested.value[AXIS_LAYOUT]).text,
                    requested.value[AXIS_RECON], requested.value[AXIS_LANES]);
    stage->bound_kernel.plan = plan_make(problem, &space.variants[index]);
    return plan_fits_device(&stage->bound_kernel.plan, error);
}

bool pipeline_add_stage(struct pipeline *pipeline, int index, const struct stage_definition *definition,
                        struct problem problem, const struct variant *model, struct error *error)
{
    struct stage *stage = &pipeline->stages[index];
    pipeline->device = problem.device;
    stage->kernel = definition->kernel;
    problem.kernel = &stage->kernel;
    stage->bound_kernel.plan.problem = problem;
    if (!plan_stage(stage, &problem, model, definition->shared_axes, error))
        return false;
    for (int i = 0; i < count_kernel_fields(&stage->kernel); i++) {
        stage->fields[i] = definition->fields[i];
        stage->bound_kernel.fields[i] = &pipeline->fields[stage->fields[i]];
        if (!stage->bound_kernel.fields[i]->device)
            pipeline_declare_field(pipeline, stage->fields[i], &stage->bound_kernel.plan.storage[i]);
    }
    return true;
}

void pipeline_declare_field(struct pipeline *pipeline, int field, const struct storage *storage)
{
    pipeline->fields[field].device = pipeline->device;
    pipeline->fields[field].storage = *storage;
}

int64_t count_pipeline_bytes(const struct pipeline *pipeline)
{
    int64_t sizes[MAX_PIPELINE_FIELDS];
    for (int i = 0; i < MAX_PIPELINE_FIELDS; i++)
        sizes[i] = pipeline->fields[i].storage.bytes;
    int64_t bytes = 0;
    for (const struct stage *stage = pipeline->stages; stage < pipeline->stages + MAX_STAGES; stage++) {
        const struct plan *plan = &stage->bound_kernel.plan;
        bytes += compute_partial_bytes(&plan->grid);
        for (int i = 0; i < count_kernel_fields(&stage->kernel); i++)
            if (pipeline->fields[stage->fields[i]].device && is_double_buffered(plan, i))
                sizes[stage->fields[i]] = MAX(sizes[stage->fields[i]], 2 * plan->storage[i].bytes);
    }
    for (int i = 0; i < MAX_PIPELINE_FIELDS; i++)
        bytes += sizes[i];
    return bytes;
}

struct compilation {
    struct pipeline *pipeline;
    struct error errors[MAX_STAGES];
};

static void compile_stage(void *context, int index)
{
    struct compilation *compilation = context;
    struct bound_kernel *bound = &compilation->pipeline->stages[index].bound_kernel;
    if (has_stage(compilation->pipeline, index) && !bound->program)
        bound->program = variant_compile(&bound->plan, &compilation->errors[index]);
}

bool pipeline_compile(struct pipeline *pipeline, struct error *error)
{
    struct compilation compilation = {pipeline};
    bool compiled = true;
    bool reads_device_scalars = false;
    if (pipeline->device)
        topology_compile_parallel(pipeline->device->topology, MAX_STAGES, compile_stage, &compilation);
    for (int i = 0; compiled && i < MAX_STAGES; i++) {
        reads_device_scalars |= pipeline->stages[i].kernel.reads_device_scalars;
        compiled = !has_stage(pipeline, i) || pipeline->stages[i].bound_kernel.program;
        if (!compiled)
            *error = compilation.errors[i];
    }
    return comm_reduce_status(compiled && (!reads_device_scalars ||
                                           compile_scalar_unit(&pipeline->scalars, pipeline->device, error)),
                              error);
}

bool pipeline_prepare(struct pipeline *pipeline, int first, int count, struct error *error)
{
    for (int i = first; i < first + count; i++)
        if (has_stage(pipeline, i) &&
            !bound_kernel_prepare(&pipeline->stages[i].bound_kernel, nullptr, error))
            return false;
    return allocate_scalar_unit(&pipeline->scalars, error);
}

bool pipeline_allocate_fields(struct pipeline *pipeline, struct error *error)
{
    for (int i = 0; i < MAX_PIPELINE_FIELDS; i++)
        if (pipeline->fields[i].device && !pipeline->fields[i].buffer.handle &&
            !pipeline_write_field(pipeline, i, nullptr, error))
            return false;
    return true;
}

bool pipeline_write_field(struct pipeline *pipeline, int field, const struct field *from, struct error *error)
{
    struct device_field *to = &pipeline->fields[field];
    const struct storage storage = to->storage;
    return from ? device_field_write(to, pipeline->device, &storage, from, error)
                : device_field_clear(to, error);
}

bool pipeline_read_field(const struct pipeline *pipeline, int field, struct field *to, struct error *error)
{
    return comm_reduce_status(device_field_read(&pipeline->fields[field], to, error), error);
}

void pipeline_free_field(struct pipeline *pipeline, int field)
{
    device_field_free(&pipeline->fields[field]);
    pipeline->fields[field] = (struct device_field){};
}

void pipeline_close(struct pipeline *pipeline)
{
    const struct device *device = pipeline->device;
    if (!device)
        return;
    /* The queue may still hold pointers to the caller's timers. */
    (void)wait_for_device(device, &(struct error){});
    for (struct stage *stage = pipeline->stages; stage < pipeline->stages + MAX_STAGES; stage++) {
        release_program(device, stage->bound_kernel.program);
        bound_kernel_free(&stage->bound_kernel);
    }
    for (int i = 0; i < MAX_PIPELINE_FIELDS; i++)
        device_field_free(&pipeline->fields[i]);
    free_scalar_unit(&pipeline->scalars);
    memset(pipeline, 0, sizeof *pipeline);
}

/* Host scalars are passed by value, and device scalars by index. */
static void bind_scalars(const struct scalar_unit *unit, const struct stage_launch *launch,
                         struct submission *submission)
{
    submission->device_scalars = &unit->buffer;
    for (int k = 0; k < MAX_SCALARS; k++) {
        const int index = 2 * launch->bound_scalars[k / 2] + k % 2;
        if (launch->bound_scalars[k / 2] == NO_SCALAR)
            continue;
        submission->parameters.scalars[k] = unit->device ? index : unit->values[index];
        submission->indirect_scalars |= unit->device ? 1U << k : 0;
    }
}

bool pipeline_submit(struct pipeline *pipeline, const struct stage_launch *launch, struct error *error)
{
    struct stage *stage = &pipeline->stages[launch->stage];
    for (int i = 0; i < count_kernel_fields(&stage->kernel); i++)
        stage->bound_kernel.fields[i] =
            &pipeline->fields[(launch->fields ? launch->fields : stage->fields)[i]];
    struct submission submission = launch->submission;
    bind_scalars(&pipeline->scalars, launch, &submission);
    double *host_seconds = pipeline->device->backend->wait ? nullptr : submission.seconds;
    if (host_seconds)
        submission.seconds = nullptr;
    const double start = get_time();
    const bool ok = flush_scalar_unit(&pipeline->scalars, error) &&
                    bound_kernel_submit(&stage->bound_kernel, &submission, error) &&
                    (launch->sums == NO_SCALAR ||
                     reduce_into_scalars(&pipeline->scalars, &stage->bound_kernel, launch->sums, error));
    if (host_seconds)
        *host_seconds += get_time() - start;
    return ok;
}

bool pipeline_apply(struct pipeline *pipeline, int stage, const struct qm_parameters *parameters,
                    double means[MAX_REDUCTIONS], struct error *error)
{
    return pipeline_submit(pipeline, &(struct stage_launch){stage, {*parameters}}, error) &&
           (!means || read_means(&pipeline->stages[stage].bound_kernel, means, nullptr, error));
}

bool pipeline_wait(struct pipeline *pipeline, struct error *error)
{
    return comm_reduce_status(
        flush_scalar_unit(&pipeline->scalars, error) && wait_for_device(pipeline->device, error), error);
}

bool pipeline_can_record(const struct pipeline *pipeline)
{
    return pipeline->device->backend->recorder && comm_get_size() == 1;
}

struct recording *pipeline_record(struct pipeline *pipeline, bool (*submit_launches)(void *context),
                                  void *context, struct error *error)
{
    const struct device *device = pipeline->device;
    const struct recorder *recorder = device->backend->recorder;
    if (!flush_scalar_unit(&pipeline->scalars, error) || !recorder->begin(device, error))
        return nullptr;
    const bool submitted = submit_launches(context) && flush_scalar_unit(&pipeline->scalars, error);
    return recorder->end(device, submitted, error);
}

bool pipeline_replay(struct pipeline *pipeline, const struct recording *recording, double *seconds,
                     struct error *error)
{
    return flush_scalar_unit(&pipeline->scalars, error) &&
           pipeline->device->backend->recorder->replay(pipeline->device, recording, seconds, error);
}
