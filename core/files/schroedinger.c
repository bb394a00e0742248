#include "core/files/schroedinger.h"

#include "core/reference/matrix.h"

#include <stdlib.h>
#include <string.h>

#define BOUNDARY_PLAQUETTE_KEY "BOUNDARY_PLAQUETTE"

#define TOLERANCE 1e-8

/* The links may have passed through a 32-bit file. */
#define SINGLE_ROUNDING 1e-6

/* Means of the normalised temporal plaquettes of the last slice. */
struct last_slice {
    double periodic;    /* closed by the links at t = 0 */
    double upper_bound; /* the largest that a constant diagonal field at t = T can give */
};

static struct last_slice measure_last_slice(struct field *links)
{
    const struct lattice lattice = links->lattice;
    const struct lattice global = get_global_lattice(lattice);
    const bool holds_slice = lattice.origin[DIR_T] + lattice.extent[DIR_T] == global.extent[DIR_T];
    const int64_t volume = lattice_volume(lattice);
    double complex diagonal[DIR_T][MAX_COLORS] = {};
    struct last_slice sums = {};
    field_exchange(links);
    for (int64_t site = volume - get_slice_volume(lattice); holds_slice && site < volume; site++)
        for (int mu = 0; mu < DIR_T; mu++) {
            const struct point n = lattice_point(lattice, site);
            const struct matrix lower_path =
                matrix_product(matrix_load(links, site, mu),
                               matrix_load(links, lattice_step(lattice, n, mu, 1).index, DIR_T));
            const struct matrix staple =
                matrix_product(matrix_adjoint(lower_path), matrix_load(links, site, DIR_T));
            sums.periodic += creal(matrix_trace(
                matrix_product(staple, matrix_load(links, lattice_step(lattice, n, DIR_T, 1).index, mu))));
            for (int i = 0; i < MAX_COLORS; i++)
                diagonal[mu][i] += staple.e[i][i];
        }
    if (lattice_is_local(lattice)) {
        comm_reduce_sum(&sums.periodic, 1);
        comm_reduce_sum((double *)diagonal, sizeof diagonal / sizeof(double));
    }
    for (int mu = 0; mu < DIR_T; mu++)
        for (int i = 0; i < MAX_COLORS; i++)
            sums.upper_bound += cabs(diagonal[mu][i]);
    const double terms = 9 * (double)get_slice_volume(global);
    return (struct last_slice){sums.periodic / terms, sums.upper_bound / terms};
}

static bool has_diagonal_first_slice(const struct field *links)
{
    bool is_diagonal = true;
    const int64_t sites = links->lattice.origin[DIR_T] == 0 ? get_slice_volume(links->lattice) : 0;
    for (int64_t site = 0; site < sites; site++)
        for (int mu = 0; mu < DIR_T; mu++)
            for (int i = 0; i < MAX_COLORS; i++)
                is_diagonal &= cabs(matrix_load(links, site, mu).e[i][i]) > 1 - SINGLE_ROUNDING;
    return !comm_is_any(!is_diagonal);
}

/* openQCD counts the spatial plaquettes at t = T as 1, and closes the last slice with the omitted field.
 * Corruption of a periodic file changes the plaquette by far less than half a slice's contribution. */
bool detect_schroedinger_boundary(struct gauge_file *file, double header_plaquette, struct error *error)
{
    const double difference = header_plaquette - file->plaquette.mean;
    const double in_half_slices = 2 * get_global_lattice(file->links.lattice).extent[DIR_T] * difference;
    if (file->boundary != BOUNDARY_PERIODIC || !(in_half_slices > 0.5))
        return true;
    const struct last_slice last = measure_last_slice(&file->links);
    if (fabs(in_half_slices - 1 + last.periodic) > last.upper_bound + TOLERANCE)
        return true;
    file->boundary =
        has_diagonal_first_slice(&file->links) ? BOUNDARY_SCHROEDINGER : BOUNDARY_OPEN_SCHROEDINGER;
    const bool stored =
        metadata_set(&file->metadata, TIME_BOUNDARY_KEY, error, "%s", get_boundary_keyword(file->boundary)) &&
        metadata_set(&file->metadata, BOUNDARY_PLAQUETTE_KEY, error, "%.17g", difference);
    return comm_reduce_status(stored, error);
}

enum time_boundary get_stored_boundary(const struct metadata *metadata)
{
    const char *keyword = metadata_get(metadata, TIME_BOUNDARY_KEY);
    for (enum time_boundary kind = BOUNDARY_SCHROEDINGER; keyword && is_schroedinger(kind); kind++)
        if (strcasecmp(keyword, get_boundary_keyword(kind)) == 0)
            return kind;
    return BOUNDARY_PERIODIC;
}

double get_boundary_plaquette(const struct gauge_file *file)
{
    const char *text = metadata_get(&file->metadata, BOUNDARY_PLAQUETTE_KEY);
    return text && is_schroedinger(file->boundary) ? strtod(text, nullptr) : 0;
}
