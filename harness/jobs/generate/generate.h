/* A Markov chain of quenched configurations under the Wilson action. */
#ifndef HARNESS_JOBS_GENERATE_GENERATE_H
#define HARNESS_JOBS_GENERATE_GENERATE_H

#include "harness/request.h"
#include "harness/support/json.h"

struct chain_settings {
    double beta;
    int sweeps;
    int overrelaxations; /* after each heatbath update */
    uint64_t seed;
};

/* Advances `links`, which end on the group in double precision. Returns the members that describe the run,
 * with the plaquette after each sweep. */
json_t *advance_chain(const struct request *request, const struct problem *problem,
                      const struct chain_settings *settings, struct field *links, struct error *error);

/* Only compiles what that would run. It is the job's `compile`. */
bool compile_chain(const struct request *request, const json_t *values, struct problem problem,
                   struct error *error);

#endif
