#include "harness/measure/fixture.h"

#include "core/random.h"
#include "variants/space/search_space.h"

#include <float.h>
#include <string.h>

/* An in-place field is refilled after this many applications, before rounding moves it off the group. */
enum { APPLICATIONS_PER_FILL = 64, MAX_CPU_REPEATS = 1 << 16 };

/* In units of the tolerance. Launches that run in a wrong order give a larger error. */
enum { MARGINAL_RATIO = 100 };

enum { FLOOR_SAMPLES = 12, SAMPLE_EXTENT = 4 };
#define PERTURBATION 1e-12

double get_problem_tolerance(const struct problem *problem)
{
    return problem->kernel->roundings * get_precision_epsilon(problem->precision);
}

static bool is_link_field(const struct qm_field *field)
{
    return field->element == ELEMENT_GROUP && field->per_site == DIRECTIONS && field_is_input(field);
}

int64_t count_fixture_host_bytes(const struct plan *plan, bool has_gauge)
{
    const struct qm_kernel *kernel = plan->problem.kernel;
    int64_t bytes = count_host_field_bytes(plan);
    int64_t largest = 0;
    for (int i = 0; i < count_kernel_fields(kernel); i++) {
        const struct qm_field *field = &kernel->fields[i];
        const struct field shape = make_problem_field(&plan->problem, i);
        const int copies =
            field_is_input(field) + (field->access != QM_READ) - (has_gauge && is_link_field(field));
        bytes += copies * (get_field_bytes(&shape) + get_field_halo_bytes(&shape));
        largest = MAX(largest, plan->storage[i].bytes);
    }
    return bytes + (plan->problem.device->uses_host_memory ? compute_plan_footprint(plan) : largest);
}

static void copy_link_direction(struct field *to, const struct field *links, int mu)
{
    const size_t bytes = (size_t)element_reals(ELEMENT_GROUP, links->colors) * sizeof(double);
#pragma omp parallel for
    for (int64_t n = 0; n < lattice_volume(links->lattice); n++)
        memcpy(field_at(to, n, 0), field_at(links, n, mu), bytes);
}

static bool make_input(struct fixture *fixture, int index, struct error *error)
{
    struct field *input = &fixture->application.inputs[index];
    const struct field *gauge = fixture->inputs.gauge;
    if (gauge && is_link_field(&fixture->problem.kernel->fields[index])) {
        input->data = gauge->data;
        return true;
    }
    if (!field_allocate(input, error))
        return false;
    if (gauge && input->element == ELEMENT_GROUP && input->per_site == 1)
        copy_link_direction(input, gauge, index % DIRECTIONS);
    else if (fixture->inputs.unit_links && input->element == ELEMENT_GROUP)
        field_set_unit(input);
    else
        field_randomize(input, fixture->inputs.seed, PURPOSE_FIELD + index);
    return true;
}

static bool make_fields(struct fixture *fixture, struct error *error)
{
    const struct qm_kernel *kernel = fixture->problem.kernel;
    struct qm_application *application = &fixture->application;
    for (int i = 0; i < count_kernel_fields(kernel); i++) {
        const enum qm_access access = kernel->fields[i].access;
        const bool is_input = field_is_input(&kernel->fields[i]);
        application->inputs[i] = application->outputs[i] = make_problem_field(&fixture->problem, i);
        if ((is_input && !make_input(fixture, i, error)) ||
            (access != QM_READ && !field_allocate(&application->outputs[i], error)))
            return false;
        if (access != QM_READ && is_input)
            field_copy(&application->outputs[i], &application->inputs[i]);
    }
    if (kernel->table_matrices == 0)
        return true;
    application->table = (struct field){
        {{1, 1, 1, 1}}, fixture->problem.colors, ELEMENT_GROUP, kernel->table_matrices, nullptr};
    if (!field_allocate(&application->table, error))
        return false;
    field_randomize(&application->table, fixture->inputs.seed, PURPOSE_CONSTANTS);
    return true;
}

static double compute_root_mean_square(const struct field *field)
{
    /* Dividing by it keeps the squares in range. */
    const double magnitude = fmax(find_max_magnitude(field), DBL_MIN);
    const double inverse = 1 / magnitude;
    const int64_t count = count_field_reals(field);
    double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += (field->data[i] * inverse) * (field->data[i] * inverse);
    return magnitude * sqrt(comm_get_sum(sum) / (double)count / comm_get_size());
}

void fixture_open_blank(struct fixture *fixture, const struct problem *problem)
{
    *fixture = (struct fixture){.problem = *problem, .bound_kernel.plan.problem = *problem, .blank = true};
    memcpy(fixture->application.parameters.scalars, problem->kernel->scalars,
           sizeof problem->kernel->scalars);
}

