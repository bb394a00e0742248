#include "variants/launch/arguments.h"

#include <string.h>

void put_scalar(void *array, int64_t index, enum precision precision, double value)
{
    if (precision != PRECISION_DOUBLE)
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

struct launch make_empty_launch(const struct plan *plan, const struct qm_parameters *parameters,
                                unsigned step)
{
    const enum precision precision = plan->problem.precision;
    struct launch launch = {
        .arguments.counters = {step,
                               parameters->sweep,
                               {(unsigned)parameters->seed, (unsigned)(parameters->seed >> 32)}},
    };
    for (int mu = 0; mu < DIRECTIONS; mu++)
        launch.arguments.counters.origin[mu] = (unsigned)plan->local_lattice.origin[mu];
    double scalars[MAX_SCALARS];
    memcpy(scalars, parameters->scalars, sizeof scalars);
    if (get_hooks(plan->problem.kernel)->set_scalars)
        plan->problem.kernel->hooks->set_scalars(&plan->variant, scalars);
    for (int i = 0; i < MAX_SCALARS; i++)
        put_scalar(launch.arguments.doubles, i, precision, scalars[i]);
    return launch;
}

struct launch_batch make_empty_batch(const struct plan *plan, struct program *program)
{
    return (struct launch_batch){
        .program = program,
        .grid = plan->grid,
        .repeats = 1,
        .argument_bytes =
            sizeof(struct counters) + MAX_SCALARS * (size_t)get_precision_bytes(plan->problem.precision),
    };
}
