#include "harness/measure/roofline.h"

#include "harness/measure/timing.h"
#include "kernels/ceilings/ceilings.h"
#include "variants/compile/source.h"
#include "variants/space/search_space.h"

#include <stdio.h>

/* The fields of the triad are CACHE_MULTIPLE times the cache. So as to need no reference of that size, each
 * program is verified on a small lattice; its code does not depend on the volume. All the ranks run
 * lattices of their own at once, and their work is summed over the time of the slowest. */
enum { CACHE_MULTIPLE = 4, MIN_TRIAD_BYTES = 64 << 20, LINE_SITES = 4096, CPU_LINES = 1, GPU_LINES = 512 };

constexpr double STEP_SECONDS = 120;

static struct lattice make_line_lattice(int64_t lines)
{
    const int rows = (int)divide_up(lines, MAX_EXTENT);
    return make_replicated_lattice((struct lattice){{LINE_SITES, (int)divide_up(lines, rows), rows, 1}});
}

static bool verify_on_small_lattice(struct problem problem, const struct variant *variant,
                                    struct program *program, struct error *error)
{
    problem.lattice = make_replicated_lattice((struct lattice){{4, 4, 4, 8}});
    [[gnu::cleanup(fixture_close)]] struct fixture fixture;
    struct check check;
    if (!fixture_open(&fixture, &problem, (struct fixture_inputs){}, error))
        return false;
    fixture_load(&fixture, variant, program);
    return fixture_verify(&fixture, &check, error) &&
           (check.error <= get_problem_tolerance(&problem) ||
            FAIL(error, CODE_WRONG, "%s differs from its reference by %.2g", problem.kernel->name,
                 check.error));
}

/* Keeps in `best` the least median time so far. */
static bool time_variant(struct fixture *fixture, const struct variant *variant, struct watchdog *watchdog,
                         double *best, struct error *error)
{
    const struct device *device = fixture->problem.device;
    const struct plan plan = plan_make(&fixture->problem, variant);
    struct program *program = require_program_on_all_ranks(
        device, plan_fits_device(&plan, error) ? variant_compile(&plan, error) : nullptr, error);
    if (!program)
        return false;
    struct timing timing;
    const struct sampling_limits limits = {.min_samples = 10, .seconds = 0.03, .prune_threshold = *best};
    fixture_load(fixture, variant, program);
    const bool timed = verify_on_small_lattice(fixture->problem, variant, program, error) &&
                       measure(fixture, watchdog, limits, &timing, error);
    if (timed)
        *best = fmin(*best, estimate_median(&timing.samples).median);
    release_program(device, program);
    return timed;
}

/* The time of the default variant, with or without prefetching, whichever is faster. */
static bool time_kernel(const struct problem *problem, struct watchdog *watchdog, double *seconds,
                        double *bytes, struct error *error)
{
    struct space space;
    if (!space_make(&space, problem, nullptr, error))
        return false;
    struct variant variant = space.variants[space_find_default(&space)];
    space_free(&space);
    const struct plan plan = plan_make(problem, &variant);
    *bytes = compute_plan_bytes(&plan) * comm_get_size();
    *seconds = INFINITY;

    [[gnu::cleanup(fixture_close)]] struct fixture fixture;
    fixture_open_blank(&fixture, problem);
    if (!time_variant(&fixture, &variant, watchdog, seconds, error))
        return false;
    const bool prefetches = variant.value[AXIS_PREFETCH];
    variant.value[AXIS_PREFETCH] = 0;
    return !prefetches || time_variant(&fixture, &variant, watchdog, seconds, error);
}

static bool measure_rates(struct device *device, enum precision precision, struct watchdog *watchdog,
                          json_t *ceilings, struct error *error)
{
    struct problem problem = {&triad_kernel, make_line_lattice(1), 3, precision, device, nullptr};
    const struct variant plain = make_plain_variant(&problem);
    const struct plan line = plan_make(&problem, &plain);
    const int64_t requested = MAX(CACHE_MULTIPLE * device->cache_bytes, MIN_TRIAD_BYTES);
    double seconds = 0;
    double bytes = 0;
    problem.lattice = make_line_lattice(divide_up(requested, compute_plan_footprint(&line)));
    if (!time_kernel(&problem, watchdog, &seconds, &bytes, error))
        return false;
    json_object_set_new(ceilings, "gb_per_second", make_json_number(bytes / seconds / 1e9));
    json_object_set_new(ceilings, "triad_bytes", make_json_number(bytes));

    problem.kernel = &arithmetic_kernel;
    problem.lattice = make_line_lattice(device->is_gpu ? GPU_LINES : CPU_LINES * MAX(device->threads, 1));
    if (!time_kernel(&problem, watchdog, &seconds, &bytes, error))
        return false;
    json_object_set_new(ceilings, "gflop_per_second",
                        make_json_number(compute_problem_flops(&problem) * comm_get_size() / seconds / 1e9));
    return true;
}

json_t *measure_ceilings(struct device *device, enum precision precision, struct watchdog *watchdog)
{
    json_t *ceilings = json_pack("{sn sn}", "gb_per_second", "gflop_per_second");
    /* Half precision is a storage format with single-precision arithmetic. */
    if (precision == PRECISION_HALF)
        precision = PRECISION_SINGLE;
    char key[32];
    snprintf(key, sizeof key, "ceilings %s", get_precision_name(precision));
    const char *reason = watchdog_get_failure_reason(watchdog, key);
    struct error error;
    if (!reason) {
        watchdog_begin_step(watchdog, key, STEP_SECONDS);
        if (!measure_rates(device, precision, watchdog, ceilings, &error)) {
            if (error.status_code == CODE_WRONG)
                watchdog_abort_worker(watchdog, error.message);
            reason = error.message;
        }
        watchdog_end_step(watchdog);
    }
    /* The models and the report's roofline would treat the rates as a GPU's. */
    if (!reason && device->is_emulated) {
        SET_MEMBERS(ceilings, "{sn sn}", "gb_per_second", "gflop_per_second");
        reason = "the device is emulated";
    }
    if (reason)
        json_object_set_new(ceilings, "reason", make_json_string(reason));
    return ceilings;
}