static bool run_reference(struct fixture *fixture, struct error *error)
{
    const struct qm_kernel *kernel = fixture->problem.kernel;
    struct field *outputs = fixture->application.outputs;
    for (int i = 0; i < count_kernel_fields(kernel); i++)
        if (kernel->fields[i].access == QM_SCRATCH && !outputs[i].data && !field_allocate(&outputs[i], error))
            return false;
    if (kernel->reference)
        kernel->reference(&fixture->application);
    /* The reference leaves zeros on the sites that the device does not hold. */
    const double fraction = kernel->sites == QM_HALF_LATTICE ? 0.5 : 1;
    for (int i = 0; i < count_kernel_fields(kernel); i++) {
        if (kernel->fields[i].access == QM_SCRATCH)
            field_free(&outputs[i]);
        /* An output that is zero everywhere must be matched exactly. */
        fixture->scale[i] =
            outputs[i].data ? fmax(compute_root_mean_square(&outputs[i]) / sqrt(fraction), DBL_MIN) : 0;
    }
    return true;
}

bool fixture_open(struct fixture *fixture, const struct problem *problem, struct fixture_inputs inputs,
                  struct error *error)
{
    fixture_open_blank(fixture, problem);
    fixture->blank = false;
    fixture->inputs = inputs;
    fixture->application.kernel = problem->kernel;
    fixture->application.parameters.seed = inputs.seed;
    fixture->reference_variant = make_plain_variant(problem);
    fixture->application.variant = &fixture->reference_variant;
    const double start = get_time();
    if (!make_fields(fixture, error))
        return false;
    if (problem->kernel->derive)
        problem->kernel->derive(&fixture->application);
    const bool ok = run_reference(fixture, error);
    fixture->reference_seconds = get_elapsed_seconds(start);
    return ok;
}

void fixture_close(struct fixture *fixture)
{
    for (int i = 0; i < MAX_FIELDS; i++) {
        if (!fixture->inputs.gauge || fixture->application.inputs[i].data != fixture->inputs.gauge->data)
            field_free(&fixture->application.inputs[i]);
        field_free(&fixture->application.outputs[i]);
        device_field_free(&fixture->fields[i]);
    }
    field_free(&fixture->application.table);
    host_fields_free(&fixture->host);
    bound_kernel_free(&fixture->bound_kernel);
}

void fixture_load(struct fixture *fixture, const struct variant *variant, struct program *program)
{
    fixture->bound_kernel.plan = plan_make(&fixture->problem, variant);
    fixture->bound_kernel.program = program;
    for (int i = 0; i < count_kernel_fields(fixture->problem.kernel); i++) {
        fixture->bound_kernel.fields[i] = &fixture->fields[i];
        fixture->holds_input[i] &=
            storage_equal(&fixture->fields[i].storage, &fixture->bound_kernel.plan.storage[i]);
    }
}

/* A read-only input is reused by the next variant if their storage is equal. */
static bool fill_on_device(struct fixture *fixture, bool writes_nan, struct error *error)
{
    const struct qm_kernel *kernel = fixture->problem.kernel;
    for (int i = 0; i < count_kernel_fields(kernel); i++) {
        const struct storage *storage = &fixture->bound_kernel.plan.storage[i];
        const bool is_reusable = !writes_nan && storage_equal(&fixture->fields[i].storage, storage);
        const bool usable = field_is_input(&kernel->fields[i]) ? fixture->holds_input[i] : is_reusable;
        const struct field *input = fixture->blank ? nullptr : &fixture->application.inputs[i];
        if (!usable &&
            !device_field_write(&fixture->fields[i], fixture->problem.device, storage, input, error))
            return false;
        fixture->holds_input[i] = kernel->fields[i].access == QM_READ;
    }
    return true;
}

static bool resides_on_device(const struct fixture *fixture)
{
    return fixture->problem.residency == RESIDENCY_DEVICE;
}

static bool fill_fields(struct fixture *fixture, bool writes_nan, struct error *error)
{
    const struct qm_application *application = &fixture->application;
    struct bound_kernel *bound = &fixture->bound_kernel;
    fixture->applications = 0;
    return (resides_on_device(fixture)
                ? fill_on_device(fixture, writes_nan, error)
                : host_fields_fill(&fixture->host, bound, application->inputs, error)) &&
           bound_kernel_prepare(bound, application->table.data ? &application->table : nullptr, error);
}

bool fixture_fill(struct fixture *fixture, struct error *error)
{
    return fill_fields(fixture, false, error);
}

