/* Updates of one link under the Wilson action, S = beta sum (1 - Re tr P / Nc), by Cabibbo and Marinari's
 * method. */
#ifndef CORE_REFERENCE_HEATBATH_H
#define CORE_REFERENCE_HEATBATH_H

#include "core/reference/sampling.h"

/* `draw` gives the seed and the sweep. */
struct matrix sample_heatbath_link(const struct field *links, struct point n, int mu, double beta,
                                   struct draw draw, struct borderline_decisions *decisions);

/* Leaves the action as it is. */
struct matrix compute_overrelaxed_link(const struct field *links, struct point n, int mu);

#endif
