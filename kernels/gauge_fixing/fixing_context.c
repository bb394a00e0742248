#include "kernels/gauge_fixing/fixing_context.h"

#include "kernels/gauge_fixing/gauge_fixing.h"
#include "variants/space/search_space.h"

#include <stdlib.h>
#include <string.h>

/* The first UPDATE_RULES stages are the sweeps. */
enum {
    STAGE_TRANSFORM = UPDATE_RULES,
    STAGE_REPROJECT,
    STAGE_QUALITY,
    /* The rest are for Fourier acceleration. */
    STAGE_STEP,
    STAGE_FILTER,
    STAGE_PRODUCTS,
    STAGE_SLOPE,
    STAGE_DIRECTION,
    STAGES
};

static_assert(PRECISIONS * STAGES <= MAX_STAGES);

static int get_fixing_stage(enum precision precision, int stage)
{
    return (int)precision * STAGES + stage;
}

/* Applies a stage in the loaded precision. `totals` may be null. */
static bool fixing_apply(struct fixing_context *fixing, int stage, double scalar,
                         double totals[MAX_REDUCTIONS], struct error *error)
{
    return pipeline_apply(&fixing->pipeline, get_fixing_stage(fixing->precision, stage),
                          &(struct qm_parameters){.scalars = {scalar}}, totals, error);
}

/* A multiple of the block size and the SIMD width on any device. */
enum { FLAT_ROW = 512 };

static struct problem make_flat_problem(struct problem problem)
{
    problem.lattice =
        (struct lattice){{FLAT_ROW, (int)divide_up(lattice_volume(problem.lattice), FLAT_ROW), 1, 1}};
    return problem;
}

bool check_fourier_rank_count(struct error *error)
{
    return comm_get_size() == 1 ||
           FAIL(error, CODE_BAD_INPUT,
                "Fourier acceleration is not distributed: use --method or, or one rank");
}

/* 1 / (p^2 N), with p^2 = sum 4 sin^2(k / 2) and N the factor that a transform and its inverse bring. */
static void fill_weights(struct field *weights, struct lattice lattice, int directions)
{
    const int64_t volume = lattice_volume(lattice);
    const int64_t point_count = directions == DIRECTIONS ? volume : get_slice_volume(lattice);
#pragma omp parallel for
    for (int64_t index = 0; index < volume; index++) {
        const struct point k = lattice_point(lattice, index);
        double square = 0;
        for (int mu = 0; mu < directions; mu++)
            square += 2 - 2 * cos(2 * M_PI * k.x[mu] / lattice.extent[mu]);
        for (int component = 0; component < PLAIN_REALS; component++)
            weights->data[2 * (component / 2 * volume + index) + component % 2] =
                square > 0 ? 1 / (square * (double)point_count) : 0;
    }
}

static bool write_vectors(struct fixing_context *fixing, struct error *error)
{
    const struct plan *flat =
        get_stage_plan(&fixing->pipeline, get_fixing_stage(fixing->precision, STAGE_FILTER));
    /* Written as aos, the host's reals keep their order. */
    const struct variant plain = make_plain_variant(&flat->problem);
    const struct storage storage = plan_make(&flat->problem, &plain).storage[0];
    [[gnu::cleanup(field_free)]] struct field values = make_problem_field(&flat->problem, 0);
    if (!field_allocate(&values, error))
        return false;
    memset(values.data, 0, (size_t)get_field_bytes(&values));
    for (int i = 0; i < VECTORS; i++) {
        if (i == VECTOR_WEIGHTS)
            fill_weights(&values, fixing->input->lattice,
                         fixing->condition == GAUGE_COULOMB ? DIR_T : DIRECTIONS);
        pipeline_declare_field(&fixing->pipeline, i, &storage);
        if (!pipeline_write_field(&fixing->pipeline, i, &values, error))
            return false;
    }
    return true;
}

static bool fourier_load(struct fixing_context *fixing, struct error *error)
{
    const struct fourier_library *library = fixing->device->backend->fourier;
    if (fixing->fourier)
        library->destroy(fixing->fourier);
    fixing->fourier = nullptr;
    const struct fourier_shape shape = {fixing->input->lattice, fixing->precision,
                                        fixing->condition != GAUGE_COULOMB};
    return write_vectors(fixing, error) &&
           (fixing->fourier =
                library->plan(fixing->device, shape, &fixing->pipeline.fields[VECTOR_GRADIENT].buffer,
                              &fixing->pipeline.fields[VECTOR_FILTERED].buffer, error));
}

