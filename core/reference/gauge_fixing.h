/* Gauge fixing by local updates, and its measures. docs/gauge-fixing.md has the definitions. */
#ifndef CORE_REFERENCE_GAUGE_FIXING_H
#define CORE_REFERENCE_GAUGE_FIXING_H

#include "core/gauge_condition.h"
#include "core/reference/sampling.h"

struct gauge_update {
    enum gauge_condition condition;
    enum update_rule rule;
    double parameter;
    uint64_t seed;
    uint32_t sweep;
};

/* The g(n) that the update gives one site. */
struct matrix compute_site_transformation(const struct field *links, struct point n,
                                          const struct gauge_update *update,
                                          struct borderline_decisions *decisions);

/* Even sites, then odd. The extents must be even. */
void apply_reference_gauge_sweep(struct field *links, const struct gauge_update *update);

/* U_mu(n) -> g(n) U_mu(n) g(n + mu)^+ */
void apply_gauge_transformation(struct field *links, const struct field *g);

/* For Coulomb gauge, theta is that of the worst slice. */
struct gauge_quality compute_gauge_quality(const struct field *links, enum gauge_condition condition);

#endif
