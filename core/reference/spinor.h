/* Dirac spinors for the reference: four spins of three colours, in the chiral basis of docs/solving.md. */
#ifndef CORE_REFERENCE_SPINOR_H
#define CORE_REFERENCE_SPINOR_H

#include "core/reference/matrix.h"

enum { SPINS = 4, SPINOR_SIZE = SPINS * MAX_COLORS };

struct spinor {
    double complex e[SPINS][MAX_COLORS];
};

static inline struct spinor spinor_load(const struct field *field, int64_t site)
{
    struct spinor psi;
    memcpy(psi.e, field_at(field, site, 0), sizeof psi.e);
    return psi;
}

static inline void spinor_store(const struct field *field, int64_t site, struct spinor psi)
{
    memcpy(field_at(field, site, 0), psi.e, sizeof psi.e);
}

/* a + s b */
static inline struct spinor spinor_add(struct spinor a, double complex s, struct spinor b)
{
    for (int spin = 0; spin < SPINS; spin++)
        for (int i = 0; i < MAX_COLORS; i++)
            a.e[spin][i] += s * b.e[spin][i];
    return a;
}

static inline struct spinor spinor_scale(double complex s, struct spinor a)
{
    return spinor_add((struct spinor){}, s, a);
}

/* a^+ b */
static inline double complex spinor_dot(struct spinor a, struct spinor b)
{
    double complex sum = 0;
    for (int spin = 0; spin < SPINS; spin++)
        sum += compute_row_product(a.e[spin], b.e[spin]);
    return sum;
}

static inline struct spinor spinor_apply_gamma5(struct spinor psi)
{
    for (int spin = 2; spin < SPINS; spin++)
        for (int i = 0; i < MAX_COLORS; i++)
            psi.e[spin][i] = -psi.e[spin][i];
    return psi;
}

static inline struct spinor spinor_rotate(struct matrix u, struct spinor psi)
{
    struct spinor product;
    for (int spin = 0; spin < SPINS; spin++)
        for (int i = 0; i < MAX_COLORS; i++)
            product.e[spin][i] =
                u.e[i][0] * psi.e[spin][0] + u.e[i][1] * psi.e[spin][1] + u.e[i][2] * psi.e[spin][2];
    return product;
}

#endif
