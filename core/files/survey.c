/* One fast pass finds the time slices with a link outside the group. Only those are examined link by link, to
 * distinguish a boundary condition from corruption. */
#include "core/files/survey.h"

#include "core/files/measure.h"
#include "core/files/schroedinger.h"

#include <inttypes.h>
#include <stdio.h>

/* Accepts links that were stored in 16 bits. Fat links and corrupt links are far beyond it. */
#define DISTANCE_LIMIT 1e-3

/* Returns on every rank the link at a site of the global lattice. */
static struct matrix fetch_link(const struct field *links, struct point n, int mu)
{
    const struct lattice *local = &links->lattice;
    bool is_local = true;
    for (int nu = 0; nu < DIRECTIONS; nu++) {
        n.x[nu] -= local->origin[nu];
        is_local = is_local && n.x[nu] >= 0 && n.x[nu] < local->extent[nu];
    }
    struct matrix u = is_local ? matrix_load(links, get_local_index(local, n.x), mu) : (struct matrix){};
    if (lattice_is_local(*local))
        comm_reduce_sum((double *)u.e, sizeof u.e / sizeof(double));
    return u;
}

static bool is_nonzero_diagonal(struct matrix u)
{
    const double norm2 = matrix_norm2(u);
    for (int i = 0; i < MAX_COLORS; i++)
        u.e[i][i] = 0;
    return norm2 > 0 && sqrt(matrix_norm2(u)) <= DISTANCE_LIMIT;
}

struct boundary {
    enum time_boundary kind;
    struct matrix constants[DIR_T]; /* the spatial links of the first site */
};

/* Decides from a few links; examine_slice checks the others. In SU(2), -U is in the group too. */
static struct boundary detect_boundary(const struct field *links)
{
    const struct lattice global = get_global_lattice(links->lattice);
    if (global.extent[DIR_T] == 1)
        return (struct boundary){BOUNDARY_PERIODIC};
    const int64_t slice = get_slice_volume(global);
    const struct matrix wrapping =
        fetch_link(links, lattice_point(global, lattice_volume(global) - slice), DIR_T);
    if (matrix_norm2(wrapping) == 0)
        return (struct boundary){BOUNDARY_OPEN};
    if (links->colors == 3 && compute_group_distance(wrapping, 3, -1) <= DISTANCE_LIMIT)
        return (struct boundary){BOUNDARY_ANTIPERIODIC};
    struct boundary boundary = {BOUNDARY_PERIODIC};
    for (int mu = 0; mu < DIR_T; mu++)
        boundary.constants[mu] = fetch_link(links, (struct point){}, mu);
    const struct matrix first = boundary.constants[DIR_X];
    const struct matrix last = fetch_link(links, lattice_point(global, slice - 1), DIR_X);
    if (slice > 1 && is_nonzero_diagonal(first) && matrix_distance(first, last) == 0 &&
        compute_group_distance(first, links->colors, 1) > DISTANCE_LIMIT)
        boundary.kind = BOUNDARY_FIXED;
    return boundary;
}

/* The distance from the group, or from the boundary's value. `t` is the site's global time. */
static double compute_link_distance(const struct field *links, const struct boundary *boundary, int t,
                                    int64_t n, int mu)
{
    const bool wraps = mu == DIR_T && t == get_global_lattice(links->lattice).extent[DIR_T] - 1;
    const struct matrix u = matrix_load(links, n, mu);
    if (boundary->kind == BOUNDARY_FIXED && mu != DIR_T && t == 0)
        return matrix_distance(u, boundary->constants[mu]);
    if (boundary->kind == BOUNDARY_OPEN && wraps)
        return sqrt(matrix_norm2(u));
    return compute_group_distance(u, links->colors,
                                  boundary->kind == BOUNDARY_ANTIPERIODIC && wraps ? -1 : 1);
}

static bool is_link_finite(const struct field *links, int64_t n, int mu)
{
    for (int i = 0; i < element_reals(links->element, links->colors); i++)
        if (!isfinite(field_at(links, n, mu)[i]))
            return false;
    return true;
}

