#include "core/algorithms/krylov.h"

void krylov_begin(struct krylov *krylov, int to)
{
    const struct outer_system *outer = krylov->outer;
    krylov->residual_scale = krylov->state->residual;
    const double scale = 1 / (krylov->residual_scale * krylov->source_norm);
    krylov->failed = krylov->failed || !outer->restrict_residual(outer->context, scale, to, krylov->error);
    krylov_set_scalar(krylov, STATUS_SCALAR, ITERATION_RUNNING);
}

void krylov_apply(struct krylov *krylov, int from, int to, struct products products)
{
    const struct linear_operator *linear_operator = &krylov->system->linear_operator;
    krylov->failed = krylov->failed ||
                     !linear_operator->apply(linear_operator->context, from, to, products, krylov->error);
}

void krylov_precondition(struct krylov *krylov, int from, int to, int image)
{
    const struct preconditioner *preconditioner = &krylov->system->preconditioner;
    krylov->failed =
        krylov->failed || !preconditioner->apply(preconditioner->context, from, to, image, krylov->error);
}

void krylov_combine(struct krylov *krylov, int to, struct coefficient to_weight, const struct term *terms,
                    int count, struct products products)
{
    const struct vector_space *space = &krylov->system->space;
    int done_count = 0;
    do {
        struct combination combination = {to, done_count ? make_constant(1) : to_weight};
        while (done_count < count && combination.count < FUSED_VECTORS)
            combination.terms[combination.count++] = terms[done_count++];
        krylov->failed =
            krylov->failed || !space->combine(space->context, &combination,
                                              done_count == count ? products : NO_PRODUCTS, krylov->error);
    } while (done_count < count);
}

static void execute_instruction(struct krylov *krylov, struct scalar_instruction instruction)
{
    const struct vector_space *space = &krylov->system->space;
    krylov->failed = krylov->failed || !space->execute(space->context, instruction, krylov->error);
}

void krylov_compute(struct krylov *krylov, enum scalar_operation operation, device_scalar to, device_scalar a,
                    device_scalar b)
{
    execute_instruction(krylov, (struct scalar_instruction){(int)operation, to, a, b});
}

void krylov_set_scalar(struct krylov *krylov, device_scalar to, double value)
{
    execute_instruction(krylov, (struct scalar_instruction){SCALAR_SET, to, .value = value});
}

/* Modified Gram-Schmidt, a few vectors at a time. The newest come first, since their projections are the
 * largest. */
void krylov_orthogonalize(struct krylov *krylov, int vector, const int *basis, device_scalar first_norm2,
                          int count, struct products products)
{
    const struct vector_space *space = &krylov->system->space;
    if (count == 0)
        krylov_combine(krylov, vector, make_constant(1), nullptr, 0, products);
    for (int end = count; end > 0; end -= FUSED_VECTORS) {
        const int first = MAX(end - FUSED_VECTORS, 0);
        struct term terms[FUSED_VECTORS];
        krylov->failed =
            krylov->failed || !space->compute_inner_products(space->context, basis + first, end - first,
                                                             vector, FIRST_PRODUCT_SCALAR, krylov->error);
        for (int k = 0; k < end - first; k++) {
            const device_scalar projection = FIRST_PROJECTION_SCALAR + first + k;
            krylov_compute(krylov, first_norm2 ? SCALAR_DIVIDE_OR_ZERO : SCALAR_COPY, projection,
                           FIRST_PRODUCT_SCALAR + k, first_norm2 + first + k);
            krylov_compute(krylov, SCALAR_NEGATE, FIRST_WEIGHT_SCALAR + k, projection, NO_SCALAR);
            terms[k] = (struct term){basis[first + k], {FIRST_WEIGHT_SCALAR + k}};
        }
        krylov_combine(krylov, vector, make_constant(1), terms, end - first,
                       first == 0 ? products : NO_PRODUCTS);
    }
}

double complex krylov_get_scalar(const struct krylov *krylov, device_scalar scalar)
{
    const int index = 2 * scalar;
    return krylov->failed ? CMPLX(NAN, NAN) : CMPLX(krylov->scalars[index], krylov->scalars[index + 1]);
}

bool krylov_read_scalars(struct krylov *krylov)
{
    const struct vector_space *space = &krylov->system->space;
    krylov->failed =
        krylov->failed || !(krylov->scalars = space->read_scalars(space->context, krylov->error));
    const double status = creal(krylov_get_scalar(krylov, STATUS_SCALAR));
    krylov->broke_down = status == ITERATION_BROKE_DOWN;
    if (status == ITERATION_NOT_FINITE)
        krylov->state->stop_reason = SOLVER_NOT_FINITE;
    return status == ITERATION_RUNNING;
}

bool krylov_has_stalled(const struct krylov *krylov, struct progress_point *progress_point)
{
    const struct solver_state *state = krylov->state;
    if (state->residual < PROGRESS_FACTOR * progress_point->residual)
        *progress_point = (struct progress_point){state->residual, state->iterations};
    return state->iterations - progress_point->iteration >= krylov->stall_limit;
}

bool krylov_count_iteration(struct krylov *krylov, double norm)
{
    struct solver_state *state = krylov->state;
    state->iterations++;
    state->residual = norm * krylov->residual_scale;
    if (krylov->monitor.iterated && !krylov->monitor.iterated(krylov->monitor.context, state))
        state->stop_reason = SOLVER_CANCELLED;
    return state->stop_reason == SOLVER_RUNNING && state->residual > krylov->target &&
           state->iterations < krylov->max_iterations && !krylov_has_stalled(krylov, &krylov->progress);
}

void krylov_iterate(struct krylov *krylov, bool (*iterate)(void *krylov))
{
    const struct vector_space *space = &krylov->system->space;
    krylov_set_scalar(krylov, TARGET_SCALAR, pow(krylov->target / krylov->residual_scale, 2));
    int counted = 0;
    for (bool continues = true; continues;) {
        const int count =
            MIN(space->check_interval, MAX(krylov->max_iterations - krylov->state->iterations, 1));
        for (int i = 0; i < count && !krylov->failed; i++)
            krylov->failed = !(space->repeat ? space->repeat(space->context, iterate, krylov, krylov->error)
                                             : iterate(krylov));
        continues = krylov_read_scalars(krylov);
        for (; counted < cimag(krylov_get_scalar(krylov, STATUS_SCALAR)); counted++)
            continues &= krylov_count_iteration(
                krylov,
                sqrt(creal(krylov_get_scalar(krylov, FIRST_RESIDUAL_SCALAR + counted % RESIDUAL_HISTORY))));
    }
}
