/* The regression gate: one run against another. */
#ifndef HARNESS_RUNS_COMPARE_H
#define HARNESS_RUNS_COMPARE_H

#include "harness/request.h"
#include "harness/support/escape.h"
#include "harness/support/json.h"

constexpr double DEFAULT_THRESHOLD = 0.05;
enum { DEFAULT_ROUNDS = 40 };

struct gate {
    double threshold; /* the smallest slowdown that fails, as a fraction */
    bool paired;      /* sample i of each run was taken in round i */
};

/* Returns nullptr for runs that contradict themselves. Otherwise `error` holds the comparison's status. */
json_t *compare_runs(const json_t *base, const json_t *new, struct gate gate, struct error *error);

/* Runs two shell commands in turn, each of which prints a run, until every case is clear, `rounds` are over
 * or the request's deadline has passed. */
json_t *compare_commands(const char *const commands[2], double threshold, int rounds,
                         const struct request *request, struct error *error);

/* Returns, as a string, the command that measures the case again with the variant that has these axes. */
json_t *format_reproducing_command(const json_t *run, const json_t *entry, json_t *axes);

/* MARKUP_XML gives JUnit. */
void comparison_write(FILE *out, enum markup markup, const json_t *comparison);

#endif
