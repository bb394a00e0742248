#include "harness/measure/telemetry/telemetry.h"

#include "core/text.h"
#include "harness/measure/telemetry/host.h"
#include "harness/support/parse.h"

#include <omp.h>
#include <string.h>

/* Each is long compared with the update interval: 1 ms for RAPL, and up to 100 ms for NVML. */
constexpr double COUNTING_SECONDS = 0.02;
constexpr double PAPI_METER_SECONDS = 0.1;
constexpr double NVML_METER_SECONDS = 0.5;
constexpr double STALLED_METER_SECONDS = 1;

static bool start_papi(struct telemetry *telemetry, struct error *error)
{
    return telemetry->has_papi = telemetry->has_papi || events_start(error);
}

static bool can_count(struct telemetry *telemetry, const char *names, bool *per_thread, struct error *error)
{
    struct event_set set;
    if (!start_papi(telemetry, error) || !event_set_open(&set, names, error))
        return false;
    *per_thread = set.per_thread;
    event_set_close(&set);
    return true;
}

static bool open_counters(struct telemetry *telemetry, const char *names, struct error *error)
{
    const struct device *device = telemetry->device;
    telemetry->counters = json_object();
    for (char name[ITEM_SIZE]; read_next_item(&names, ',', name);) {
        bool per_thread = false;
        if (json_object_size(telemetry->counters) == MAX_COUNTERS)
            return FAIL(error, CODE_BAD_INPUT, "--counters takes at most %d events", MAX_COUNTERS);
        bool counts = can_count(telemetry, name, &per_thread, error);
        if (counts && per_thread && device->backend && device->threads == 0)
            counts = FAIL(error, CODE_UNAVAILABLE,
                          "the event counts a host thread, and the %s backend does not run its kernels on "
                          "one; name an event of a PAPI component for the device",
                          device->backend->name);
        if (!counts && error->status_code == CODE_BAD_INPUT)
            return FAIL_WITH_PREFIX(error, "--counters");
        json_object_set_new(telemetry->counters, name,
                            counts ? json_boolean(per_thread) : make_json_string(error->message));
    }
    return true;
}

/* Each package's energy, from PAPI's own component or from the kernel's events for Intel or AMD. */
static bool find_rapl(struct telemetry *telemetry, struct error *error)
{
    static const char *const prefixes[] = {"rapl:::PACKAGE_ENERGY:PACKAGE",
                                           "rapl::RAPL_ENERGY_PKG:cpu=", "amd64_rapl::RAPL_ENERGY_PKG:cpu="};
    hwloc_topology_t machine = telemetry->device->topology->machine;
    if (!start_papi(telemetry, error))
        return false;
    for (int i = 0; i < COUNT_OF(prefixes); i++) {
        char *names = telemetry->meter_events;
        *names = '\0';
        for (hwloc_obj_t package = nullptr;
             (package = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PACKAGE, package));)
            append_text(names, sizeof telemetry->meter_events, "%s%s%d", *names ? "," : "", prefixes[i],
                        i == 0 ? (int)package->os_index : hwloc_bitmap_first(package->cpuset));
        if (can_count(telemetry, names, &(bool){}, error))
            return true;
    }
    return FAIL(error, CODE_UNAVAILABLE,
                "PAPI cannot read RAPL, which needs a real machine and perf_event_paranoid of 0 or less; "
                "--energy-events names another meter");
}

static bool open_meter(struct telemetry *telemetry, const char *events, struct error *error)
{
    const struct device *device = telemetry->device;
    if (!events && *device->id.uuid) {
        if (!(telemetry->nvml.library || nvml_open(&telemetry->nvml, device->id.uuid, error)) ||
            !nvml_read_joules(&telemetry->nvml, &(double){}, error))
            return false;
        telemetry->meter = METER_NVML;
        return true;
    }
    if (!events && device->is_gpu)
        return FAIL(error, CODE_UNAVAILABLE,
                    "only the cuda backend knows a GPU's meter; --energy-events names one");
    snprintf(telemetry->meter_events, sizeof telemetry->meter_events, "%s", events ? events : "");
    if (events ? !can_count(telemetry, events, &(bool){}, error) : !find_rapl(telemetry, error))
        return false;
    telemetry->meter = METER_PAPI;
    return true;
}

