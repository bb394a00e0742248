#include "harness/tune/results.h"

#include "core/io/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

bool results_locate(struct results *results, const struct request *request, const struct job_key *job,
                    struct error *error)
{
    *results = (struct results){.job = job};
    const char *directory = request->results ? request->results : getenv("QUARKMARK_RESULTS");
    if (directory && *directory)
        return format_path(results->path, error, "%s", directory);
    return get_user_directory("XDG_DATA_HOME", ".local/share", results->path, error);
}

const char *get_records_directory(const struct results *results)
{
    return results->objective == OBJECTIVE_ENERGY ? "best-energy" : "best";
}

static bool create_subdirectory(const struct results *results, const char *directory, struct error *error)
{
    char path[PATH_MAX];
    return (format_path(path, error, "%s/%s", results->path, directory) &&
            make_directory(path, ACCESSPERMS, error)) ||
           FAIL_WITH_PREFIX(error, "the results folder (--results moves it)");
}

bool results_prepare(const struct results *results, const char *directory, struct error *error)
{
    return ON_FIRST_RANK(create_subdirectory(results, directory, error), error);
}

static bool save_with_unique_name(const struct results *results, const char *directory,
                                  const json_t *document, char path[PATH_MAX], struct error *error)
{
    const time_t seconds = time(nullptr);
    struct tm calendar_time;
    char timestamp[32];
    strftime(timestamp, sizeof timestamp, "%Y%m%d-%H%M%S", gmtime_r(&seconds, &calendar_time));
    unsigned long long unique = 0;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return FAIL(error, CODE_UNAVAILABLE, "no random numbers to name a file by: %s", strerror(errno));
    return create_subdirectory(results, directory, error) &&
           format_path(path, error, "%s/%s/%s-%012llx.json", results->path, directory, timestamp,
                       unique >> 16) &&
           json_save(document, path, error);
}

bool results_save(const struct results *results, const char *directory, const json_t *document,
                  char path[PATH_MAX], struct error *error)
{
    *path = '\0';
    return ON_FIRST_RANK(save_with_unique_name(results, directory, document, path, error), error);
}

/* A worker that was killed holds its lock until the system has reclaimed its memory, so this waits a little.
 * Where the file system has no locks, two commands share the journal, and each line is still self-contained.
 */
static bool lock_journal(int descriptor)
{
    enum { ATTEMPTS = 100, PAUSE_MICROSECONDS = 20000 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct stat status;
        /* A command that finishes removes its journal. */
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return fstat(descriptor, &status) == 0 && status.st_nlink > 0;
        usleep(PAUSE_MICROSECONDS);
    }
    return false;
}

static bool open_journal(const struct results *results, struct digest key, struct journal *journal,
                         char path[PATH_MAX], struct error *error)
{
    if (!create_subdirectory(results, "journal", error) ||
        !format_path(path, error, "%s/journal/%.24s.jsonl", results->path, key.text))
        return false;
    const int descriptor = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0)
        return FAIL(error, CODE_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    if (lock_journal(descriptor))
        return journal_open(journal, descriptor, error);
    close(descriptor);
    return true;
}

bool results_open_journal(const struct results *results, struct digest key, struct journal *journal,
                          char path[PATH_MAX], struct error *error)
{
    *journal = (struct journal){-1, nullptr};
    *path = '\0';
    if (!ON_FIRST_RANK(open_journal(results, key, journal, path, error), error))
        return false;
    journal->entries = json_broadcast(journal->entries);
    return true;
}
