/* Runs a job on one gauge file, or on a series that a batch system may kill and start again. */
#ifndef HARNESS_JOBS_GAUGE_FILES_SERIES_H
#define HARNESS_JOBS_GAUGE_FILES_SERIES_H

#include "harness/cases.h"
#include "harness/jobs/gauge_files/outputs.h"
#include "harness/jobs/job.h"

struct series_item {
    struct gauge_file file; /* projected onto the group */
    struct problem problem; /* of the job's kernel */
    struct gauge_output output;
    double progress_from, progress_to; /* its share of the progress bar */
    json_t *entry;                     /* its result in the document */
};

struct gauge_series {
    /* The job sets these, and in `outputs` the members from `directory` on. */
    struct output_config outputs;
    bool is_output_optional;
    bool has_no_outputs;      /* every argument is an input */
    enum precision precision; /* in which --set is checked */
    double deadline;          /* files whose turn comes later fail */
    const char *success_key;  /* a boolean of each entry and of the series, as "converged" */
    const char *participle;   /* as in "2 of 3 files were not fixed" */
    /* Sets item->output.provenance.settings, calls check_existing_output and, unless that finds the output
     * done, computes and calls write_output. A failure is this file's, unless it sets `is_aborted`. */
    bool (*process)(void *context, struct series_item *item, struct error *error);
    void *context;
    json_t *settings; /* for the document; series_close releases them */
    bool is_aborted, is_cut_short;

    const struct job_input *input;
    struct cases cases;
};

/* Takes IN OUT, or IN... if there is an output directory. Close it after a failure too. */
[[nodiscard]] bool series_open(struct gauge_series *series, const struct job_input *input,
                               struct error *error);

/* Returns nullptr if the series was refused before any file was read. Otherwise `error` holds the worst
 * status among the files. */
[[nodiscard]] json_t *series_run(struct gauge_series *series, struct error *error);
void series_close(struct gauge_series *series);

#endif
