/* Packing from, and unpacking to, the arrays of another program. */
#include "variants/fields/host_arrays.h"

#include "variants/fields/packed_elements.h"

/* Kernels without neighbours use the array's own site order. The stride of site structs defeats the hardware
 * prefetcher, so the element two sites ahead is prefetched here. */
INLINED void *get_array_element(const struct host_array *array, const struct storage *storage, int64_t volume,
                                struct site_location location, int reals)
{
    int64_t position = MIN(location.natural, volume - 1);
    if (array->even_first && storage->mapped)
        position = (position + (location.stored >= (offset)volume / 2 ? volume : 0)) / 2;
    const char *next = (char *)array->base + (size_t)MIN(position + 2, volume - 1) * array->stride;
    const int bytes = reals * array->scalar_bytes;
    for (int done = 0; done < bytes; done += 64)
        __builtin_prefetch(next + done);
    __builtin_prefetch(next + bytes - 1);
    return (char *)array->base + (size_t)position * array->stride;
}

typedef float float_lanes __attribute__((vector_size(LANES * sizeof(float))));

INLINED void load_lanes(lanes *reals, const void *const from[LANES], int count, int scalar_bytes)
{
    const float *const *floats = (const float *const *)from;
    const double *const *doubles = (const double *const *)from;
    if (scalar_bytes == sizeof(float))
        for (int k = 0; k < count; k++)
            reals[k] = __builtin_convertvector(
                ((float_lanes){floats[0][k], floats[1][k], floats[2][k], floats[3][k]}), lanes);
    else
        for (int k = 0; k < count; k++)
            reals[k] = (lanes){doubles[0][k], doubles[1][k], doubles[2][k], doubles[3][k]};
}

INLINED bool are_in_group(const lanes *reals, int colors)
{
    struct matrices u;
    lanes squared;
    for (int k = 0; k < colors * colors; k++)
        u.e[k / colors][k % colors] = (struct numbers){reals[2 * (size_t)k], reals[2 * k + 1]};
    compute_group_distance2(&squared, &u, colors);
    const lane_mask is_close = squared <= GROUP_DISTANCE_LIMIT * GROUP_DISTANCE_LIMIT;
    return is_close[0] && is_close[1] && is_close[2] && is_close[3];
}

/* Whether LANES sites are contiguous, and store an element's first reals unchanged. */
static bool can_store_vectors(const struct storage *storage, const struct field *shape)
{
    const struct layout layout = storage->layout;
    return storage->lanes % LANES == 0 && layout.tile % LANES == 0 && layout.width == 1 &&
           storage->scalar_bytes != sizeof(int16_t) &&
           !(is_compressed(storage, shape) && layout.element_reals == 8);
}

INLINED void store_lanes(const struct storage *storage, const lanes *reals, offset first, void *packed)
{
    const struct layout layout = storage->layout;
    const int scalar_bytes = storage->scalar_bytes;
    for (int k = 0; k < layout.element_reals; k++, first += layout.tile) {
        const float_lanes rounded = __builtin_convertvector(reals[k], float_lanes);
        if (scalar_bytes == sizeof(float))
            memcpy((float *)packed + first, &rounded, sizeof rounded);
        else
            memcpy((double *)packed + first, &reals[k], sizeof *reals);
    }
}

