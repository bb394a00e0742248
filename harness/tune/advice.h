/* Looks up a case's record for the `best` command. */
#ifndef HARNESS_TUNE_ADVICE_H
#define HARNESS_TUNE_ADVICE_H

#include "harness/tune/record.h"

/* The case's record, or with `nearest` that of the nearest lattice, and under `accuracy` the time and error
 * of each precision and compression that has been tuned. An untuned case has a `best` of null and makes
 * `error` CODE_INCONCLUSIVE. nullptr means a damaged record. */
json_t *look_up_record(const struct results *results, const struct space *space, bool nearest,
                       struct error *error);

#endif
