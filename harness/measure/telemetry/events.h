/* PAPI's events. In a build without PAPI, events_start fails. */
#ifndef HARNESS_MEASURE_TELEMETRY_EVENTS_H
#define HARNESS_MEASURE_TELEMETRY_EVENTS_H

#include "core/error.h"

/* Events of one component, counted together for the calling thread or, in other components than the
 * processor's, for the whole process or machine. */
struct event_set {
    int handle, count;
    double joules_per_count; /* if they meter energy: by their stated unit, else microjoules */
    bool per_thread;
};

/* After a success, and once all sets are closed, events_stop releases the library. */
bool events_start(struct error *error);
void events_stop();

/* `names` is a comma list. A name that PAPI does not know is CODE_BAD_INPUT, and an event that this
 * machine cannot count CODE_UNAVAILABLE. Counting starts at once. */
bool event_set_open(struct event_set *set, const char *names, struct error *error);
void event_set_close(struct event_set *set);

/* The sum of the counts so far, or NaN after a failure. */
double event_set_read(const struct event_set *set, struct error *error);

#endif
