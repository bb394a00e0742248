/* A case in words, as in "landau-or 16x16x16x16 su3 single". */
#ifndef HARNESS_RUNS_LABEL_H
#define HARNESS_RUNS_LABEL_H

#include "harness/support/json.h"
#include "variants/problem.h"

struct label {
    char text[256];
};

/* The members that name a case, as runs and records have them. */
json_t *problem_to_json(const struct problem *problem);

/* With --device all the first ends with the case's device. */
struct label format_case_label(const json_t *entry);
struct label format_plain_case_label(const json_t *entry);
struct label format_problem_label(const struct problem *problem);

#endif
