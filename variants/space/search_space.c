#include "variants/space/search_space.h"

#include "variants/space/plan.h"

#include <stdlib.h>

static bool has_group_field(const struct qm_kernel *kernel)
{
    for (int i = 0; i < count_kernel_fields(kernel); i++)
        if (kernel->fields[i].element == ELEMENT_GROUP)
            return true;
    return false;
}

static int count_native_lanes(const struct problem *problem)
{
    return MAX(problem->device->vector_bytes / get_precision_bytes(problem->precision), 1);
}

static bool is_offered_for_halo(const struct problem *problem, enum axis axis, int value)
{
    const struct qm_kernel *kernel = problem->kernel;
    const struct lattice local_lattice = get_local_lattice(problem->lattice);
    const bool has_corners = kernel->fields[0].halo.corners;
    int faces = 0;
    for (int i = 0; i < count_kernel_fields(kernel); i++)
        faces = MAX(faces, __builtin_popcount(get_halo_faces(&kernel->fields[i].halo, local_lattice)));
    if (faces == 0)
        return false;
    if (axis == AXIS_MESSAGES)
        return value < (has_corners ? 2 : faces) || value == FACES;
    if (axis == AXIS_OVERLAP)
        return kernel->region == QM_BLOCKS || (kernel->region == QM_ONE_PARITY && !has_corners);
    return problem->device->backend->has_mpi_pointers && comm_accepts_device_pointers();
}

static bool is_offered(const struct problem *problem, enum axis axis, int value)
{
    const struct qm_kernel *kernel = problem->kernel;
    const struct backend *backend = problem->device->backend;
    const int real_bytes = get_precision_bytes(problem->precision);
    const bool on_cpu = !backend->gpu_shaped;
    const bool on_gpu = backend->gpu_shaped && !backend->by_directives;
    switch (axis) {
    case AXIS_LAYOUT:
        return true;
    case AXIS_RECON:
        /* The eight coordinates are unbounded, and fixed point is not. */
        if (problem->precision == PRECISION_HALF && value == 8)
            return false;
        return has_group_field(kernel) && (problem->colors == 3 ? value >= 8 : value <= 8);
    case AXIS_THREADS_PER_SITE:
        return on_gpu && value <= MAX(kernel->max_threads_per_site, 1);
    case AXIS_LOAD:
        return on_gpu && (value == LOAD_GLOBAL || !kernel_has_access(kernel, QM_UPDATE) ||
                          (value == LOAD_TEXTURE && backend->textures_may_alias));
    case AXIS_LANES:
        return on_cpu && (value == 1 || (value <= count_native_lanes(problem) && value * real_bytes >= 16));
    case AXIS_LOAD_WIDTH:
        return on_gpu && value * real_bytes <= 16;
    case AXIS_STORES:
        return on_cpu && problem->device->has_streaming_stores && kernel_has_access(kernel, QM_WRITE) &&
               !kernel_works_in_place(kernel) && kernel->region != QM_BLOCKS &&
               problem->precision != PRECISION_HALF;
    case AXIS_PREFETCH:
        return on_cpu;
    case AXIS_TRAVERSAL:
        if (value == TRAVERSAL_WAVEFRONT)
            return on_cpu && comm_get_size() == 1 && kernel->region == QM_ONE_PARITY &&
                   kernel->launches == 2 && kernel->reference && kernel->sums + kernel->maxima == 0;
        return on_cpu && (kernel->region == QM_ALL_SITES || kernel->region == QM_ONE_PARITY);
    case AXIS_BLOCK:
        return on_gpu;
    case AXIS_REGISTER_CAP:
        return backend->has_register_cap;
    default:
        return is_offered_for_halo(problem, axis, value);
    }
}

static struct axis_values get_family_values(const struct problem *problem, enum axis axis)
{
    const struct axis_definition *definition = get_axis_definition(axis);
    if (!kernel_has_axis(problem->kernel, definition))
        return (struct axis_values){};
    if (axis_is_open(axis) && problem->named && problem->named->allowed[axis].count)
        return problem->named->allowed[axis];
    return definition->offer ? definition->offer(problem) : definition->values;
}

struct axis_values get_offered_values(const struct problem *problem, enum axis axis)
{
    if (axis >= FIRST_FAMILY_AXIS)
        return get_family_values(problem, axis);
    const struct axis_values all = get_all_axis_values(axis);
    struct axis_values offered = {};
    for (int i = 0; i < all.count; i++)
        if (is_offered(problem, axis, all.value[i]))
            values_add(&offered, all.value[i]);
    if (offered.count == 1)
        offered.count = 0;
    return offered;
}

