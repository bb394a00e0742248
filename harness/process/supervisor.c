#include "harness/process/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a step may run past the deadline. */
constexpr double GRACE_SECONDS = 1;

void watchdog_abort_worker(struct watchdog *watchdog, const char *reason)
{
    snprintf(watchdog->reason, sizeof watchdog->reason, "%s", reason);
    _exit(CODE_WRONG);
}

struct command {
    enum status_code (*work)(void *context, struct watchdog *watchdog);
    void *context;
    double deadline;
    int journal;
    struct watchdog *watchdog;
};

[[noreturn]] static void run_worker_process(const struct command *command, pid_t supervisor)
{
    struct watchdog *watchdog = command->watchdog;
    struct error error;
    /* A variant that crashes must not leave gigabytes of core. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != supervisor)
        watchdog_abort_worker(watchdog, "lost its supervisor");
    if (!journal_open(&watchdog->journal, command->journal, &error))
        watchdog_abort_worker(watchdog, error.message);
    const enum status_code status_code = command->work(command->context, watchdog);
    journal_close(&watchdog->journal);
    watchdog->finished = true;
    exit((int)status_code);
}

enum stop_reason { STOP_EXITED, STOP_HUNG, STOP_DEADLINE };

static enum stop_reason wait_for_worker(const struct command *command, int exit_pipe)
{
    const struct watchdog *watchdog = command->watchdog;
    struct pollfd closed = {.fd = exit_pipe, .events = POLLIN};
    for (struct heartbeat_monitor monitor = {}; poll(&closed, 1, WATCHDOG_TICK_MILLISECONDS) <= 0;) {
        if (watchdog_is_hung(watchdog, &monitor))
            return STOP_HUNG;
        if (watchdog->in_step && get_time() > command->deadline + GRACE_SECONDS)
            return STOP_DEADLINE;
    }
    return STOP_EXITED;
}

static bool run_worker(const struct command *command, enum stop_reason *stop_reason, int *status,
                       struct error *error)
{
    memset(command->watchdog, 0, sizeof *command->watchdog);
    fflush(nullptr);
    const pid_t supervisor = getpid();
    int exit_pipe[2];
    const pid_t worker = pipe2(exit_pipe, O_CLOEXEC) == 0 ? fork() : -1;
    if (worker < 0)
        return FAIL(error, CODE_UNAVAILABLE, "cannot start a worker process: %s", strerror(errno));
    if (worker == 0)
        run_worker_process(command, supervisor);
    close(exit_pipe[1]);
    *stop_reason = wait_for_worker(command, exit_pipe[0]);
    if (*stop_reason != STOP_EXITED)
        kill(worker, SIGKILL);
    waitpid(worker, status, 0);
    close(exit_pipe[0]);
    return true;
}

/* No kernel raises these signals. Outside a variant, only a runtime that lacks a resource calls exit. */
static bool is_external_failure(const struct watchdog *watchdog, int status)
{
    if (!WIFSIGNALED(status))
        return !watchdog->reason[0] && !(watchdog->in_step && watchdog->key[0]);
    const int number = WTERMSIG(status);
    return number == SIGKILL || number == SIGXCPU || number == SIGTERM || number == SIGINT ||
           number == SIGHUP;
}

static bool run_workers(const struct command *command, enum status_code *status_code, struct error *error)
{
    struct watchdog *watchdog = command->watchdog;
    for (;;) {
        enum stop_reason stop_reason = STOP_EXITED;
        int status = 0;
        if (!run_worker(command, &stop_reason, &status, error))
            return false;
        if (watchdog->finished && WIFEXITED(status)) {
            *status_code = (enum status_code)WEXITSTATUS(status);
            return true;
        }
        if (stop_reason == STOP_DEADLINE)
            continue;
        if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE)
            raise(SIGPIPE);
        const bool is_external = stop_reason == STOP_EXITED && is_external_failure(watchdog, status);
        if (stop_reason == STOP_HUNG || WIFSIGNALED(status))
            watchdog_set_reason(watchdog, stop_reason == STOP_HUNG ? 0 : WTERMSIG(status));
        else if (!watchdog->reason[0])
            snprintf(watchdog->reason, sizeof watchdog->reason, "crashed: exit status %d",
                     WEXITSTATUS(status));
        if (is_external || !watchdog->in_step || !watchdog->key[0])
            return FAIL(error, is_external ? CODE_UNAVAILABLE : CODE_WRONG, "the worker process %s",
                        watchdog->reason);
        struct journal journal = {command->journal, nullptr};
        if (!journal_put_failure(&journal, watchdog->key, watchdog->reason, error))
            return false;
    }
}

bool run_supervised(enum status_code (*work)(void *context, struct watchdog *watchdog), void *context,
                    double deadline, enum status_code *status_code, struct error *error)
{
    /* The parent may have left SIGCHLD ignored, which would discard the worker's exit status. */
    signal(SIGCHLD, SIG_DFL);
    void *shared =
        mmap(nullptr, sizeof(struct watchdog), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct command command = {work, context, deadline, memfd_create("journal", MFD_CLOEXEC), shared};
    if (command.watchdog == MAP_FAILED || fcntl(command.journal, F_SETFL, O_APPEND) != 0)
        return FAIL(error, CODE_UNAVAILABLE, "cannot share memory with a worker: %s", strerror(errno));
    const bool finished = run_workers(&command, status_code, error);
    munmap(command.watchdog, sizeof *command.watchdog);
    close(command.journal);
    return finished;
}