bool telemetry_open(struct telemetry *telemetry, const struct device *device, const struct method *method,
                    struct error *error)
{
    *telemetry = (struct telemetry){.device = device};
    if (comm_get_size() > 1 && device->backend &&
        (method->counters || method->energy || method->energy_events ||
         method->objective == OBJECTIVE_ENERGY))
        return FAIL(error, CODE_BAD_INPUT,
                    "counters and energy are not distributed, so they are measured on one rank only");
    if (*device->id.uuid)
        nvml_open(&telemetry->nvml, device->id.uuid, &(struct error){});
    if (method->counters && !open_counters(telemetry, method->counters, error))
        return false;
    const bool needed = method->objective == OBJECTIVE_ENERGY;
    if (!(needed || method->energy || method->energy_events) ||
        open_meter(telemetry, method->energy_events, error))
        return true;
    telemetry->meter_error = *error;
    prefix_error(error, needed ? "--objective energy" : "--energy-events");
    return !needed && error->status_code != CODE_BAD_INPUT;
}

void telemetry_close(struct telemetry *telemetry)
{
    json_decref(telemetry->counters);
    nvml_close(&telemetry->nvml);
    if (telemetry->has_papi)
        events_stop();
    *telemetry = (struct telemetry){};
}

json_t *telemetry_to_json(const struct telemetry *telemetry)
{
    json_t *members = json_object();
    EACH_ITEM (name, value, telemetry->counters)
        json_array_append_new(get_or_add_array(members, "counters"),
                              json_pack("{ss sb ss*}", "name", name, "available", json_is_boolean(value),
                                        "reason", json_string_value(value)));
    const char *meter = telemetry->meter == METER_NVML ? "NVML" : telemetry->meter_events;
    const char *reason = telemetry->meter_error.message;
    if (telemetry->meter)
        json_object_set_new(members, "energy",
                            json_pack("{sb so}", "available", true, "meter", make_json_string(meter)));
    else if (*reason)
        json_object_set_new(members, "energy",
                            json_pack("{sb so}", "available", false, "reason", make_json_string(reason)));
    return members;
}

json_t *telemetry_list_available(struct topology *topology)
{
    const struct device processors = {.topology = topology};
    const struct method method = {.counters = DEFAULT_COUNTERS, .energy = true};
    [[gnu::cleanup(telemetry_close)]] struct telemetry telemetry;
    telemetry_open(&telemetry, &processors, &method, &(struct error){});
    return telemetry_to_json(&telemetry);
}

json_t *telemetry_get_state(const struct telemetry *telemetry)
{
    if (telemetry->nvml.library)
        return nvml_read_state(&telemetry->nvml);
    return telemetry->device->is_gpu ? json_null() : read_host_state(telemetry->device->topology);
}

static bool is_throttled(struct telemetry *telemetry)
{
    if (telemetry->nvml.library || telemetry->device->is_gpu)
        return telemetry->nvml.library && nvml_is_throttled(&telemetry->nvml);
    const double before = telemetry->throttle_event_count;
    telemetry->throttle_event_count = count_host_throttle_events(telemetry->device->topology);
    return telemetry->throttle_event_count > before;
}

bool telemetry_is_throttled(struct telemetry *telemetry)
{
    return telemetry && comm_is_any(is_throttled(telemetry));
}

/* A thread can count only for itself, so each of those that run kernels opens and reads a set of its own. */
struct thread_counter {
    struct event_set set;
    bool is_open;
    double start_count; /* NaN if it could not be read */
};

