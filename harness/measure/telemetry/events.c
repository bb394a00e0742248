#include "harness/measure/telemetry/events.h"

#ifdef HAVE_PAPI

#include "core/text.h"
#include "harness/support/parse.h"

#include <papi.h>
#include <pthread.h>
#include <string.h>

enum { MAX_SET_EVENTS = 64, PROCESSOR_COMPONENT = 0 };

static unsigned long get_thread_id()
{
    return (unsigned long)pthread_self();
}

bool events_start(struct error *error)
{
    const int version = PAPI_library_init(PAPI_VER_CURRENT);
    const int result =
        version == PAPI_VER_CURRENT ? PAPI_thread_init(get_thread_id) : MIN(version, PAPI_EINVAL);
    return result == PAPI_OK || FAIL(error, CODE_UNAVAILABLE, "PAPI cannot start: %s", PAPI_strerror(result));
}

void events_stop()
{
    PAPI_shutdown();
}

static const char *get_papi_name(const char *name)
{
    static const char *const aliases[][2] = {{"cycles", "perf::CYCLES"},
                                             {"instructions", "perf::INSTRUCTIONS"},
                                             {"cache-misses", "perf::CACHE-MISSES"}};
    for (int i = 0; i < COUNT_OF(aliases); i++)
        if (is_same_name(name, aliases[i][0]))
            return aliases[i][1];
    return name;
}

static bool fail_counting(const char *name, int result, struct error *error)
{
    const char *hint = "";
    if (result == PAPI_EPERM)
        hint = " (see /proc/sys/kernel/perf_event_paranoid)";
    else if (result == PAPI_ENOEVNT || result == PAPI_ENOSUPP || result == PAPI_ESYS)
        hint = " (a virtual machine often has no hardware counters)";
    return FAIL(error, CODE_UNAVAILABLE, "PAPI cannot count %s: %s%s", name, PAPI_strerror(result), hint);
}

static bool add_event(struct event_set *set, const char *name, struct error *error)
{
    const PAPI_component_info_t *processor = PAPI_get_component_info(PROCESSOR_COMPONENT);
    int code = 0;
    if (PAPI_event_name_to_code(get_papi_name(name), &code) != PAPI_OK) {
        if (processor && processor->disabled)
            return FAIL(error, CODE_UNAVAILABLE, "PAPI has no %s: %s", name, processor->disabled_reason);
        return FAIL(error, get_papi_name(name) == name ? CODE_BAD_INPUT : CODE_UNAVAILABLE,
                    "PAPI has no event '%s': papi_avail and papi_native_avail list them", name);
    }
    if (set->count++ == MAX_SET_EVENTS)
        return FAIL(error, CODE_BAD_INPUT, "at most %d events are counted together", MAX_SET_EVENTS);
    PAPI_event_info_t info = {};
    PAPI_get_event_info(code, &info);
    set->per_thread = PAPI_get_event_component(code) == PROCESSOR_COMPONENT;
    /* The kernel's own RAPL events, which PAPI gives no unit, count 2^-32 J. */
    set->joules_per_count = strstr(name, "::RAPL_ENERGY")   ? 0x1p-32
                            : strcmp(info.units, "nJ") == 0 ? 1e-9
                                                            : 1e-6;
    const int result = PAPI_add_event(set->handle, code);
    return result == PAPI_OK || fail_counting(name, result, error);
}

bool event_set_open(struct event_set *set, const char *names, struct error *error)
{
    *set = (struct event_set){.handle = PAPI_NULL};
    int result = PAPI_create_eventset(&set->handle);
    if (result != PAPI_OK)
        return fail_counting(names, result, error);
    bool added = true;
    char name[ITEM_SIZE];
    for (const char *cursor = names; added && read_next_item(&cursor, ',', name);)
        added = add_event(set, name, error);
    if (added && ((result = PAPI_start(set->handle)) == PAPI_OK || fail_counting(names, result, error)))
        return true;
    event_set_close(set);
    return false;
}

void event_set_close(struct event_set *set)
{
    long long counts[MAX_SET_EVENTS];
    PAPI_stop(set->handle, counts);
    PAPI_cleanup_eventset(set->handle);
    PAPI_destroy_eventset(&set->handle);
}

double event_set_read(const struct event_set *set, struct error *error)
{
    long long counts[MAX_SET_EVENTS] = {};
    const int result = PAPI_read(set->handle, counts);
    double sum = 0;
    for (int i = 0; i < set->count; i++)
        sum += (double)counts[i];
    return result == PAPI_OK || fail_counting("the event set", result, error) ? sum : NAN;
}

#else

bool events_start(struct error *error)
{
    return FAIL(error, CODE_UNAVAILABLE, "this build has no PAPI: install libpapi-dev and build again");
}

void events_stop()
{
}

bool event_set_open([[maybe_unused]] struct event_set *set, [[maybe_unused]] const char *names,
                    struct error *error)
{
    return events_start(error);
}

void event_set_close([[maybe_unused]] struct event_set *set)
{
}

double event_set_read([[maybe_unused]] const struct event_set *set, [[maybe_unused]] struct error *error)
{
    return NAN;
}

#endif
