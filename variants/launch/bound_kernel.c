#include "variants/launch/bound_kernel.h"

#include "variants/launch/arguments.h"

#include <string.h>

/* A NULL array stands for NaN. */
static bool write_scalars(const struct device *device, struct buffer *buffer, const double *values,
                          int64_t count, enum precision precision, struct error *error)
{
    const int64_t bytes = count * get_precision_bytes(precision);
    if (!buffer_reserve(device, buffer, bytes, error))
        return false;
    if (count == 0)
        return true;
    void *view = device->backend->map(device, buffer, bytes, MAP_TO_OVERWRITE, error);
    if (!view)
        return false;
    for (int64_t i = 0; i < count; i++)
        put_scalar(view, i, precision, values ? values[i] : NAN);
    return device->backend->unmap(device, buffer, view, bytes, MAP_TO_OVERWRITE, error);
}

static bool prepare_partials(const struct plan *plan, unsigned region, struct buffer *partials,
                             struct error *error)
{
    const struct grid grid = make_region_grid(plan, region);
    const int64_t count = compute_partial_bytes(&grid) / (int64_t)sizeof(double);
    return write_scalars(plan->problem.device, partials, nullptr, count, PRECISION_DOUBLE, error);
}

bool bound_kernel_prepare(struct bound_kernel *bound, const struct field *table, struct error *error)
{
    const struct plan *plan = &bound->plan;
    const struct problem *problem = &plan->problem;
    bool ok = prepare_partials(plan, REGION_ALL, &bound->partials, error) &&
              (!plan->overlaps || plan->grid.has_workspace ||
               prepare_partials(plan, REGION_BOUNDARY, &bound->boundary_partials, error)) &&
              write_scalars(problem->device, &bound->table, table ? table->data : nullptr,
                            table ? count_field_reals(table) : 0, problem->precision, error);
    for (int i = 0; ok && i < count_kernel_fields(problem->kernel); i++)
        ok = !is_double_buffered(plan, i) ||
             write_scalars(problem->device, &bound->fields[i]->second, nullptr,
                           plan->storage[i].bytes / plan->storage[i].scalar_bytes, problem->precision, error);
    ok = comm_reduce_status(ok, error);
    for (int i = 0; ok && i < count_kernel_fields(problem->kernel); i++)
        ok = exchange_prepare(&bound->exchanges[i], plan, i, error);
    return ok;
}

void bound_kernel_free(struct bound_kernel *bound)
{
    const struct device *device = bound->plan.problem.device;
    buffer_free(device, &bound->table);
    buffer_free(device, &bound->partials);
    buffer_free(device, &bound->boundary_partials);
    for (int i = 0; i < MAX_FIELDS; i++)
        exchange_free(&bound->exchanges[i], device);
}

static struct launch_batch make_bound_batch(const struct bound_kernel *bound,
                                            const struct submission *submission)
{
    struct launch_batch batch = make_empty_batch(&bound->plan, bound->program);
    batch.table = submission->indirect_scalars ? submission->device_scalars : &bound->table;
    batch.partials = &bound->partials;
    batch.seconds = submission->seconds;
    batch.is_held = submission->is_held;
    return batch;
}

/* A held batch is waited for after a failure too, which releases the queue. */
static bool submit_batch(const struct device *device, const struct launch_batch *batch, struct error *error)
{
    const bool submitted = device->backend->submit(device, batch, error);
    return (!batch->is_held || wait_for_device(device, submitted ? error : &(struct error){})) && submitted;
}

static struct source_buffer make_source_buffer(const struct plan *plan, int field,
                                               const struct buffer *buffer)
{
    return (struct source_buffer){buffer, plan->storage[field].bytes, get_texel_bytes(plan, field)};
}

/* Launch `index` of the submission. Also sets the batch's source and target counts. */
static void describe_launch(const struct bound_kernel *bound, const struct submission *submission, int index,
                            struct launch_batch *batch, struct launch *launch)
{
    const struct plan *plan = &bound->plan;
    const struct qm_kernel *kernel = plan->problem.kernel;
    *launch = make_empty_launch(plan, &submission->parameters, (unsigned)(submission->step + index));
    launch->arguments.counters.indirect_scalars = submission->indirect_scalars;
    batch->source_count = batch->target_count = 0;
    for (int i = 0; i < count_kernel_fields(kernel); i++) {
        if (field_is_source(&kernel->fields[i]))
            launch->sources[batch->source_count++] =
                make_source_buffer(plan, i, get_launch_buffer(bound, i, index));
        if (kernel->fields[i].access != QM_READ)
            launch->targets[batch->target_count++] = get_launch_buffer(bound, i, index + 1);
    }
}

/* Messages pass between the launches, so the clock is the host's. */
static bool submit_split_steps(struct bound_kernel *bound, const struct submission *submission, int count,
                               struct error *error)
{
    struct launch launch;
    struct launch_batch batch = make_bound_batch(bound, submission);
    batch.launches = &launch;
    batch.launch_count = 1;
    batch.seconds = nullptr;
    batch.is_held = false;
    const double start = get_time();
    for (int n = 0; n < MAX(submission->repeats, 1) * count; n++) {
        describe_launch(bound, submission, n % count, &batch, &launch);
        if (!submit_split_launch(bound, batch, n % count, error))
            return false;
    }
    if (!submission->seconds)
        return true;
    const bool ok = wait_for_device(bound->plan.problem.device, error);
    *submission->seconds += get_time() - start;
    return ok;
}

