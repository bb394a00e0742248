/* What a Krylov solver needs: a vector space, a linear operator on it and, for a flexible method, a
 * preconditioner. Vectors are named by index. No call waits for its result, except read_scalars. */
#ifndef CORE_ALGORITHMS_LINEAR_ALGEBRA_H
#define CORE_ALGORITHMS_LINEAR_ALGEBRA_H

#include "core/device_scalars.h"
#include "core/error.h"

#include <complex.h>

#ifndef CMPLX /* glibc defines it only for GCC */
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#endif

enum { FUSED_VECTORS = 4, NO_VECTOR = -1 };

/* The device scalar if there is one, and otherwise `value`. */
struct coefficient {
    device_scalar scalar;
    double complex value;
};

struct term {
    int vector;
    struct coefficient weight;
};

/* to = to_weight to + the sum of the terms. If `to_weight` is 0, `to` may be uninitialised. */
struct combination {
    int to;
    struct coefficient to_weight;
    int count; /* at most FUSED_VECTORS */
    struct term terms[FUSED_VECTORS];
};

/* Reductions that are fused with computing a vector v. Scalar `first` receives w^+ v for w = `operand`, which
 * may be NO_VECTOR, and the next scalar |v|^2. With NO_SCALAR there are none. */
struct products {
    device_scalar first;
    int operand;
};

constexpr struct products NO_PRODUCTS = {NO_SCALAR, NO_VECTOR};

struct vector_space {
    void *context;
    bool (*combine)(void *context, const struct combination *combination, struct products products,
                    struct error *error);
    /* Scalar first + i = vectors[i]^+ operand. It may overwrite FUSED_VECTORS scalars for any `count`. */
    bool (*compute_inner_products)(void *context, const int *vectors, int count, int operand,
                                   device_scalar first, struct error *error);
    bool (*execute)(void *context, struct scalar_instruction instruction, struct error *error);
    /* Returns the doubles of all scalars, or null after a failure. */
    const double *(*read_scalars)(void *context, struct error *error);
    /* Null, or calls `iterate` or replays an earlier call. Each call of it must make the same requests. */
    bool (*repeat)(void *context, bool (*iterate)(void *argument), void *argument, struct error *error);
    int check_interval; /* iterations between reads of the residual, from 1 to RESIDUAL_HISTORY */
};

struct linear_operator {
    void *context;
    bool (*apply)(void *context, int from, int to, struct products products, struct error *error);
};

struct preconditioner {
    void *context;
    /* to = M from, and image = D to for the operator D. */
    bool (*apply)(void *context, int from, int to, int image, struct error *error);
};

struct linear_system {
    struct vector_space space;
    struct linear_operator linear_operator;
    struct preconditioner preconditioner;
};

/* x and b in double precision, and the maps to and from the inner system. */
struct outer_system {
    void *context;
    bool (*compute_residual)(void *context, double *norm, struct error *error);
    /* Sets vector `to` to the inner right-hand side for the last residual times `scale`. */
    bool (*restrict_residual)(void *context, double scale, int to, struct error *error);
    /* x += the inner solution `from` / scale, with the last scale. It may overwrite `from`. */
    bool (*add_correction)(void *context, int from, struct error *error);
};

#endif
