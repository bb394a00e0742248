/* Pooling the runs of several processes. The samples of one process are correlated by its page placement and
 * background load, so in the pooled run each sample is the median of one process. */
#ifndef HARNESS_RUNS_MERGE_H
#define HARNESS_RUNS_MERGE_H

#include "harness/support/json.h"

/* `pool` starts as nullptr. The run's reference is taken. A timed case keeps only its best variant, and a
 * case that any process found wrong stays so. Fails if a case changes its device or variant. */
bool pool_add(json_t **pool, json_t *run, struct error *error);

#endif
