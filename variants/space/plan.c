#include "variants/space/plan.h"

#include <inttypes.h>
#include <string.h>

enum {
    LARGEST_BLOCK = 512,
    CHUNK_BY_DIRECTIVES = 8, /* sites that one thread reduces */
    /* The rows of soa start an odd number of these apart, and so fall in different cache sets. */
    ROW_ALIGNMENT_BYTES = 128,
};

/* An odd half needs a carrier, which must wrap round on this rank, and the x extent stays even. */
static bool can_halve(struct lattice lattice, const struct site_map *map, int mu)
{
    const bool odd_half = map->even_odd && lattice.extent[mu] % 4;
    return mu != map->carrier && lattice.extent[mu] % 2 == 0 &&
           (!odd_half || (map->carrier >= 0 && mu != DIR_X));
}

bool site_map_make(struct lattice lattice, int lanes, struct site_map *map)
{
    *map = (struct site_map){.carrier = -1,
                             .even_odd = lattice_is_even(lattice),
                             .blocks = {1, 1, 1, 1},
                             .split = get_split_directions(lattice),
                             .ghosts = lattice_is_local(lattice)};
    for (int mu = DIR_T; mu >= 0; mu--) {
        map->extent[mu] = (unsigned)lattice.extent[mu];
        if (map->even_odd && lattice.extent[mu] % 4 && !lattice_is_split(lattice, mu))
            map->carrier = mu;
    }
    /* Time is halved last: a Polyakov line then stays in its lane, and fewer slices are in use at once. Later
     * still come the directions that ranks share, where halving doubles the halo. */
    static const int order[] = {DIR_Z, DIR_Y, DIR_X, DIR_T};
    unsigned bit = 1;
    for (int k = 0; k < 2 * DIRECTIONS && bit < (unsigned)lanes; k++) {
        const int mu = order[k % DIRECTIONS];
        if (lattice_is_split(lattice, mu) != (k >= DIRECTIONS) || !can_halve(lattice, map, mu))
            continue;
        map->extent[mu] /= 2;
        map->lane_bit[mu] = bit;
        if (map->even_odd && map->extent[mu] % 2)
            map->twisted |= bit;
        bit *= 2;
    }
    return bit == (unsigned)lanes;
}

bool make_kernel_site_map(const struct problem *problem, const struct variant *variant, struct site_map *map)
{
    const struct qm_kernel *kernel = problem->kernel;
    const struct lattice local_lattice = get_local_lattice(problem->lattice);
    const bool by_blocks = kernel->sites == QM_BLOCK_BY_BLOCK;
    const struct lattice block = by_blocks ? kernel->hooks->get_block(variant) : local_lattice;
    bool is_valid = site_map_make(block, variant->value[AXIS_LANES], map);
    map->one_parity = kernel->sites == QM_HALF_LATTICE;
    map->split = get_split_directions(local_lattice);
    map->ghosts *= (unsigned)MAX(MAX(get_halo_depth(kernel), problem->ghost_depth), 1);
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        is_valid &= !has_ghosts(*map, mu) || map->extent[mu] >= map->ghosts;
        map->blocks[mu] = (unsigned)(local_lattice.extent[mu] / block.extent[mu]);
        map->cut |= (unsigned)(by_blocks && block.extent[mu] < problem->lattice.extent[mu]) << mu;
    }
    return is_valid;
}

static struct iteration_domain make_domain(const struct problem *problem, const struct variant *variant)
{
    const struct backend *backend = problem->device->backend;
    struct iteration_domain domain = {.mapped = problem->kernel->region != QM_INDEPENDENT_SITES,
                                      .lanes = variant->value[AXIS_LANES],
                                      .tile = 1};
    int64_t sites = lattice_volume(get_local_lattice(problem->lattice));
    if (domain.mapped)
        make_kernel_site_map(problem, variant, &domain.map);
    else
        sites = round_up(sites, backend->gpu_shaped ? LARGEST_BLOCK : domain.lanes);
    const int parities = domain.map.one_parity ? 2 : 1;
    domain.outer_sites = sites / parities / domain.lanes;
    domain.stored_sites =
        (domain.map.ghosts ? (int64_t)count_padded_sites(domain.map) * domain.lanes : sites) / parities;
    if (variant->value[AXIS_LAYOUT] == LAYOUT_AOSOA) {
        domain.tile = backend->gpu_shaped ? backend->warp_size : domain.lanes;
    } else if (variant->value[AXIS_LAYOUT] == LAYOUT_SOA) {
        const int64_t unit = ROW_ALIGNMENT_BYTES / get_stored_bytes(problem->precision);
        domain.tile = (divide_up(domain.stored_sites, unit) | 1) * unit;
    }
    return domain;
}

