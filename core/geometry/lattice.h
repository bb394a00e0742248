/* A periodic four-dimensional lattice, either global or local to one rank. Sites are in natural order: x + Lx
 * (y + Ly (z + Lz t)). A case has a global lattice, and its fields have local ones. */
#ifndef CORE_GEOMETRY_LATTICE_H
#define CORE_GEOMETRY_LATTICE_H

#include "core/comm.h"

enum { DIR_X, DIR_Y, DIR_Z, DIR_T, DIRECTIONS };

/* With these limits a count of bytes, at up to 2^20 a site, fits 64 bits. */
enum { MAX_EXTENT = 4096 };
#define MAX_VOLUME (INT64_C(1) << 36)

struct lattice {
    int extent[DIRECTIONS];
    /* Zero in a global lattice. */
    int grid[DIRECTIONS];   /* ranks in each direction */
    int origin[DIRECTIONS]; /* the global coordinates of its first site */
};

struct lattice_name {
    char text[48];
};

/* Rejects extents outside 1..MAX_EXTENT and volumes over MAX_VOLUME. */
bool lattice_set_extents(const int64_t extent[DIRECTIONS], struct lattice *lattice, struct error *error);

/* Reads 16x16x16x32, 16^3x32, 16.16.16.32 or 16. */
bool lattice_parse(const char *text, struct lattice *lattice, struct error *error);

/* These two use the global lattice of a local argument. */
struct lattice_name lattice_name(struct lattice lattice);
bool is_same_lattice(struct lattice a, struct lattice b);

bool lattice_is_even(struct lattice lattice);

static inline bool lattice_is_local(struct lattice lattice)
{
    return lattice.grid[0] != 0;
}

static inline bool lattice_is_split(struct lattice lattice, int mu)
{
    return lattice.grid[mu] > 1;
}

/* As a bit mask. */
static inline unsigned get_split_directions(struct lattice local)
{
    unsigned split = 0;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        split |= (unsigned)lattice_is_split(local, mu) << mu;
    return split;
}

static inline struct lattice get_global_lattice(struct lattice lattice)
{
    struct lattice global = {0};
    for (int mu = 0; mu < DIRECTIONS; mu++)
        global.extent[mu] = lattice.extent[mu] * MAX(lattice.grid[mu], 1);
    return global;
}

/* Fails unless the ranks can partition `lattice`, on the requested grid if there is one. */
bool lattice_check_split(struct lattice lattice, struct error *error);

/* This rank's local lattice, if that check passed. Ranks are numbered in natural order. */
struct lattice get_local_lattice(struct lattice lattice);

/* The same on a given grid, which divides it. */
struct lattice get_local_lattice_of_rank(struct lattice global, const int grid[DIRECTIONS]);

/* The rank count in each direction, as extents. */
struct lattice get_rank_grid(struct lattice lattice);

/* A local lattice with no neighbours: each rank has an independent copy. */
static inline struct lattice make_replicated_lattice(struct lattice lattice)
{
    for (int mu = 0; mu < DIRECTIONS; mu++)
        lattice.grid[mu] = comm_get_size() > 1;
    return lattice;
}

/* False if no grid of that many ranks divides the lattice. */
bool find_min_surface_grid(struct lattice global, int rank_count, int grid[DIRECTIONS]);

/* The rank one step along mu. */
int get_neighbour_rank(struct lattice local, int mu, int step);

static inline int64_t get_slice_volume(struct lattice lattice)
{
    return (int64_t)lattice.extent[DIR_X] * lattice.extent[DIR_Y] * lattice.extent[DIR_Z];
}

static inline int64_t lattice_volume(struct lattice lattice)
{
    return get_slice_volume(lattice) * lattice.extent[DIR_T];
}

/* A site with its coordinates, so that a step to a neighbour needs no division. */
struct point {
    int64_t index;
    int x[DIRECTIONS];
};

static inline struct point lattice_point(struct lattice lattice, int64_t index)
{
    struct point n = {.index = index};
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        n.x[mu] = (int)(index % lattice.extent[mu]);
        index /= lattice.extent[mu];
    }
    return n;
}

/* A local lattice indexes its ghost sites after its own: two layers for each split direction, which include
 * the layers of earlier directions. */
static inline int get_ghost_layer_extent(const struct lattice *local, int mu, int nu)
{
    return local->extent[nu] + (nu < mu && lattice_is_split(*local, nu) ? 2 : 0);
}

static inline int64_t count_ghost_layer_sites(struct lattice local, int mu)
{
    int64_t sites = lattice_is_split(local, mu);
    for (int nu = 0; nu < DIRECTIONS; nu++)
        sites *= nu == mu ? 1 : get_ghost_layer_extent(&local, mu, nu);
    return sites;
}

static inline int64_t get_ghost_layer_start(struct lattice local, int mu, int step)
{
    int64_t start = lattice_volume(local);
    for (int nu = 0; nu < mu; nu++)
        start += 2 * count_ghost_layer_sites(local, nu);
    return start + (step > 0 ? count_ghost_layer_sites(local, mu) : 0);
}

/* A site lies in the layer of the last direction in which it is outside. There, -1 comes last. */
static inline int64_t get_local_index(const struct lattice *local, const int *x)
{
    int outside = DIR_T;
    while (outside >= 0 && x[outside] >= 0 && x[outside] < local->extent[outside])
        outside--;
    int64_t index = 0;
    for (int nu = DIR_T; nu >= 0; nu--) {
        const int extent = get_ghost_layer_extent(local, outside, nu);
        if (nu != outside)
            index = index * extent + (x[nu] < 0 ? extent - 1 : x[nu]);
    }
    return index + (outside < 0 ? 0 : get_ghost_layer_start(*local, outside, x[outside]));
}

static __attribute__((noinline, unused)) struct point step_in_local_lattice(const struct lattice *local,
                                                                            struct point n, int mu, int step)
{
    n.x[mu] += step;
    if (!lattice_is_split(*local, mu))
        n.x[mu] = (n.x[mu] + local->extent[mu]) % local->extent[mu];
    n.index = get_local_index(local, n.x);
    return n;
}

/* The sites of a layer in direction mu, or of the plane at coordinate `x` that has its shape. */
struct point get_ghost_layer_point(struct lattice local, int mu, int x, int64_t count);

/* The same site in the global lattice. */
static inline struct point get_global_point(struct lattice lattice, struct point n)
{
    if (!lattice_is_local(lattice))
        return n;
    n.index = 0;
    for (int mu = DIR_T; mu >= 0; mu--) {
        const int extent = lattice.extent[mu] * lattice.grid[mu];
        n.x[mu] = (lattice.origin[mu] + n.x[mu] + extent) % extent;
        n.index = n.index * extent + n.x[mu];
    }
    return n;
}

/* n + step mu, for a step of 1 or -1. */
static inline struct point lattice_step(struct lattice lattice, struct point n, int mu, int step)
{
    if (lattice_is_local(lattice)) {
        const struct lattice local = lattice;
        return step_in_local_lattice(&local, n, mu, step);
    }
    int64_t stride = 1;
    for (int nu = 0; nu < mu; nu++)
        stride *= lattice.extent[nu];
    int x = n.x[mu] + step;
    if (x < 0 || x >= lattice.extent[mu])
        x -= step * lattice.extent[mu];
    n.index += (x - n.x[mu]) * stride;
    n.x[mu] = x;
    return n;
}

static inline int point_parity(struct point n)
{
    return (n.x[DIR_X] + n.x[DIR_Y] + n.x[DIR_Z] + n.x[DIR_T]) & 1;
}

#endif
