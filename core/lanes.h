/* Four matrices at once, one in each lane of a vector. */
#ifndef CORE_LANES_H
#define CORE_LANES_H

#include "core/field.h"
#include "core/vector_code.h"

#include <string.h>

enum { LANES = 4 };

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));
typedef lanes unaligned_lanes __attribute__((aligned(sizeof(double)), may_alias));
typedef int64_t lane_mask __attribute__((vector_size(sizeof(lanes))));

struct numbers {
    lanes re, im;
};

struct matrices {
    struct numbers e[MAX_COLORS][MAX_COLORS];
};

/* Lanes 0 to 3 are those of a, and 4 to 7 those of b. */
#define SHUFFLE_LANES(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)

/* Transposes two complex numbers of each link at a time. Of an odd count, one is taken twice. */
INLINED void gather(struct matrices *u, const double *const link[LANES], int rows, int colors)
{
#pragma GCC unroll 5
    for (int next = 0; next < rows * colors; next += 2) {
        const int k = MIN(next, rows * colors - 2);
        lanes pairs[LANES];
        for (int lane = 0; lane < LANES; lane++)
            pairs[lane] = *(const unaligned_lanes *)(link[lane] + 2 * (size_t)k);
        const lanes first[] = {SHUFFLE_LANES(pairs[0], pairs[2], 0, 1, 4, 5),
                               SHUFFLE_LANES(pairs[1], pairs[3], 0, 1, 4, 5)};
        const lanes second[] = {SHUFFLE_LANES(pairs[0], pairs[2], 2, 3, 6, 7),
                                SHUFFLE_LANES(pairs[1], pairs[3], 2, 3, 6, 7)};
        for (int i = 0; i < 2; i++) {
            const lanes *mixed = i ? second : first;
            struct numbers *z = &u->e[(k + i) / colors][(k + i) % colors];
            z->re = SHUFFLE_LANES(mixed[0], mixed[1], 0, 4, 2, 6);
            z->im = SHUFFLE_LANES(mixed[0], mixed[1], 1, 5, 3, 7);
        }
    }
}

INLINED struct numbers times(const struct numbers *a, const struct numbers *b)
{
    return (struct numbers){a->re * b->re - a->im * b->im, a->re * b->im + a->im * b->re};
}

/* Element j of the last row of a group element, from the other rows, and conjugated. */
INLINED struct numbers compute_cofactor(const struct matrices *u, int j, int colors)
{
    if (colors == 2)
        return j ? u->e[0][0] : (struct numbers){-u->e[0][1].re, -u->e[0][1].im};
    const struct numbers a = times(&u->e[0][(j + 1) % 3], &u->e[1][(j + 2) % 3]);
    const struct numbers b = times(&u->e[0][(j + 2) % 3], &u->e[1][(j + 1) % 3]);
    return (struct numbers){a.re - b.re, a.im - b.im};
}

/* a b^* */
INLINED struct numbers multiply_conjugate(const struct numbers *a, const struct numbers *b)
{
    return (struct numbers){a->re * b->re + a->im * b->im, a->im * b->re - a->re * b->im};
}

/* The squared distance from the group: of the leading rows from orthonormal, and of the last from their
 * implied row. */
INLINED void compute_group_distance2(lanes *sum, const struct matrices *u, int colors)
{
    *sum = (lanes){0};
    for (int i = 0; i < colors - 1; i++)
        for (int k = 0; k <= i; k++) {
            struct numbers error = {(lanes){0} - (i == k), {0}};
            for (int j = 0; j < colors; j++) {
                const struct numbers term = multiply_conjugate(&u->e[i][j], &u->e[k][j]);
                error.re += term.re;
                if (i != k)
                    error.im += term.im;
            }
            *sum += multiply_conjugate(&error, &error).re;
        }
    for (int j = 0; j < colors; j++) {
        const struct numbers implied = compute_cofactor(u, j, colors);
        const struct numbers error = {u->e[colors - 1][j].re - implied.re,
                                      u->e[colors - 1][j].im + implied.im};
        *sum += multiply_conjugate(&error, &error).re;
    }
}

#endif
