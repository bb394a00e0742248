#include "core/reference/algebra.h"

#include "core/reference/matrix.h"

void multiply_by_constant_field(struct field *c, const struct field *a, const struct field *b)
{
#pragma omp parallel for
    for (int64_t n = 0; n < lattice_volume(c->lattice); n++)
        for (int mu = 0; mu < c->per_site; mu++)
            matrix_store(c, n, mu, matrix_product(matrix_load(a, n, mu), matrix_load(b, 0, mu)));
}

void multiply_by_adjoint_field(struct field *c, const struct field *a, const struct field *b)
{
#pragma omp parallel for
    for (int64_t n = 0; n < lattice_volume(c->lattice); n++)
        matrix_store(c, n, 0, matrix_product(matrix_load(a, n, 0), matrix_adjoint(matrix_load(b, n, 0))));
}

void add_scaled_field(struct field *c, const struct field *a, double s, const struct field *b)
{
    const int64_t reals = count_field_reals(c);
#pragma omp parallel for
    for (int64_t i = 0; i < reals; i++)
        c->data[i] = a->data[i] + s * b->data[i];
}

void compute_adjoint_field(struct field *c, const struct field *a)
{
#pragma omp parallel for
    for (int64_t n = 0; n < lattice_volume(c->lattice); n++)
        matrix_store(c, n, 0, matrix_adjoint(matrix_load(a, n, 0)));
}

void compute_outer_product_field(struct field *c, const struct field *v, const struct field *w)
{
#pragma omp parallel for
    for (int64_t n = 0; n < lattice_volume(c->lattice); n++) {
        const double complex *left = (const double complex *)field_at(v, n, 0);
        const double complex *right = (const double complex *)field_at(w, n, 0);
        struct matrix product = {};
        for (int i = 0; i < c->colors; i++)
            for (int j = 0; j < c->colors; j++)
                product.e[i][j] = left[i] * conj(right[j]);
        matrix_store(c, n, 0, product);
    }
}
