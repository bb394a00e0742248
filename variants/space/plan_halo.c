/* Halo shapes and grids of a plan whose lattice is split among ranks. */
#include "variants/space/plan.h"

unsigned get_halo_faces(const struct qm_halo *halo, struct lattice local_lattice)
{
    unsigned faces = 0;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        faces |= lattice_is_split(local_lattice, mu) ? 3U << 2 * mu : 0;
    return faces & halo->faces;
}

struct halo_shape get_halo_shape(const struct plan *plan, int field)
{
    const struct qm_kernel *kernel = plan->problem.kernel;
    const struct layout *layout = &plan->storage[field].layout;
    const struct qm_halo *halo = &kernel->fields[field].halo;
    return (struct halo_shape){
        .faces = get_halo_faces(halo, plan->local_lattice),
        .corners = halo->corners,
        .one_parity = !halo->corners && kernel->region == QM_ONE_PARITY,
        .reals = halo->pack_kernel
                     ? halo->packed_reals
                     : layout->element_reals * (halo->elements == QM_EVERY_ELEMENT ? layout->elements : 1),
    };
}

static struct grid make_linear_grid(const struct plan *plan, int64_t items, int64_t block_items)
{
    struct grid grid = plan->grid;
    grid.slices = 1;
    grid.slice_items = grid.tile_items = items;
    grid.traversal = TRAVERSAL_LEXICAL;
    if (plan->problem.device->backend->gpu_shaped)
        grid.chunks = divide_up(items, block_items);
    return grid;
}

/* Blocks find out for themselves which region they are in. */
struct grid make_region_grid(const struct plan *plan, unsigned region)
{
    if (region == REGION_ALL || plan->problem.kernel->region == QM_BLOCKS)
        return plan->grid;
    const struct site_map map = plan->domain.map;
    const int64_t interior = (int64_t)count_shell_sites(map, -1) / 2;
    struct grid grid = make_linear_grid(
        plan, region == REGION_INTERIOR ? interior : (int64_t)count_outer_sites(map) / 2 - interior,
        plan->grid.block / plan->variant.value[AXIS_THREADS_PER_SITE]);
    if (region == REGION_INTERIOR && interior && plan->grid.traversal == TRAVERSAL_TILED) {
        grid.slices = MAX(get_shell_extent(map, -1, DIR_T), 1);
        grid.slice_items /= grid.slices;
        grid.tile_items = plan->grid.tile_items;
    }
    return grid;
}

struct grid make_halo_grid(const struct plan *plan, struct halo_shape shape)
{
    int64_t items = 0;
    for (int face = 0; face < FACES; face++)
        items += (int64_t)get_face_size(plan->domain.map, shape, face);
    struct grid grid = make_linear_grid(plan, items, plan->grid.block);
    grid.chunk_partials = 0;
    return grid;
}
