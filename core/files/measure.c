/* Four sites advance together, one in each lane of a vector. A block of spatial sites goes through all time
 * slices before the next starts, so that its Polyakov lines and forward neighbours stay in cache. */
#include "core/files/measure.h"

#include "core/lanes.h"

#include <string.h>

enum { BLOCK_GROUPS = 32, CHUNKS = 256, PARALLEL_SITES = 2048, CACHE_LINE = 64 };

/* Element (i, j) of a b */
INLINED struct numbers compute_product_entry(const struct matrices *a, const struct matrices *b, int i, int j,
                                             int colors)
{
    struct numbers sum = times(&a->e[i][0], &b->e[0][j]);
    for (int k = 1; k < colors; k++) {
        const struct numbers term = times(&a->e[i][k], &b->e[k][j]);
        sum.re += term.re;
        sum.im += term.im;
    }
    return sum;
}

INLINED struct numbers compute_trace(const struct matrices *u, int colors)
{
    struct numbers sum = u->e[0][0];
    for (int i = 1; i < colors; i++) {
        sum.re += u->e[i][i].re;
        sum.im += u->e[i][i].im;
    }
    return sum;
}

double compute_group_distance(struct matrix link, int colors, double sign)
{
    double scaled[MAX_ELEMENT_REALS] = {};
    matrix_store(&(struct field){.colors = colors, .data = scaled}, 0, 0,
                 matrix_add((struct matrix){}, sign, link));
    struct matrices u;
    lanes squared;
    gather(&u, (const double *const[LANES]){scaled, scaled, scaled, scaled}, colors, colors);
    compute_group_distance2(&squared, &u, colors);
    return sqrt(squared[0]);
}

/* Four spatial sites. Past the end of the slice the last site is repeated, with weight 0. */
struct group {
    struct matrices line; /* U_t(0) ... U_t(t - 1) */
    lanes weight;
    int64_t site[LANES], ahead[DIRECTIONS][LANES]; /* on the slice that is being added */
    int64_t stride[DIRECTIONS][LANES];             /* between time slices; smaller in a halo */
    int64_t after_last[LANES];                     /* the t neighbour of the last slice */
};

enum { SPATIAL, TEMPORAL, LINK_TRACE, POLYAKOV_RE, POLYAKOV_IM, SUMS };

/* Over one block of one slice */
struct block_sums {
    lanes sum[SUMS];
    lanes largest_distance2, total_distance2; /* the total propagates a NaN */
};

static void start_group(struct group *group, const struct field *links, int64_t first)
{
    const struct lattice lattice = links->lattice;
    const int64_t slice = get_slice_volume(lattice);
    memset(&group->line, 0, sizeof group->line);
    for (int lane = 0; lane < LANES; lane++) {
        struct point n = lattice_point(lattice, MIN(first + lane, slice - 1));
        group->site[lane] = n.index;
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            const int64_t ahead = lattice_step(lattice, n, mu, 1).index;
            group->ahead[mu][lane] = ahead;
            group->stride[mu][lane] = ahead < lattice_volume(lattice)
                                          ? slice
                                          : count_ghost_layer_sites(lattice, mu) / lattice.extent[DIR_T];
        }
        n.x[DIR_T] = lattice.extent[DIR_T] - 1;
        n.index += n.x[DIR_T] * slice;
        group->after_last[lane] = lattice_step(lattice, n, DIR_T, 1).index;
        group->weight[lane] = first + lane < slice;
        for (int i = 0; i < links->colors; i++)
            group->line.e[i][i].re[lane] = 1;
    }
}

INLINED void advance_group(struct group *group)
{
    for (int lane = 0; lane < LANES; lane++)
        group->site[lane] = group->ahead[DIR_T][lane];
    for (int mu = 0; mu < DIRECTIONS; mu++)
        for (int lane = 0; lane < LANES; lane++)
            group->ahead[mu][lane] += group->stride[mu][lane];
}

INLINED void gather_links(struct matrices *u, const double *links, const int64_t site[LANES], int mu,
                          int colors)
{
    const double *link[LANES];
    for (int lane = 0; lane < LANES; lane++)
        link[lane] = links + (site[lane] * DIRECTIONS + mu) * element_reals(ELEMENT_GROUP, colors);
    gather(u, link, colors, colors);
}

INLINED void add_link(struct block_sums *sums, const struct group *group, const struct matrices *u,
                      int colors)
{
    sums->sum[LINK_TRACE] += group->weight * compute_trace(u, colors).re;
    lanes distance2;
    compute_group_distance2(&distance2, u, colors);
    const lane_mask larger = distance2 > sums->largest_distance2;
    sums->largest_distance2 =
        (lanes)((larger & (lane_mask)distance2) | (~larger & (lane_mask)sums->largest_distance2));
    sums->total_distance2 += distance2;
}

/* Re tr[(a b) (c d)^+] */
INLINED void add_plaquette(lanes *sum, const struct group *group, const struct matrices *const sides[4],
                           int colors)
{
    lanes dot = {};
    for (int i = 0; i < colors; i++)
        for (int j = 0; j < colors; j++) {
            const struct numbers ab = compute_product_entry(sides[0], sides[1], i, j, colors);
            const struct numbers cd = compute_product_entry(sides[2], sides[3], i, j, colors);
            dot += multiply_conjugate(&ab, &cd).re;
        }
    *sum += group->weight * dot;
}

/* Prefetches a sixth of the group's data for the next slice: half the links of its y, z or t neighbours. Each
 * plane issues one sixth, since a burst of prefetches stalls the arithmetic. */
