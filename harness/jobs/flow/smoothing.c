#include "harness/jobs/flow/smoothing.h"

#include "core/reference/flow.h"
#include "core/reference/observables.h"
#include "harness/measure/fixture.h"
#include "harness/runs/variant_json.h"
#include "harness/tune/selection.h"
#include "kernels/flow/flow.h"
#include "variants/launch/pipeline.h"

enum { UPDATE_STAGE, OBSERVABLES_STAGE, STAGE_COUNT };

static bool open_pipeline(struct pipeline *pipeline, const struct request *request, struct problem problem,
                          struct error *error)
{
    const struct stage_definition stages[STAGE_COUNT] = {
        {*problem.kernel, {FLOW_LINKS, FLOW_ACCUMULATOR, FLOW_FAR_CORNERS}, EVERY_AXIS},
        {flow_observables_kernel, {FLOW_LINKS, FLOW_ACCUMULATOR, FLOW_FAR_CORNERS}, STORAGE_AXES}};
    struct variant variant;
    return choose_variant(request, &problem, nullptr, &variant, error) &&
           pipeline_add_stage(pipeline, UPDATE_STAGE, &stages[UPDATE_STAGE], problem, &variant, error) &&
           pipeline_add_stage(pipeline, OBSERVABLES_STAGE, &stages[OBSERVABLES_STAGE], problem, &variant,
                              error) &&
           pipeline_compile(pipeline, error);
}

bool compile_smoothing(const struct request *request, const json_t *, struct problem problem,
                       struct error *error)
{
    [[gnu::cleanup(pipeline_close)]] struct pipeline pipeline = {};
    [[gnu::cleanup(pipeline_close)]] struct pipeline default_pipeline = {};
    struct problem default_problem = problem;
    default_problem.precision = PRECISION_DOUBLE;
    return open_pipeline(&pipeline, request, problem, error) &&
           open_pipeline(&default_pipeline, request, default_problem, error);
}

struct flow_sample measure_reference_sample(const struct field *links)
{
    const struct clover_observables clover = compute_reference_clover_observables(links);
    return (struct flow_sample){0, compute_reference_plaquette(links).mean, clover.energy, clover.charge};
}

static double get_step_size(const struct smoothing_task *task, int step)
{
    return step == task->step_count ? task->last_step_size : task->step_size;
}

/* Takes step 1 on `links` by the reference. */
static bool predict_first_sample(const struct smoothing_task *task, struct field *links,
                                 struct flow_sample *sample, struct error *error)
{
    [[gnu::cleanup(field_free)]] struct field exponents = make_exponent_field(links);
    if (!field_allocate(&exponents, error))
        return false;
    if (task->problem.kernel == &flow_kernel)
        apply_reference_flow_step(links, get_step_size(task, 1), &exponents);
    else
        apply_reference_stout_step(links, get_step_size(task, 1), &exponents);
    *sample = measure_reference_sample(links);
    return true;
}

/* Of a mean over the sites. A step multiplies the rounding errors of its force by its size. */
static double get_sample_tolerance(const struct smoothing_task *task)
{
    return get_problem_tolerance(&task->problem) * fmax(1, task->step_size);
}

static bool verify_sample(const struct smoothing_task *task, struct flow_sample actual,
                          struct flow_sample expected, struct error *error)
{
    const double tolerance = get_sample_tolerance(task);
    return (fabs(actual.plaquette - expected.plaquette) <= tolerance &&
            fabs(actual.energy - expected.energy) <= tolerance &&
            fabs(actual.charge - expected.charge) <=
                tolerance * (double)lattice_volume(task->problem.lattice)) ||
           FAIL(error, CODE_WRONG,
                "after step 1 the device has plaquette %.12g, E %.12g and Q %.12g, but the reference has "
                "%.12g, %.12g and %.12g",
                actual.plaquette, actual.energy, actual.charge, expected.plaquette, expected.energy,
                expected.charge);
}

