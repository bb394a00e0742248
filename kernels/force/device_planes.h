/* The corners of the plaquettes that contain a site and a direction mu. Dozens of staples share them, so a
 * CPU computes them once. A GPU has too few registers for the table, and computes each on demand. */
#ifndef KERNELS_FORCE_DEVICE_PLANES_H
#define KERNELS_FORCE_DEVICE_PLANES_H

#include "variants/device/dialect.h"

enum { HERE, AHEAD, BEHIND, ROW };

struct planes {
    site row[ROW]; /* along mu */
#ifdef BACKEND_CPU
    site sides[DIRECTIONS][ROW][2];
#endif
};

DEVICE void find_planes(struct planes *planes, site n, int mu)
{
    planes->row[HERE] = n;
    planes->row[AHEAD] = forward(n, mu);
    planes->row[BEHIND] = backward(n, mu);
#ifdef BACKEND_CPU
    FOR_EACH (a, DIRECTIONS)
        if (a != mu) {
            planes->sides[a][HERE][true] = forward(n, a);
            planes->sides[a][HERE][false] = backward(n, a);
            planes->sides[a][AHEAD][false] = backward(planes->row[AHEAD], a);
            planes->sides[a][BEHIND][true] = forward(planes->row[BEHIND], a);
        }
#endif
}

/* A step along a from a site of the row. None goes up from AHEAD or down from BEHIND. */
DEVICE site get_side_site(const struct planes *planes, int position, int a, bool up)
{
#ifdef BACKEND_CPU
    return planes->sides[a][position][up];
#else
    return up ? forward(planes->row[position], a) : backward(planes->row[position], a);
#endif
}

#endif