static struct storage make_storage(const struct plan *plan, int index)
{
    const struct problem *problem = &plan->problem;
    const struct variant *variant = &plan->variant;
    const struct qm_field *field = &problem->kernel->fields[index];
    const int scalar_bytes = get_stored_bytes(problem->precision);
    const int64_t volume = lattice_volume(plan->local_lattice);
    if (field->storage_kind == QM_AS_ON_HOST) {
        const struct field shape = make_problem_field(problem, index);
        return (struct storage){
            .scalar_bytes = sizeof(double), .bytes = get_field_bytes(&shape), .storage_kind = QM_AS_ON_HOST};
    }
    if (field->element == ELEMENT_NATURAL)
        return (struct storage){
            .layout = {(offset)volume, true, 2, PLAIN_REALS, 1, 0},
            .lanes = 1,
            .scalar_bytes = scalar_bytes,
            .outer_sites = volume,
            .bytes = volume * PLAIN_REALS * scalar_bytes,
        };
    struct storage storage = {
        .mapped = plan->domain.mapped,
        .map = plan->domain.map,
        .lanes = plan->domain.lanes,
        .scalar_bytes = scalar_bytes,
        .outer_sites = plan->domain.outer_sites,
        .storage_kind = field->storage_kind,
        .odd = field->storage_kind == QM_ODD_SITES,
    };
    const int64_t sites = plan->domain.stored_sites;
    const int64_t tile = plan->domain.tile;
    const int reals = field->element == ELEMENT_GROUP ? variant->value[AXIS_RECON]
                                                      : element_reals(field->element, problem->colors);
    const struct qm_strategy *strategy = get_strategy(problem, variant);
    const int elements = field->access == QM_SCRATCH && strategy
                             ? strategy->scratch[index]
                             : field->per_site * (storage.storage_kind == QM_BOTH_ENDS ? 2 : 1);
    storage.layout = (struct layout){
        .tile = (offset)tile,
        .one_tile = variant->value[AXIS_LAYOUT] == LAYOUT_SOA,
        .width = choose_load_width(reals, variant->value[AXIS_LOAD_WIDTH]),
        .element_reals = reals,
        .elements = elements,
        .extra = problem->precision == PRECISION_HALF && field->element != ELEMENT_GROUP
                     ? count_scale_words((offset)tile)
                     : 0,
    };
    storage.bytes = round_up(
        round_up(sites, tile) * elements * (reals + storage.layout.extra) * storage.scalar_bytes, 16);
    return storage;
}

bool storage_equal(const struct storage *a, const struct storage *b)
{
    return a->bytes == b->bytes && a->outer_sites == b->outer_sites && a->lanes == b->lanes &&
           a->mapped == b->mapped && a->scalar_bytes == b->scalar_bytes && a->layout.tile == b->layout.tile &&
           a->layout.width == b->layout.width && a->layout.element_reals == b->layout.element_reals &&
           a->layout.elements == b->layout.elements && a->map.ghosts == b->map.ghosts &&
           a->storage_kind == b->storage_kind &&
           memcmp(a->map.extent, b->map.extent, sizeof a->map.extent) == 0;
}

/* A tile is visited through all of a thread's time slices before the next. Three slices of it should fit in
 * the thread's share of the cache, but it is never thinner than two planes. */
