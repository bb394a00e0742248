/* Best records. Each case has a directory, named also for the device, compiler and source. A search adds its
 * own record there and removes only those that it has timed itself against; of several, the fastest counts.
 * So two searches at once need no lock, and records from several machines merge by copying directories. */
#ifndef HARNESS_TUNE_RECORD_H
#define HARNESS_TUNE_RECORD_H

#include "harness/support/statistics.h"
#include "harness/tune/results.h"

enum { MAX_RECORDS = 6 };

struct record {
    json_t *document;
    struct variant variant;
    char path[PATH_MAX];
};

/* Fastest first. */
struct records {
    int count;
    struct record record[MAX_RECORDS + 1]; /* the last is used only during an insertion */
};

/* Identifies what a time depends on besides the case: device, driver, compiler, flags and kernel source. */
bool compute_environment_digest(const struct problem *problem, struct digest *digest, struct error *error);

/* Each record is checked against the case's space, and a damaged one is an error. `records` must be zeroed,
 * and freed after a failure too. */
bool records_load(const struct results *results, const struct space *space, struct records *records,
                  struct error *error);

/* The same, but a damaged record is renamed, with a notice. */
bool records_load_for_search(const struct results *results, const struct space *space,
                             const struct observer *observer, struct records *records, struct error *error);

/* The records of the tuned lattice nearest in volume whose best variant this case has too. */
bool records_load_nearest(const struct results *results, const struct space *space, struct records *records,
                          struct error *error);
void records_free(struct records *records);

/* The record that bench, the algorithms and the library use, or nullptr for the default variant: the winner
 * of a restricted search does not displace a default that was faster. */
const struct record *get_effective_record(const struct records *records);

/* A record, or the default that a restricted search competes with. */
struct baseline {
    bool has_failed;             /* at run time; a compiler failure may be transient and does not count */
    const struct samples *costs; /* nullptr unless it was re-timed in the same rounds as the winner */
    bool is_from_wider_search;   /* or from a longer one */
};

/* A baseline that has failed is replaced by any winner. Otherwise the winner must have been re-timed beside
 * it and be no slower, or clearly faster if the baseline is from a wider search. */
bool may_replace_baseline(const struct baseline *baseline, const struct samples *winner_costs);

/* Saves `document` with the members that name the case and its setting, and then removes `earlier`. */
bool records_replace(const struct results *results, const struct problem *problem,
                     const struct records *earlier, json_t *document, struct error *error);

#endif
