#include "kernels/wilson/axes.h"

#include "core/text.h"
#include "kernels/wilson/device_sizes.h"
#include "variants/space/plan.h"
#include "variants/space/search_space.h"

#include <stdio.h>
#include <string.h>

constexpr int SAP_FACES = 5; /* the index of that field in sap_kernel */

/* Reals that the block solver works in for each pair of sites, and how many of them neighbours read. */
constexpr int WORKSPACE_REALS = 5 * 24;
constexpr int SHARED_REALS = 2 * 24;

static struct axis_values offer_prefetched_neighbours(const struct problem *problem)
{
    return problem->device->backend->gpu_shaped || problem->kernel->region == QM_BLOCKS
               ? (struct axis_values){}
               : prefetch_neighbours_axis.values;
}

const struct axis_definition prefetch_neighbours_axis = {
    "prefetch_neighbours",
    "neighbours that a hop prefetches, of +t, -t, +z, -z",
    .values = {3, {2, 3, 4}},
    .macro = "PREFETCH_NEIGHBOURS",
    .offer = offer_prefetched_neighbours,
};

static struct axis_values offer_spin_passes(const struct problem *problem)
{
    return problem->device->backend->gpu_shaped ? (struct axis_values){} : spin_passes_axis.values;
}

const struct axis_definition spin_passes_axis = {
    "spin_passes",
    "passes of a hop over the directions, for its two spins",
    .values = {2, {1, 2}},
    .macro = "SPIN_PASSES",
    .offer = offer_spin_passes,
};

/* The default, and those of a few good shapes that tile the lattice. */
static struct axis_values offer_blocks(const struct problem *problem)
{
    static const struct lattice shapes[] = {{{8, 4, 4, 4}}, {{8, 4, 8, 4}}, {{8, 2, 6, 6}}, {{8, 2, 2, 10}}};
    struct axis_values offered = {1, {encode_block(get_default_block(problem->lattice))}};
    for (int i = 0; i < COUNT_OF(shapes); i++)
        if (is_tiled_by_block(problem->lattice, shapes[i]))
            values_add(&offered, encode_block(shapes[i]));
    return offered;
}

static bool parse_block(const char *text, int *value, struct error *error)
{
    struct lattice block = {};
    const bool parsed = block_parse(text, &block, error);
    *value = encode_block(block);
    return parsed;
}

static struct axis_text format_block(int value)
{
    struct axis_text name;
    snprintf(name.text, sizeof name.text, "%s", lattice_name(decode_block(value)).text);
    return name;
}

const struct axis_definition sap_block_axis = {
    "sap_block",          "extents of a Schwarz block; any that tile",
    .values = {1, {}},    .offer = offer_blocks,
    .parse = parse_block, .format = format_block,
};

static bool parse_count(const struct axis_definition *axis, int maximum, const char *text, int *value,
                        struct error *error)
{
    for (*value = 1; *value <= maximum; ++*value)
        if (is_same_name(text, format_axis_value(find_axis(axis), *value).text))
            return true;
    return FAIL(error, CODE_BAD_INPUT, "%s is an integer from 1 to %d", axis->name, maximum);
}

static bool parse_cycles(const char *text, int *value, struct error *error)
{
    return parse_count(&sap_cycles_axis, MAX_SAP_CYCLES, text, value, error);
}

static bool parse_steps(const char *text, int *value, struct error *error)
{
    return parse_count(&sap_steps_axis, MAX_SAP_STEPS, text, value, error);
}

const struct axis_definition sap_cycles_axis = {"sap_cycles", "visits to each block; up to 15",
                                                .values = {1, {DEFAULT_SAP_CYCLES}}, .parse = parse_cycles};
const struct axis_definition sap_steps_axis = {"sap_steps", "minimal residual steps a visit; up to 32",
                                               .values = {1, {DEFAULT_SAP_STEPS}}, .parse = parse_steps};

static struct lattice get_block(const struct variant *variant)
{
    return decode_block(get_axis_value(variant, &sap_block_axis));
}

struct schwarz get_schwarz(const struct variant *variant)
{
    return (struct schwarz){get_block(variant), get_axis_value(variant, &sap_cycles_axis),
                            get_axis_value(variant, &sap_steps_axis)};
}

void restrict_to_schwarz(struct restriction *restriction, const struct schwarz *schwarz)
{
    restriction->allowed[find_axis(&sap_block_axis)] =
        (struct axis_values){1, {encode_block(schwarz->block)}};
    restriction->allowed[find_axis(&sap_cycles_axis)] = (struct axis_values){1, {schwarz->cycles}};
    restriction->allowed[find_axis(&sap_steps_axis)] = (struct axis_values){1, {schwarz->steps}};
}

