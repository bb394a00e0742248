/* Reading the program's JSON in tests. */
#ifndef TESTS_SUPPORT_RUNS_H
#define TESTS_SUPPORT_RUNS_H

#include "tests/support/support.h"

#include "harness/support/json.h"

/* A path is keys and indices with dots between, as in "cases.0.best.seconds". Each fails the test where there
 * is no such value. */
const json_t *require_value(const json_t *document, const char *path);
const char *require_string(const json_t *document, const char *path);
double require_number(const json_t *document, const char *path);
bool require_boolean(const json_t *document, const char *path);
int require_length(const json_t *document, const char *path);

/* Fails unless `run` is complete and has `cases` cases, whose variants all have `status`. */
void assert_every_variant(const json_t *run, int cases, const char *status);

/* Returns the number of built-in kernels. */
int count_kernels(void);

/* is_full_test is true under `make test-full`. require_full_test skips the test otherwise. */
bool is_full_test();
void require_full_test();

/* Values of --cover. Main coverage is "values", or "mission" in the full test. Reduced coverage is "default",
 * or "values" in the full test. */
const char *get_main_coverage();
const char *get_reduced_coverage();

/* The command, given --json or not, must exit with `code` and one line that holds `cause`. */
void assert_command_rejected(int code, const char *command, const char *cause);

/* Returns the number of paths that match the shell pattern. */
int count_files(const char *pattern);

/* Skips the test unless the opencl backend has a device. */
void require_opencl(void);

#endif
