#include "variants/fields/device_field.h"

#include "variants/fields/packing.h"

void buffer_free(const struct device *device, struct buffer *buffer)
{
    if (buffer->handle)
        device->backend->free(device, buffer);
    *buffer = (struct buffer){};
}

bool buffer_reserve(const struct device *device, struct buffer *buffer, int64_t bytes, struct error *error)
{
    if (buffer->handle && buffer->bytes >= bytes)
        return true;
    buffer_free(device, buffer);
    buffer->bytes = MAX(bytes, 16);
    return device->backend->allocate(device, buffer, error);
}

static void *map_field(const struct device_field *field, enum mapping mapping, struct error *error)
{
    return field->device->backend->map(field->device, &field->buffer, field->storage.bytes, mapping, error);
}

static bool unmap_field(const struct device_field *field, void *view, enum mapping mapping,
                        struct error *error)
{
    return field->device->backend->unmap(field->device, &field->buffer, view, field->storage.bytes, mapping,
                                         error);
}

static bool fill_field(struct device_field *field, const struct field *from, bool with_zeros,
                       struct error *error)
{
    const struct storage *storage = &field->storage;
    if (!buffer_reserve(field->device, &field->buffer, storage->bytes, error))
        return false;
    if (storage->bytes == 0)
        return true;
    void *view = map_field(field, MAP_TO_OVERWRITE, error);
    if (!view)
        return false;
    if (with_zeros)
        pack_arrays(storage, nullptr, nullptr, view);
    else
        pack_field(storage, from, view);
    return unmap_field(field, view, MAP_TO_OVERWRITE, error);
}

bool device_field_write(struct device_field *field, const struct device *device,
                        const struct storage *storage, const struct field *from, struct error *error)
{
    field->device = device;
    field->storage = *storage;
    if (from && from->data && storage->storage_kind == QM_BOTH_ENDS)
        field_exchange(from);
    return comm_reduce_status(fill_field(field, from, false, error), error);
}

bool device_field_clear(struct device_field *field, struct error *error)
{
    return comm_reduce_status(fill_field(field, nullptr, true, error), error);
}

bool device_field_read(const struct device_field *field, struct field *to, struct error *error)
{
    void *view = map_field(field, MAP_TO_READ, error);
    if (!view)
        return false;
    unpack_field(&field->storage, view, to);
    return unmap_field(field, view, MAP_TO_READ, error);
}

bool device_field_gather(struct device_field *field, const struct field *shape, const struct host_array *from,
                         struct error *error)
{
    void *view = map_field(field, MAP_TO_OVERWRITE, error);
    if (!view)
        return false;
    const bool is_valid = pack_arrays(&field->storage, shape, from, view);
    return unmap_field(field, view, MAP_TO_OVERWRITE, error) &&
           (is_valid ||
            FAIL(error, CODE_BAD_INPUT,
                 "a link is more than %g away from SU(%d), as it would be with staggered phases or "
                 "in another layout",
                 GROUP_DISTANCE_LIMIT, shape->colors));
}

bool device_field_add_to(const struct device_field *field, const struct field *shape,
                         const struct host_array *to, struct error *error)
{
    void *view = map_field(field, MAP_TO_READ, error);
    if (!view)
        return false;
    unpack_arrays(&field->storage, view, shape, to, true);
    /* The arrays have been updated, so an unmap failure is left to the next call to report. */
    unmap_field(field, view, MAP_TO_READ, &(struct error){});
    return true;
}

bool device_field_compare(const struct device_field *field, const struct field *from, double *difference,
                          struct error *error)
{
    void *view = map_field(field, MAP_TO_READ, error);
    if (!view)
        return false;
    *difference = compute_packed_difference(&field->storage, view, from);
    return unmap_field(field, view, MAP_TO_READ, error);
}

void device_field_free(struct device_field *field)
{
    buffer_free(field->device, &field->buffer);
    buffer_free(field->device, &field->second);
}
