/* Solves D x = b with restarts in double precision. Each pass of a Krylov method solves an inner system for a
 * correction, possibly in lower precision, and the residual b - D x is then recomputed. */
#ifndef CORE_ALGORITHMS_SOLVER_H
#define CORE_ALGORITHMS_SOLVER_H

#include "core/algorithms/krylov.h"
#include "core/geometry/schwarz.h"

enum solver_method : int { SOLVER_CG, SOLVER_BICGSTAB, SOLVER_SAP_GCR, SOLVER_SAP_FGMRES_DR, SOLVER_METHODS };

struct solver_settings {
    enum solver_method method;
    struct schwarz schwarz; /* for the caller's preconditioner */
    int restart;            /* vectors before a flexible method restarts */
    int kept;               /* vectors that FGMRES-DR keeps at a restart */
    double epsilon;         /* of the vectors' storage */
    double tolerance;
    int max_iterations;
    bool has_fallback; /* a fallback solver follows, so the stall limit is lower */
};

/* Whether the method takes a preconditioner, which may differ from one application to the next. */
bool is_flexible_method(enum solver_method method);

int count_solver_vectors(const struct solver_settings *settings);

/* x starts at zero. Returns false only if an operation failed; `state` tells how the solve ended. */
[[nodiscard]] bool solve_with_restarts(const struct outer_system *outer, const struct linear_system *inner,
                                       const struct solver_settings *settings, struct solver_monitor monitor,
                                       struct solver_state *state, struct error *error);

#endif
