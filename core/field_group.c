/* The operations of field.h that need group arithmetic. */
#include "core/random.h"
#include "core/reference/matrix.h"

#include <string.h>

static void randomize_element(struct field *field, int64_t site, struct draw draw)
{
    const bool is_group = field->element == ELEMENT_GROUP;
    const int reals = element_reals(field->element, field->colors);
    /* The last row of a group element follows from the others. */
    const int drawn_reals = is_group ? reals - 2 * field->colors : reals;
    double normals[MAX_ELEMENT_REALS + 3] = {};
    for (int i = 0; i < drawn_reals; i += 4, draw.attempt++)
        draw_random_normals(draw, normals + i);
    memcpy(field_at(field, site, draw.direction), normals, (size_t)reals * sizeof(double));
    /* Rows that were nearly parallel are orthogonal to rounding only after a second pass. */
    for (int pass = 0; is_group && pass < 2; pass++)
        matrix_store(field, site, draw.direction,
                     matrix_project(matrix_load(field, site, draw.direction), field->colors));
}

void field_randomize(struct field *field, uint64_t seed, int purpose)
{
    const struct lattice lattice = field->lattice;
#pragma omp parallel for
    for (int64_t n = 0; n < lattice_volume(lattice); n++) {
        const int64_t global_site = get_global_point(lattice, lattice_point(lattice, n)).index;
        for (int i = 0; i < field->per_site; i++)
            randomize_element(field, n, (struct draw){seed, global_site, .purpose = purpose, .direction = i});
    }
}

void field_set_unit(struct field *field)
{
#pragma omp parallel for
    for (int64_t n = 0; n < lattice_volume(field->lattice); n++)
        for (int i = 0; i < field->per_site; i++)
            matrix_store(field, n, i, matrix_unit(field->colors));
}

static bool reject_link(const struct field *links, int64_t link, struct error *error)
{
    const int64_t site = link / links->per_site;
    const int mu = (int)(link % links->per_site);
    const struct point n = get_global_point(links->lattice, lattice_point(links->lattice, site));
    const struct matrix u = matrix_load(links, site, mu);
    if (matrix_norm2(u) == 0)
        set_error(error, CODE_BAD_INPUT,
                  "the matrix is zero, as on an open boundary, but periodic links are required");
    else
        set_error(error, CODE_BAD_INPUT, "the matrix is %.2g away from SU(%d), and the limit is %g",
                  matrix_distance(u, matrix_project(u, links->colors)), links->colors, GROUP_DISTANCE_LIMIT);
    return FAIL_WITH_PREFIX(error, "the %c link at (%d, %d, %d, %d)", "xyzt"[mu], n.x[0], n.x[1], n.x[2],
                            n.x[3]);
}

bool field_project(struct field *links, struct error *error)
{
    int64_t first_invalid = INT64_MAX;
#pragma omp parallel for reduction(min : first_invalid)
    for (int64_t n = 0; n < lattice_volume(links->lattice); n++)
        for (int mu = 0; mu < links->per_site; mu++) {
            const struct matrix u = matrix_load(links, n, mu);
            const struct matrix projected = matrix_project(u, links->colors);
            if (matrix_distance(u, projected) <= GROUP_DISTANCE_LIMIT)
                matrix_store(links, n, mu, projected);
            else
                first_invalid = MIN(first_invalid, n * links->per_site + mu);
        }
    const bool is_valid = first_invalid == INT64_MAX || reject_link(links, first_invalid, error);
    return lattice_is_local(links->lattice) ? comm_reduce_status(is_valid, error) : is_valid;
}
