/* Counter-based random numbers (Philox 4x32-10): a draw depends only on the seed and on what it is for, so
 * it is the same for any thread count, layout or device. */
#ifndef CORE_RANDOM_H
#define CORE_RANDOM_H

#include "core/common.h"

/* PURPOSE_FIELD + k fills the k-th field of a kernel; it stays last. */
enum purpose { PURPOSE_UPDATE, PURPOSE_TRANSFORMATION, PURPOSE_CONSTANTS, PURPOSE_FIELD };

struct draw {
    uint64_t seed;
    int64_t site; /* in natural order */
    uint32_t sweep;
    int purpose;   /* below 256 */
    int direction; /* below 256 */
    int subgroup;  /* below 256 */
    uint32_t attempt;
};

/* The counter is (low word of the site, high byte of the site | purpose << 8 | direction << 16 |
 * subgroup << 24, sweep, attempt), and the key is the seed. */
void draw_random_words(struct draw draw, uint32_t words[4]);

/* (the upper 23 bits of each word + 1/2) / 2^23, which either precision holds exactly. */
void draw_random_uniforms(struct draw draw, double uniforms[4]);

/* Four independent normal numbers of unit variance. */
void draw_random_normals(struct draw draw, double normals[4]);

#endif
