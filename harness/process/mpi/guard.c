/* Aborts all ranks when one crashes, hangs or fails. */
#include "harness/process/mpi/session.h"
#include "harness/process/supervisor.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* Ranks on other nodes wait this long to be killed, so that a common error is printed once. */
    OTHER_NODES_WAIT_SECONDS = 3,
    /* After this a rank exits by itself, in case its crash has left MPI or the heap unusable. */
    EXIT_TIMEOUT_SECONDS = 10,
    MAX_TEMPORARIES = 8,
};

struct watchdog session_watchdog;

static struct {
    bool in_json;
    atomic_int *abort_count; /* in the node's shared memory, or NULL */
    pthread_t thread;
    sem_t wakeup;
    atomic_int crash_signal, code;
    atomic_bool is_stopping;
    char temporaries[MAX_TEMPORARIES][PATH_MAX];
    int temporary_count;
} guard = {.code = CODE_WRONG};

void comm_register_temporary_file(const char *path)
{
    snprintf(guard.temporaries[guard.temporary_count++ % MAX_TEMPORARIES], PATH_MAX, "%s", path);
}

static void remove_temporaries()
{
    for (int i = 0; i < MAX_TEMPORARIES; i++)
        unlink(guard.temporaries[i]);
}

static void handle_termination(int signal_number)
{
    remove_temporaries();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void exit_now([[maybe_unused]] int signal_number)
{
    _exit(guard.code);
}

static void print_error(const struct error *error)
{
    struct error named = *error;
    if (world.size > 1)
        prefix_error(&named, "rank %d", world.rank);
    dprintf(STDERR_FILENO, "%squarkmark: %s\n", isatty(STDERR_FILENO) ? "\r\033[K" : "", named.message);
    if (guard.in_json) {
        json_t *document = json_pack("{si so}", "schema", SCHEMA, "message", make_json_string(named.message));
        json_dumpfd(document, STDOUT_FILENO, JSON_STYLE);
        dprintf(STDOUT_FILENO, "\n");
    }
}

void session_abort(const struct error *error)
{
    guard.code = (int)error->status_code;
    signal(SIGALRM, exit_now);
    alarm(EXIT_TIMEOUT_SECONDS);
    while (guard.abort_count && atomic_fetch_add(guard.abort_count, 1) > 0)
        pause();
    remove_temporaries();
    if (!world.on_first_node)
        sleep(OTHER_NODES_WAIT_SECONDS);
    print_error(error);
    /* A launcher drops what it has not yet read. */
    usleep(200000);
    MPI_Abort(MPI_COMM_WORLD, guard.code);
    _exit(guard.code);
}

/* The report needs more than a handler may do, so it is left to the guard's thread. */
static void handle_crash(int signal_number)
{
    guard.crash_signal = signal_number;
    signal(SIGALRM, exit_now);
    alarm(EXIT_TIMEOUT_SECONDS);
    sem_post(&guard.wakeup);
    for (;;)
        pause();
}

static void *monitor_rank([[maybe_unused]] void *argument)
{
    for (struct heartbeat_monitor monitor = {}; !guard.is_stopping;) {
        struct timespec tick;
        clock_gettime(CLOCK_REALTIME, &tick);
        const long nanoseconds = tick.tv_nsec + WATCHDOG_TICK_MILLISECONDS * 1000000L;
        tick = (struct timespec){tick.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
        sem_timedwait(&guard.wakeup, &tick);
        if (guard.crash_signal || watchdog_is_hung(&session_watchdog, &monitor)) {
            watchdog_set_reason(&session_watchdog, guard.crash_signal);
            watchdog_abort_worker(&session_watchdog, session_watchdog.reason);
        }
    }
    return nullptr;
}

/* Not an MPI window, since some one-sided components abort on a shared one. Without the counter a message may
 * be repeated. */
static atomic_int *map_node_counter()
{
    char path[] = "/dev/shm/quarkmark-XXXXXX";
    int descriptor = world.node_rank == 0 ? mkstemp(path) : -1;
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, world.node);
    if (world.node_rank != 0)
        descriptor = open(path, O_RDWR | O_NOFOLLOW);
    void *counter = MAP_FAILED;
    if (descriptor >= 0 && posix_fallocate(descriptor, 0, sizeof(atomic_int)) == 0)
        counter = mmap(nullptr, sizeof(atomic_int), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    MPI_Barrier(world.node);
    if (descriptor >= 0) {
        close(descriptor);
        unlink(path);
    }
    return counter == MAP_FAILED ? nullptr : counter;
}

void guard_start(bool in_json)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    guard.in_json = in_json;
    guard.abort_count = map_node_counter();
    sem_init(&guard.wakeup, 0, 0);
    if (pthread_create(&guard.thread, nullptr, monitor_rank, nullptr) != 0)
        session_abort(&(struct error){CODE_UNAVAILABLE, "cannot start a thread"});
    for (int i = 0; i < COUNT_OF(crashes); i++)
        signal(crashes[i], handle_crash);
    signal(SIGTERM, handle_termination);
    signal(SIGINT, handle_termination);
    /* MPI_Abort may dump core, and a rank's is gigabytes. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

void guard_end()
{
    guard.is_stopping = true;
    sem_post(&guard.wakeup);
    pthread_join(guard.thread, nullptr);
}
