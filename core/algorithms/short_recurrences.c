/* CG and BiCGStab. Their coefficients are device scalars, so an iteration is only submitted. */
#include "core/algorithms/krylov.h"

#define TERMS(...) (struct term[]){__VA_ARGS__}, COUNT_OF(((struct term[]){__VA_ARGS__}))

static const struct coefficient zero = {NO_SCALAR, 0};
static const struct coefficient one = {NO_SCALAR, 1};

enum { X, R, P };

/* Each of the first three is followed by the squared norm that belongs to it. */
enum {
    FIRST_PRODUCTS = FIRST_METHOD_SCALAR,
    SECOND_PRODUCTS = FIRST_PRODUCTS + 2,
    RESIDUAL_PRODUCTS = SECOND_PRODUCTS + 2,
    RHO = RESIDUAL_PRODUCTS + 2,
    ALPHA,
    BETA,
    OMEGA,
    TEMPORARY,
};

/* CG on A^2 x = A b, in the form that updates b - A x itself. An iteration applies A twice. */
static bool iterate_cg(void *context)
{
    enum { S = P + 1, Q, GRADIENT_NORM2 = FIRST_PRODUCTS + 1, CURVATURE = SECOND_PRODUCTS + 1 };
    struct krylov *krylov = context;
    krylov_apply(krylov, R, S, (struct products){FIRST_PRODUCTS, NO_VECTOR});
    krylov_compute(krylov, SCALAR_DIVIDE_OR_ZERO, BETA, GRADIENT_NORM2, RHO);
    krylov_compute(krylov, SCALAR_COPY, RHO, GRADIENT_NORM2, NO_SCALAR);
    krylov_combine(krylov, P, (struct coefficient){BETA}, TERMS({S, one}), NO_PRODUCTS);
    krylov_apply(krylov, P, Q, (struct products){SECOND_PRODUCTS, NO_VECTOR});
    krylov_compute(krylov, SCALAR_DIVIDE, ALPHA, RHO, CURVATURE);
    krylov_compute(krylov, SCALAR_NEGATE, TEMPORARY, ALPHA, NO_SCALAR);
    krylov_combine(krylov, X, one, TERMS({P, {ALPHA}}), NO_PRODUCTS);
    krylov_combine(krylov, R, one, TERMS({Q, {TEMPORARY}}), (struct products){RESIDUAL_PRODUCTS, NO_VECTOR});
    krylov_compute(krylov, SCALAR_RECORD_RESIDUAL, NO_SCALAR, RESIDUAL_PRODUCTS + 1, NO_SCALAR);
    return !krylov->failed;
}

int run_cg_pass(struct krylov *krylov)
{
    krylov_begin(krylov, R);
    krylov_combine(krylov, X, zero, nullptr, 0, NO_PRODUCTS);
    krylov_set_scalar(krylov, RHO, 0); /* which makes the first beta 0 */
    krylov_iterate(krylov, iterate_cg);
    return X;
}

enum { SHADOW = P + 1, V, T };

/* van der Vorst's method. An iteration applies A twice. */
static bool iterate_bicgstab(void *context)
{
    struct krylov *krylov = context;
    krylov_apply(krylov, P, V, (struct products){FIRST_PRODUCTS, SHADOW});
    krylov_compute(krylov, SCALAR_DIVIDE, ALPHA, RHO, FIRST_PRODUCTS);
    krylov_compute(krylov, SCALAR_NEGATE, TEMPORARY, ALPHA, NO_SCALAR);
    krylov_combine(krylov, R, one, TERMS({V, {TEMPORARY}}), NO_PRODUCTS);

    krylov_apply(krylov, R, T, (struct products){SECOND_PRODUCTS, R});
    krylov_compute(krylov, SCALAR_CONJUGATE, OMEGA, SECOND_PRODUCTS, NO_SCALAR);
    krylov_compute(krylov, SCALAR_DIVIDE_OR_ZERO, OMEGA, OMEGA, SECOND_PRODUCTS + 1);
    krylov_compute(krylov, SCALAR_NEGATE, TEMPORARY, OMEGA, NO_SCALAR);
    krylov_combine(krylov, X, one, TERMS({P, {ALPHA}}, {R, {OMEGA}}), NO_PRODUCTS);
    krylov_combine(krylov, R, one, TERMS({T, {TEMPORARY}}), (struct products){RESIDUAL_PRODUCTS, SHADOW});
    krylov_compute(krylov, SCALAR_RECORD_RESIDUAL, NO_SCALAR, RESIDUAL_PRODUCTS + 1, NO_SCALAR);

    /* beta = rho' alpha / (rho omega), and p = r + beta (p - omega v). */
    krylov_compute(krylov, SCALAR_MULTIPLY, BETA, RESIDUAL_PRODUCTS, ALPHA);
    krylov_compute(krylov, SCALAR_MULTIPLY, RHO, RHO, OMEGA);
    krylov_compute(krylov, SCALAR_DIVIDE, BETA, BETA, RHO);
    krylov_compute(krylov, SCALAR_MULTIPLY, TEMPORARY, TEMPORARY, BETA);
    krylov_compute(krylov, SCALAR_COPY, RHO, RESIDUAL_PRODUCTS, NO_SCALAR);
    krylov_combine(krylov, P, (struct coefficient){BETA}, TERMS({R, one}, {V, {TEMPORARY}}), NO_PRODUCTS);
    return !krylov->failed;
}

int run_bicgstab_pass(struct krylov *krylov)
{
    krylov_begin(krylov, R);
    krylov_combine(krylov, X, zero, nullptr, 0, NO_PRODUCTS);
    krylov_combine(krylov, P, zero, TERMS({R, one}), NO_PRODUCTS);
    krylov_combine(krylov, SHADOW, zero, TERMS({R, one}), (struct products){RESIDUAL_PRODUCTS, NO_VECTOR});
    krylov_compute(krylov, SCALAR_COPY, RHO, RESIDUAL_PRODUCTS + 1, NO_SCALAR);
    krylov_iterate(krylov, iterate_bicgstab);
    return X;
}