/* Measures the links after `step` steps. On entry `sample` is the previous one. */
static bool measure_sample(const struct smoothing_task *task, struct pipeline *pipeline, int step,
                           struct flow_sample *sample, struct error *error)
{
    const double previous_plaquette = sample->plaquette;
    double means[MAX_REDUCTIONS];
    if (!pipeline_apply(pipeline, OBSERVABLES_STAGE, &(struct qm_parameters){}, means, error))
        return false;
    *sample = (struct flow_sample){
        step ? (step - 1) * task->step_size + get_step_size(task, step) : 0, means[FLOW_PLAQUETTE],
        means[FLOW_ENERGY], means[FLOW_CHARGE_DENSITY] * (double)lattice_volume(task->problem.lattice)};
    if (!isfinite(sample->plaquette + sample->energy + sample->charge))
        return FAIL(error, CODE_WRONG, "the observables are not finite after step %d", step);
    if (!task->history)
        return true;
    task->history[step] = *sample;
    /* The exact flow never raises the action. */
    return step == 0 || sample->plaquette >= previous_plaquette - get_sample_tolerance(task) ||
           FAIL(error, CODE_BAD_INPUT,
                "--step %g is unstable on these links: the plaquette fell from %.12g to %.12g at t = %g",
                task->step_size, previous_plaquette, sample->plaquette, sample->time);
}

static bool run_steps(const struct smoothing_task *task, struct pipeline *pipeline,
                      const struct flow_sample *first_sample, struct flow_sample *sample, struct error *error)
{
    /* Bounds how far the progress bar runs ahead of the device. */
    constexpr int MAX_QUEUED_STEPS = 16;
    if (!measure_sample(task, pipeline, 0, sample, error))
        return false;
    for (int step = 1; step <= task->step_count; step++) {
        const struct qm_parameters parameters = {.scalars = {get_step_size(task, step)}};
        const bool is_measured = task->history || step % MAX_QUEUED_STEPS == 1 || step == task->step_count;
        if (!pipeline_apply(pipeline, UPDATE_STAGE, &parameters, nullptr, error) ||
            (is_measured && !measure_sample(task, pipeline, step, sample, error)) ||
            (step == 1 && first_sample && !verify_sample(task, *sample, *first_sample, error)))
            return false;
        observer_report_progress(&task->request->observer, task->label,
                                 task->progress_from +
                                     (task->progress_to - task->progress_from) * step / task->step_count);
    }
    return true;
}

static bool download_links(const struct smoothing_task *task, struct pipeline *pipeline, struct field *links,
                           double expected_plaquette, struct error *error)
{
    pipeline_free_field(pipeline, FLOW_ACCUMULATOR);
    pipeline_free_field(pipeline, FLOW_FAR_CORNERS);
    return field_allocate(links, error) && pipeline_read_field(pipeline, FLOW_LINKS, links, error) &&
           project_and_verify_links(links, expected_plaquette, get_sample_tolerance(task), error);
}

/* The host's links and the scratch fields never exist together, which keeps the peak memory low. */
bool smooth_links(const struct smoothing_task *task, struct field *links, json_t *entry, struct error *error)
{
    [[gnu::cleanup(pipeline_close)]] struct pipeline pipeline = {};
    const bool is_verified = task->verifies_first_step && task->step_count > 0;
    struct flow_sample first_sample = {};
    struct flow_sample last_sample = {};
    const double start_time = get_time();
    if (!open_pipeline(&pipeline, task->request, task->problem, error))
        return false;
    const double compiled_time = get_time();
    if (!pipeline_write_field(&pipeline, FLOW_LINKS, links, error) ||
        (is_verified && !predict_first_sample(task, links, &first_sample, error)))
        return false;
    field_free(links);
    if (!pipeline_allocate_fields(&pipeline, error) || !pipeline_prepare(&pipeline, 0, STAGE_COUNT, error))
        return false;
    const double loaded_time = get_time();
    if (!run_steps(task, &pipeline, is_verified ? &first_sample : nullptr, &last_sample, error))
        return false;
    const double seconds = get_time() - loaded_time;
    if (!download_links(task, &pipeline, links, last_sample.plaquette, error))
        return false;
    SET_MEMBERS(entry, "{sf sf sf so}", "seconds", seconds, "compile_seconds", compiled_time - start_time,
                "check_seconds", get_time() - compiled_time - seconds, "axes",
                variant_to_json(&task->problem, &get_stage_plan(&pipeline, UPDATE_STAGE)->variant));
    return true;
}