struct variant make_plain_variant(const struct problem *problem)
{
    struct variant variant;
    for (enum axis axis = 0; axis < AXES; axis++)
        variant.value[axis] = get_all_axis_values(axis).value[0];
    variant.value[AXIS_RECON] = element_reals(ELEMENT_GROUP, problem->colors);
    variant.value[AXIS_BLOCK] = 128;
    for (enum axis axis = FIRST_FAMILY_AXIS; axis < AXES; axis++)
        if (axis_is_open(axis) && kernel_has_axis(problem->kernel, get_axis_definition(axis)))
            variant.value[axis] = get_offered_values(problem, axis).value[0];
    return variant;
}

double compute_problem_flops(const struct problem *problem)
{
    const struct variant plain = make_plain_variant(problem);
    return compute_variant_flops(problem, &plain);
}

static const char *find_cpu_conflict(const struct problem *problem, const struct variant *variant)
{
    const int *value = variant->value;
    const int lanes = value[AXIS_LANES];
    if (value[AXIS_LAYOUT] == LAYOUT_AOS && lanes > 1)
        return "layout=aos needs lanes=1";
    if (value[AXIS_LAYOUT] == LAYOUT_AOSOA && lanes == 1)
        return "layout=aosoa needs more than one lane";
    if (value[AXIS_STORES] == STORES_STREAMING && lanes == 1)
        return "stores=streaming needs more than one lane";
    struct site_map map;
    if (problem->kernel->region != QM_INDEPENDENT_SITES && !make_kernel_site_map(problem, variant, &map))
        return "the lattice or block cannot be halved into that many lanes (8 need even extents, 16 "
               "multiples of 4)";
    return nullptr;
}

static const char *find_gpu_conflict(const struct problem *problem, const struct variant *variant)
{
    const struct qm_strategy *strategy = get_strategy(problem, variant);
    if (strategy && !strategy->shares_sites && variant->value[AXIS_THREADS_PER_SITE] > 1)
        return "that strategy needs threads_per_site=1";
    const struct plan plan = plan_make(problem, variant);
    for (int i = 0; i < count_kernel_fields(problem->kernel); i++)
        if (plan.storage[i].layout.width == variant->value[AXIS_LOAD_WIDTH])
            return nullptr;
    return "load_width must divide the reals of an element";
}

/* Why this choice of values is no variant, or NULL. */
static const char *find_conflict(const struct problem *problem, const struct variant *variant)
{
    const struct kernel_hooks *hooks = get_hooks(problem->kernel);
    const char *cause = problem->device->backend->gpu_shaped ? find_gpu_conflict(problem, variant)
                                                             : find_cpu_conflict(problem, variant);
    return !cause && hooks->find_conflict ? hooks->find_conflict(variant) : cause;
}

static bool find_allowed_values(const struct space *space, const struct restriction *restriction,
                                enum axis axis, struct axis_values *allowed, struct error *error)
{
    const struct axis_values *offered = &space->offered[axis];
    *allowed = (struct axis_values){};
    if (offered->count == 0)
        values_add(allowed, make_plain_variant(&space->problem).value[axis]);
    for (int i = 0; i < offered->count; i++)
        if (!restriction || restriction->allowed[axis].count == 0 ||
            values_contain(&restriction->allowed[axis], offered->value[i]))
            values_add(allowed, offered->value[i]);
    return allowed->count > 0 || FAIL(error, CODE_BAD_INPUT, "%s is one of %s", get_axis_name(axis),
                                      format_axis_values(axis, offered).text);
}

bool check_group_and_precision(const struct problem *problem, struct error *error)
{
    const struct qm_kernel *kernel = problem->kernel;
    if (kernel->su3_only && problem->colors != MAX_COLORS)
        return FAIL(error, CODE_BAD_INPUT, "%s is for su3 only", kernel->name);
    return kernel->has_half_precision || problem->precision != PRECISION_HALF ||
           FAIL(error, CODE_BAD_INPUT, "%s has no half precision", kernel->name);
}

static bool check_problem(const struct problem *problem, struct error *error)
{
    const struct qm_kernel *kernel = problem->kernel;
    if (kernel_needs_even_extents(kernel) && !lattice_is_even(problem->lattice))
        return FAIL(error, CODE_BAD_INPUT, "an extent is odd, but a checkerboard needs all four to be even");
    if (comm_get_size() > 1 && !kernel_is_distributed(kernel))
        return FAIL(error, CODE_BAD_INPUT, "the kernel is not distributed, so it runs on one rank only");
    if (comm_get_size() > 1 && problem->device->backend->by_directives)
        return FAIL(error, CODE_BAD_INPUT,
                    "the offload backend is not distributed, so it runs on one rank only");
    if (!lattice_check_split(problem->lattice, error))
        return false;
    const struct lattice local_lattice = get_local_lattice(problem->lattice);
    for (int mu = 0; mu < DIRECTIONS; mu++)
        if (lattice_is_split(local_lattice, mu) && local_lattice.extent[mu] < get_halo_depth(kernel))
            return FAIL(error, CODE_BAD_INPUT,
                        "the local extent %d in %c is less than the halo depth %d; choose another --grid",
                        local_lattice.extent[mu], "xyzt"[mu], get_halo_depth(kernel));
    const struct kernel_hooks *hooks = get_hooks(kernel);
    return check_group_and_precision(problem, error) &&
           (!hooks->check_problem || hooks->check_problem(problem, error));
}