bool fixture_apply(struct fixture *fixture, int repeats, double *seconds, struct error *error)
{
    const struct qm_parameters *parameters = &fixture->application.parameters;
    if (resides_on_device(fixture))
        return bound_kernel_apply(&fixture->bound_kernel, parameters, repeats, seconds, error);
    memset(fixture->phase_seconds, 0, sizeof fixture->phase_seconds);
    const double start = get_time();
    for (int repeat = 0; repeat < repeats; repeat++)
        if (!host_fields_apply(&fixture->host, &fixture->bound_kernel, parameters, fixture->phase_seconds,
                               error))
            return false;
    if (seconds)
        *seconds = get_time() - start;
    return true;
}

static int64_t count_terms(const struct problem *problem)
{
    return problem->kernel->region == QM_FIRST_SLICE ? get_slice_volume(problem->lattice)
                                                     : lattice_volume(problem->lattice);
}

/* The reference's reductions on random fields, and with every input scaled by 1 + PERTURBATION. */
static bool sample_reductions(const struct problem *problem, uint64_t seed, double totals[MAX_REDUCTIONS],
                              double perturbed[MAX_REDUCTIONS], struct error *error)
{
    [[gnu::cleanup(fixture_close)]] struct fixture sample;
    struct qm_application *application = &sample.application;
    if (!fixture_open(&sample, problem, (struct fixture_inputs){.seed = seed}, error))
        return false;
    memcpy(totals, application->totals, sizeof application->totals);
    for (int i = 0; i < count_kernel_fields(problem->kernel); i++) {
        const struct field *input = &application->inputs[i];
        for (int64_t k = 0; input->data && k < count_field_reals(input); k++)
            input->data[k] *= 1 + PERTURBATION;
        if (input->data && application->outputs[i].data)
            field_copy(&application->outputs[i], input);
    }
    const bool ok = run_reference(&sample, error);
    memcpy(perturbed, application->totals, sizeof application->totals);
    return ok;
}

/* A mean can be near zero by chance, so its scale is at least three standard deviations on random fields,
 * estimated on a small lattice. A reduction that is identically zero holds only rounding errors, which the
 * perturbation changes entirely; it and a constant use the deviation of a link's normalised trace. */
static bool estimate_min_scales(struct fixture *fixture, int count, struct error *error)
{
    struct problem reduced = fixture->problem;
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        const int extent = MIN(reduced.lattice.extent[mu], SAMPLE_EXTENT);
        reduced.lattice.origin[mu] = reduced.lattice.origin[mu] / reduced.lattice.extent[mu] * extent;
        reduced.lattice.extent[mu] = extent;
    }
    double totals[FLOOR_SAMPLES][MAX_REDUCTIONS];
    double perturbed[FLOOR_SAMPLES][MAX_REDUCTIONS];
    for (int i = 0; i < FLOOR_SAMPLES; i++)
        if (!sample_reductions(&reduced, (uint64_t)i + 1, totals[i], perturbed[i], error))
            return false;
    const double terms = (double)count_terms(&fixture->problem);
    for (int slot = 0; slot < count; slot++) {
        double difference_norm = 0;
        double perturbation_norm = 0;
        for (int i = 0; i < FLOOR_SAMPLES; i++) {
            difference_norm = hypot(difference_norm, totals[i][slot] - totals[(i + 1) % FLOOR_SAMPLES][slot]);
            perturbation_norm = hypot(perturbation_norm, totals[i][slot] - perturbed[i][slot]);
        }
        const double deviation = difference_norm / sqrt(2.0 * (double)FLOOR_SAMPLES);
        fixture->min_scale[slot] = perturbation_norm < sqrt(PERTURBATION) * difference_norm
                                       ? 3 * deviation * sqrt((double)count_terms(&reduced) / terms)
                                       : 1 / (reduced.colors * sqrt(terms));
    }
    return true;
}

/* Each reduction has its own scale, so that a large one does not mask the error of a small one. */
static bool check_reductions(struct fixture *fixture, struct check *check, struct error *error)
{
    const struct qm_kernel *kernel = fixture->problem.kernel;
    const int count = kernel->sums + kernel->maxima;
    double totals[MAX_REDUCTIONS];
    if (count == 0)
        return true;
    if (!read_means(&fixture->bound_kernel, totals, nullptr, error) ||
        (fixture->min_scale[0] == 0 && !estimate_min_scales(fixture, count, error)))
        return false;
    for (int slot = 0; slot < count; slot++) {
        const double expected = fixture->application.totals[slot];
        check->error = max_or_nan(check->error, fabs(totals[slot] - expected) /
                                                    fmax(fabs(expected), fixture->min_scale[slot]));
    }
    return true;
}

