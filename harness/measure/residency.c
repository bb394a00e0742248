#include "harness/measure/residency.h"

#include "core/memory.h"
#include "variants/fields/host_buffer.h"
#include "variants/fields/packing.h"

#include <stdlib.h>
#include <string.h>

/* MILC's site struct begins with the site's coordinates, parity and index, and holds an application's other
 * fields too, which make it about this large. */
enum { SITE_HEADER_BYTES = 16, MIN_SITE_BYTES = 1024 };

enum { MAX_ELEMENTS = 16 };

static bool is_transferred(const struct qm_field *field, enum copy_direction direction)
{
    return direction == TO_DEVICE ? field_is_input(field)
                                  : field->access != QM_READ && field->access != QM_SCRATCH;
}

static bool is_on_host(const struct qm_field *field)
{
    return field->access != QM_SCRATCH;
}

bool check_residency_support(const struct problem *problem, struct error *error)
{
    const struct qm_kernel *kernel = problem->kernel;
    if (comm_get_size() > 1 && problem->residency != RESIDENCY_DEVICE)
        return FAIL(error, CODE_BAD_INPUT, "--residency %s is not distributed, so it runs on one rank only",
                    get_residency_name(problem->residency));
    bool applies = !kernel_works_in_place(kernel) && kernel->sums + kernel->maxima == 0;
    for (int i = 0; i < count_kernel_fields(kernel); i++)
        applies &= kernel->fields[i].element <= ELEMENT_VECTOR && kernel->fields[i].per_site <= MAX_ELEMENTS;
    return applies || problem->residency == RESIDENCY_DEVICE ||
           FAIL(error, CODE_BAD_INPUT,
                "--residency %s is for kernels that make fields of colour matrices or vectors from others, "
                "as the su3 kernels and fermion-force do",
                get_residency_name(problem->residency));
}

static size_t get_element_bytes(const struct problem *problem, int index)
{
    return (size_t)element_reals(problem->kernel->fields[index].element, problem->colors) *
           (size_t)get_precision_bytes(problem->precision);
}

static size_t get_member_offset(const struct problem *problem, int index)
{
    size_t bytes = SITE_HEADER_BYTES;
    for (int i = 0; i < index; i++)
        if (is_on_host(&problem->kernel->fields[i]))
            bytes += (size_t)problem->kernel->fields[i].per_site * get_element_bytes(problem, i);
    return bytes;
}

static size_t get_site_bytes(const struct problem *problem)
{
    return MAX(get_member_offset(problem, count_kernel_fields(problem->kernel)), MIN_SITE_BYTES);
}

static int64_t get_site_array_bytes(const struct problem *problem)
{
    const int64_t bytes = lattice_volume(problem->lattice) * (int64_t)get_site_bytes(problem);
    return problem->residency == RESIDENCY_CONVERT ? bytes : 0;
}

int64_t count_bus_bytes(const struct plan *plan, enum copy_direction direction)
{
    int64_t bytes = 0;
    for (int i = 0; i < count_kernel_fields(plan->problem.kernel); i++)
        bytes += is_transferred(&plan->problem.kernel->fields[i], direction) ? plan->storage[i].bytes : 0;
    return bytes;
}

int64_t count_host_field_bytes(const struct plan *plan)
{
    int64_t bytes = get_site_array_bytes(&plan->problem);
    for (int i = 0;
         plan->problem.residency != RESIDENCY_DEVICE && i < count_kernel_fields(plan->problem.kernel); i++)
        bytes += is_on_host(&plan->problem.kernel->fields[i]) ? plan->storage[i].bytes : 0;
    return bytes;
}

/* Even sites come first, but a kernel without neighbours is independent of the site order. */
static struct host_array get_member_array(const struct host_fields *host, const struct plan *plan, int index,
                                          int element)
{
    const struct problem *problem = &plan->problem;
    return (struct host_array){
        .base = host->sites + get_member_offset(problem, index) +
                (size_t)element * get_element_bytes(problem, index),
        .stride = get_site_bytes(problem),
        .scalar_bytes = get_precision_bytes(problem->precision),
        .even_first = plan->storage[index].mapped && lattice_is_even(problem->lattice),
    };
}

static void *get_site_address(const struct host_array *array, struct lattice lattice, int64_t n)
{
    if (array->even_first)
        n = (n + point_parity(lattice_point(lattice, n)) * lattice_volume(lattice)) / 2;
    return (char *)array->base + (size_t)n * array->stride;
}

/* This and the next function avoid the packing that is timed, so that its bugs cannot cancel. */
static void write_members(struct host_array first, const struct field *from)
{
    const int reals = from->per_site * element_reals(from->element, from->colors);
#pragma omp parallel for
    for (int64_t n = 0; n < lattice_volume(from->lattice); n++) {
        void *to = get_site_address(&first, from->lattice, n);
        for (int k = 0; k < reals; k++) {
            const double value = from->data ? field_at(from, n, 0)[k] : NAN;
            if (first.scalar_bytes == sizeof(float))
                ((float *)to)[k] = (float)value;
            else
                ((double *)to)[k] = value;
        }
    }
}

