/* JUnit XML, which CI services show as a list of tests. */
#ifndef HARNESS_RUNS_JUNIT_H
#define HARNESS_RUNS_JUNIT_H

#include "harness/support/json.h"

#include <stdio.h>

/* Each test has `classname`, `name` and perhaps `seconds` and `output`. One that did not pass has a
 * `message`, and a `kind`: failure, error or skipped. `notes` are strings. */
void junit_write(FILE *out, const char *name, const char *host, const json_t *tests, const json_t *notes);

#endif
