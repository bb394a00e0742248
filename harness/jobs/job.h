/* A job is a command that runs an algorithm on a device. Its directory defines one `struct job`, and list.c
 * names it. The command line, `cache fill` and `report` know nothing else about it. */
#ifndef HARNESS_JOBS_JOB_H
#define HARNESS_JOBS_JOB_H

#include "core/files/gauge_file.h"
#include "harness/request.h"
#include "harness/support/output_kind.h"
#include "harness/support/settings.h"

#include <stdio.h>

/* The options that fill a job_input's `request` and `writing`. Every job takes the device options, --results,
 * --grid and --json. */
enum shared_option {
    OPTION_LATTICE = 1 << 0,
    OPTION_FILE_LATTICE = 1 << 1, /* --lattice, for an input that does not state its extents */
    OPTION_GROUP = 1 << 2,
    OPTION_PRECISION = 1 << 3, /* a list, whose default is single */
    OPTION_GAUGE = 1 << 4,
    OPTION_LINKS = 1 << 5,
    OPTION_SEED = 1 << 6,
    OPTION_GAUGE_INPUT = 1 << 7,  /* --input-format and --ignore-checksum */
    OPTION_GAUGE_OUTPUT = 1 << 8, /* --format and --output-precision */
    OPTION_FORCE = 1 << 9,
    OPTION_OUTPUT = 1 << 10, /* the command line saves the document there */
    OPTION_BUDGET = 1 << 11,
    OPTION_SET = 1 << 12,
};

struct job_input {
    const struct job *job;
    char **arguments; /* the job may overwrite the array */
    int argument_count;
    const struct request *request;
    struct gauge_writing writing;
    const json_t *values; /* those given of the job's `settings` and `options` */
};

struct job_command {
    const char *name;
    const char *arguments;
    int min_arguments, max_arguments;
    const char *summary;
    const char *details; /* ends with examples */
    unsigned shared_options;
    /* Every rank calls it. `error` starts as CODE_SUCCESS and ends as the exit status; a failure may still
     * return a document. */
    json_t *(*run)(const struct job_input *input, struct error *error);
    void (*write_text)(FILE *out, const json_t *document);
};

struct job {
    const char *identifier; /* one word, for `cache fill` */
    struct job_command command;
    struct job_command best; /* shows the record of its tuning; all zero if it has none */
    /* Two tables, either of which may be nullptr. `settings` are what documents, records and provenance hold
     * under that name; `options` are the rest of the command line. */
    const struct setting *settings, *options;
    bool is_supervised; /* runs in a worker process, so that a crash leaves a message and an exit code */
    enum output_kind output_kind; /* with OPTION_OUTPUT */

    /* The kernel whose variant its other kernels follow. --set is checked against it. */
    const struct qm_kernel *kernel;
    /* Compiles what it would run on this case of `kernel`. */
    bool (*compile)(const struct request *request, const json_t *values, struct problem problem,
                    struct error *error);

    /* For `report`; both or neither. A result is a document or an entry of its `results`. add_plots calls
     * add_plot_section of curves.h. */
    bool (*is_result)(const json_t *result);
    void (*add_plots)(json_t *sections, json_t *results);
};

constexpr int MAX_JOBS = 32;

/* Ends with nullptr. */
extern const struct job *const job_list[];

#endif
