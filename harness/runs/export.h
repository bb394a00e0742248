/* A run in the formats of other tools. */
#ifndef HARNESS_RUNS_EXPORT_H
#define HARNESS_RUNS_EXPORT_H

#include "harness/support/json.h"

#include <stdio.h>

/* A row, or a test, for each variant. */
void export_csv(FILE *out, const json_t *run);

/* Each of a suite run's `rejections`, which may be nullptr, is a failed test as well. */
void export_junit(FILE *out, const json_t *run, const json_t *rejections);

/* Google Benchmark's JSON: a row for each case's best, or for each of its samples. */
json_t *export_gbench(const json_t *run, bool repetitions);

/* The T4 results format of autotuners, version 1.0.0. */
json_t *export_t4(const json_t *run);

#endif
