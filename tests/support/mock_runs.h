/* Mock runs with known times. */
#ifndef TESTS_SUPPORT_MOCK_RUNS_H
#define TESTS_SUPPORT_MOCK_RUNS_H

#include "harness/jobs/suite/definition.h"

/* A `bench` run with no cases, on a processor with 32 MiB of cache. */
json_t *make_mock_run(const char *host, const char *device);

/* Adds a case on extent^4 and returns it. Its best has eleven samples within 0.5% of `seconds`, and its
 * default takes twice as long. */
json_t *add_mock_case(json_t *run, const char *kernel, int extent, double seconds);

/* A valid suite result, in which every case runs at `rate` million sites per second, and its default at half
 * that. */
json_t *make_mock_suite(const char *host, const char *device, double rate);

/* Sets the value at `path`, such as "cases.0.best.seconds", to `json`, or removes it if `json` is nullptr. */
void edit_json(json_t *document, const char *path, const char *json);

/* Takes ownership of `document`. */
void save_json(json_t *document, const char *path);

#endif
