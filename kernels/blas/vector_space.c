/* The operations of a vector space as launches. */
#include "kernels/blas/blas.h"

static void set_coefficient(struct stage_launch *launch, int index, struct coefficient coefficient)
{
    launch->bound_scalars[index] = coefficient.scalar;
    launch->submission.parameters.scalars[index + index] = creal(coefficient.value);
    launch->submission.parameters.scalars[index + index + 1] = cimag(coefficient.value);
}

static int get_field(const struct blas_space *space, int vector)
{
    return vector == NO_VECTOR ? space->unread_field : space->first_vector + vector;
}

static bool combine_vectors(void *context, const struct combination *combination, struct products products,
                            struct error *error)
{
    const struct blas_space *space = context;
    int fields[MAX_FIELDS] = {[FUSED_VECTORS] = get_field(space, products.operand),
                              get_field(space, combination->to)};
    struct stage_launch launch = {
        space->combine_stage,
        {{.scalars = {combination->count, products.operand != NO_VECTOR}}, .seconds = space->seconds},
        fields,
        .sums = products.first};
    set_coefficient(&launch, 1, combination->to_weight);
    for (int k = 0; k < FUSED_VECTORS; k++) {
        fields[k] = get_field(space, k < combination->count ? combination->terms[k].vector : NO_VECTOR);
        set_coefficient(&launch, 2 + k, combination->terms[k].weight);
    }
    return pipeline_submit(space->pipeline, &launch, error);
}

static bool compute_inner_products(void *context, const int *vectors, int count, int operand,
                                   device_scalar first, struct error *error)
{
    const struct blas_space *space = context;
    int fields[MAX_FIELDS];
    for (int k = 0; k <= FUSED_VECTORS; k++)
        fields[k] = get_field(space, k < count ? vectors[k] : operand);
    const struct stage_launch launch = {
        space->inner_product_stage, {{.scalars = {count}}, .seconds = space->seconds}, fields, .sums = first};
    return pipeline_submit(space->pipeline, &launch, error);
}

static bool execute_instruction(void *context, struct scalar_instruction instruction, struct error *error)
{
    const struct blas_space *space = context;
    return queue_scalar_instruction(&space->pipeline->scalars, instruction, error);
}

static const double *read_space_scalars(void *context, struct error *error)
{
    const struct blas_space *space = context;
    return read_scalars(&space->pipeline->scalars, error);
}

/* A recording is timed as a whole, so the first iteration is submitted and timed launch by launch. */
static bool time_first_iteration(struct blas_space *space, bool (*iterate)(void *argument), void *argument,
                                 struct error *error)
{
    if (!pipeline_wait(space->pipeline, error))
        return false;
    const double blas_start = *space->seconds;
    const double start = blas_start + *space->operator_seconds;
    space->has_iterated = iterate(argument) && pipeline_wait(space->pipeline, error);
    space->replay_fraction =
        fmin((*space->seconds - blas_start) / (*space->seconds + *space->operator_seconds - start), 1);
    return space->has_iterated;
}

static bool repeat_iteration(void *context, bool (*iterate)(void *argument), void *argument,
                             struct error *error)
{
    struct blas_space *space = context;
    if (!space->has_iterated)
        return time_first_iteration(space, iterate, argument, error);
    return (space->recording ||
            (space->recording = pipeline_record(space->pipeline, iterate, argument, error))) &&
           pipeline_replay(space->pipeline, space->recording, &space->replay_seconds, error);
}

struct vector_space make_vector_space(struct blas_space *space)
{
    return (struct vector_space){
        space,
        combine_vectors,
        compute_inner_products,
        execute_instruction,
        read_space_scalars,
        pipeline_can_record(space->pipeline) ? repeat_iteration : nullptr,
        space->pipeline->scalars.device ? RESIDUAL_HISTORY : 1,
    };
}

void close_blas_space(struct blas_space *space)
{
    if (space->recording)
        space->pipeline->device->backend->recorder->free(space->pipeline->device, space->recording);
}