static bool apply_for_sum(struct fixing_context *fixing, int stage, double scalar, double *sum,
                          struct error *error)
{
    double totals[MAX_REDUCTIONS] = {};
    const bool ok = fixing_apply(fixing, stage, scalar, totals, error);
    *sum = totals[0];
    return ok;
}

static bool fourier_precondition(void *context, double *d_p, double *old_d_p, struct error *error)
{
    struct fixing_context *fixing = context;
    const struct fourier_library *library = fixing->device->backend->fourier;
    double totals[MAX_REDUCTIONS] = {};
    const bool done =
        library->forward(fixing->fourier, error) && fixing_apply(fixing, STAGE_FILTER, 0, nullptr, error) &&
        library->inverse(fixing->fourier, error) && fixing_apply(fixing, STAGE_PRODUCTS, 0, totals, error);
    *d_p = totals[0];
    *old_d_p = totals[1];
    return done;
}

static bool fourier_update_direction(void *context, double beta, double *d_s, struct error *error)
{
    return apply_for_sum(context, STAGE_DIRECTION, beta, d_s, error);
}

static bool fourier_take_step(void *context, double length, struct error *error)
{
    return fixing_apply(context, STAGE_STEP, length, nullptr, error);
}

static bool fourier_compute_slope(void *context, double *d_s, struct error *error)
{
    return apply_for_sum(context, STAGE_SLOPE, 0, d_s, error);
}

static bool uses_stage(const struct fix_settings *settings, enum precision precision, int stage)
{
    if (stage >= UPDATE_RULES)
        return stage < STAGE_STEP || settings->method == METHOD_FOURIER;
    if (stage == RULE_OVERRELAX)
        return settings->method == METHOD_OR || settings->method == METHOD_SA;
    const bool anneals = settings->method == METHOD_SA &&
                         (precision == PRECISION_DOUBLE) == (settings->precision == FIX_DOUBLE);
    return anneals || (stage == RULE_STOCHASTIC && settings->method == METHOD_SR);
}

static bool define_stages(struct fixing_context *fixing, const struct fix_settings *settings,
                          enum precision precision, const struct variant *variant, struct error *error)
{
    const struct problem problem = {nullptr, get_global_lattice(fixing->input->lattice),
                                    fixing->input->colors, precision, fixing->device};
    struct stage_definition stages[STAGES] = {
        [STAGE_TRANSFORM] = {make_transform_kernel(), {FIELD_LINKS, FIELD_TRANSFORMATION}, STORAGE_AXES},
        [STAGE_REPROJECT] = {reproject_kernel, {FIELD_LINKS, FIELD_TRANSFORMATION}, STORAGE_AXES},
        [STAGE_QUALITY] = {make_quality_kernel(fixing->condition, settings->method == METHOD_FOURIER),
                           {FIELD_LINKS, VECTOR_GRADIENT},
                           STORAGE_AXES},
        [STAGE_STEP] = {make_step_kernel(),
                        {FIELD_LINKS, FIELD_TRANSFORMATION, VECTOR_DIRECTION},
                        STORAGE_AXES},
        [STAGE_FILTER] = {filter_kernel, {VECTOR_WEIGHTS, VECTOR_FILTERED}},
        [STAGE_PRODUCTS] = {products_kernel, {VECTOR_GRADIENT, VECTOR_OLD_GRADIENT, VECTOR_FILTERED}},
        [STAGE_SLOPE] = {products_kernel, {VECTOR_GRADIENT, VECTOR_GRADIENT, VECTOR_DIRECTION}},
        [STAGE_DIRECTION] = {direction_kernel,
                             {VECTOR_GRADIENT, VECTOR_FILTERED, VECTOR_DIRECTION, VECTOR_OLD_GRADIENT}},
    };
    for (enum update_rule rule = 0; rule < UPDATE_RULES; rule++)
        stages[rule] = (struct stage_definition){make_tracking_sweep_kernel(fixing->condition, rule),
                                                 {FIELD_LINKS, FIELD_TRANSFORMATION},
                                                 EVERY_AXIS};
    for (int stage = 0; stage < STAGES; stage++)
        if (uses_stage(settings, precision, stage) &&
            !pipeline_add_stage(&fixing->pipeline, get_fixing_stage(precision, stage), &stages[stage],
                                stage >= STAGE_FILTER ? make_flat_problem(problem) : problem, variant, error))
            return false;
    return true;
}

