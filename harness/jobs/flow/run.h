/* What `gauge flow` and `gauge smear` do with each file of a series. */
#ifndef HARNESS_JOBS_FLOW_RUN_H
#define HARNESS_JOBS_FLOW_RUN_H

#include "harness/jobs/job.h"

extern const struct setting flow_setting_table[], flow_option_table[];
extern const struct setting smear_setting_table[], smear_option_table[];

json_t *run_gauge_flow(const struct job_input *input, struct error *error);
json_t *run_gauge_smear(const struct job_input *input, struct error *error);

#endif
