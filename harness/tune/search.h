/* Choosing which variants to try. `allowed` is the subset of the runner's space that the user permits. */
#ifndef HARNESS_TUNE_SEARCH_H
#define HARNESS_TUNE_SEARCH_H

#include "harness/measure/variant_runner.h"

/* The allowed trial with the least time, or energy if that is the objective, or nullptr. */
struct trial *find_fastest_trial(const struct variant_runner *runner, const struct space *allowed);

/* Tries a covering set, or every variant. */
bool search_cover(struct variant_runner *runner, const struct space *allowed, enum coverage coverage,
                  struct sampling_limits sampling_limits, struct error *error);

/* From the fastest trial so far, changes one axis at a time until no change helps. */
bool search_descend(struct variant_runner *runner, const struct space *allowed, struct error *error);

#endif
