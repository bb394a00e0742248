/* What the force's host code and device code agree on: its scalars, its paths, and what a launch's step
 * means. */
#ifndef KERNELS_FORCE_DEVICE_STEPS_H
#define KERNELS_FORCE_DEVICE_STEPS_H

#include "variants/device/base.h"

/* The vectors come this many at a time, and their residues are the first scalars. */
enum { BATCH_TERMS = 8 };

/* The scalar BATCH_TERMS + kind is the coefficient of a path's product of U, which holds the staggered phase
 * of the area that it encloses. The phase of the straight path goes with the outer products. */
enum { ONE_LINK, NAIK, THREE_STAPLE, FIVE_STAPLE, SEVEN_STAPLE, LEPAGE, PATH_KINDS };

/* A step is an operation and its operand. Every strategy has the first two operations, and numbers its others
 * from COMMON_OPERATIONS. */
enum { SET_OUTER_PRODUCTS, ADD_OUTER_PRODUCTS, COMMON_OPERATIONS };
enum { OPERATION_BITS = 4 };

/* The operand is the direction mu. */
enum { STAPLES_BEGIN = COMMON_OPERATIONS, STAPLES_INNER, STAPLES_MIDDLE, STAPLES_OUTER };
enum { WALK_PATHS = COMMON_OPERATIONS };
/* Of an outer product; of a move; of a move; of a move and, above it, a kind of path. */
enum { COPY_ADJOINT = COMMON_OPERATIONS, MULTIPLY_LEFT, MULTIPLY_RIGHT, ADD_TO_MOMENTA };

DEVICE unsigned make_step(int operation, int operand)
{
    return (unsigned)(operation | operand << OPERATION_BITS);
}

/* The outer products over one hop are elements 0 to 3 of their field, and those over three are 4 to 7. */
enum { OUTER_PRODUCTS = 8 };

/* A move is a direction, plus BACK against it. */
enum { BACK = 4, MOVE_BITS = 3, PATHS_PER_DIRECTION = 86, PATHS = 4 * PATHS_PER_DIRECTION };

struct path {
    int kind, length;
    int outer_product; /* that closes it */
    unsigned moves;    /* the first in the lowest bits */
};

DEVICE int get_path_move(struct path path, int position)
{
    return (int)(path.moves >> (MOVE_BITS * position) & 7);
}

DEVICE struct path make_straight_path(int mu, int kind)
{
    const struct path link = {ONE_LINK, 1, mu, (unsigned)mu};
    const struct path naik = {NAIK, 3, mu + 4, (unsigned)mu * 0111};
    return kind == NAIK ? naik : link;
}

/* a, the path, -a */
DEVICE struct path add_staple_sides(struct path path, int a, int kind)
{
    path.moves =
        (unsigned)a | path.moves << MOVE_BITS | (unsigned)(a ^ BACK) << (MOVE_BITS * (path.length + 1));
    path.length += 2;
    path.kind = kind;
    return path;
}

/* The k-th direction after mu, for k from 0 to 2 or beyond, where it starts again. */
DEVICE int get_transverse_direction(int mu, int k)
{
    return (mu + 1 + k % 3) & 3;
}

/* A direction has one link, Naik's path, and then 6 staples of three, 6 of Lepage, 24 of five and 48 of
 * seven. */
DEVICE struct path get_path(int index)
{
    const int mu = index / PATHS_PER_DIRECTION;
    const int number = index % PATHS_PER_DIRECTION;
    if (number <= NAIK)
        return make_straight_path(mu, number);
    const int k = number - 2;
    const int a = get_transverse_direction(mu, k) | (k / 3 % 2) * BACK;
    const struct path three = add_staple_sides(make_straight_path(mu, ONE_LINK), a, THREE_STAPLE);
    if (k < 12)
        return k < 6 ? three : add_staple_sides(three, a, LEPAGE);
    const int permutation = k / 6 % 2;
    const struct path five = add_staple_sides(
        three, get_transverse_direction(mu, k + 1 + permutation) | (k / 12 % 2) * BACK, FIVE_STAPLE);
    return k < 36
               ? five
               : add_staple_sides(five, get_transverse_direction(mu, k + 2 - permutation) | (k >= 60) * BACK,
                                  SEVEN_STAPLE);
}

#endif
