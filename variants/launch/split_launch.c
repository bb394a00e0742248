#include "variants/launch/bound_kernel.h"

static bool run_exchange(struct exchange *exchange, const struct plan *plan, struct transfer_order order,
                         struct error *error)
{
    return !order.faces ||
           (exchange_begin(exchange, plan, order, error) && exchange_end(exchange, plan, order, error));
}

/* The first launch has nothing to receive of a scratch field. */
static struct transfer_order make_transfer_order(const struct bound_kernel *bound, int field, int index,
                                                 unsigned step)
{
    const struct qm_field *description = &bound->plan.problem.kernel->fields[field];
    const bool is_skipped =
        (description->access == QM_SCRATCH && step == 0) || description->halo.skipped_launches >> step & 1;
    return (struct transfer_order){get_launch_buffer(bound, field, index),
                                   is_skipped ? 0 : bound->exchanges[field].shape.faces, (int)(~step & 1),
                                   false};
}

static bool fill_ghosts(struct bound_kernel *bound, int field, struct transfer_order order,
                        struct error *error)
{
    struct exchange *exchange = &bound->exchanges[field];
    const unsigned faces = order.faces;
    if (!exchange->shape.corners)
        return run_exchange(exchange, &bound->plan, order, error);
    bool ok = true;
    for (int mu = 0; ok && mu < DIRECTIONS; mu++) {
        order.faces = faces & 3U << 2 * mu;
        ok = run_exchange(exchange, &bound->plan, order, error);
    }
    return ok;
}

static bool submit_region(const struct bound_kernel *bound, struct launch_batch batch, unsigned region,
                          struct error *error)
{
    const struct device *device = bound->plan.problem.device;
    struct launch launch = batch.launches[0];
    batch.launches = &launch;
    batch.grid = make_region_grid(&bound->plan, region);
    launch.arguments.counters.region = region;
    launch.arguments.counters.items = (unsigned)(batch.grid.slices * batch.grid.slice_items);
    if (region == REGION_BOUNDARY && !batch.grid.has_workspace)
        batch.partials = &bound->boundary_partials;
    return batch.grid.slices * batch.grid.slice_items == 0 || device->backend->submit(device, &batch, error);
}

/* Only the last field that has a halo can overlap its exchange with the interior's work. */
bool submit_split_launch(struct bound_kernel *bound, struct launch_batch batch, int index,
                         struct error *error)
{
    const struct plan *plan = &bound->plan;
    const struct qm_kernel *kernel = plan->problem.kernel;
    const unsigned step = batch.launches[0].arguments.counters.step;
    int last = count_kernel_fields(kernel) - 1;
    while (last > 0 && !bound->exchanges[last].shape.faces)
        last--;
    struct exchange *exchange = &bound->exchanges[last];
    struct transfer_order order = make_transfer_order(bound, last, index, step);
    if (kernel->region == QM_BLOCKS)
        batch.table = &exchange->halo_buffer;
    bool ok = true;
    for (int i = 0; ok && i < last; i++)
        ok = fill_ghosts(bound, i, make_transfer_order(bound, i, index, step), error);
    if (plan->overlaps && order.faces)
        ok = ok && exchange_begin(exchange, plan, order, error) &&
             submit_region(bound, batch, REGION_INTERIOR, error) &&
             exchange_end(exchange, plan, order, error) &&
             submit_region(bound, batch, REGION_BOUNDARY, error);
    else
        ok = ok && fill_ghosts(bound, last, order, error) && submit_region(bound, batch, REGION_ALL, error);
    if (!kernel->fields[last].halo.reverse_exchange)
        return ok;
    order.field = get_launch_buffer(bound, last, index + 1);
    order.returning = true;
    return ok && run_exchange(exchange, plan, order, error);
}
