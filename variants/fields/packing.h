/* Between a host field and the bytes of its copy on a device. */
#ifndef VARIANTS_FIELDS_PACKING_H
#define VARIANTS_FIELDS_PACKING_H

#include "variants/space/plan.h"

/* A field with no data packs as NaN, so that an element that no launch writes is found. NULL packs as an
 * ordinary number, for timing alone. */
void pack_field(const struct storage *storage, const struct field *field, void *packed);
void unpack_field(const struct storage *storage, const void *packed, struct field *field);

/* The largest difference of any real from the field's; NaN if there is one. */
double compute_packed_difference(const struct storage *storage, const void *packed,
                                 const struct field *field);

#endif
