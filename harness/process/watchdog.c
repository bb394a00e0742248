#include "harness/process/watchdog.h"

#include "core/comm.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define STEP_KEY "step"
#define PERSISTENT_FAILURE_REASON "an earlier job ended while it ran"

struct failure_key {
    char text[WATCHDOG_KEY_SIZE + 8];
};

static struct failure_key format_failure_key(const char *key)
{
    struct failure_key result;
    snprintf(result.text, sizeof result.text, "blame %s", key);
    return result;
}

bool journal_put_failure(struct journal *journal, const char *key, const char *reason, struct error *error)
{
    return journal_put(journal, format_failure_key(key).text, make_json_string(reason), error);
}

const char *watchdog_get_failure_reason(struct watchdog *watchdog, const char *key)
{
    const struct journal *journal =
        watchdog->persistent_journal ? watchdog->persistent_journal : &watchdog->journal;
    return json_string_value(journal_get(journal, format_failure_key(key).text));
}

/* A journal that cannot be written is reported with the step's result. */
static void record_current_step(struct watchdog *watchdog, const char *key)
{
    if (watchdog->persistent_journal)
        journal_put(watchdog->persistent_journal, STEP_KEY, key ? make_json_string(key) : json_null(),
                    &(struct error){});
}

static void count_interruption(struct journal *journal, const char *key)
{
    char counter[WATCHDOG_KEY_SIZE + 16];
    snprintf(counter, sizeof counter, "interruptions %s", key);
    const json_int_t count = json_integer_value(journal_get(journal, counter)) + 1;
    journal_put(journal, counter, json_integer(count), &(struct error){});
    if (count >= MAX_INTERRUPTIONS)
        journal_put_failure(journal, key, PERSISTENT_FAILURE_REASON, &(struct error){});
}

void watchdog_set_persistent_journal(struct watchdog *watchdog, struct journal *journal, const char *path)
{
    if (journal) {
        const char *unfinished = json_string_value(journal_get(journal, STEP_KEY));
        if (unfinished)
            count_interruption(journal, unfinished);
        snprintf(watchdog->persistent_journal_path, sizeof watchdog->persistent_journal_path, "%s", path);
        comm_broadcast(watchdog->persistent_journal_path, sizeof watchdog->persistent_journal_path);
    }
    watchdog->persistent_journal = journal;
    record_current_step(watchdog, nullptr);
}

void record_current_step_failure(const struct watchdog *watchdog)
{
    if (!watchdog->persistent_journal || !watchdog->in_step || !*watchdog->key)
        return;
    struct journal journal = {open(watchdog->persistent_journal_path, O_WRONLY | O_APPEND | O_CLOEXEC),
                              json_object()};
    journal_put_failure(&journal, watchdog->key, PERSISTENT_FAILURE_REASON, &(struct error){});
    journal_close(&journal);
}

void watchdog_begin_step(struct watchdog *watchdog, const char *key, double timeout_seconds)
{
    record_current_step(watchdog, key);
    snprintf(watchdog->key, sizeof watchdog->key, "%s", key ? key : "");
    snprintf(watchdog->name, sizeof watchdog->name, "%s", watchdog->key);
    watchdog->heartbeat_count++;
    watchdog->timeout = key ? timeout_seconds : INFINITY;
    watchdog->in_step = true;
}

void watchdog_send_heartbeat(struct watchdog *watchdog)
{
    watchdog->heartbeat_count++;
}

void watchdog_end_step(struct watchdog *watchdog)
{
    watchdog->in_step = false;
    record_current_step(watchdog, nullptr);
}

bool watchdog_is_hung(const struct watchdog *watchdog, struct heartbeat_monitor *monitor)
{
    const long heartbeat_count = watchdog->heartbeat_count;
    const bool is_silent = heartbeat_count == monitor->heartbeat_count;
    monitor->silent_seconds = is_silent ? monitor->silent_seconds + 1e-3 * WATCHDOG_TICK_MILLISECONDS : 0;
    monitor->heartbeat_count = heartbeat_count;
    return watchdog->in_step && monitor->silent_seconds > watchdog->timeout;
}

void watchdog_set_reason(struct watchdog *watchdog, int signal_number)
{
    if (signal_number == 0)
        snprintf(watchdog->reason, sizeof watchdog->reason,
                 "hung: no progress for %.3g s (--timeout sets the limit)", (double)watchdog->timeout);
    else
        snprintf(watchdog->reason, sizeof watchdog->reason, "crashed: %s%s", strsignal(signal_number),
                 signal_number == SIGKILL ? ", perhaps for lack of memory" : "");
}