static int64_t choose_tile_items(const struct plan *plan)
{
    const struct device *device = plan->problem.device;
    const struct site_map *map = &plan->domain.map;
    const int64_t plane_bytes = compute_plan_footprint(plan) / map->extent[DIR_T] / map->extent[DIR_Z];
    const int64_t planes = device->cache_bytes / device->threads / 4 / (3 * plane_bytes);
    return MAX(MIN(planes, map->extent[DIR_Z] / 2), 2) * (plan->grid.slice_items / map->extent[DIR_Z]);
}

static void make_grid(struct plan *plan)
{
    const struct qm_kernel *kernel = plan->problem.kernel;
    const struct iteration_domain *domain = &plan->domain;
    const int *value = plan->variant.value;
    struct grid *grid = &plan->grid;

    const int64_t slices = domain->mapped ? domain->map.extent[DIR_T] : 1;
    const bool skips_half = kernel->region == QM_ONE_PARITY && !domain->map.one_parity;
    grid->slices = kernel->region == QM_FIRST_SLICE ? 1 : slices;
    grid->slice_items = domain->outer_sites / slices / (skips_half ? 2 : 1);
    grid->block = plan->problem.device->backend->by_directives ? CHUNK_BY_DIRECTIVES : value[AXIS_BLOCK];
    grid->chunks = plan->problem.device->backend->gpu_shaped
                       ? divide_up(grid->slice_items, grid->block / value[AXIS_THREADS_PER_SITE])
                       : plan->problem.device->threads;
    grid->chunk_partials = (int64_t)(kernel->sums + kernel->maxima) * domain->lanes;
    grid->traversal = (enum traversal)value[AXIS_TRAVERSAL];
    grid->tile_items =
        domain->mapped && grid->traversal == TRAVERSAL_TILED ? choose_tile_items(plan) : grid->slice_items;
}

static int64_t count_shared_bytes(const struct plan *plan)
{
    const struct problem *problem = &plan->problem;
    const int exchanged = plan->variant.value[AXIS_THREADS_PER_SITE] > 1 ? 2 * problem->colors : 0;
    const int64_t summed =
        problem->kernel->region == QM_BLOCKS ? BLOCK_SUMS * (plan->grid.block + SUM_GROUPS) : 0;
    return ((int64_t)exchanged * plan->grid.block + summed + plan->shared_reals) *
               get_precision_bytes(problem->precision) +
           (int64_t)sizeof(double) * (problem->kernel->sums + problem->kernel->maxima) * plan->grid.block;
}

/* An item is a block, and each thread's or GPU block's partials are its workspace. */
static void make_block_grid(struct plan *plan)
{
    const struct device *device = plan->problem.device;
    struct grid *grid = &plan->grid;
    *grid = (struct grid){.slices = 1, .block = plan->variant.value[AXIS_BLOCK], .has_workspace = true};
    grid->slice_items = grid->tile_items = (int64_t)count_colour_blocks(plan->domain.map);
    grid->chunks = device->backend->gpu_shaped ? grid->slice_items : device->threads;
    grid->chunk_partials =
        plan->workspace_reals * get_precision_bytes(plan->problem.precision) / (int64_t)sizeof(double);
    if (!device->backend->gpu_shaped ||
        count_shared_bytes(plan) > MIN(device->shared_bytes, device->backend->max_static_shared_bytes))
        plan->shared_reals = 0;
}

struct plan plan_make(const struct problem *problem, const struct variant *variant)
{
    const struct backend *backend = problem->device->backend;
    const int load = variant->value[AXIS_LOAD];
    struct plan plan = {
        .problem = *problem,
        .local_lattice = get_local_lattice(problem->lattice),
        .variant = *variant,
        .domain = make_domain(problem, variant),
        .overlaps = variant->value[AXIS_OVERLAP] == OVERLAP_ON && comm_get_size() > 1,
        .alternates = load == LOAD_READONLY || (load == LOAD_TEXTURE && !backend->textures_may_alias),
        .short_offsets = backend->gpu_shaped,
        .launches = problem->kernel->launches,
    };
    const int field_count = count_kernel_fields(problem->kernel);
    for (int i = 0; i < field_count; i++)
        plan.storage[i] = make_storage(&plan, i);
    if (get_hooks(problem->kernel)->complete_plan)
        problem->kernel->hooks->complete_plan(&plan);
    for (int i = 0; i < field_count; i++)
        plan.short_offsets &= plan.storage[i].bytes / plan.storage[i].scalar_bytes <= INT32_MAX;
    if (problem->kernel->region == QM_BLOCKS)
        make_block_grid(&plan);
    else
        make_grid(&plan);
    return plan;
}

