#include "harness/jobs/bench/cache_fill.h"

#include "harness/cases.h"
#include "harness/machine.h"
#include "harness/runs/label.h"
#include "harness/tune/selection.h"
#include "kernels/ceilings/ceilings.h"
#include "variants/compile/source.h"

#include <stdlib.h>

struct batch {
    const struct space *space;
    int *chosen;
    int count;
    struct error *errors;
};

/* A variant that the device cannot run is never asked for. */
static void compile_batch_variant(void *context, int index)
{
    const struct batch *batch = context;
    const struct problem *problem = &batch->space->problem;
    const struct plan plan = plan_make(problem, &batch->space->variants[batch->chosen[index]]);
    if (plan_fits_device(&plan, &(struct error){}))
        release_program(problem->device, variant_compile(&plan, &batch->errors[index]));
}

static void add_unique_index(struct batch *batch, int index)
{
    for (int i = 0; i < batch->count; i++)
        if (batch->chosen[i] == index)
            return;
    batch->chosen[batch->count++] = index;
}

/* The request's cover, and what `bench` would time: `base` with each combination of the `varied` axes. */
static bool compile_space(const struct space *space, enum coverage coverage, struct variant base,
                          unsigned varied, struct error *error)
{
    const struct topology *topology = space->problem.device->topology;
    AUTO_FREE int *chosen = allocate_zeroed((size_t)space->count, sizeof *chosen, error);
    AUTO_FREE struct error *errors = allocate_zeroed((size_t)space->count, sizeof *errors, error);
    if (!chosen || !errors)
        return false;
    struct batch batch = {space, chosen, space_cover(space, coverage, chosen), errors};
    for (int i = 0; i < space->count; i++) {
        for (enum axis axis = 0; axis < AXES; axis++)
            if (varied >> axis & 1)
                base.value[axis] = space->variants[i].value[axis];
        add_unique_index(&batch, space_find_nearest(space, &base, varied));
    }
    topology_run_parallel(topology, topology_count_processors(topology), batch.count, compile_batch_variant,
                          &batch);
    for (int i = 0; i < batch.count; i++)
        if (errors[i].status_code != CODE_SUCCESS) {
            *error = errors[i];
            return false;
        }
    return true;
}

static bool compile_kernel(const struct request *request, const struct space *space, struct error *error)
{
    struct variant base;
    unsigned named = 0;
    for (enum axis axis = 0; axis < AXES; axis++)
        named |= (unsigned)(request->restriction.allowed[axis].count > 0) << axis;
    return get_recorded_or_default(request, &space->problem, &base, nullptr, error) &&
           compile_space(space, request->coverage, base, named, error);
}

/* Their code does not depend on the volume, and they are timed with and without prefetching. */
static bool compile_ceilings(struct problem problem, struct error *error)
{
    const struct qm_kernel *const kernels[] = {&triad_kernel, &arithmetic_kernel};
    bool ok = true;
    problem.lattice = (struct lattice){{MAX_EXTENT, 1, 1, 1}};
    problem.colors = 3;
    if (problem.precision == PRECISION_HALF)
        problem.precision = PRECISION_SINGLE;
    for (int i = 0; ok && i < COUNT_OF(kernels); i++) {
        [[gnu::cleanup(space_free)]] struct space space = {};
        problem.kernel = kernels[i];
        ok = space_make(&space, &problem, nullptr, error) &&
             compile_space(&space, COVER_DEFAULT, space.variants[space_find_default(&space)],
                           1U << AXIS_PREFETCH, error);
    }
    return ok;
}

static bool is_kernel_requested(const struct request *request, const struct qm_kernel *kernel)
{
    for (int i = 0; i < request->kernel_count; i++)
        if (request->kernels[i] == kernel)
            return true;
    return false;
}

static bool compile_case(const struct request *request, const struct cache_selection *selection,
                         const struct space *space, struct error *error)
{
    const struct problem problem = space->problem;
    const bool everything = request->kernel_count == 0 && selection->jobs == 0;
    if ((everything || is_kernel_requested(request, problem.kernel)) &&
        !(compile_kernel(request, space, error) && compile_ceilings(problem, error)))
        return FAIL_WITH_PREFIX(error, "%s", format_problem_label(&problem).text);
    for (int i = 0; job_list[i]; i++)
        if ((everything || (selection->jobs >> i & 1)) && job_list[i]->kernel == problem.kernel &&
            !job_list[i]->compile(request, selection->values, problem, error))
            return FAIL_WITH_PREFIX(error, "%s", job_list[i]->identifier);
    return true;
}

/* A default depends on whether the fields fit the processor's caches, and the other nodes' are not known.
 * Records are found only under this node's own. */
static bool compile_for_cache_sizes(const struct request *request, const struct cache_selection *selection,
                                    const struct space *space, struct error *error)
{
    struct device *device = space->problem.device;
    constexpr int64_t UNLIMITED = INT64_C(1) << 50;
    const struct {
        int64_t last_level, second_level;
    } sizes[] = {{0, 0},
                 {0, UNLIMITED},
                 {UNLIMITED, 0},
                 {UNLIMITED, UNLIMITED},
                 {device->cache_bytes, device->core_cache_bytes}};
    bool ok = true;
    for (int i = 0; ok && i < COUNT_OF(sizes); i++) {
        device->cache_bytes = sizes[i].last_level;
        device->core_cache_bytes = sizes[i].second_level;
        ok = compile_case(request, selection, space, error);
    }
    return ok;
}

json_t *fill_cache(const struct request *request, const struct cache_selection *selection,
                   struct error *error)
{
    struct request extended = *request;
    extended.device.fills_cache = true;
    for (int i = 0; job_list[i]; i++)
        if ((selection->jobs >> i & 1) && !is_kernel_requested(&extended, job_list[i]->kernel))
            extended.kernels[extended.kernel_count++] = job_list[i]->kernel;
    [[gnu::cleanup(cases_close)]] struct cases cases;
    bool ok = cases_open(&cases, &extended, error);
    for (int i = 0; ok && i < cases.count; i++) {
        observer_report_progress(&request->observer, format_problem_label(&cases.spaces[i].problem).text,
                                 (double)i / cases.count);
        ok = compile_for_cache_sizes(request, selection, &cases.spaces[i], error);
    }
    return ok ? device_to_json(&cases.device) : nullptr;
}
