/* The variants of a case. */
#ifndef VARIANTS_SPACE_SEARCH_SPACE_H
#define VARIANTS_SPACE_SEARCH_SPACE_H

#include "variants/problem.h"

struct space {
    struct problem problem;
    struct axis_values offered[AXES]; /* empty where the axis means nothing for this kernel and backend */
    struct variant *variants;
    int count;
};

/* The values that the kernel has on this device. Only the blocks depend on the lattice. */
struct axis_values get_offered_values(const struct problem *problem, enum axis axis);

/* Fails if the kernel lacks either. */
bool check_group_and_precision(const struct problem *problem, struct error *error);

/* Fails, with the cause, if the kernel cannot run on the lattice or the restriction leaves no variant.
 * Restrictions on axes that the case does not list are ignored. `restriction` may be NULL. */
bool space_make(struct space *space, const struct problem *problem, const struct restriction *restriction,
                struct error *error);
void space_free(struct space *space);

/* Its index, or -1. */
int space_find(const struct space *space, const struct variant *variant);

/* The index of the variant nearest to `requested` that equals it on the bit set `fixed_axes`, or -1. */
int space_find_nearest(const struct space *space, const struct variant *requested, unsigned fixed_axes);

/* The variant to use untuned. */
int space_find_default(const struct space *space);

/* The code as it would be ported with no change: aos, whole matrices, scalar, one thread a site. */
struct variant make_plain_variant(const struct problem *problem);

/* The flops of an application of that variant. Only the open axes change them. */
double compute_problem_flops(const struct problem *problem);

#endif
