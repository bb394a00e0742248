/* Variants and their samples, as runs and records hold them. */
#ifndef HARNESS_RUNS_VARIANT_JSON_H
#define HARNESS_RUNS_VARIANT_JSON_H

#include "harness/support/json.h"
#include "harness/support/statistics.h"
#include "variants/problem.h"

json_t *values_to_json(const struct samples *samples);

/* The members of a variant's entry that follow from its samples and the cost model. */
json_t *samples_to_json(const struct samples *samples, double bytes, double flops);

json_t *axis_value_to_json(enum axis axis, int value);
struct axis_text axis_text_from_json(const json_t *value);

/* The axes that the case lists. */
json_t *variant_to_json(const struct problem *problem, const struct variant *variant);
bool variant_from_json(const struct problem *problem, const json_t *axes, struct variant *variant,
                       struct error *error);

/* For a variant's JSON. Such a failure may be the machine's, so a later command does not rely on it. */
bool is_compiler_failure(const json_t *variant);

/* The axes that the case lists, as in layout:aosoa,recon:12. */
void format_variant(const struct problem *problem, const struct variant *variant, char *text, size_t size);

#endif
