/* A bound kernel's reductions, from the partial sums that its last launch left on each rank. */
#include "variants/launch/bound_kernel.h"

#include <string.h>

static double combine_values(const struct qm_kernel *kernel, int slot, double total, double value)
{
    return slot < kernel->sums ? total + value : max_or_nan(total, value);
}

/* One time slice's totals, from the lanes that hold it. */
static void reduce_slice(const struct plan *plan, const struct grid *grid, const double *partials,
                         int64_t slice, unsigned lane_half, double totals[MAX_REDUCTIONS])
{
    const int lanes = plan->domain.lanes;
    const unsigned time_bit = plan->domain.map.lane_bit[DIR_T];
    const double *next = partials + slice * grid->chunks * grid->chunk_partials;
    memset(totals, 0, MAX_REDUCTIONS * sizeof *totals);
    for (int64_t chunk = 0; chunk < grid->chunks; chunk++)
        for (int slot = 0; slot < grid->chunk_partials / lanes; slot++)
            for (int lane = 0; lane < lanes; lane++, next++)
                if (((unsigned)lane & time_bit) == lane_half * time_bit)
                    totals[slot] = combine_values(plan->problem.kernel, slot, totals[slot], *next);
}

static bool add_region(const struct bound_kernel *bound, unsigned region, double totals[MAX_REDUCTIONS],
                       double (*slices)[MAX_REDUCTIONS], struct error *error)
{
    const struct plan *plan = &bound->plan;
    const struct device *device = plan->problem.device;
    const struct grid grid = make_region_grid(plan, region);
    const struct buffer *buffer = region == REGION_BOUNDARY ? &bound->boundary_partials : &bound->partials;
    if (grid.slices * grid.slice_items == 0)
        return true;
    double *partials = device->backend->map(device, buffer, compute_partial_bytes(&grid), MAP_TO_READ, error);
    if (!partials)
        return false;
    for (int64_t t = 0; t < grid.slices * (plan->domain.map.lane_bit[DIR_T] ? 2 : 1); t++) {
        double slice_totals[MAX_REDUCTIONS];
        reduce_slice(plan, &grid, partials, t % grid.slices, (unsigned)(t / grid.slices), slice_totals);
        for (int slot = 0; slot < MAX_REDUCTIONS; slot++)
            totals[slot] = combine_values(plan->problem.kernel, slot, totals[slot], slice_totals[slot]);
        if (slices)
            memcpy(slices[plan->local_lattice.origin[DIR_T] + t], slice_totals, sizeof slice_totals);
    }
    return device->backend->unmap(device, buffer, partials, compute_partial_bytes(&grid), MAP_TO_READ, error);
}

static void reduce_over_ranks(const struct plan *plan, double (*rows)[MAX_REDUCTIONS], int count)
{
    const struct qm_kernel *kernel = plan->problem.kernel;
    if (!lattice_is_local(plan->local_lattice))
        return;
    for (int slot = kernel->sums; slot < kernel->sums + kernel->maxima; slot++) {
        double column[MAX_EXTENT];
        for (int row = 0; row < count; row++)
            column[row] = rows[row][slot];
        comm_reduce_max(column, count);
        for (int row = 0; row < count; row++)
            rows[row][slot] = comm_get_rank() == 0 ? column[row] : 0;
    }
    comm_reduce_sum(rows[0], count * MAX_REDUCTIONS);
}

bool read_sums(const struct bound_kernel *bound, double totals[MAX_REDUCTIONS],
               double (*slices)[MAX_REDUCTIONS], struct error *error)
{
    const struct plan *plan = &bound->plan;
    const int slice_count = plan->problem.lattice.extent[DIR_T];
    memset(totals, 0, MAX_REDUCTIONS * sizeof *totals);
    if (slices)
        memset(slices, 0, (size_t)slice_count * sizeof *slices);
    if (!add_region(bound, plan->overlaps ? REGION_INTERIOR : REGION_ALL, totals, slices, error) ||
        (plan->overlaps && !add_region(bound, REGION_BOUNDARY, totals, nullptr, error))) {
        comm_abort(error);
        return false;
    }
    reduce_over_ranks(plan, (double (*)[MAX_REDUCTIONS])totals, 1);
    if (slices)
        reduce_over_ranks(plan, slices, slice_count);
    return true;
}

bool read_means(const struct bound_kernel *bound, double totals[MAX_REDUCTIONS],
                double (*slices)[MAX_REDUCTIONS], struct error *error)
{
    const struct plan *plan = &bound->plan;
    const int slice_count = plan->problem.lattice.extent[DIR_T];
    const double sites = (double)(plan->grid.slices * plan->grid.slice_items) * plan->domain.lanes *
                         (lattice_is_local(plan->local_lattice) ? comm_get_size() : 1);
    if (!read_sums(bound, totals, slices, error))
        return false;
    for (int slot = 0; slot < plan->problem.kernel->sums; slot++) {
        totals[slot] /= sites;
        for (int t = 0; slices && t < slice_count; t++)
            slices[t][slot] /= sites / slice_count;
    }
    return true;
}
