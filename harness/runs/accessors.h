/* Accessors for the members of a run. Results are borrowed from the run. */
#ifndef HARNESS_RUNS_ACCESSORS_H
#define HARNESS_RUNS_ACCESSORS_H

#include "harness/runs/label.h"
#include "harness/support/statistics.h"

/* The case's device, which with --device all is one of several. With no case, the first. */
json_t *get_case_device(const json_t *run, const json_t *entry);

/* Its best variant if that was verified, else nullptr. */
json_t *get_case_best(const json_t *entry);

/* The reason of its first wrong or failed variant, or nullptr if it has none. */
const char *get_case_fault(const json_t *entry);

/* Returns the cases by label. `duplicate`, if given, is set only if two cases have one label. */
json_t *index_cases_by_label(const json_t *run, struct label *duplicate);

/* Of one application of that variant, since an open axis changes the work. */
double get_variant_flops(const json_t *entry, const json_t *variant);

double get_case_volume(const json_t *entry);

static inline bool is_inspection(const json_t *run)
{
    return has_string(run, "command", "inspect");
}

/* 1 unless it ran under MPI. */
double get_run_ranks(const json_t *run);
const char *get_run_host(const json_t *run);

struct samples get_samples(const json_t *variant, const char *key);

double compute_sample_median(const json_t *variant);
/* The entry's `seconds` and `interval`. */
struct estimate get_time_estimate(const json_t *entry);

/* Allows for a tool that has rounded the JSON's numbers. */
bool is_nearly_equal(double a, double b);

/* Whether `seconds` is the median of the samples, as the program wrote it. */
bool is_time_consistent(const json_t *variant);

struct long_label {
    char text[512];
};

/* As in "layout=aosoa recon=12". */
struct long_label format_axes_label(const json_t *variant);

/* Equal for devices of one model, as in "AMD EPYC (cpu, 2 threads)". */
struct long_label format_model_label(const json_t *run, const json_t *device);

/* As in "unit" or "conf.200 (0123456789abcdef)". Empty if the run does not say. */
struct long_label get_links_label(const json_t *run);

/* Appends a line to `remarks`, unless it is a duplicate or the list is full. */
[[gnu::format(printf, 2, 3)]] void add_remark(json_t *remarks, const char *format, ...);

#endif
