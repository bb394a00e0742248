/* A field on a device. Its memory only grows, so variants that follow one another share one allocation. */
#ifndef VARIANTS_FIELDS_DEVICE_FIELD_H
#define VARIANTS_FIELDS_DEVICE_FIELD_H

#include "variants/fields/host_arrays.h"
#include "variants/space/plan.h"

struct device_field {
    const struct device *device;
    struct storage storage;
    struct buffer buffer;
    struct buffer second; /* for launches that alternate between two copies */
};

/* Allocates at least `bytes`. Growing loses the contents. */
bool buffer_reserve(const struct device *device, struct buffer *buffer, int64_t bytes, struct error *error);
void buffer_free(const struct device *device, struct buffer *buffer);

/* Writes NaN if `from` has no data, and a constant if it is NULL. Clearing keeps the field's `device` and
 * `storage`. In both, all ranks succeed or none. */
bool device_field_write(struct device_field *field, const struct device *device,
                        const struct storage *storage, const struct field *from, struct error *error);
bool device_field_clear(struct device_field *field, struct error *error);
bool device_field_read(const struct device_field *field, struct field *to, struct error *error);

/* For a field that has been written before, and an array for each element of `shape`. NULL stands for zeros.
 * Refuses group elements that are not in the group. */
bool device_field_gather(struct device_field *field, const struct field *shape, const struct host_array *from,
                         struct error *error);

/* The arrays change only if it succeeds. */
bool device_field_add_to(const struct device_field *field, const struct field *shape,
                         const struct host_array *to, struct error *error);

/* The largest difference of any real; NaN if there is one. */
bool device_field_compare(const struct device_field *field, const struct field *from, double *difference,
                          struct error *error);
void device_field_free(struct device_field *field);

#endif
