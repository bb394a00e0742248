/* Trials of a case's variants: compiled in parallel, then verified and timed serially under the watchdog. */
#ifndef HARNESS_MEASURE_VARIANT_RUNNER_H
#define HARNESS_MEASURE_VARIANT_RUNNER_H

#include "core/text.h"
#include "harness/measure/trial.h"
#include "harness/request.h"
#include "harness/runs/label.h"

enum depth { DEPTH_COMPILE, DEPTH_VERIFY, DEPTH_TIME };

struct variant_runner {
    /* Set by the caller. */
    struct problem problem;
    struct fixture_inputs inputs;
    enum depth depth;
    struct method method;
    struct telemetry *telemetry; /* NULL unless it times */
    struct watchdog *watchdog;
    struct journal *journal;
    bool resuming; /* the journal is that of an earlier command */
    double timeout;
    double deadline; /* no variant is started after it */
    const struct observer *observer;
    double progress_from, progress_to; /* this runner's range of the progress bar */
    int expected;                      /* trials, for the estimate of progress */

    struct space space; /* every variant, whatever the user restricts */
    struct trial *trials;
    int done;
    bool hit_deadline;
    struct fixture fixture;
    bool fixture_is_open;
};

/* Close it after a failure too. */
bool runner_open(struct variant_runner *runner, struct error *error);
void runner_close(struct variant_runner *runner);

/* The variant must be one of the case's. */
struct trial *runner_get_trial(const struct variant_runner *runner, const struct variant *variant);

/* Runs the untried trials, until the deadline. A variant's failure is stored in its trial; false means that
 * the command cannot continue. */
bool runner_run(struct variant_runner *runner, struct trial *const *trials, int count,
                struct sampling_limits limits, struct error *error);

/* For timing verified variants again. */

/* Whether the deadline allows another step; if not, sets `hit_deadline`. */
bool runner_has_time(struct variant_runner *runner);
bool runner_open_fixture(struct variant_runner *runner, struct error *error);
void runner_report_progress(const struct variant_runner *runner);

/* Compiles and binds a verified variant within a step, unless `program` already holds it. */
void runner_load(struct variant_runner *runner, const struct trial *trial, struct program **program);

/* Adds one window's energy for the loaded variant. */
bool runner_measure_energy(struct variant_runner *runner, int repeats, struct samples *joules,
                           struct error *error);

/* Replaces a verified trial's samples, counters and energy. With a device barrier they are measured in round
 * `round`, while every device is under load. */
bool runner_retime(struct variant_runner *runner, struct trial *trial, struct sampling_limits limits,
                   int round, struct error *error);

#endif
