/* SU(2) subgroups, for the reference. An element is held as a full matrix that is the identity outside rows
 * and columns i and j. */
#ifndef CORE_REFERENCE_SUBGROUP_H
#define CORE_REFERENCE_SUBGROUP_H

#include "core/reference/matrix.h"

#define VANISHING_NORM2 1e-10

struct subgroup {
    int colors, number, i, j;
};

static inline int count_subgroups(int colors)
{
    return colors * (colors - 1) / 2;
}

/* In the order (0, 1), (0, 2), (1, 2). */
static inline struct subgroup get_subgroup(int colors, int index)
{
    return (struct subgroup){colors, index, index / 2, MIN(index + 1, 2)};
}

/* ((a, b), (-b*, a*)), normalised; where it vanishes, Re a is taken as 1. */
static inline struct matrix make_subgroup_element(struct subgroup s, double complex a, double complex b)
{
    struct matrix g = matrix_unit(s.colors);
    if (creal(a * conj(a) + b * conj(b)) < VANISHING_NORM2)
        a = 1 + I * cimag(a);
    const double norm2 = creal(a * conj(a) + b * conj(b));
    g.e[s.i][s.i] = a / sqrt(norm2);
    g.e[s.i][s.j] = b / sqrt(norm2);
    g.e[s.j][s.i] = -conj(g.e[s.i][s.j]);
    g.e[s.j][s.j] = conj(g.e[s.i][s.i]);
    return g;
}

/* The 2 x 2 block of K enters Re tr[g K] only through this pair. */
static inline double complex project_to_subgroup_a(struct subgroup s, struct matrix k)
{
    return conj(k.e[s.i][s.i]) + k.e[s.j][s.j];
}

static inline double complex project_to_subgroup_b(struct subgroup s, struct matrix k)
{
    return conj(k.e[s.j][s.i]) - k.e[s.i][s.j];
}

/* The g that maximises Re tr[g K]. */
static inline struct matrix find_subgroup_maximum(struct subgroup s, struct matrix k)
{
    return make_subgroup_element(s, project_to_subgroup_a(s, k), project_to_subgroup_b(s, k));
}

#endif
