#include "variants/fields/packing.h"

#include "variants/fields/packed_elements.h"

static void pack_site(const struct storage *storage, const struct field *field, struct site_location location,
                      void *packed)
{
    /* Padding repeats the last site, so that it costs what any site costs. */
    const int64_t natural = MIN(location.natural, lattice_volume(field->lattice) - 1);
    for (int i = 0; i < field->per_site; i++)
        put_element(storage, field, field_at(field, natural, i), location.stored, i, packed);
    if (storage->storage_kind != QM_BOTH_ENDS)
        return;
    const struct point n = lattice_point(field->lattice, natural);
    for (int mu = 0; mu < DIRECTIONS; mu++)
        put_element(storage, field, field_at(field, lattice_step(field->lattice, n, mu, -1).index, mu),
                    location.stored, DIRECTIONS + mu, packed);
}

void pack_field(const struct storage *storage, const struct field *field, void *packed)
{
    if (!field || !field->data) {
        fill_bytes(storage, field ? NAN_BYTE : NUMBER_BYTE, packed);
        return;
    }
    if (storage->storage_kind == QM_AS_ON_HOST) {
        field_copy(&(struct field){.data = packed}, field);
        return;
    }
#pragma omp parallel for
    for (int64_t count = 0; count < storage->outer_sites; count++) {
        const struct outer_site outer_site = get_stored_outer_site(storage, count);
        for (int lane = 0; lane < storage->lanes; lane++)
            pack_site(storage, field, locate_site(storage, count, outer_site, lane), packed);
    }
}

void unpack_field(const struct storage *storage, const void *packed, struct field *field)
{
#pragma omp parallel for
    for (int64_t count = 0; count < storage->outer_sites; count++) {
        const struct outer_site outer_site = get_stored_outer_site(storage, count);
        for (int lane = 0; lane < storage->lanes; lane++) {
            const struct site_location location = locate_site(storage, count, outer_site, lane);
            for (int i = 0; i < field->per_site && location.natural < lattice_volume(field->lattice); i++)
                unpack_element(storage, packed, location.stored, i, field,
                               field_at(field, location.natural, i));
        }
    }
}

double compute_packed_difference(const struct storage *storage, const void *packed, const struct field *field)
{
    const int reals = element_reals(field->element, field->colors);
    double largest = 0;
    double sum = 0; /* only to carry a NaN */
    if (storage->storage_kind == QM_AS_ON_HOST) {
        for (int64_t k = 0; k < count_field_reals(field); k++)
            largest = max_or_nan(largest, fabs(((const double *)packed)[k] - field->data[k]));
        return largest;
    }
#pragma omp parallel for reduction(max : largest) reduction(+ : sum)
    for (int64_t count = 0; count < storage->outer_sites; count++) {
        const struct outer_site outer_site = get_stored_outer_site(storage, count);
        for (int lane = 0; lane < storage->lanes; lane++) {
            const struct site_location location = locate_site(storage, count, outer_site, lane);
            for (int i = 0; i < field->per_site && location.natural < lattice_volume(field->lattice); i++) {
                double element[MAX_ELEMENT_REALS];
                unpack_element(storage, packed, location.stored, i, field, element);
                const double *expected = field_at(field, location.natural, i);
                for (int k = 0; k < reals; k++) {
                    const double difference = fabs(element[k] - expected[k]);
                    largest = MAX(largest, difference);
                    sum += difference;
                }
            }
        }
    }
    return isnan(sum) ? NAN : largest;
}
