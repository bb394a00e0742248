/* The variant and the recorded settings that an algorithm runs with. */
#ifndef HARNESS_TUNE_SELECTION_H
#define HARNESS_TUNE_SELECTION_H

#include "harness/request.h"
#include "harness/tune/results.h"

/* The case's recorded best, else its default. `record`, if given, receives the record to be released, or
 * nullptr. */
bool get_recorded_or_default(const struct request *request, const struct problem *problem,
                             struct variant *variant, json_t **record, struct error *error);

/* That variant, changed as little as the request's restriction allows. If
 * `requested_variant` is given, it replaces the record. */
bool choose_variant(const struct request *request, const struct problem *problem,
                    const struct variant *requested_variant, struct variant *variant, struct error *error);

/* Returns the job's record, JSON null if there is none, or nullptr after a failure. */
[[nodiscard]] json_t *load_job_record(const struct request *request, const struct job_key *key,
                                      struct error *error);

/* For a `best` command: the same, but a missing record is CODE_INCONCLUSIVE. `parameters` are those in the
 * key's name, and `command` is the one that tunes. */
[[nodiscard]] json_t *require_job_record(const struct request *request, const struct job_key *key,
                                         const char *parameters, const char *command, struct error *error);

#endif
