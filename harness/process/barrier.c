#include "harness/process/barrier.h"

#include <unistd.h>

enum { PAUSE_MICROSECONDS = 1000 };

/* Waits until all members reach `point`. With `callbacks`, it keeps the device under load meanwhile. */
static bool wait_for_point(const struct device_barrier *barrier, int point, struct watchdog *watchdog,
                           const struct barrier_callbacks *callbacks, struct error *error)
{
    barrier->reached[barrier->member] = MAX(barrier->reached[barrier->member], point);
    for (int other = 0; other < barrier->count; other++)
        while (barrier->reached[other] < point) {
            watchdog_send_heartbeat(watchdog);
            if (!callbacks)
                usleep(PAUSE_MICROSECONDS);
            else if (!callbacks->load(callbacks->context, error))
                return false;
        }
    return true;
}

bool run_barrier_round(const struct device_barrier *barrier, int round, struct watchdog *watchdog,
                       struct barrier_callbacks callbacks, struct error *error)
{
    int point = round * (barrier->count + 2);
    for (int turn = 0; turn < barrier->count; turn++)
        if (!wait_for_point(barrier, ++point, watchdog, nullptr, error) ||
            (turn == barrier->member && barrier->count > 1 &&
             !callbacks.measure(callbacks.context, true, error)))
            return false;
    return wait_for_point(barrier, point + 1, watchdog, nullptr, error) &&
           callbacks.measure(callbacks.context, false, error) &&
           wait_for_point(barrier, point + 2, watchdog, &callbacks, error);
}
