/* What the user asks the harness for. */
#ifndef HARNESS_REQUEST_H
#define HARNESS_REQUEST_H

#include "harness/plugins/kernels.h"
#include "variants/space/covering_array.h"

enum { MAX_KERNELS = 64, MAX_LATTICES = 64, DEFAULT_SEED = 1 };

enum objective { OBJECTIVE_TIME, OBJECTIVE_ENERGY };

/* How a request's variants are measured, and what they are ranked by. All zeros is the default. */
struct method {
    enum objective objective;
    const char *counters; /* a comma list of PAPI events, or nullptr */
    bool energy;
    const char *energy_events; /* the PAPI events that meter it; nullptr for NVML or RAPL */
    bool brief;                /* few samples, since the medians of many processes are pooled */
    double search_seconds;     /* for each case of the suite */
    bool without_ceilings;
    bool unsaved;                          /* the caller merges the run into another */
    struct device_barrier *device_barrier; /* with the processes that run the node's other devices */
};

/* The harness prints nothing itself. Either function may be nullptr. */
struct observer {
    /* `done` is the completed fraction of the command. */
    void (*progress)(const char *label, double done);
    void (*notice)(const char *message);
};

struct request {
    /* The cases are every combination of these. With no kernel named, all that apply. */
    const struct qm_kernel *kernels[MAX_KERNELS];
    int kernel_count;
    struct lattice lattices[MAX_LATTICES];
    int lattice_count;
    struct axis_values colors, precisions, residencies;
    struct plugin_kernels plugins; /* if there are any, they are the default for `kernels` */

    const struct backend *backend; /* nullptr for the machine's default */
    struct device_request device;

    const char *gauge_path;
    const char *gauge_format; /* for a file that fits two */
    bool ignore_checksum;
    bool unit_links;
    uint64_t seed;

    struct restriction restriction;
    enum coverage coverage;
    bool exhaustive;
    struct method method;
    double deadline; /* on the clock of get_time; INFINITY for none */
    double timeout;  /* 0 to derive it from the reference's time */

    const char *results; /* nullptr for the default directory */
    struct observer observer;
};

static inline void observer_report_progress(const struct observer *observer, const char *label, double done)
{
    if (observer->progress)
        observer->progress(label, done);
}

static inline void observer_notify(const struct observer *observer, const char *message)
{
    if (observer->notice)
        observer->notice(message);
}

#endif