static bool check_problem(const struct problem *problem, struct error *error)
{
    if (problem->device->backend->by_directives)
        return FAIL(error, CODE_BAD_INPUT, "the offload backend has no Wilson kernels");
    const struct axis_values blocks = get_offered_values(problem, find_axis(&sap_block_axis));
    for (int i = 0; i < blocks.count; i++)
        if (!block_check(problem->lattice, decode_block(blocks.value[i]), error))
            return false;
    return true;
}

static const char *find_prefetch_conflict(const struct variant *variant)
{
    return variant->value[AXIS_PREFETCH] == 0 && get_axis_value(variant, &prefetch_neighbours_axis) > 2
               ? "prefetch_neighbours above 2 needs prefetch above 0"
               : nullptr;
}

static void adjust_hop_default(const struct plan *plan, struct variant *variant)
{
    const struct device *device = plan->problem.device;
    const bool by_blocks = plan->problem.kernel->region == QM_BLOCKS;
    const int64_t footprint = compute_plan_footprint(plan);
    /* A hop on links that are in cache is bound by its arithmetic, which completing a row adds a third to. */
    if (by_blocks || 2 * footprint < device->cache_bytes)
        variant->value[AXIS_RECON] = element_reals(ELEMENT_GROUP, plan->problem.colors);
    /* The sums and products of two spins take 30 registers. */
    variant->value[find_axis(&spin_passes_axis)] = device->vector_registers >= 32 ? 1 : 2;
    /* The neighbour in +z was last read a time slice earlier. */
    if (!by_blocks && footprint / plan->local_lattice.extent[DIR_T] > device->core_cache_bytes)
        variant->value[find_axis(&prefetch_neighbours_axis)] = 3;
}

/* Each cycle launches both colours, and a last launch completes the image. */
static void complete_sap_plan(struct plan *plan)
{
    const struct site_map map = plan->domain.map;
    const int scalar_bytes = get_precision_bytes(plan->problem.precision);
    const int64_t site_pairs = (int64_t)count_outer_sites(map) / 2 * plan->domain.lanes;
    const int64_t face_slot_count = (int64_t)(block_count(map) * get_first_face_slot(map, DIRECTIONS, false));
    plan->storage[SAP_FACES] =
        (struct storage){.scalar_bytes = scalar_bytes,
                         .bytes = face_slot_count * FACE_REALS * plan->domain.lanes * scalar_bytes};
    plan->launches = 2 * get_axis_value(&plan->variant, &sap_cycles_axis) + 1;
    plan->workspace_reals = site_pairs * WORKSPACE_REALS;
    plan->shared_reals = site_pairs * SHARED_REALS;
}

static void set_sap_scalars(const struct variant *variant, double scalars[MAX_SCALARS])
{
    scalars[0] = get_axis_value(variant, &sap_cycles_axis);
    scalars[1] = get_axis_value(variant, &sap_steps_axis);
}

static double get_crossing_fraction(struct lattice block, struct lattice lattice)
{
    double fraction = 0;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        fraction += block.extent[mu] < lattice.extent[mu] ? 1.0 / DIRECTIONS / block.extent[mu] : 0;
    return fraction;
}

double count_sap_step_flops(struct lattice block, struct lattice lattice)
{
    return HOP_FLOPS * (1 - get_crossing_fraction(block, lattice)) + CLOVER_FLOPS + UPDATE_FLOPS;
}

/* Besides its steps, a visit eliminates the odd sites, which is half a step with no update, and takes the
 * hops that cross. A last launch reads the links of half the blocks. */
static double count_sap_cost(const struct problem *problem, const struct variant *variant,
                             double moved[MAX_FIELDS])
{
    const struct schwarz schwarz = get_schwarz(variant);
    const struct lattice lattice = problem->lattice;
    const double cycles = schwarz.cycles;
    const double element_counts[] = {DIRECTIONS * (cycles + 0.5), 2 * cycles, 2, 2 * cycles - 1,
                                     cycles + 0.25};
    const double step = count_sap_step_flops(schwarz.block, lattice);
    memcpy(moved, element_counts, sizeof element_counts);
    return cycles * (schwarz.steps * step + (step - UPDATE_FLOPS) / 2 +
                     HOP_FLOPS * get_crossing_fraction(schwarz.block, lattice));
}

const struct kernel_hooks hop_hooks = {
    .axes = {&prefetch_neighbours_axis, &spin_passes_axis},
    .check_problem = check_problem,
    .find_conflict = find_prefetch_conflict,
    .adjust_default = adjust_hop_default,
};

const struct kernel_hooks sap_hooks = {
    .axes = {&prefetch_neighbours_axis, &spin_passes_axis, &sap_block_axis, &sap_cycles_axis,
             &sap_steps_axis},
    .check_problem = check_problem,
    .adjust_default = adjust_hop_default,
    .get_block = get_block,
    .complete_plan = complete_sap_plan,
    .set_scalars = set_sap_scalars,
    .count_cost = count_sap_cost,
};

const struct kernel_hooks block_hooks = {
    .axes = {&sap_block_axis}, .check_problem = check_problem, .get_block = get_block};
