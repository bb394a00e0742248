/* Measures in one pass all that reading and writing need. The observables are those of
 * core/reference/observables.h, computed several times faster, and are independent of the thread count. */
#ifndef CORE_FILES_MEASURE_H
#define CORE_FILES_MEASURE_H

#include "core/files/gauge_file.h"
#include "core/reference/matrix.h"

/* Sets the plaquette, link trace and Polyakov loop of `file`. `slice_distance` receives the largest distance
 * from the group in each local time slice, which is infinite if a link is not finite. */
void measure_links(struct gauge_file *file, double slice_distance[MAX_EXTENT]);

/* The distance of `sign` times the link from SU(Nc): the norm of the errors in the orthonormality of the
 * first Nc - 1 rows, and of the difference between the last row and the one that they imply. */
double compute_group_distance(struct matrix link, int colors, double sign);

#endif