static double compute_member_difference(struct host_array first, const struct field *expected)
{
    const int reals = expected->per_site * element_reals(expected->element, expected->colors);
    double largest = 0;
    for (int64_t n = 0; n < lattice_volume(expected->lattice); n++) {
        const void *from = get_site_address(&first, expected->lattice, n);
        for (int k = 0; k < reals; k++) {
            const double value =
                first.scalar_bytes == sizeof(float) ? ((const float *)from)[k] : ((const double *)from)[k];
            largest = max_or_nan(largest, fabs(value - field_at(expected, n, 0)[k]));
        }
    }
    return largest;
}

double compute_host_difference(const struct host_fields *host, const struct plan *plan, int index,
                               const struct field *expected)
{
    return host->sites ? compute_member_difference(get_member_array(host, plan, index, 0), expected)
                       : compute_packed_difference(&plan->storage[index], host->packed[index].data, expected);
}

bool host_fields_fill(struct host_fields *host, struct bound_kernel *bound, const struct field *inputs,
                      struct error *error)
{
    const struct plan *plan = &bound->plan;
    const struct problem *problem = &plan->problem;
    host->device = problem->device;
    if (problem->residency == RESIDENCY_CONVERT && !host->sites &&
        !(host->sites = memory_allocate(get_site_array_bytes(problem), error)))
        return false;
    for (int i = 0; i < count_kernel_fields(problem->kernel); i++) {
        const struct field unwritten = make_problem_field(problem, i);
        if (!device_field_write(bound->fields[i], host->device, &plan->storage[i], &unwritten, error))
            return false;
        if (!is_on_host(&problem->kernel->fields[i]))
            continue;
        if (!reserve_host_buffer(host->device, &host->packed[i], plan->storage[i].bytes, error))
            return false;
        pack_field(&plan->storage[i], host->sites ? &unwritten : &inputs[i], host->packed[i].data);
        if (host->sites)
            write_members(get_member_array(host, plan, i, 0), &inputs[i]);
    }
    return true;
}

void host_fields_free(struct host_fields *host)
{
    for (int i = 0; i < MAX_FIELDS; i++)
        free_host_buffer(host->device, &host->packed[i]);
    free(host->sites);
    host->sites = nullptr;
}

/* Uses the code that converts a library caller's arrays. */
static bool convert_fields(struct host_fields *host, const struct plan *plan, enum copy_direction direction,
                           struct error *error)
{
    for (int i = 0; i < count_kernel_fields(plan->problem.kernel); i++) {
        const struct field shape = make_problem_field(&plan->problem, i);
        struct host_array arrays[MAX_ELEMENTS];
        if (!is_transferred(&plan->problem.kernel->fields[i], direction))
            continue;
        for (int k = 0; k < shape.per_site; k++)
            arrays[k] = get_member_array(host, plan, i, k);
        if (direction == FROM_DEVICE)
            unpack_arrays(&plan->storage[i], host->packed[i].data, &shape, arrays, false);
        else if (!pack_arrays(&plan->storage[i], &shape, arrays, host->packed[i].data))
            return FAIL(error, CODE_WRONG, "a link in the site structs has left the group");
    }
    return true;
}

static bool copy_fields(struct host_fields *host, const struct bound_kernel *bound,
                        enum copy_direction direction, struct error *error)
{
    const struct plan *plan = &bound->plan;
    for (int i = 0; i < count_kernel_fields(plan->problem.kernel); i++)
        if (is_transferred(&plan->problem.kernel->fields[i], direction) &&
            !host->device->backend->copy(host->device, &bound->fields[i]->buffer, host->packed[i].data,
                                         plan->storage[i].bytes, direction, error))
            return false;
    return true;
}

bool host_fields_apply(struct host_fields *host, struct bound_kernel *bound,
                       const struct qm_parameters *parameters, double seconds[PHASES], struct error *error)
{
    bool ok = true;
    for (enum phase phase = 0; ok && phase < PHASES; phase++) {
        const enum copy_direction direction = phase < PHASE_KERNEL ? TO_DEVICE : FROM_DEVICE;
        const bool converts = phase == PHASE_CONVERT_IN || phase == PHASE_CONVERT_OUT;
        if (converts && !host->sites)
            continue;
        const double start = get_time();
        ok = phase == PHASE_KERNEL ? bound_kernel_apply(bound, parameters, 1, nullptr, error)
             : converts            ? convert_fields(host, &bound->plan, direction, error)
                                   : copy_fields(host, bound, direction, error);
        seconds[phase] += get_time() - start;
    }
    return ok;
}
