/* The Schwarz alternating procedure (Luescher, hep-lat/0310048). For each colour in turn, every block of that
 * colour solves D d = r on itself, roughly, and d is added to the solution. The block solver takes minimal
 * residual steps on the even sites' Schur complement A_ee - H_eo A_oo^-1 H_oe / 4. */
#ifndef CORE_REFERENCE_SAP_H
#define CORE_REFERENCE_SAP_H

#include "core/geometry/schwarz.h"
#include "core/reference/wilson.h"

enum { SAP_SCRATCH_SPINORS = 3 };

/* Gives the solution, from zero, and its image under D. `clover` holds A on even sites and its inverse on odd
 * ones. `scratch` has SAP_SCRATCH_SPINORS a site. */
void apply_reference_sap(const struct field *links, const struct field *clover, const struct schwarz *schwarz,
                         const struct field *source, const struct field *solution, const struct field *image,
                         const struct field *scratch);

/* One pass of the Schur complement over a site, with H confined to `block` if that is given. An odd site
 * takes A^-1 (y + H x / 2), and an even one A y - H x / 2. `y` may be NULL on odd sites. */
struct spinor apply_schur_pass(const struct field *links, const struct field *clover, const struct field *y,
                               const struct field *x, struct point n, const struct lattice *block);

#endif