/* Packs LANES sites from index `first`, counted through the lanes. Indices are clamped to the last site. */
VECTOR_CODE static bool pack_lanes(const struct storage *storage, const struct field *shape,
                                   const struct host_array *arrays, int64_t first, void *packed)
{
    static const double zeros[MAX_ELEMENT_REALS];
    const int count = element_reals(shape->element, shape->colors);
    const int64_t volume = lattice_volume(shape->lattice);
    const bool is_contiguous = can_store_vectors(storage, shape);
    struct site_location locations[LANES];
    struct outer_site outer_site = {};
    for (int k = 0; k < LANES; k++) {
        const int64_t site_index = MIN(first + k, storage->outer_sites * storage->lanes - 1);
        if (k == 0 || !is_contiguous)
            outer_site = get_stored_outer_site(storage, site_index / storage->lanes);
        locations[k] =
            locate_site(storage, site_index / storage->lanes, outer_site, (int)(site_index % storage->lanes));
    }
    bool is_valid = true;
    for (int i = 0; i < shape->per_site; i++) {
        const void *from[LANES];
        lanes reals[MAX_ELEMENT_REALS];
        for (int k = 0; k < LANES; k++)
            from[k] =
                arrays[i].base ? get_array_element(&arrays[i], storage, volume, locations[k], count) : zeros;
        load_lanes(reals, from, count, arrays[i].scalar_bytes);
        if (shape->element == ELEMENT_GROUP)
            is_valid &= shape->colors == 3 ? are_in_group(reals, 3) : are_in_group(reals, 2);
        if (is_contiguous)
            store_lanes(storage, reals, get_element_offset(storage->layout, locations[0].stored, i), packed);
        for (int k = 0; !is_contiguous && k < LANES; k++) {
            double element[MAX_ELEMENT_REALS];
            for (int j = 0; j < count; j++)
                element[j] = reals[j][k];
            put_element(storage, shape, element, locations[k].stored, i, packed);
        }
    }
    return is_valid;
}

bool pack_arrays(const struct storage *storage, const struct field *shape, const struct host_array *arrays,
                 void *packed)
{
    if (!arrays) {
        fill_bytes(storage, 0, packed);
        return true;
    }
    bool is_valid = true;
#pragma omp parallel for reduction(&& : is_valid)
    for (int64_t first = 0; first < storage->outer_sites * storage->lanes; first += LANES)
        is_valid &= pack_lanes(storage, shape, arrays, first, packed);
    return is_valid;
}

enum { ANTI_HERMITIAN_REALS = 9 };

INLINED void store_array_real(const struct host_array *array, void *element, int k, double real, bool adds)
{
    float *floats = element;
    double *doubles = element;
    if (array->scalar_bytes == sizeof(float))
        floats[k] = (float)(adds ? floats[k] + real : real);
    else
        doubles[k] = adds ? doubles[k] + real : real;
}

/* Only the reals of a 3 x 3 matrix that an anti_hermitmat has are read. Such a field is not compressed. */
static void store_anti_hermitian(const struct storage *storage, const void *packed, offset first,
                                 struct host_array array, void *element, bool adds)
{
    static const int kept[ANTI_HERMITIAN_REALS] = {2, 3, 4, 5, 10, 11, 1, 9, 17};
    const struct layout layout = storage->layout;
    const bool single = storage->scalar_bytes == sizeof(float);
    for (int k = 0; k < ANTI_HERMITIAN_REALS; k++) {
        const offset at = first + get_component_offset(layout, kept[k]);
        store_array_real(&array, element, k,
                         single ? ((const float *)packed)[at] : ((const double *)packed)[at], adds);
    }
}

void unpack_arrays(const struct storage *storage, const void *packed, const struct field *shape,
                   const struct host_array *arrays, bool adds)
{
    const int64_t volume = lattice_volume(shape->lattice);
    const int count = element_reals(shape->element, shape->colors);
#pragma omp parallel for
    for (int64_t n = 0; n < storage->outer_sites; n++) {
        const struct outer_site outer_site = get_stored_outer_site(storage, n);
        for (int lane = 0; lane < storage->lanes; lane++) {
            const struct site_location location = locate_site(storage, n, outer_site, lane);
            for (int i = 0; i < shape->per_site && location.natural < volume; i++) {
                const struct host_array array = arrays[i];
                void *element = get_array_element(&array, storage, volume, location,
                                                  array.anti_hermitian ? ANTI_HERMITIAN_REALS : count);
                if (array.anti_hermitian) {
                    store_anti_hermitian(storage, packed,
                                         get_element_offset(storage->layout, location.stored, i), array,
                                         element, adds);
                    continue;
                }
                double reals[MAX_ELEMENT_REALS];
                unpack_element(storage, packed, location.stored, i, shape, reals);
                for (int k = 0; k < count; k++)
                    store_array_real(&array, element, k, reals[k], adds);
            }
        }
    }
}
