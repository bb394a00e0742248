/* Small sets of variants that still exercise every value, or every pair of values, of a space. */
#ifndef VARIANTS_SPACE_COVERING_ARRAY_H
#define VARIANTS_SPACE_COVERING_ARRAY_H

#include "variants/space/search_space.h"

enum coverage {
    COVER_DEFAULT, /* the default variant alone */
    COVER_VALUES,  /* each value of each axis */
    COVER_PAIRS,   /* each pair of values of two axes that some variant has */
    COVER_PRIMARY, /* those pairs, and every combination of layout, recon, threads_per_site and load */
    COVER_ALL,
};

/* Writes up to `space->count` variant indices to `chosen`, the default first, and returns their count. */
int space_cover(const struct space *space, enum coverage coverage, int *chosen);

#endif
