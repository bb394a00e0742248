/* Solving D x = b for fields in memory, verified by the reference. */
#ifndef HARNESS_JOBS_SOLVE_SOLVE_H
#define HARNESS_JOBS_SOLVE_SOLVE_H

#include "harness/jobs/solve/config.h"
#include "kernels/wilson/solver.h"

constexpr double DEFAULT_SOLVE_TOLERANCE = 1e-10;
enum { DEFAULT_SOLVE_ITERATIONS = 20000 };

/* What is solved, and where. */
struct solve_task {
    const struct request *request;
    struct problem base_problem; /* its kernel and precision are not used */
    const struct field *links;   /* on the group */
    double mass, csw, tolerance;
    int max_iterations;
    bool on_reference;  /* and not on the device */
    bool many_sources;  /* the reference then keeps its clover term */
    bool point_sources; /* for a correlator */
};

static inline double kappa_from_mass(double mass)
{
    return 1 / (2 * mass + 8);
}

static inline double mass_from_kappa(double kappa)
{
    return 1 / (2 * kappa) - 4;
}

/* An operator that is ready for any number of sources. It must not move. */
struct solve_context {
    struct solve_task task;
    struct solve_config config;
    bool may_fall_back; /* to a more robust solver, if this one fails */
    /* A solve is abandoned at this time, or after this many seconds. */
    double deadline, timeout;
    double refinement_tolerance; /* of the running refinement; else 0 */
    struct wilson_solver solver;
    struct field clover;
    int64_t memory_bytes, vector_bytes;
    double compile_seconds, setup_seconds;
};

/* The sum over one or more solves, from all zero. */
struct solve_result {
    enum solver_stop_reason stop_reason; /* of the first that did not converge */
    int iterations, restarts;
    double true_residual; /* the worst, by the reference */
    double seconds, check_seconds;
    double phase_seconds[SOLVER_PHASES];
    bool fell_back;
    json_t *history, *ritz; /* of the first solve by the last solver */
};

/* Reports the memory requirement to the request's observer before it allocates. Close it after a failure
 * too. */
bool solve_open(struct solve_context *context, const struct solve_task *task,
                const struct solve_config *config, struct error *error);
void solve_close(struct solve_context *context);

/* `solution` has its data already. Not converging is no failure: `result` tells. */
bool solve_run(struct solve_context *context, const struct field *source, struct field *solution,
               struct solve_result *result, struct error *error);

/* One more solve on a device, which is neither read back nor checked. `result` gets the solver's stop reason.
 */
bool solve_repeat(struct solve_context *context, const struct field *source, struct solve_result *result,
                  struct error *error);

/* If not, the error gives the cause. */
bool solve_has_converged(const struct solve_context *context, const struct solve_result *result,
                         struct error *error);

json_t *solve_to_json(const struct solve_context *context, const struct solve_result *result);
void solve_result_free(struct solve_result *result);

/* The normally distributed source that a seed gives. */
void fill_random_source(struct field *source, uint64_t seed);

#endif