static bool check_application(struct fixture *fixture, struct check *check, struct error *error)
{
    const struct qm_kernel *kernel = fixture->problem.kernel;
    if (!fill_fields(fixture, true, error) || !fixture_apply(fixture, 1, nullptr, error))
        return false;
    for (int i = 0; i < count_kernel_fields(kernel); i++) {
        const struct field *expected = &fixture->application.outputs[i];
        double difference = 0;
        if (!expected->data)
            continue;
        if (!resides_on_device(fixture))
            difference = compute_host_difference(&fixture->host, &fixture->bound_kernel.plan, i, expected);
        else if (!comm_reduce_status(device_field_compare(&fixture->fields[i], expected, &difference, error),
                                     error))
            return false;
        check->error = max_or_nan(check->error, comm_get_max(difference) / fixture->scale[i]);
    }
    return check_reductions(fixture, check, error);
}

/* One different accept/reject decision changes all later launches, so each is verified from the inputs. */
static bool check_each_launch(struct fixture *fixture, struct check *check, struct error *error)
{
    struct qm_application *application = &fixture->application;
    const double tolerance = get_problem_tolerance(&fixture->problem) * fixture->scale[0];
    for (int step = 0; step < fixture->bound_kernel.plan.launches; step++) {
        if (!fill_fields(fixture, true, error) ||
            !bound_kernel_run_step(&fixture->bound_kernel, &application->parameters, step, error) ||
            !comm_reduce_status(device_field_read(&fixture->fields[0], &application->outputs[0], error),
                                error))
            return false;
        field_exchange(&application->inputs[0]);
        field_exchange(&application->outputs[0]);
        const struct verification result = fixture->problem.kernel->verify_step(application, step, tolerance);
        check->error = max_or_nan(check->error, result.difference / fixture->scale[0]);
        check->borderline += result.borderline;
    }
    return true;
}

/* A few ill-conditioned sites can amplify rounding past any fixed tolerance. Only verify_step distinguishes
 * that from a bug. It overwrites the outputs, so the reference is run again. */
static bool recheck_if_marginal(struct fixture *fixture, struct check *check, struct error *error)
{
    const struct qm_kernel *kernel = fixture->problem.kernel;
    const double tolerance = get_problem_tolerance(&fixture->problem);
    if (!kernel->verify_step || !(check->error > tolerance && check->error < MARGINAL_RATIO * tolerance))
        return true;
    *check = (struct check){};
    const bool ok = check_each_launch(fixture, check, error);
    field_copy(&fixture->application.outputs[0], &fixture->application.inputs[0]);
    kernel->reference(&fixture->application);
    return ok;
}

bool fixture_verify(struct fixture *fixture, struct check *check, struct error *error)
{
    *check = (struct check){};
    const struct variant *variant = &fixture->bound_kernel.plan.variant;
    bool is_stale = false;
    for (enum axis axis = 0; axis < AXES; axis++)
        is_stale |= axis_is_open(axis) && variant->value[axis] != fixture->reference_variant.value[axis];
    fixture->reference_variant = *variant;
    if (is_stale && !run_reference(fixture, error))
        return false;
    const bool ok = fixture->problem.kernel->reference ? check_application(fixture, check, error) &&
                                                             recheck_if_marginal(fixture, check, error)
                                                       : check_each_launch(fixture, check, error);
    /* A wrong variant may have overwritten its inputs. */
    if (!ok || !(check->error <= get_problem_tolerance(&fixture->problem)))
        memset(fixture->holds_input, 0, sizeof fixture->holds_input);
    return ok;
}

int get_max_repeats(const struct fixture *fixture)
{
    const struct qm_kernel *kernel = fixture->problem.kernel;
    const int max_repeats = fixture->problem.device->backend->gpu_shaped
                                ? MAX_TIMED_LAUNCHES / fixture->bound_kernel.plan.launches
                                : MAX_CPU_REPEATS;
    return kernel_works_in_place(kernel) ? MIN(max_repeats, APPLICATIONS_PER_FILL / 2) : max_repeats;
}

bool fixture_sample(struct fixture *fixture, int repeats, double *seconds, struct error *error)
{
    /* Filling disturbs the caches, so untimed applications follow it. */
    if (kernel_works_in_place(fixture->problem.kernel)) {
        if (fixture->applications + repeats > APPLICATIONS_PER_FILL &&
            !(fixture_fill(fixture, error) && fixture_apply(fixture, 2, nullptr, error)))
            return false;
        fixture->applications += repeats;
    }
    if (!fixture_apply(fixture, repeats, seconds, error))
        return false;
    *seconds /= repeats;
    return true;
}
