/* The text that the jobs' commands share. */
#ifndef HARNESS_JOBS_TEXT_H
#define HARNESS_JOBS_TEXT_H

#include "harness/support/table.h"

void write_device(FILE *out, const json_t *device);
void write_settings(FILE *out, const json_t *settings);

/* `tuning` may be nullptr. */
void write_tuning(FILE *out, const json_t *tuning);

/* `goal` follows the record's time, as in "to solution". */
void write_job_record(FILE *out, const json_t *record, const char *goal);

#endif
