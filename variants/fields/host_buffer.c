#include "variants/fields/host_buffer.h"

#include "core/memory.h"

#include <stdlib.h>

bool reserve_host_buffer(const struct device *device, struct host_buffer *buffer, int64_t bytes,
                         struct error *error)
{
    if (buffer->bytes >= bytes)
        return true;
    free_host_buffer(device, buffer);
    struct host_buffer larger = {.bytes = bytes};
    if (device->backend->allocate_locked ? !device->backend->allocate_locked(device, &larger, error)
                                         : !(larger.data = memory_allocate(bytes, error)))
        return false;
    *buffer = larger;
    return true;
}

void free_host_buffer(const struct device *device, struct host_buffer *buffer)
{
    if (buffer->data && device->backend->free_locked)
        device->backend->free_locked(device, buffer);
    else
        free(buffer->data);
    *buffer = (struct host_buffer){};
}

void *map_by_copy(const struct device *device, const struct buffer *buffer, int64_t bytes,
                  enum mapping mapping, struct error *error)
{
    void *view = memory_allocate(bytes, error);
    if (!view || mapping == MAP_TO_OVERWRITE ||
        device->backend->copy(device, buffer, view, bytes, FROM_DEVICE, error))
        return view;
    free(view);
    return nullptr;
}

bool unmap_by_copy(const struct device *device, const struct buffer *buffer, void *view, int64_t bytes,
                   enum mapping mapping, struct error *error)
{
    const bool copied =
        mapping == MAP_TO_READ || device->backend->copy(device, buffer, view, bytes, TO_DEVICE, error);
    free(view);
    return copied;
}
