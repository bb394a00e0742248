/* Matrix operations on whole fields, element by element. */
#ifndef CORE_REFERENCE_ALGEBRA_H
#define CORE_REFERENCE_ALGEBRA_H

#include "core/field.h"

/* c_mu(n) = a_mu(n) b_mu(0) */
void multiply_by_constant_field(struct field *c, const struct field *a, const struct field *b);

/* c = a b^+ */
void multiply_by_adjoint_field(struct field *c, const struct field *a, const struct field *b);

/* c = a + s b */
void add_scaled_field(struct field *c, const struct field *a, double s, const struct field *b);

/* c = a^+ */
void compute_adjoint_field(struct field *c, const struct field *a);

/* c = v w^+ */
void compute_outer_product_field(struct field *c, const struct field *v, const struct field *w);

#endif
