/* The order in which CPU threads visit outer sites. */
#ifndef VARIANTS_BACKENDS_CPU_SCHEDULE_H
#define VARIANTS_BACKENDS_CPU_SCHEDULE_H

#include "variants/backend.h"

/* Runs the batch on the pinned threads. Its time is from the first thread's start to the last one's end. */
bool cpu_submit(const struct device *device, const struct launch_batch *batch, struct error *error);

#endif