static void open_counters_on_threads(struct thread_counter *counters, int threads, const char *name)
{
#pragma omp parallel num_threads(threads)
    {
        struct thread_counter *counter = &counters[omp_get_thread_num()];
#pragma omp critical(papi)
        counter->is_open = event_set_open(&counter->set, name, &(struct error){});
#pragma omp barrier
        if (counter->is_open)
            counter->start_count = event_set_read(&counter->set, &(struct error){});
    }
}

/* The sum over the threads, or NaN if one could not count. */
static double close_counters_on_threads(struct thread_counter *counters, int threads)
{
    double sum = 0;
#pragma omp parallel num_threads(threads) reduction(+ : sum)
    {
        struct thread_counter *counter = &counters[omp_get_thread_num()];
        sum +=
            counter->is_open ? event_set_read(&counter->set, &(struct error){}) - counter->start_count : NAN;
#pragma omp critical(papi)
        if (counter->is_open)
            event_set_close(&counter->set);
    }
    return sum;
}

static bool count_event(const char *name, int threads, struct workload work, double *count,
                        struct error *error)
{
    AUTO_FREE struct thread_counter *counters = allocate_zeroed((size_t)threads, sizeof *counters, error);
    if (!counters)
        return false;
    open_counters_on_threads(counters, threads, name);
    bool applied = true;
    double applications = 0;
    for (const double start = get_time();
         applied && (applications == 0 || get_time() - start < COUNTING_SECONDS);) {
        applied = work.apply(work.context, error);
        applications += work.applications;
    }
    *count = close_counters_on_threads(counters, threads) / applications;
    return applied;
}

/* One pass for each event, so that none competes with another for a register. */
json_t *telemetry_count_events(const struct telemetry *telemetry, struct workload work, struct error *error)
{
    json_auto_t *counts = json_object();
    EACH_ITEM (name, per_thread, telemetry->counters) {
        const int threads = json_is_true(per_thread) ? MAX(telemetry->device->threads, 1) : 1;
        double count = NAN;
        if (json_is_boolean(per_thread) && !count_event(name, threads, work, &count, error))
            return nullptr;
        json_object_set_new(counts, name, make_json_number(count));
    }
    return json_incref(counts);
}

struct energy_window {
    const struct telemetry *telemetry;
    struct event_set set;
    struct workload work;
    double joules, applications;
};

static bool read_meter(struct energy_window *window, struct error *error)
{
    if (window->telemetry->meter == METER_NVML)
        return nvml_read_joules(&window->telemetry->nvml, &window->joules, error);
    window->joules = event_set_read(&window->set, error) * window->set.joules_per_count;
    return !isnan(window->joules);
}

/* Runs the workload for `seconds`, and then until the meter's next update. */
static bool run_until_meter_update(struct energy_window *window, double seconds, struct error *error)
{
    for (const double start = get_time(); get_time() - start < seconds + STALLED_METER_SECONDS;) {
        const double before = window->joules;
        if (!window->work.apply(window->work.context, error) || !read_meter(window, error))
            return false;
        window->applications += window->work.applications;
        if (window->joules > before && get_time() - start >= seconds)
            return true;
    }
    return FAIL(error, CODE_UNAVAILABLE, "the energy meter does not advance");
}

/* The window runs between two updates of the meter, so its update interval adds no error. */
bool telemetry_measure_joules(const struct telemetry *telemetry, struct workload work, double *joules,
                              struct error *error)
{
    const bool by_papi = telemetry->meter == METER_PAPI;
    struct energy_window window = {.telemetry = telemetry, .work = work};
    if (by_papi && !event_set_open(&window.set, telemetry->meter_events, error))
        return false;
    bool metered = read_meter(&window, error) && run_until_meter_update(&window, 0, error);
    const struct energy_window start = window;
    metered =
        metered && run_until_meter_update(&window, by_papi ? PAPI_METER_SECONDS : NVML_METER_SECONDS, error);
    *joules = (window.joules - start.joules) / (window.applications - start.applications);
    if (by_papi)
        event_set_close(&window.set);
    return metered && (*joules > 0 || FAIL(error, CODE_UNAVAILABLE, "the energy meter ran backwards"));
}
