/* How a lattice is split among ranks. */
#include "core/geometry/lattice.h"
#include "core/text.h"

#include <string.h>

/* A split direction must have an even local extent, so that local and global parities agree. */
static bool can_split_extent(int extent, int rank_count)
{
    return rank_count == 1 || extent % (2 * rank_count) == 0;
}

static bool is_valid_grid(struct lattice global, const int *grid, int rank_count)
{
    int64_t count = 1;
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        if (!can_split_extent(global.extent[mu], grid[mu]))
            return false;
        count *= grid[mu];
    }
    return count == rank_count;
}

/* Advances `grid`, which starts as zero, to the next valid grid: those with most ranks in t first, then in z,
 * then in y. */
static bool advance_grid(struct lattice global, int rank_count, int *grid)
{
    if (grid[DIR_T] == 0)
        grid[DIR_T] = rank_count + 1;
    do {
        int mu = DIR_Y;
        while (mu < DIR_T && grid[mu] <= 1)
            mu++;
        if (--grid[mu] == 0)
            return false;
        /* The direction below mu restarts with all remaining ranks. */
        for (int nu = DIR_T, remaining = rank_count; nu >= 0; nu--) {
            if (nu < mu)
                grid[nu] = remaining;
            remaining = remaining % grid[nu] ? 1 : remaining / grid[nu];
        }
    } while (!is_valid_grid(global, grid, rank_count));
    return true;
}

bool find_min_surface_grid(struct lattice global, int rank_count, int grid[DIRECTIONS])
{
    double min_surface = INFINITY;
    for (int candidate[DIRECTIONS] = {}; advance_grid(global, rank_count, candidate);) {
        double surface = 0;
        for (int mu = 0; mu < DIRECTIONS; mu++)
            surface += candidate[mu] > 1 ? (double)candidate[mu] / global.extent[mu] : 0;
        /* A split direction also costs its messages, so a tie goes to the grid that came first. */
        if (surface < min_surface * (1 - 1e-9)) {
            min_surface = surface;
            memcpy(grid, candidate, sizeof candidate);
        }
    }
    return isfinite(min_surface);
}

static bool choose_grid(struct lattice global, int grid[DIRECTIONS])
{
    const int *requested = comm_get_requested_grid();
    if (!requested)
        return find_min_surface_grid(global, comm_get_size(), grid);
    memcpy(grid, requested, DIRECTIONS * sizeof *grid);
    return is_valid_grid(global, grid, comm_get_size());
}

bool lattice_check_split(struct lattice lattice, struct error *error)
{
    const struct lattice global = get_global_lattice(lattice);
    struct lattice grid = {};
    if (lattice_is_local(lattice) || choose_grid(global, grid.extent))
        return true;
    char grids[MESSAGE_SIZE / 2] = "";
    for (struct lattice other = {}; advance_grid(global, comm_get_size(), other.extent);)
        append_text(grids, sizeof grids, "%s%s", *grids ? ", " : "", lattice_name(other).text);
    if (*grids)
        return FAIL(error, CODE_BAD_INPUT,
                    "the grid %s does not divide %s into %d parts with even extents; those that do are %s",
                    lattice_name(grid).text, lattice_name(global).text, comm_get_size(), grids);
    return FAIL(error, CODE_BAD_INPUT,
                "no grid divides %s into %d parts with even extents; use another number of ranks",
                lattice_name(global).text, comm_get_size());
}

struct lattice get_local_lattice_of_rank(struct lattice global, const int grid[DIRECTIONS])
{
    struct lattice local = global;
    for (int mu = 0, rank = comm_get_rank(); mu < DIRECTIONS; rank /= grid[mu++]) {
        local.grid[mu] = grid[mu];
        local.extent[mu] /= grid[mu];
        local.origin[mu] = rank % grid[mu] * local.extent[mu];
    }
    return local;
}

struct lattice get_local_lattice(struct lattice lattice)
{
    int grid[DIRECTIONS] = {1, 1, 1, 1};
    if (comm_get_size() == 1 || lattice_is_local(lattice) || !choose_grid(lattice, grid))
        return lattice;
    return get_local_lattice_of_rank(lattice, grid);
}

struct lattice get_rank_grid(struct lattice lattice)
{
    const struct lattice local = get_local_lattice(lattice);
    struct lattice grid = {};
    for (int mu = 0; mu < DIRECTIONS; mu++)
        grid.extent[mu] = MAX(local.grid[mu], 1);
    return grid;
}

int get_neighbour_rank(struct lattice local, int mu, int step)
{
    int stride = 1;
    for (int nu = 0; nu < mu; nu++)
        stride *= local.grid[nu];
    const int coordinate = local.origin[mu] / local.extent[mu];
    return comm_get_rank() + ((coordinate + step + local.grid[mu]) % local.grid[mu] - coordinate) * stride;
}

struct point get_ghost_layer_point(struct lattice local, int mu, int x, int64_t count)
{
    struct point n;
    for (int nu = 0; nu < DIRECTIONS; nu++) {
        const int extent = nu == mu ? 1 : get_ghost_layer_extent(&local, mu, nu);
        n.x[nu] = (int)(count % extent);
        n.x[nu] = n.x[nu] > local.extent[nu] ? -1 : n.x[nu];
        count /= extent;
    }
    n.x[mu] = x;
    n.index = get_local_index(&local, n.x);
    return n;
}