INLINED void prefetch_next_slice(const struct group *group, const double *links, int plane, int colors)
{
    const int mu = DIR_Y + plane / 2;
    const int64_t site_reals = (int64_t)DIRECTIONS * element_reals(ELEMENT_GROUP, colors);
    const int64_t first = (group->ahead[mu][0] + group->stride[mu][0] + plane % 2 * LANES / 2) * site_reals;
    /* The address may lie outside the field, which a prefetch allows and pointer arithmetic does not. */
    const uintptr_t address = (uintptr_t)links + (uintptr_t)first * sizeof(double);
    for (size_t offset = 0; offset < LANES / 2 * (size_t)site_reals * sizeof(double); offset += CACHE_LINE)
        __builtin_prefetch((const void *)(address + offset), 0, 2); /* NOLINT(performance-no-int-to-ptr) */
}

INLINED void add_group(struct block_sums *sums, struct group *group, const double *links, int colors)
{
    struct matrices u[DIRECTIONS];
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        gather_links(&u[mu], links, group->site, mu, colors);
        add_link(sums, group, &u[mu], colors);
    }
    for (int nu = 0; nu < DIRECTIONS; nu++)
        for (int mu = 0; mu < nu; mu++) {
            prefetch_next_slice(group, links, nu * (nu - 1) / 2 + mu, colors);
            struct matrices after_mu;
            struct matrices after_nu;
            gather_links(&after_mu, links, group->ahead[mu], nu, colors);
            gather_links(&after_nu, links, group->ahead[nu], mu, colors);
            add_plaquette(&sums->sum[nu == DIR_T ? TEMPORAL : SPATIAL], group,
                          (const struct matrices *const[]){&u[mu], &after_mu, &u[nu], &after_nu}, colors);
        }
    const struct matrices line = group->line;
    for (int i = 0; i < colors; i++)
        for (int j = 0; j < colors; j++)
            group->line.e[i][j] = compute_product_entry(&line, &u[DIR_T], i, j, colors);
}

VECTOR_CODE static void add_slice(struct block_sums *sums, struct group *groups, int count,
                                  const struct field *links, int t)
{
    const bool last = t == links->lattice.extent[DIR_T] - 1;
    for (struct group *group = groups; group < groups + count; group++) {
        if (last)
            memcpy(group->ahead[DIR_T], group->after_last, sizeof group->after_last);
        /* A constant number of colours lets the compiler unroll. */
        if (links->colors == 3)
            add_group(sums, group, links->data, 3);
        else
            add_group(sums, group, links->data, 2);
        advance_group(group);
        if (!last)
            continue;
        const struct numbers loop = compute_trace(&group->line, links->colors);
        sums->sum[POLYAKOV_RE] += group->weight * loop.re;
        sums->sum[POLYAKOV_IM] += group->weight * loop.im;
    }
}

static void add_block(long double totals[SUMS], double slice_distance2[], const struct field *links,
                      int64_t first_group, int count)
{
    struct group groups[BLOCK_GROUPS];
    for (int i = 0; i < count; i++)
        start_group(&groups[i], links, (first_group + i) * LANES);
    for (int t = 0; t < links->lattice.extent[DIR_T]; t++) {
        struct block_sums sums = {};
        add_slice(&sums, groups, count, links, t);
        for (int lane = 0; lane < LANES; lane++) {
            for (int i = 0; i < SUMS; i++)
                totals[i] += sums.sum[i][lane];
            slice_distance2[t] =
                fmax(slice_distance2[t],
                     isfinite(sums.total_distance2[lane]) ? sums.largest_distance2[lane] : INFINITY);
        }
    }
}

/* The integer parts add exactly, so the rounding error does not grow with the rank count. */
static long double average_over_ranks(long double local)
{
    double parts[] = {(double)rintl(local), (double)(local - rintl(local))};
    comm_reduce_sum(parts, COUNT_OF(parts));
    return ((long double)parts[0] + parts[1]) / comm_get_size();
}

void measure_links(struct gauge_file *file, double slice_distance[MAX_EXTENT])
{
    const struct field *links = &file->links;
    const int64_t sites = lattice_volume(links->lattice);
    const int64_t slice = get_slice_volume(links->lattice);
    const int64_t groups = divide_up(slice, LANES);
    /* In extended precision, since openQCD checks a header's plaquette to a few roundings. */
    long double totals[CHUNKS][SUMS] = {};
    double distance2[MAX_EXTENT] = {};
    field_exchange(links);
#pragma omp parallel for schedule(dynamic) reduction(max : distance2) if (sites >= PARALLEL_SITES)
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        const int64_t end = groups * (chunk + 1) / CHUNKS;
        for (int64_t first = groups * chunk / CHUNKS; first < end; first += BLOCK_GROUPS)
            add_block(totals[chunk], distance2, links, first, (int)MIN(BLOCK_GROUPS, end - first));
    }
    double trace_sum[SUMS];
    for (int i = 0; i < SUMS; i++) {
        long double sum = 0;
        for (int chunk = 0; chunk < CHUNKS; chunk++)
            sum += totals[chunk][i];
        if (lattice_is_local(links->lattice))
            sum = average_over_ranks(sum);
        trace_sum[i] = (double)(sum / links->colors);
    }
    const double spatial = trace_sum[SPATIAL] / (3 * (double)sites);
    const double temporal = trace_sum[TEMPORAL] / (3 * (double)sites);
    file->plaquette = (struct plaquette){(spatial + temporal) / 2, spatial, temporal};
    file->link_trace = trace_sum[LINK_TRACE] / (DIRECTIONS * (double)sites);
    file->polyakov = lattice_is_split(links->lattice, DIR_T)
                         ? compute_reference_polyakov(links)
                         : (trace_sum[POLYAKOV_RE] + trace_sum[POLYAKOV_IM] * I) / (double)slice;
    for (int t = 0; t < MAX_EXTENT; t++)
        slice_distance[t] = sqrt(distance2[t]);
}
