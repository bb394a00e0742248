/* Re-times the fastest variants of a kernel round-robin, so that performance drift biases all equally. */
#ifndef HARNESS_TUNE_RETIMING_H
#define HARNESS_TUNE_RETIMING_H

#include "harness/measure/variant_runner.h"

enum { MAX_BASELINES = 8 };

/* Times the fastest allowed trials, and the baselines, which need not be allowed. Their samples are replaced,
 * and those that cannot be told from the winner are marked as ties. If time runs out first, nothing changes.
 * `winner` is nullptr if no allowed variant was timed. */
bool retime_fastest(struct variant_runner *runner, const struct space *allowed,
                    struct trial *const *baselines, int baseline_count, struct trial **winner,
                    struct error *error);

/* Whether re-timing showed `a` to be slower than `b`, by more than TIGHT_SPREAD. */
bool is_clearly_slower(const struct trial *a, const struct trial *b);

#endif
