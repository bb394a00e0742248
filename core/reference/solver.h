/* The solvers' operations on the host, all in double precision. */
#ifndef CORE_REFERENCE_SOLVER_H
#define CORE_REFERENCE_SOLVER_H

#include "core/algorithms/solver.h"
#include "core/reference/wilson.h"

/* As solve_with_restarts. `solution` must be allocated. */
bool reference_solve(const struct wilson *wilson, const struct solver_settings *settings,
                     const struct field *source, const struct field *solution, struct solver_monitor monitor,
                     struct solver_state *state, struct error *error);

int64_t count_reference_solve_bytes(struct lattice lattice, const struct solver_settings *settings);

#endif
