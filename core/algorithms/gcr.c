/* Flexible GCR. Each step computes z = M r, orthogonalizes q = A z against the earlier q, and removes the
 * residual's projection onto q. The z are not orthogonalized, and are combined once at the end. */
#include "core/algorithms/krylov.h"

enum { RESIDUAL, CORRECTION, FIRST_PAIR };

/* Each of the first two is followed by the squared norm that belongs to it. */
enum {
    IMAGE_PRODUCTS = FIRST_METHOD_SCALAR,
    RESIDUAL_PRODUCTS = IMAGE_PRODUCTS + 2,
    WEIGHT = RESIDUAL_PRODUCTS + 2,
    FIRST_NORM2
};

static_assert(FIRST_NORM2 + MAX_RESTART < DEVICE_SCALARS);

int run_gcr_pass(struct krylov *krylov)
{
    int images[MAX_RESTART];
    /* A z_k = q_k + sum_(i < k) projections[k][i] q_i */
    double complex projections[MAX_RESTART][MAX_RESTART];
    struct term terms[MAX_RESTART];
    int count = 0;
    krylov_begin(krylov, RESIDUAL);
    for (bool continues = true; continues && count < krylov->restart_length; count++) {
        const int z = FIRST_PAIR + 2 * count;
        const int q = images[count] = z + 1;
        krylov_precondition(krylov, RESIDUAL, z, q);
        krylov_orthogonalize(krylov, q, images, FIRST_NORM2, count,
                             (struct products){IMAGE_PRODUCTS, RESIDUAL});
        krylov_compute(krylov, SCALAR_COPY, FIRST_NORM2 + count, IMAGE_PRODUCTS + 1, NO_SCALAR);
        krylov_compute(krylov, SCALAR_CONJUGATE, WEIGHT, IMAGE_PRODUCTS, NO_SCALAR);
        krylov_compute(krylov, SCALAR_DIVIDE, WEIGHT, WEIGHT, IMAGE_PRODUCTS + 1);
        krylov_compute(krylov, SCALAR_NEGATE, WEIGHT, WEIGHT, NO_SCALAR);
        krylov_combine(krylov, RESIDUAL, make_constant(1), &(struct term){q, {WEIGHT}}, 1,
                       (struct products){RESIDUAL_PRODUCTS, NO_VECTOR});
        if (!krylov_read_scalars(krylov))
            break;
        for (int i = 0; i < count; i++)
            projections[count][i] = krylov_get_scalar(krylov, FIRST_PROJECTION_SCALAR + i);
        terms[count] = (struct term){z, make_constant(-krylov_get_scalar(krylov, WEIGHT))};
        continues =
            krylov_count_iteration(krylov, sqrt(creal(krylov_get_scalar(krylov, RESIDUAL_PRODUCTS + 1))));
    }
    for (int k = count - 1; k > 0; k--)
        for (int i = 0; i < k; i++)
            terms[i].weight.value -= projections[k][i] * terms[k].weight.value;
    krylov_combine(krylov, CORRECTION, make_constant(0), terms, count, NO_PRODUCTS);
    return CORRECTION;
}
