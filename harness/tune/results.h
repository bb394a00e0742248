/* The results directory: runs/, best/ and journal/. Files in it are created or replaced atomically, and never
 * changed in place, so processes on many machines may share it. Under MPI every rank makes these calls, but
 * only rank 0 accesses the directory, and the others receive empty paths. */
#ifndef HARNESS_TUNE_RESULTS_H
#define HARNESS_TUNE_RESULTS_H

#include "core/io/filesystem.h"
#include "core/text.h"
#include "harness/process/journal.h"
#include "harness/request.h"
#include "harness/support/settings.h"

constexpr int MAX_JOB_KERNELS = 24;

/* Identifies the records of a job's tuned settings. */
struct job_key {
    char name[96];          /* with the physical parameters; it replaces the kernel's name */
    struct problem problem; /* whose variants a record's `axes` name */
    const struct setting *settings;
    /* Every kernel that a candidate may run. A change to the source of any of them changes the key. The rest
     * of the array is zero. */
    struct qm_kernel kernels[MAX_JOB_KERNELS];
};

struct results {
    char path[PATH_MAX];
    enum objective objective;  /* of the records to use: time, unless it is changed after results_locate */
    const struct job_key *job; /* nullptr for the records of kernels */
};

/* The subdirectory that holds the records of `results->objective`. */
const char *get_records_directory(const struct results *results);

/* Creates nothing. */
bool results_locate(struct results *results, const struct request *request, const struct job_key *job,
                    struct error *error);

/* Creates a subdirectory, and checks that it is writable. */
bool results_prepare(const struct results *results, const char *directory, struct error *error);

/* Saves under a unique name, DIRECTORY/TIME-RANDOM.json. */
bool results_save(const struct results *results, const char *directory, const json_t *document,
                  char path[PATH_MAX], struct error *error);

/* Opens the journal of the command with this key. If another process is running the same command, `journal`
 * is left closed. */
bool results_open_journal(const struct results *results, struct digest key, struct journal *journal,
                          char path[PATH_MAX], struct error *error);

#endif
