#include "core/reference/wilson.h"

#include "core/reference/paths.h"

#include <lapacke.h>

const double complex gamma_matrices[DIRECTIONS][SPINS][SPINS] = {
    {{0, 0, 0, -I}, {0, 0, -I, 0}, {0, I, 0, 0}, {I, 0, 0, 0}},
    {{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}},
    {{0, 0, -I, 0}, {0, 0, 0, I}, {I, 0, 0, 0}, {0, -I, 0, 0}},
    {{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}},
};

static double complex get_sigma_entry(int mu, int nu, int a, int b)
{
    double complex commutator = 0;
    for (int c = 0; c < SPINS; c++)
        commutator += gamma_matrices[mu][a][c] * gamma_matrices[nu][c][b] -
                      gamma_matrices[nu][a][c] * gamma_matrices[mu][c][b];
    return I / 2 * commutator;
}

static void add_to_spins(struct clover *clover, int a, int b, double complex weight, struct matrix m)
{
    for (int i = 0; i < MAX_COLORS; i++)
        for (int j = 0; j < MAX_COLORS; j++)
            clover->e[a / 2][a % 2 * MAX_COLORS + i][b % 2 * MAX_COLORS + j] += weight * m.e[i][j];
}

static struct clover compute_clover(const struct wilson *wilson, struct point n)
{
    if (wilson->clover)
        return clover_load(wilson->clover, n.index);
    struct clover clover = {};
    for (int a = 0; a < SPINS; a++)
        add_to_spins(&clover, a, a, 4 + wilson->mass, matrix_unit(MAX_COLORS));
    /* Exchanging mu and nu changes the sign of both factors, so each pair counts twice. */
    for (int mu = 0; mu < DIRECTIONS && wilson->csw != 0; mu++)
        for (int nu = 0; nu < mu; nu++) {
            const struct matrix q = average_clover_leaves(wilson->links, n, mu, nu);
            const struct matrix f = scale_matrix(0.5, matrix_add(q, -1, matrix_adjoint(q)));
            for (int a = 0; a < SPINS; a++)
                for (int b = a / 2 * 2; b < a / 2 * 2 + 2; b++)
                    add_to_spins(&clover, a, b, 2 * wilson->csw * I / 4 * get_sigma_entry(mu, nu, a, b), f);
        }
    return clover;
}

/* LAPACK inverts the transpose, which gives the transpose of the inverse. */
struct clover clover_invert(struct clover a)
{
    struct clover inverse = {};
    for (int half = 0; half < 2; half++) {
        lapack_int pivots[CHIRAL_SIZE];
        for (int i = 0; i < CHIRAL_SIZE; i++)
            inverse.e[half][i][i] = 1;
        if (LAPACKE_zgesv_work(LAPACK_COL_MAJOR, CHIRAL_SIZE, CHIRAL_SIZE, a.e[half][0], CHIRAL_SIZE, pivots,
                               inverse.e[half][0], CHIRAL_SIZE) != 0)
            inverse.e[half][0][0] = NAN;
    }
    return inverse;
}

struct spinor clover_apply(const struct clover *a, struct spinor psi)
{
    struct spinor product = {};
    for (int half = 0; half < 2; half++)
        for (int i = 0; i < CHIRAL_SIZE; i++)
            for (int j = 0; j < CHIRAL_SIZE; j++)
                product.e[2 * half + i / 3][i % 3] += a->e[half][i][j] * psi.e[2 * half + j / 3][j % 3];
    return product;
}

struct clover clover_load(const struct field *field, int64_t site)
{
    struct clover a;
    for (int half = 0; half < 2; half++) {
        const double *diagonal = field_at(field, site, half);
        const double *upper = diagonal + CHIRAL_SIZE;
        for (int i = 0; i < CHIRAL_SIZE; i++) {
            a.e[half][i][i] = diagonal[i];
            for (int j = i + 1; j < CHIRAL_SIZE; j++, upper += 2) {
                a.e[half][i][j] = upper[0] + I * upper[1];
                a.e[half][j][i] = conj(a.e[half][i][j]);
            }
        }
    }
    return a;
}

static void clover_store(const struct field *field, int64_t site, const struct clover *a)
{
    for (int half = 0; half < 2; half++) {
        double *diagonal = field_at(field, site, half);
        double *upper = diagonal + CHIRAL_SIZE;
        for (int i = 0; i < CHIRAL_SIZE; i++) {
            diagonal[i] = creal(a->e[half][i][i]);
            for (int j = i + 1; j < CHIRAL_SIZE; j++, upper += 2)
                memcpy(upper, &a->e[half][i][j], sizeof(double complex));
        }
    }
}

