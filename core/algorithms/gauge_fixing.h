/* Gauge fixing to a tolerance, over a table of operations. The operations keep a working copy of the links
 * and the transformation g that leads to it; g is the result. */
#ifndef CORE_ALGORITHMS_GAUGE_FIXING_H
#define CORE_ALGORITHMS_GAUGE_FIXING_H

#include "core/field.h"
#include "core/gauge_condition.h"

enum fix_method { METHOD_AUTO, METHOD_OR, METHOD_SA, METHOD_SR, METHOD_FOURIER };
enum fix_precision { FIX_SINGLE, FIX_DOUBLE, FIX_MIXED };
enum fix_criterion { CRITERION_MEAN, CRITERION_SITE };
enum fix_schedule { SCHEDULE_LINEAR, SCHEDULE_GEOMETRIC };

/* Enumerations are stored as int, so that one settings table can parse all members. */
struct fix_settings {
    int condition, method, precision, criterion;
    double theta;
    int max_sweeps; /* after any annealing */
    int reproject_every;
    double omega, probability;
    int schedule, anneal_steps, microcanonical;
    double start_temperature, end_temperature;
};

struct sweep_request {
    enum update_rule rule;
    double parameter;
    uint64_t seed;
    uint32_t first; /* the index of the first sweep, which is the random number counter */
    int count;
    const bool *needed_slices; /* NULL for all */
};

struct fix_operations {
    void *context;
    /* Sets the working links to the input transformed by g. */
    bool (*load)(void *context, bool in_double, const struct field *g, struct error *error);
    bool (*store)(void *context, struct field *g, struct error *error);
    bool (*sweep)(void *context, const struct sweep_request *request, struct error *error);
    bool (*reproject)(void *context, struct error *error);
    /* Computes the quality of each time slice. For Fourier acceleration it also stores the divergence d. */
    bool (*measure)(void *context, struct gauge_quality *slices, struct error *error);

    /* For Fourier acceleration. p is d over the lattice Laplacian, and s the direction of search. */
    bool (*precondition)(void *context, double *d_p, double *old_d_p, struct error *error);
    /* s = p + beta s, and d becomes the old d. */
    bool (*update_direction)(void *context, double beta, double *d_s, struct error *error);
    /* Transforms by exp(-length s), to first order. */
    bool (*step)(void *context, double length, struct error *error);
    bool (*compute_slope)(void *context, double *d_s, struct error *error);
};

enum fix_stop_reason { FIX_CONVERGED, FIX_STALLED, FIX_OUT_OF_SWEEPS, FIX_NOT_A_NUMBER, FIX_CANCELLED };

struct fix_state {
    enum fix_stop_reason stop_reason;
    int sweeps; /* including annealing; a conjugate gradient step counts as one */
    struct gauge_quality quality;
    double annealed; /* the completed fraction of the schedule; 1 without annealing */
};

/* Called at every measurement. Returning false cancels the run. */
struct fix_monitor {
    bool (*report)(void *context, const struct fix_state *state);
    void *context;
};

static inline bool fix_uses_precision(const struct fix_settings *settings, bool in_double)
{
    return settings->precision != (in_double ? FIX_SINGLE : FIX_DOUBLE);
}

/* The value that is compared with settings->theta. */
static inline double get_criterion_theta(const struct fix_settings *settings, struct gauge_quality quality)
{
    return settings->criterion == CRITERION_SITE ? quality.theta_site : quality.theta;
}

/* Updates g in place. Returns false only if an operation failed; `state` has the stop reason. */
bool fix_gauge(const struct fix_operations *operations, const struct fix_settings *settings, uint64_t seed,
               struct field *g, struct fix_monitor monitor, struct fix_state *state, struct error *error);

#endif