bool space_make(struct space *space, const struct problem *problem, const struct restriction *restriction,
                struct error *error)
{
    *space = (struct space){.problem = *problem};
    if (!check_problem(problem, error))
        return false;
    struct axis_values allowed[AXES];
    int combinations = 1;
    for (enum axis axis = 0; axis < AXES; axis++) {
        space->offered[axis] = get_offered_values(problem, axis);
        if (!find_allowed_values(space, restriction, axis, &allowed[axis], error))
            return false;
        combinations *= allowed[axis].count;
    }
    if (!(space->variants = allocate_zeroed((size_t)combinations, sizeof *space->variants, error)))
        return false;

    const char *cause = nullptr;
    for (int combination = 0; combination < combinations; combination++) {
        struct variant *variant = &space->variants[space->count];
        for (int axis = AXES - 1, rest = combination; axis >= 0; rest /= allowed[axis--].count)
            variant->value[axis] = allowed[axis].value[rest % allowed[axis].count];
        cause = find_conflict(problem, variant);
        space->count += cause == nullptr;
    }
    if (space->count > 0)
        return true;
    space_free(space);
    return FAIL(error, CODE_BAD_INPUT, "--set leaves no variant: %s", cause);
}

void space_free(struct space *space)
{
    free(space->variants);
    space->variants = nullptr;
}

int space_find(const struct space *space, const struct variant *variant)
{
    return space_find_nearest(space, variant, ~0U);
}

/* Earlier axes count for more, and on a numeric axis a near value is better than a far one. */
static double compute_distance(const struct variant *a, const struct variant *b)
{
    double sum = 0;
    for (enum axis axis = 0; axis < AXES; axis++) {
        const int x = a->value[axis];
        const int y = b->value[axis];
        if (x != y)
            sum += (2 * AXES - axis) * (1 + (axis_is_numeric(axis) ? 0.25 * abs(x - y) / (x + y) : 0));
    }
    return sum;
}

int space_find_nearest(const struct space *space, const struct variant *requested, unsigned fixed_axes)
{
    int nearest = -1;
    for (int i = 0; i < space->count; i++) {
        bool agrees = true;
        for (enum axis axis = 0; agrees && axis < AXES; axis++)
            agrees = !(fixed_axes >> axis & 1) || space->variants[i].value[axis] == requested->value[axis];
        if (agrees && (nearest < 0 || compute_distance(&space->variants[i], requested) <
                                          compute_distance(&space->variants[nearest], requested)))
            nearest = i;
    }
    return nearest;
}

int space_find_default(const struct space *space)
{
    const struct problem *problem = &space->problem;
    const struct qm_kernel *kernel = problem->kernel;
    struct variant requested = make_plain_variant(problem);
    int *value = requested.value;
    value[AXIS_LAYOUT] = LAYOUT_AOSOA;
    value[AXIS_OVERLAP] = OVERLAP_ON;
    if (has_group_field(kernel))
        value[AXIS_RECON] = 2 * problem->colors * (problem->colors - 1);

    if (problem->device->backend->gpu_shaped) {
        value[AXIS_THREADS_PER_SITE] = MAX(kernel->default_threads_per_site, 1);
        value[AXIS_LOAD] = kernel_works_in_place(kernel) ? LOAD_GLOBAL : LOAD_READONLY;
        value[AXIS_LOAD_WIDTH] = 16 / get_precision_bytes(problem->precision);
        return space_find_nearest(space, &requested, 0);
    }
    const struct plan plan = plan_make(problem, &requested);
    value[AXIS_LANES] = count_native_lanes(problem);
    if (compute_plan_footprint(&plan) > problem->device->cache_bytes) {
        value[AXIS_STORES] = STORES_STREAMING;
        value[AXIS_PREFETCH] = 3;
    }
    /* A sweep whose links are in cache is bound by its instructions, and prefetches only add to them. */
    if (kernel->region != QM_INDEPENDENT_SITES &&
        (value[AXIS_PREFETCH] || !kernel_has_access(kernel, QM_REWRITE)))
        value[AXIS_PREFETCH] = 1;
    if (get_hooks(kernel)->adjust_default)
        get_hooks(kernel)->adjust_default(&plan, &requested);
    return space_find_nearest(space, &requested, 0);
}
