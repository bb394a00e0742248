/* Host memory for copies to and from a device. It is page-locked where the backend can do that, so that the
 * device reads it directly, at the full rate of the bus. */
#ifndef VARIANTS_FIELDS_HOST_BUFFER_H
#define VARIANTS_FIELDS_HOST_BUFFER_H

#include "variants/backend.h"

/* Allocates at least `bytes`. Growing loses the contents. */
[[nodiscard]] bool reserve_host_buffer(const struct device *device, struct host_buffer *buffer, int64_t bytes,
                                       struct error *error);
void free_host_buffer(const struct device *device, struct host_buffer *buffer);

/* `map` and `unmap` for a backend whose memory the host reaches only by `copy`. */
void *map_by_copy(const struct device *device, const struct buffer *buffer, int64_t bytes,
                  enum mapping mapping, struct error *error);
bool unmap_by_copy(const struct device *device, const struct buffer *buffer, void *view, int64_t bytes,
                   enum mapping mapping, struct error *error);

#endif