int get_texel_bytes(const struct plan *plan, int field)
{
    if (plan->variant.value[AXIS_LOAD] != LOAD_TEXTURE ||
        plan->problem.kernel->fields[field].access == QM_WRITE || plan->storage[field].layout.width == 0)
        return 0;
    return MAX(plan->storage[field].layout.width * plan->storage[field].scalar_bytes, 4);
}

int64_t compute_plan_footprint(const struct plan *plan)
{
    const struct qm_kernel *kernel = plan->problem.kernel;
    int64_t bytes = 0;
    for (int i = 0; i < count_kernel_fields(kernel); i++)
        bytes += plan->storage[i].bytes * (is_double_buffered(plan, i) ? 2 : 1);
    return bytes;
}

double compute_plan_bytes(const struct plan *plan)
{
    const struct qm_kernel *kernel = plan->problem.kernel;
    const struct qm_strategy *strategy = get_strategy(&plan->problem, &plan->variant);
    double moved[MAX_FIELDS] = {};
    for (int i = 0; i < count_kernel_fields(kernel); i++)
        moved[i] = strategy ? strategy->moved[i] : kernel->fields[i].moved;
    if (get_hooks(kernel)->count_cost)
        kernel->hooks->count_cost(&plan->problem, &plan->variant, moved);
    double site_bytes = 0;
    for (int i = 0; i < count_kernel_fields(kernel); i++)
        site_bytes += moved[i] * (plan->storage[i].layout.element_reals * plan->storage[i].scalar_bytes +
                                  (plan->storage[i].layout.extra ? (int)sizeof(float) : 0));
    return site_bytes * (double)lattice_volume(plan->problem.lattice);
}

double compute_variant_flops(const struct problem *problem, const struct variant *variant)
{
    const struct qm_kernel *kernel = problem->kernel;
    double moved[MAX_FIELDS];
    return (get_hooks(kernel)->count_cost ? kernel->hooks->count_cost(problem, variant, moved)
                                          : kernel->flops[problem->colors]) *
           (double)lattice_volume(problem->lattice);
}

static bool check_limit(int64_t required, int64_t limit, const char *unit, struct error *error)
{
    return required <= limit ||
           FAIL(error, CODE_UNAVAILABLE, "needs %" PRId64 " %s, but the device allows %" PRId64, required,
                unit, limit);
}

static bool check_fields_fit(const struct plan *plan, struct error *error)
{
    const struct device *device = plan->problem.device;
    for (int i = 0; i < count_kernel_fields(plan->problem.kernel); i++) {
        const int64_t bytes = plan->storage[i].bytes;
        const int texel = MAX(get_texel_bytes(plan, i), device->backend->smallest_texel);
        if (!check_limit(bytes, device->max_buffer_bytes, "bytes in one buffer", error) ||
            (get_texel_bytes(plan, i) &&
             !check_limit(bytes / texel, device->max_texels, "texels in a texture", error)))
            return false;
    }
    return check_limit(compute_plan_footprint(plan), device->memory_bytes, "bytes of memory", error);
}

bool plan_fits_device(const struct plan *plan, struct error *error)
{
    const struct problem *problem = &plan->problem;
    const struct device *device = problem->device;
    const int totals = problem->kernel->sums + problem->kernel->maxima;
    if (!device->has_doubles && (totals || problem->precision == PRECISION_DOUBLE))
        return FAIL(error, CODE_UNAVAILABLE, "needs double precision, which the device does not have");
    if (!device->backend->gpu_shaped)
        return true;
    return check_limit(plan->grid.block, device->max_block, "threads in a block", error) &&
           check_limit(count_shared_bytes(plan), device->shared_bytes, "bytes of shared memory", error) &&
           check_fields_fit(plan, error);
}
