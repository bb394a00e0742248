/* Flexible GMRES with deflated restarts (Morgan; Giraud, Gratton, Pinel and Vasseur). It keeps A Z = V H,
 * with V orthonormal, z_j = M v_j and the residual V c. A restart shrinks that relation to the harmonic
 * Ritz vectors of smallest value and the residual. */
#include "core/algorithms/dense.h"
#include "core/comm.h"

#include <string.h>

/* If the true residual exceeds the estimate by this factor, it replaces the estimate. */
constexpr double MAX_DRIFT = 1.05;

enum { CORRECTION, FIRST_VECTOR };

struct deflation {
    int v[DENSE_SIZE], z[DENSE_SIZE];
    struct dense h;
    double complex c[DENSE_SIZE];
    double complex y[DENSE_SIZE], residual[DENSE_SIZE]; /* c - H y, at its minimum */
    double initial_residual, estimate;                  /* the last pass's relative residuals */
    struct dense v_basis, z_basis;                      /* the next V and Z, in terms of the present ones */
    struct dense work[3];
};

/* The harmonic Ritz pairs are the eigenpairs of S + S^-+ b^+ b, for H's square part S and last row b. */
static bool find_ritz_vectors(const struct krylov *krylov, struct deflation *deflation)
{
    const int size = deflation->h.columns;
    struct dense *inverse = &deflation->work[0];
    struct dense *shifted = &deflation->work[1];
    double complex values[DENSE_SIZE];
    if (!dense_invert(&deflation->h, inverse))
        return false;
    *shifted = deflation->h;
    const double last = cabs(deflation->h.column[size - 1][size]);
    for (int i = 0; i < size; i++)
        shifted->column[size - 1][i] += last * last * conj(inverse->column[i][size - 1]);
    if (!dense_find_eigenpairs(shifted, krylov->deflation_count, values, &deflation->v_basis,
                               &deflation->work[2]))
        return false;
    /* An eigenvector's phase depends on the LAPACK build, which may differ between nodes. */
    comm_broadcast(&deflation->v_basis, sizeof deflation->v_basis);
    if (krylov->monitor.deflated)
        krylov->monitor.deflated(krylov->monitor.context, values, krylov->deflation_count);
    return true;
}

/* H = v_basis^+ H z_basis */
static void project_relation(struct deflation *deflation)
{
    dense_multiply(&deflation->h, &deflation->z_basis, &deflation->work[0]);
    dense_multiply_adjoint(&deflation->v_basis, &deflation->work[0], &deflation->h);
}

static bool shrink_with_estimate(struct deflation *deflation)
{
    struct dense *basis = &deflation->v_basis;
    const int kept_count = basis->columns++;
    basis->rows++;
    memcpy(basis->column[kept_count], deflation->residual, sizeof deflation->residual);
    if (!dense_orthonormalize(basis))
        return false;
    deflation->z_basis = *basis;
    deflation->z_basis.rows--;
    deflation->z_basis.columns--;
    project_relation(deflation);
    memset(deflation->c, 0, sizeof deflation->c);
    for (int j = 0; j <= kept_count; j++)
        for (int i = 0; i < basis->rows; i++)
            deflation->c[j] += conj(basis->column[j][i]) * deflation->residual[i];
    return true;
}

/* The true residual is not in V, so the last column is reserved for it and V becomes a basis of A Z alone. Z
 * is recombined so that it remains M V, to the extent that the Ritz vectors have converged. */
static bool shrink_without_estimate(struct deflation *deflation)
{
    struct dense *ritz = &deflation->work[2];
    *ritz = deflation->v_basis;
    dense_multiply(&deflation->h, ritz, &deflation->v_basis);
    if (!dense_orthonormalize(&deflation->v_basis))
        return false;
    dense_multiply_adjoint(&deflation->v_basis, ritz, &deflation->work[0]);
    if (!dense_invert(&deflation->work[0], &deflation->work[1]))
        return false;
    dense_multiply(ritz, &deflation->work[1], &deflation->z_basis);
    project_relation(deflation);
    deflation->h.rows++;
    return true;
}

/* Replaces the leading vectors by the combinations in `basis`. Applying L, then U, works in place. */
static bool change_basis(struct krylov *krylov, int *vectors, struct dense *basis)
{
    if (!dense_factor(basis, vectors))
        return false;
    struct term terms[DENSE_SIZE];
    for (int j = 0; j < basis->columns; j++) {
        for (int i = j + 1; i < basis->rows; i++)
            terms[i - j - 1] = (struct term){vectors[i], make_constant(basis->column[j][i])};
        krylov_combine(krylov, vectors[j], make_constant(1), terms, basis->rows - j - 1, NO_PRODUCTS);
    }
    for (int j = basis->columns - 1; j >= 0; j--) {
        for (int i = 0; i < j; i++)
            terms[i] = (struct term){vectors[i], make_constant(basis->column[j][i])};
        krylov_combine(krylov, vectors[j], make_constant(basis->column[j][j]), terms, j, NO_PRODUCTS);
    }
    return true;
}

