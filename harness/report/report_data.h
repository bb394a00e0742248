/* What a report is made from: documents, reduced to lists of flat rows.
 *
 * Every row has its `file`, and those from a run also
 *     host, device, model   the model is what makes devices alike, as in "AMD EPYC (cpu, 2 threads)"
 *     unit                  one device of one host
 *     time, started         as a number and as text
 * A timing has the metrics of its case's best, and a score those of a suite run. Either has a `label`, which
 * rows that measure the same thing share. */
#ifndef HARNESS_REPORT_REPORT_DATA_H
#define HARNESS_REPORT_REPORT_DATA_H

#include "harness/support/json.h"

enum { MAX_REPORT_FILES = 100000 };

/* {"runs", "timings", "scores", "job_results", "exchanges", "faults"}, of a run or of what a job or `halo`
 * printed. nullptr for any other document. */
json_t *extract_report_data(const json_t *document, const char *file, struct error *error);

/* Of all the files, oldest first. A directory stands for the JSON files in it. Each file that cannot be used
 * adds a message to `refused`. */
json_t *gather_report_data(const char *const *paths, int count, struct error *error);

/* The last row for each text of the member. To be released. */
json_t *get_latest_rows(const json_t *rows, const char *key);

#endif
