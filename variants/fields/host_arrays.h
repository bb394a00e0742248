/* One element at each site of a lattice, where another program keeps it: in an array of site structs, say. */
#ifndef VARIANTS_FIELDS_HOST_ARRAYS_H
#define VARIANTS_FIELDS_HOST_ARRAYS_H

#include "variants/space/plan.h"

struct host_array {
    void *base;       /* NULL stands for zeros */
    size_t stride;    /* in bytes, from a site to the next */
    int scalar_bytes; /* 4 or 8 */
    /* With lex the natural index, an even site is at lex / 2 and an odd one at (lex + V) / 2. */
    bool even_first;
    /* Output only: MILC's anti_hermitmat, which is m01, m02, m12 and the diagonal's imaginary parts. */
    bool anti_hermitian;
};

/* Element `index` of a host field. */
static inline struct host_array get_field_array(const struct field *field, int index)
{
    return (struct host_array){
        .base = field_at(field, 0, index),
        .stride = (size_t)(field->per_site * element_reals(field->element, field->colors)) * sizeof(double),
        .scalar_bytes = sizeof(double),
    };
}

/* Packs from an array for each element of `shape`; NULL stands for zeros throughout. Returns whether the
 * group elements, if they are that, are within GROUP_DISTANCE_LIMIT of the group. */
bool pack_arrays(const struct storage *storage, const struct field *shape, const struct host_array *arrays,
                 void *packed);

/* Replaces the arrays' elements, or adds to them. */
void unpack_arrays(const struct storage *storage, const void *packed, const struct field *shape,
                   const struct host_array *arrays, bool adds);

#endif
