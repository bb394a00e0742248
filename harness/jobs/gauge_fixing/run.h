/* Gauge fixing from files to files. */
#ifndef HARNESS_JOBS_GAUGE_FIXING_RUN_H
#define HARNESS_JOBS_GAUGE_FIXING_RUN_H

#include "harness/jobs/gauge_files/provenance.h"
#include "harness/jobs/job.h"

extern const struct setting fix_option_table[];
extern const struct provenance_format fix_provenance_format;

json_t *run_gauge_fix(const struct job_input *input, struct error *error);

#endif
