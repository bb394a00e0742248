/* harness/process/supervisor.h for quarkmark-mpi. A rank cannot be replaced, so it does the work itself, and
 * a step that crashes or hangs ends the job. One that is running at the deadline is left to finish. */
#include "harness/process/supervisor.h"

#include "harness/process/mpi/session.h"

#include <sys/mman.h>

void watchdog_abort_worker(struct watchdog *watchdog, const char *reason)
{
    struct error error;
    set_error(&error, CODE_WRONG, "%s", reason);
    if (watchdog->in_step && *watchdog->name)
        prefix_error(&error, "%s", watchdog->name);
    record_current_step_failure(watchdog);
    session_abort(&error);
}

bool run_supervised(enum status_code (*work)(void *context, struct watchdog *watchdog), void *context,
                    [[maybe_unused]] double deadline, enum status_code *status_code, struct error *error)
{
    const bool opened = journal_open(&session_watchdog.journal, memfd_create("journal", MFD_CLOEXEC), error);
    const bool ready = comm_reduce_status(opened, error);
    if (ready)
        *status_code = work(context, &session_watchdog);
    journal_close(&session_watchdog.journal);
    return ready;
}