/* Orthonormalizes v_count against the earlier v. `coefficients` receives its expansion in them all. */
static void orthonormalize(struct krylov *krylov, struct deflation *deflation, int count,
                           double complex *coefficients)
{
    memset(coefficients, 0, DENSE_SIZE * sizeof *coefficients);
    krylov_orthogonalize(krylov, deflation->v[count], deflation->v, NO_SCALAR, count,
                         (struct products){FIRST_METHOD_SCALAR, NO_VECTOR});
    krylov_read_scalars(krylov);
    for (int i = 0; i < count; i++)
        coefficients[i] = krylov_get_scalar(krylov, FIRST_PROJECTION_SCALAR + i);
    const double norm = sqrt(creal(krylov_get_scalar(krylov, FIRST_METHOD_SCALAR + 1)));
    coefficients[count] = norm;
    if (norm > 0)
        krylov_combine(krylov, deflation->v[count], make_constant(1 / norm), nullptr, 0, NO_PRODUCTS);
}

static void restart_with_deflation(struct krylov *krylov, struct deflation *deflation)
{
    const double residual = krylov->state->residual;
    /* Ritz vectors are discarded if the pass lowered only the estimate. */
    bool is_deflated = krylov->deflation_count > 0 && deflation->h.columns > krylov->deflation_count &&
                       residual < MAX_DRIFT * deflation->initial_residual &&
                       find_ritz_vectors(krylov, deflation);
    const bool has_drifted = residual > MAX_DRIFT * deflation->estimate;
    is_deflated = is_deflated &&
                  (has_drifted ? shrink_without_estimate(deflation) : shrink_with_estimate(deflation)) &&
                  change_basis(krylov, deflation->v, &deflation->v_basis) &&
                  change_basis(krylov, deflation->z, &deflation->z_basis);
    deflation->initial_residual = residual;
    if (!is_deflated)
        deflation->h = (struct dense){.rows = 1};
    if (is_deflated && !has_drifted)
        return;
    krylov_begin(krylov, deflation->v[deflation->h.columns]);
    orthonormalize(krylov, deflation, deflation->h.columns, deflation->c);
}

static bool take_arnoldi_step(struct krylov *krylov, struct deflation *deflation)
{
    const int j = deflation->h.columns;
    krylov_precondition(krylov, deflation->v[j], deflation->z[j], deflation->v[j + 1]);
    orthonormalize(krylov, deflation, j + 1, deflation->h.column[j]);
    deflation->h.rows++;
    deflation->h.columns++;
    if (!dense_solve_least_squares(&deflation->h, deflation->c, deflation->y, deflation->residual,
                                   &deflation->work[0])) {
        krylov->broke_down = isfinite(cabs(deflation->h.column[j][j + 1]));
        if (!krylov->broke_down)
            krylov->state->stop_reason = SOLVER_NOT_FINITE;
        deflation->h.columns = 0;
        return false;
    }
    double norm2 = 0;
    for (int i = 0; i < deflation->h.rows; i++)
        norm2 += creal(deflation->residual[i] * conj(deflation->residual[i]));
    return krylov_count_iteration(krylov, comm_get_max(sqrt(norm2)));
}

int run_fgmres_dr_pass(struct krylov *krylov)
{
    const int size = krylov->restart_length;
    if (!krylov->deflation) {
        krylov->deflation = allocate_zeroed(1, sizeof *krylov->deflation, krylov->error);
        krylov->failed = !comm_reduce_status(krylov->deflation != nullptr, krylov->error);
        for (int j = 0; krylov->deflation && j <= size; j++) {
            krylov->deflation->v[j] = FIRST_VECTOR + j;
            krylov->deflation->z[j] = FIRST_VECTOR + size + 1 + j;
        }
    }
    struct deflation *deflation = krylov->deflation;
    if (!deflation || krylov->failed)
        return CORRECTION;
    restart_with_deflation(krylov, deflation);
    while (deflation->h.columns < size && take_arnoldi_step(krylov, deflation))
        continue;
    deflation->estimate = krylov->state->residual;
    struct term terms[MAX_RESTART];
    for (int j = 0; j < deflation->h.columns; j++)
        terms[j] = (struct term){deflation->z[j], make_constant(deflation->y[j])};
    krylov_combine(krylov, CORRECTION, make_constant(0), terms, deflation->h.columns, NO_PRODUCTS);
    return CORRECTION;
}