void compute_clover_field(const struct wilson *wilson, int inverted_parity, struct field *clover)
{
    field_exchange(wilson->links);
#pragma omp parallel for
    for (int64_t index = 0; index < lattice_volume(clover->lattice); index++) {
        const struct point n = lattice_point(clover->lattice, index);
        struct clover a = compute_clover(wilson, n);
        if (point_parity(n) == inverted_parity)
            a = clover_invert(a);
        clover_store(clover, index, &a);
    }
}

/* (1 - step gamma_mu) psi */
static struct spinor project_spinor(int mu, int step, struct spinor psi)
{
    struct spinor projected = psi;
    for (int a = 0; a < SPINS; a++)
        for (int b = 0; b < SPINS; b++)
            for (int i = 0; i < MAX_COLORS && gamma_matrices[mu][a][b] != 0; i++)
                projected.e[a][i] -= step * gamma_matrices[mu][a][b] * psi.e[b][i];
    return projected;
}

struct spinor apply_reference_hop(const struct field *links, const struct field *psi, struct point n,
                                  const struct lattice *block)
{
    const struct point global_n = get_global_point(links->lattice, n);
    struct spinor sum = {};
    for (int mu = 0; mu < DIRECTIONS; mu++)
        for (int step = -1; step <= 1; step += 2) {
            const struct point m = lattice_step(links->lattice, n, mu, step);
            const int neighbour_x = get_global_point(links->lattice, m).x[mu];
            if (block && neighbour_x / block->extent[mu] != global_n.x[mu] / block->extent[mu])
                continue;
            const bool wraps_in_time = mu == DIR_T && neighbour_x != global_n.x[mu] + step;
            const struct matrix u =
                step > 0 ? matrix_load(links, n.index, mu) : matrix_adjoint(matrix_load(links, m.index, mu));
            const struct spinor transported = spinor_rotate(u, spinor_load(psi, m.index));
            sum = spinor_add(sum, wraps_in_time ? -1 : 1, project_spinor(mu, step, transported));
        }
    return sum;
}

struct spinor apply_reference_dirac(const struct wilson *wilson, const struct field *psi, struct point n)
{
    const struct clover a = compute_clover(wilson, n);
    return spinor_add(clover_apply(&a, spinor_load(psi, n.index)), -0.5,
                      apply_reference_hop(wilson->links, psi, n, nullptr));
}

double compute_reference_norm(const struct field *psi)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int64_t k = 0; k < count_field_reals(psi); k++)
        sum += psi->data[k] * psi->data[k];
    return sqrt(comm_get_sum(sum));
}

double compute_residual_by_slice(const struct wilson *wilson, const struct field *b, const struct field *x,
                                 const struct field *residual, double *slices)
{
    const int64_t size = get_slice_volume(b->lattice);
    double total = 0;
    field_exchange(wilson->links);
    field_exchange(x);
    for (int t = 0; t < b->lattice.extent[DIR_T]; t++) {
        double sum = 0;
#pragma omp parallel for reduction(+ : sum)
        for (int64_t index = t * size; index < (t + 1) * size; index++) {
            const struct spinor r =
                spinor_add(spinor_load(b, index), -1,
                           apply_reference_dirac(wilson, x, lattice_point(b->lattice, index)));
            sum += creal(spinor_dot(r, r));
            if (residual)
                spinor_store(residual, index, r);
        }
        total += sum;
        if (slices)
            slices[b->lattice.origin[DIR_T] + t] += sum;
    }
    return sqrt(comm_get_sum(total));
}

double compute_reference_residual(const struct wilson *wilson, const struct field *b, const struct field *x,
                                  const struct field *residual)
{
    return compute_residual_by_slice(wilson, b, x, residual, nullptr);
}

void add_slice_norms(const struct field *psi, double *slices)
{
    const int64_t size = get_slice_volume(psi->lattice);
#pragma omp parallel for
    for (int t = 0; t < psi->lattice.extent[DIR_T]; t++)
        for (int64_t index = t * size; index < (t + 1) * size; index++)
            slices[psi->lattice.origin[DIR_T] + t] +=
                creal(spinor_dot(spinor_load(psi, index), spinor_load(psi, index)));
}
