/* Krylov methods for A x = b. One pass of a method loads b into a vector and returns x in a vector. */
#ifndef CORE_ALGORITHMS_KRYLOV_H
#define CORE_ALGORITHMS_KRYLOV_H

#include "core/algorithms/linear_algebra.h"

enum { MAX_RESTART = 64, MAX_VECTORS = 2 * MAX_RESTART + 2 };

enum solver_stop_reason {
    SOLVER_RUNNING,
    SOLVER_CONVERGED,
    SOLVER_STALLED,
    SOLVER_BROKE_DOWN,
    SOLVER_NOT_FINITE,
    SOLVER_OUT_OF_ITERATIONS,
    SOLVER_CANCELLED,
    SOLVER_CHECK_FAILED, /* for a caller whose own check of a converged solution fails */
};

struct solver_state {
    enum solver_stop_reason stop_reason;
    int iterations, restarts;
    double residual; /* over |b|: an estimate during a pass, and the double-precision value after it */
};

/* Either function may be NULL. */
struct solver_monitor {
    void *context;
    /* Returning false cancels the solve. */
    bool (*iterated)(void *context, const struct solver_state *state);
    /* The harmonic Ritz values of D M that a restart keeps, smallest first. */
    void (*deflated)(void *context, const double complex *values, int count);
};

/* A residual, and the iteration in which it was reached. */
struct progress_point {
    double residual;
    int iteration;
};

/* The state of one solve. After an operation has failed, the functions below do nothing, and every scalar
 * reads as NaN. */
struct krylov {
    const struct linear_system *system;
    const struct outer_system *outer;
    int restart_length;  /* of a flexible method */
    int deflation_count; /* vectors that FGMRES-DR keeps at a restart */
    int max_iterations;
    int stall_limit; /* iterations without progress */
    struct solver_monitor monitor;
    struct solver_state *state;
    struct error *error;
    bool failed;
    double source_norm; /* of the outer system */

    /* Of the current pass. */
    double residual_scale; /* the relative residual that corresponds to norm 1 */
    double target;         /* the relative residual at which the pass ends */
    struct progress_point progress;
    bool broke_down;

    const double *scalars;       /* as last read */
    struct deflation *deflation; /* FGMRES-DR's state between passes; the caller frees it */
};

/* krylov_orthogonalize uses the scalars before FIRST_METHOD_SCALAR. */
enum {
    FIRST_PRODUCT_SCALAR = FIRST_FREE_SCALAR,
    FIRST_WEIGHT_SCALAR = FIRST_PRODUCT_SCALAR + FUSED_VECTORS,
    FIRST_PROJECTION_SCALAR = FIRST_WEIGHT_SCALAR + FUSED_VECTORS,
    FIRST_METHOD_SCALAR = FIRST_PROJECTION_SCALAR + MAX_RESTART + 1,
};

static inline struct coefficient make_constant(double complex value)
{
    return (struct coefficient){NO_SCALAR, value};
}

/* Sets `to` to the right-hand side for the normalised outer residual, and resets the status. */
void krylov_begin(struct krylov *krylov, int to);
void krylov_apply(struct krylov *krylov, int from, int to, struct products products);
void krylov_precondition(struct krylov *krylov, int from, int to, int image);

/* to = to_weight to + the sum of any number of terms. */
void krylov_combine(struct krylov *krylov, int to, struct coefficient to_weight, const struct term *terms,
                    int count, struct products products);

/* Orthogonalizes `vector` against `basis`, and stores the coefficients from FIRST_PROJECTION_SCALAR on. The
 * squared norms of `basis` start at `first_norm2`, or are 1 with NO_SCALAR. */
void krylov_orthogonalize(struct krylov *krylov, int vector, const int *basis, device_scalar first_norm2,
                          int count, struct products products);

void krylov_compute(struct krylov *krylov, enum scalar_operation operation, device_scalar to, device_scalar a,
                    device_scalar b);
void krylov_set_scalar(struct krylov *krylov, device_scalar to, double value);

/* Waits for the scalars. Returns false after a failure, a breakdown or a divisor that is not finite. */
bool krylov_read_scalars(struct krylov *krylov);
double complex krylov_get_scalar(const struct krylov *krylov, device_scalar scalar);

/* Counts an iteration that left a residual vector of this norm. Returns whether the pass should continue. */
bool krylov_count_iteration(struct krylov *krylov, double norm);

/* Repeats an iteration that records its residual, until the pass ends. It reads the scalars once a check
 * interval. */
void krylov_iterate(struct krylov *krylov, bool (*iterate)(void *krylov));

/* A residual has made progress when it has fallen to this fraction. */
constexpr double PROGRESS_FACTOR = 0.9;

/* Also updates `progress_point` if the residual has made progress. */
bool krylov_has_stalled(const struct krylov *krylov, struct progress_point *progress_point);

/* Each returns the vector that holds x. CG needs a Hermitian operator, and the last two need the
 * preconditioner. */
int run_cg_pass(struct krylov *krylov);
int run_bicgstab_pass(struct krylov *krylov);
int run_gcr_pass(struct krylov *krylov);
int run_fgmres_dr_pass(struct krylov *krylov);

#endif
