#include "core/field.h"

#include "core/memory.h"

#include <stdlib.h>

bool field_allocate(struct field *field, struct error *error)
{
    if (!lattice_is_local(field->lattice))
        return (field->data = memory_allocate(get_field_bytes(field), error)) != nullptr;
    field->data = memory_allocate(get_field_bytes(field) + get_field_halo_bytes(field), error);
    return comm_reduce_status(field->data != nullptr, error);
}

void field_free(struct field *field)
{
    free(field->data);
    field->data = nullptr;
}

double find_max_magnitude(const struct field *field)
{
    double largest = 0;
    bool has_nan = false;
#pragma omp parallel for reduction(max : largest) reduction(| : has_nan)
    for (int64_t k = 0; k < count_field_reals(field); k++) {
        largest = MAX(largest, fabs(field->data[k]));
        has_nan |= isnan(field->data[k]);
    }
    return comm_get_max(has_nan ? NAN : largest);
}

void scale_field(const struct field *field, int exponent)
{
    /* 2^exponent itself may be out of range. */
    const double first_factor = ldexp(1, exponent / 2);
    const double second_factor = ldexp(1, exponent - exponent / 2);
#pragma omp parallel for simd
    for (int64_t k = 0; k < count_field_reals(field); k++)
        field->data[k] = field->data[k] * first_factor * second_factor;
}

void field_copy(struct field *to, const struct field *from)
{
    const int64_t reals = count_field_reals(from);
#pragma omp parallel for
    for (int64_t i = 0; i < reals; i++)
        to->data[i] = from->data[i];
}