static bool submit_steps(struct bound_kernel *bound, const struct submission *submission, struct error *error)
{
    const struct plan *plan = &bound->plan;
    const int count = submission->is_single_step ? 1 : plan->launches;
    if (plan->domain.map.split)
        return submit_split_steps(bound, submission, count, error);
    struct launch launches[MAX_LAUNCHES];
    struct launch_batch batch = make_bound_batch(bound, submission);
    batch.launches = launches;
    batch.launch_count = count;
    batch.repeats = MAX(submission->repeats, 1);
    bool needed[MAX_EXTENT];
    if (submission->parameters.needed_slices) {
        memset(needed, 0, (size_t)plan->grid.slices);
        for (int t = 0; t < plan->problem.lattice.extent[DIR_T]; t++)
            needed[t % plan->grid.slices] |= submission->parameters.needed_slices[t];
        batch.needed_slices = needed;
    }
    for (int k = 0; k < count; k++)
        describe_launch(bound, submission, k, &batch, &launches[k]);
    return submit_batch(plan->problem.device, &batch, error);
}

/* A schedule may be thousands of launches long, so each full batch is submitted at once. */
struct schedule_queue {
    struct qm_queue base; /* first, so that a pointer to it is one to this struct */
    const struct bound_kernel *bound;
    const struct qm_parameters *parameters;
    struct launch launches[MAX_LAUNCHES];
    struct launch_batch batch;
    struct error *error;
    bool ok;
};

static void flush_schedule(struct schedule_queue *queue)
{
    if (queue->ok && queue->batch.launch_count)
        queue->ok = submit_batch(queue->bound->plan.problem.device, &queue->batch, queue->error);
    queue->batch.launch_count = 0;
}

static void add_scheduled_launch(struct qm_queue *base, struct qm_launch scheduled)
{
    struct schedule_queue *queue = (struct schedule_queue *)base;
    const struct plan *plan = &queue->bound->plan;
    struct device_field *const *fields = queue->bound->fields;
    struct launch *launch = &queue->launches[queue->batch.launch_count++];
    *launch = make_empty_launch(plan, queue->parameters, scheduled.step);
    for (int k = 0; k < queue->batch.source_count; k++)
        launch->sources[k] =
            make_source_buffer(plan, scheduled.sources[k], &fields[scheduled.sources[k]]->buffer);
    for (int k = 0; k < queue->batch.target_count; k++)
        launch->targets[k] = &fields[scheduled.targets[k]]->buffer;
    if (queue->batch.launch_count == MAX_LAUNCHES)
        flush_schedule(queue);
}

static bool submit_schedule(const struct bound_kernel *bound, const struct submission *submission,
                            const struct qm_strategy *strategy, struct error *error)
{
    struct schedule_queue queue = {
        {add_scheduled_launch}, bound, &submission->parameters, .error = error, .ok = true};
    queue.batch = make_bound_batch(bound, submission);
    queue.batch.launches = queue.launches;
    queue.batch.source_count = strategy->sources;
    queue.batch.target_count = strategy->targets;
    qm_schedule *schedule = submission->schedule ? submission->schedule : strategy->schedule;
    for (int repeat = 0; queue.ok && repeat < MAX(submission->repeats, 1); repeat++)
        schedule(&submission->parameters, &queue.base);
    flush_schedule(&queue);
    return queue.ok;
}

/* The other ranks may be waiting for this one's messages. */
static bool abort_on_failure(bool ok, const struct error *error)
{
    if (!ok)
        comm_abort(error);
    return ok;
}

bool bound_kernel_submit(struct bound_kernel *bound, const struct submission *submission, struct error *error)
{
    const struct plan *plan = &bound->plan;
    const struct qm_strategy *strategy = get_strategy(&plan->problem, &plan->variant);
    const bool submitted = strategy ? submit_schedule(bound, submission, strategy, error)
                                    : submit_steps(bound, submission, error);
    for (int i = 0; submitted && submission->is_single_step && i < count_kernel_fields(plan->problem.kernel);
         i++)
        if (is_double_buffered(plan, i)) {
            struct device_field *field = bound->fields[i];
            const struct buffer written = field->second;
            field->second = field->buffer;
            field->buffer = written;
        }
    return abort_on_failure(submitted, error);
}

static bool submit_and_wait(struct bound_kernel *bound, const struct submission *submission,
                            struct error *error)
{
    return bound_kernel_submit(bound, submission, error) &&
           (submission->is_held ||
            abort_on_failure(wait_for_device(bound->plan.problem.device, error), error));
}

bool bound_kernel_apply(struct bound_kernel *bound, const struct qm_parameters *parameters, int repeats,
                        double *seconds, struct error *error)
{
    if (seconds) {
        *seconds = 0;
        comm_barrier();
    }
    const struct submission submission = {*parameters, repeats, .seconds = seconds, .is_held = seconds};
    if (!submit_and_wait(bound, &submission, error))
        return false;
    if (seconds)
        *seconds = comm_get_max(*seconds);
    return true;
}

bool bound_kernel_run_step(struct bound_kernel *bound, const struct qm_parameters *parameters, int step,
                           struct error *error)
{
    return submit_and_wait(bound, &(struct submission){*parameters, .is_single_step = true, .step = step},
                           error);
}
