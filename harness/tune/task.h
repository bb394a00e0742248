/* What each command does with one case. */
#ifndef HARNESS_TUNE_TASK_H
#define HARNESS_TUNE_TASK_H

#include "harness/measure/variant_runner.h"
#include "harness/tune/record.h"

enum { ROUNDS_PER_CASE = 2 };

struct case_work {
    const struct request *request;
    const struct results *results;
    const struct space *allowed;
    struct variant_runner *runner;
    double case_deadline; /* when this case's share of the budget ends */
    int first_round;      /* of the device barrier; a case may use ROUNDS_PER_CASE */

    /* The task's results. */
    struct trial *best;
    const char *chosen_by;
    json_t *extra; /* further members of the case */
};

struct task {
    const char *name;
    enum depth depth;
    bool resumes; /* it keeps a journal in the results directory */
    bool (*run)(struct case_work *work, struct error *error);
};

extern const struct task tune_task;

#endif