bool fixing_open(struct fixing_context *fixing, struct device *device, const struct field *input,
                 const struct fix_settings *settings, const struct variant variants[PRECISIONS],
                 struct error *error)
{
    *fixing = (struct fixing_context){
        .device = device, .input = input, .condition = (enum gauge_condition)settings->condition};
    if (settings->method == METHOD_FOURIER && !check_fourier_rank_count(error))
        return false;
    if (settings->method == METHOD_FOURIER && !device->backend->fourier)
        return FAIL(error, CODE_UNAVAILABLE, "the %s backend has no FFT: use --method or, or another backend",
                    device->backend->name);
    for (enum precision precision = 0; precision < PRECISIONS; precision++)
        if (fix_uses_precision(settings, precision == PRECISION_DOUBLE) &&
            !define_stages(fixing, settings, precision, &variants[precision], error))
            return false;
    return pipeline_compile(&fixing->pipeline, error);
}

void fixing_close(struct fixing_context *fixing)
{
    pipeline_close(&fixing->pipeline);
    if (fixing->fourier)
        fixing->device->backend->fourier->destroy(fixing->fourier);
}

static bool load_links(void *context, bool in_double, const struct field *g, struct error *error)
{
    struct fixing_context *fixing = context;
    struct pipeline *pipeline = &fixing->pipeline;
    const enum precision precision = fixing->precision = in_double ? PRECISION_DOUBLE : PRECISION_SINGLE;
    const struct plan *plan = get_stage_plan(pipeline, get_fixing_stage(precision, STAGE_TRANSFORM));
    for (int i = 0; i <= FIELD_TRANSFORMATION - FIELD_LINKS; i++)
        pipeline_declare_field(pipeline, FIELD_LINKS + i, &plan->storage[i]);
    /* The vectors are loaded first, so that their staging copy is freed before the links grow to double. */
    return (!has_stage(pipeline, get_fixing_stage(precision, STAGE_STEP)) || fourier_load(fixing, error)) &&
           pipeline_write_field(pipeline, FIELD_LINKS, fixing->input, error) &&
           pipeline_write_field(pipeline, FIELD_TRANSFORMATION, g, error) &&
           pipeline_prepare(pipeline, get_fixing_stage(precision, 0), STAGES, error) &&
           fixing_apply(fixing, STAGE_TRANSFORM, 0, nullptr, error);
}

static bool reproject_fields(void *context, struct error *error)
{
    return fixing_apply(context, STAGE_REPROJECT, 0, nullptr, error);
}

static bool store_transformation(void *context, struct field *g, struct error *error)
{
    const struct fixing_context *fixing = context;
    if (!reproject_fields(context, error) ||
        !pipeline_read_field(&fixing->pipeline, FIELD_TRANSFORMATION, g, error))
        return false;
    return field_project(g, error) ||
           FAIL(error, CODE_WRONG, "the device's transformation is not in the group");
}

static bool submit_sweeps(void *context, const struct sweep_request *request, struct error *error)
{
    struct fixing_context *fixing = context;
    /* Each sweep that draws random numbers needs its own counter value. */
    const int repeats = request->rule == RULE_OVERRELAX ? request->count : 1;
    struct stage_launch launch = {
        get_fixing_stage(fixing->precision, (int)request->rule),
        {{request->seed, request->first, {request->parameter}, request->needed_slices}, repeats}};
    for (int done = 0; done < request->count; done += repeats, launch.submission.parameters.sweep++)
        if (!pipeline_submit(&fixing->pipeline, &launch, error))
            return false;
    return true;
}

static bool measure_slices(void *context, struct gauge_quality *slices, struct error *error)
{
    struct fixing_context *fixing = context;
    const int stage = get_fixing_stage(fixing->precision, STAGE_QUALITY);
    const int count = get_global_lattice(fixing->input->lattice).extent[DIR_T];
    double global_means[MAX_REDUCTIONS];
    double (*totals)[MAX_REDUCTIONS] = allocate_zeroed((size_t)count, sizeof *totals, error);
    const bool measured =
        totals && fixing_apply(fixing, STAGE_QUALITY, 0, nullptr, error) &&
        read_means(&fixing->pipeline.stages[stage].bound_kernel, global_means, totals, error);
    for (int t = 0; measured && t < count; t++)
        slices[t] = (struct gauge_quality){totals[t][0], totals[t][1], totals[t][2]};
    free(totals);
    return measured;
}

struct fix_operations get_fixing_operations(struct fixing_context *fixing)
{
    return (struct fix_operations){fixing,
                                   load_links,
                                   store_transformation,
                                   submit_sweeps,
                                   reproject_fields,
                                   measure_slices,
                                   fourier_precondition,
                                   fourier_update_direction,
                                   fourier_take_step,
                                   fourier_compute_slope};
}