/* Returns the largest distance. */
static double examine_slice(const struct field *links, const struct boundary *boundary, int t,
                            struct survey *survey)
{
    const struct lattice lattice = links->lattice;
    const int64_t slice = get_slice_volume(lattice);
    double largest = 0;
    for (int64_t n = t * slice; n < (t + 1) * slice; n++)
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            const double distance = compute_link_distance(links, boundary, lattice.origin[DIR_T] + t, n, mu);
            largest = fmax(largest, distance);
            if (distance <= DISTANCE_LIMIT)
                continue;
            struct invalid_links *invalid =
                is_link_finite(links, n, mu) ? &survey->off_group : &survey->not_finite;
            if (invalid->count++ > 0)
                continue;
            invalid->first = DIRECTIONS * get_global_point(lattice, lattice_point(lattice, n)).index + mu;
            invalid->distance = distance;
        }
    return largest;
}

static struct invalid_links reduce_faults(struct invalid_links local)
{
    const int64_t count = (int64_t)comm_get_sum((double)local.count);
    if (count == 0)
        return local;
    const int64_t first = (int64_t)-comm_get_max(local.count ? -(double)local.first : -INFINITY);
    return (struct invalid_links){count, first,
                                  comm_get_sum(local.count && local.first == first ? local.distance : 0)};
}

struct survey survey_links(struct gauge_file *file)
{
    double slice_distance[MAX_EXTENT];
    measure_links(file, slice_distance);
    const struct boundary boundary = detect_boundary(&file->links);
    file->boundary =
        boundary.kind == BOUNDARY_PERIODIC ? get_stored_boundary(&file->metadata) : boundary.kind;
    file->group_distance = 0;
    struct survey survey = {};
    for (int t = 0; t < file->links.lattice.extent[DIR_T]; t++) {
        const double distance = slice_distance[t];
        file->group_distance =
            fmax(file->group_distance,
                 distance <= DISTANCE_LIMIT ? distance : examine_slice(&file->links, &boundary, t, &survey));
    }
    if (!lattice_is_local(file->links.lattice))
        return survey;
    file->group_distance = comm_get_max(file->group_distance);
    survey.not_finite = reduce_faults(survey.not_finite);
    survey.off_group = reduce_faults(survey.off_group);
    return survey;
}

bool check_survey(struct survey survey, const struct gauge_file *file, struct error *error)
{
    const struct invalid_links invalid = survey.not_finite.count ? survey.not_finite : survey.off_group;
    if (!invalid.count)
        return true;
    const struct lattice global = get_global_lattice(file->links.lattice);
    const int64_t total = DIRECTIONS * lattice_volume(global);
    const struct point n = lattice_point(global, invalid.first / DIRECTIONS);
    const int mu = (int)(invalid.first % DIRECTIONS);
    char location[80];
    snprintf(location, sizeof location, "the %c link at (%d, %d, %d, %d)", "xyzt"[mu], n.x[DIR_X], n.x[DIR_Y],
             n.x[DIR_Z], n.x[DIR_T]);
    if (survey.not_finite.count)
        return FAIL(error, CODE_BAD_INPUT, "NaN or infinity in %" PRId64 " of %" PRId64 " links, first in %s",
                    invalid.count, total, location);
    return FAIL(error, CODE_BAD_INPUT,
                "not a gauge field: %" PRId64 " of %" PRId64
                " links are not in SU(%d); %s is %.2g from being "
                "unitary with determinant 1, and the limit is %g",
                invalid.count, total, file->links.colors, location, invalid.distance, DISTANCE_LIMIT);
}

const char *get_boundary_keyword(enum time_boundary boundary)
{
    static const char *const keywords[] = {
        [BOUNDARY_PERIODIC] = "PERIODIC",         [BOUNDARY_OPEN] = "OPEN",
        [BOUNDARY_ANTIPERIODIC] = "ANTIPERIODIC", [BOUNDARY_FIXED] = "DIRICHLET",
        [BOUNDARY_SCHROEDINGER] = "SF",           [BOUNDARY_OPEN_SCHROEDINGER] = "OPEN_SF"};
    return keywords[boundary];
}

/* The other boundaries put links outside the group, which field_project refuses. */
bool project_periodic_links(struct gauge_file *file, struct error *error)
{
    if (is_schroedinger(file->boundary))
        return FAIL(error, CODE_BAD_INPUT,
                    "the file has a Schroedinger-functional boundary, but periodic links are required");
    return field_project(&file->links, error);
}
