/* The Wilson-clover system on a device.
 *
 * The solution, the source and the operator that gives the true residual are in double precision. The inner
 * system has the inner precision: the whole lattice with SAP for a flexible method, and otherwise the even
 * sites' Schur complement, times gamma_5 for CG. A staging field that is stored as on the host carries data
 * between the two. */
#ifndef KERNELS_WILSON_SOLVER_H
#define KERNELS_WILSON_SOLVER_H

#include "core/algorithms/solver.h"
#include "core/reference/wilson.h"
#include "kernels/blas/blas.h"

enum solver_phase {
    PHASE_SAP,
    PHASE_OPERATOR,
    PHASE_DOUBLE_OPERATOR,
    PHASE_LINEAR_ALGEBRA,
    PHASE_CLOVER,
    SOLVER_PHASES
};

/* It must not move once it is defined. */
struct wilson_solver {
    enum solver_method method;
    struct restriction restriction;
    struct pipeline pipeline;
    struct blas_space space;
    double scale; /* of the inner right-hand side */
    double seconds[SOLVER_PHASES];
};

/* The kernel whose variants a method's inner stages follow. */
const struct qm_kernel *get_solver_kernel(enum solver_method method);

/* `problem` has the inner precision; `settings->schwarz` is the variant's. Close it after a failure too. */
[[nodiscard]] bool wilson_solver_define(struct wilson_solver *solver, struct problem problem,
                                        const struct variant *variant, const struct solver_settings *settings,
                                        struct error *error);

/* Device memory: the peak while loading, the total afterwards, and the Krylov vectors' share of that. */
int64_t count_solver_loading_bytes(const struct wilson_solver *solver);
int64_t count_solver_bytes(const struct wilson_solver *solver);
int64_t count_solver_vector_bytes(const struct wilson_solver *solver);

/* Once the pipeline is compiled. Copies the links, and builds and inverts the clover term. */
[[nodiscard]] bool wilson_solver_load(struct wilson_solver *solver, const struct wilson *wilson,
                                      struct error *error);

/* Sets the solution to zero as well. */
[[nodiscard]] bool wilson_solver_set_source(struct wilson_solver *solver, const struct field *source,
                                            struct error *error);

/* As solve_with_restarts. `settings` may differ from those of wilson_solver_define only in the limits. It
 * adds to `seconds`, and waits. */
[[nodiscard]] bool wilson_solver_run(struct wilson_solver *solver, const struct solver_settings *settings,
                                     struct solver_monitor monitor, struct solver_state *state,
                                     struct error *error);

[[nodiscard]] bool wilson_solver_read_solution(const struct wilson_solver *solver, struct field *solution,
                                               struct error *error);
void wilson_solver_close(struct wilson_solver *solver);

#endif
