/* The members of a launch and of a batch that follow from the plan alone. */
#ifndef VARIANTS_LAUNCH_ARGUMENTS_H
#define VARIANTS_LAUNCH_ARGUMENTS_H

#include "variants/space/plan.h"

struct launch make_empty_launch(const struct plan *plan, const struct qm_parameters *parameters,
                                unsigned step);
struct launch_batch make_empty_batch(const struct plan *plan, struct program *program);

/* Into an array of the precision's arithmetic type. */
void put_scalar(void *array, int64_t index, enum precision precision, double value);

#endif
