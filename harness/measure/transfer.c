#include "harness/measure/transfer.h"

#include "harness/support/statistics.h"
#include "variants/fields/device_field.h"
#include "variants/fields/host_buffer.h"

#include <string.h>

enum { TRANSFER_BYTES = 64 << 20 };

struct transfer {
    const struct device *device;
    struct buffer buffer;
    struct host_buffer host;
    json_t *rates;
};

static bool copy_round_trip(void *context, struct error *error)
{
    const struct transfer *transfer = context;
    const struct device *device = transfer->device;
    void *host = transfer->host.data;
    return device->backend->copy(device, &transfer->buffer, host, TRANSFER_BYTES, TO_DEVICE, error) &&
           device->backend->copy(device, &transfer->buffer, host, TRANSFER_BYTES, FROM_DEVICE, error);
}

/* The untimed round trip touches every page on both sides. */
static bool prepare_transfer(struct transfer *transfer, struct error *error)
{
    if (!buffer_reserve(transfer->device, &transfer->buffer, TRANSFER_BYTES, error) ||
        !reserve_host_buffer(transfer->device, &transfer->host, TRANSFER_BYTES, error))
        return false;
    memset(transfer->host.data, 1, TRANSFER_BYTES);
    return copy_round_trip(transfer, error);
}

static bool time_round_trips(void *context, bool alone, struct error *error)
{
    struct transfer *transfer = context;
    struct samples samples = {};
    while (samples.count < MIN_SAMPLES) {
        const double start = get_time();
        if (!copy_round_trip(transfer, error))
            return false;
        samples.value[samples.count++] = get_time() - start;
    }
    json_object_set_new(transfer->rates, alone ? "alone" : "together",
                        make_json_number(2e-9 * TRANSFER_BYTES / estimate_median(&samples).median));
    return true;
}

json_t *measure_transfers(const struct device *device, const struct device_barrier *barrier,
                          struct watchdog *watchdog)
{
    if (device->uses_host_memory)
        return json_pack("{ss}", "reason", "the device works in the host's memory");
    struct transfer transfer = {.device = device, .rates = json_object()};
    struct error error;
    if (!prepare_transfer(&transfer, &error) ||
        !run_barrier_round(barrier, 0, watchdog,
                           (struct barrier_callbacks){time_round_trips, copy_round_trip, &transfer}, &error))
        json_object_set_new(transfer.rates, "reason", make_json_string(error.message));
    free_host_buffer(device, &transfer.host);
    buffer_free(device, &transfer.buffer);
    return transfer.rates;
}
