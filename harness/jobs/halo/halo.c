#include "harness/jobs/halo/halo.h"

#include "harness/jobs/bench/run.h"
#include "harness/machine.h"
#include "harness/process/comm.h"
#include "harness/support/statistics.h"
#include "variants/fields/device_field.h"
#include "variants/fields/host_buffer.h"

#include <string.h>

enum { MIN_MESSAGE_BYTES = 16, MAX_MESSAGE_BYTES = 4 << 20, GROWTH = 4, SAMPLES = 21, MAX_REPEATS = 1 << 12 };

constexpr double SAMPLE_SECONDS = 1e-3;
/* For one size, once it has enough samples for an interval. */
constexpr double SIZE_SECONDS = 0.1;

enum buffers { IN_HOST, STAGED, IN_DEVICE };
static const char *const buffer_names[] = {"host", "staged", "device"};

struct halo {
    struct device device;
    struct lattice local_lattice;
    struct host_buffer sent, received;
    struct buffer device_sent, device_received;

    /* Of the exchange that is being timed. */
    enum buffers buffers;
    unsigned directions;
    int64_t bytes; /* of one message */
};

static int count_messages(unsigned directions)
{
    return 2 * __builtin_popcount(directions);
}

/* Messages go forwards and backwards along each direction in turn. */
static int get_peer_rank(const struct halo *halo, int message, bool sender)
{
    unsigned directions = halo->directions;
    for (int skipped = 0; skipped < message / 2; skipped++)
        directions &= directions - 1;
    return get_neighbour_rank(halo->local_lattice, __builtin_ctz(directions), message % 2 == sender ? 1 : -1);
}

static void copy_messages(const struct halo *halo, const struct buffer *buffer,
                          const struct host_buffer *host, enum copy_direction direction)
{
    struct error error;
    if (!halo->device.backend->copy(&halo->device, buffer, host->data,
                                    count_messages(halo->directions) * halo->bytes, direction, &error))
        comm_abort(&error);
}

static void exchange_messages(const struct halo *halo)
{
    const char *sent = halo->buffers == IN_DEVICE ? halo->device_sent.handle : halo->sent.data;
    char *received = halo->buffers == IN_DEVICE ? halo->device_received.handle : halo->received.data;
    if (halo->buffers == STAGED)
        copy_messages(halo, &halo->device_sent, &halo->sent, FROM_DEVICE);
    for (int i = 0; i < count_messages(halo->directions); i++)
        comm_start_sendrecv(i,
                            (struct sendrecv){sent + i * halo->bytes, received + i * halo->bytes, halo->bytes,
                                              get_peer_rank(halo, i, false), get_peer_rank(halo, i, true)});
    for (int i = 0; i < count_messages(halo->directions); i++)
        comm_wait_sendrecv(i);
    if (halo->buffers == STAGED)
        copy_messages(halo, &halo->device_received, &halo->received, TO_DEVICE);
}

/* Never zero, and not the same for two ranks. */
static uint32_t make_test_word(int rank, int64_t index)
{
    return ((uint32_t)rank + (uint32_t)index * 0x9E3779B9U) << 1 | 1;
}

static bool check_exchange(const struct halo *halo, struct error *error)
{
    const int64_t words = halo->bytes / (int64_t)sizeof(uint32_t);
    const int64_t total = words * count_messages(halo->directions);
    uint32_t *sent = halo->sent.data;
    uint32_t *received = halo->received.data;
    for (int64_t i = 0; i < total; i++) {
        sent[i] = make_test_word(comm_get_rank(), i);
        received[i] = 0;
    }
    if (halo->buffers != IN_HOST) {
        copy_messages(halo, &halo->device_sent, &halo->sent, TO_DEVICE);
        copy_messages(halo, &halo->device_received, &halo->received, TO_DEVICE);
        memset(sent, 0, (size_t)total * sizeof(uint32_t));
    }
    exchange_messages(halo);
    if (halo->buffers != IN_HOST)
        copy_messages(halo, &halo->device_received, &halo->received, FROM_DEVICE);
    bool is_correct = true;
    for (int message = 0; message < count_messages(halo->directions); message++) {
        const int sender = get_peer_rank(halo, message, true);
        for (int64_t i = message * words; i < (message + 1) * words; i++)
            is_correct &= received[i] == make_test_word(sender, i);
    }
    return comm_reduce_status(is_correct || FAIL(error, CODE_WRONG,
                                                 "a message of %lld bytes in %s buffers arrived changed",
                                                 (long long)halo->bytes, buffer_names[halo->buffers]),
                              error);
}

static double time_exchanges(const struct halo *halo, int repeats)
{
    comm_barrier();
    const double start = get_time();
    for (int repeat = 0; repeat < repeats; repeat++)
        exchange_messages(halo);
    return get_elapsed_seconds(start) / repeats;
}

static json_t *time_size(const struct halo *halo)
{
    int repeats = 1;
    while (time_exchanges(halo, repeats) * repeats < SAMPLE_SECONDS && repeats < MAX_REPEATS)
        repeats *= 2;
    struct samples samples = {};
    for (const double end = get_time() + SIZE_SECONDS;
         samples.count < (is_past_deadline(end) ? MIN_SAMPLES : SAMPLES);)
        samples.value[samples.count++] = time_exchanges(halo, repeats);
    const struct estimate time = estimate_median(&samples);
    return json_pack(
        "{sI so s[oo] so}", "bytes", (json_int_t)halo->bytes, "seconds", make_json_number(time.median),
        "interval", make_json_number(time.low), make_json_number(time.high), "gb_per_second",
        make_json_number(1e-9 * (double)(count_messages(halo->directions) * halo->bytes) / time.median));
}

static json_t *time_sizes(struct halo *halo, struct error *error)
{
    char directions[DIRECTIONS + 1] = "";
    for (int mu = 0; mu < DIRECTIONS; mu++)
        if (halo->directions >> mu & 1)
            directions[strlen(directions)] = "xyzt"[mu];
    json_auto_t *sizes = json_array();
    for (halo->bytes = MIN_MESSAGE_BYTES; halo->bytes <= MAX_MESSAGE_BYTES; halo->bytes *= GROWTH) {
        if (!check_exchange(halo, error))
            return nullptr;
        json_array_append_new(sizes, time_size(halo));
    }
    return json_pack("{ss ss sO sO so}", "directions", directions, "buffers", buffer_names[halo->buffers],
                     "latency_seconds", json_object_get(json_array_get(sizes, 0), "seconds"), "gb_per_second",
                     json_object_get(get_last_row(sizes), "gb_per_second"), "sizes", json_incref(sizes));
}

/* The document's own rates are those of all directions at once, with the fastest buffers that reach the
 * fields. */
static bool time_patterns(struct halo *halo, json_t *document, struct error *error)
{
    const struct backend *backend = halo->device.backend;
    const unsigned split = get_split_directions(halo->local_lattice);
    const enum buffers last = !backend->gpu_shaped                                          ? IN_HOST
                              : backend->has_mpi_pointers && comm_accepts_device_pointers() ? IN_DEVICE
                                                                                            : STAGED;
    for (halo->buffers = IN_HOST; halo->buffers <= last; halo->buffers++)
        for (halo->directions = 1; halo->directions <= split; halo->directions++) {
            const bool single = count_messages(halo->directions) == 2 && (halo->directions & split);
            if (!single && halo->directions != split)
                continue;
            json_t *pattern = time_sizes(halo, error);
            if (json_array_append_new(get_or_add_array(document, "exchanges"), pattern) != 0)
                return false;
            if (halo->directions == split &&
                (halo->buffers != IN_DEVICE ||
                 get_number(pattern, "gb_per_second") > get_number(document, "gb_per_second"))) {
                json_object_set(document, "latency_seconds", json_object_get(pattern, "latency_seconds"));
                json_object_set(document, "gb_per_second", json_object_get(pattern, "gb_per_second"));
            }
        }
    return true;
}

/* Each prime factor, from the largest, goes to the direction that has fewest ranks. */
static struct lattice make_balanced_grid(int ranks)
{
    struct lattice grid = {{1, 1, 1, 1}};
    while (ranks > 1) {
        int factor = 2;
        for (int rest = ranks; rest > factor;)
            if (rest % factor == 0)
                rest /= factor;
            else
                factor++;
        int fewest = DIR_T;
        for (int mu = DIR_Z; mu >= 0; mu--)
            fewest = grid.extent[mu] < grid.extent[fewest] ? mu : fewest;
        grid.extent[fewest] *= factor;
        ranks /= factor;
    }
    return grid;
}

static bool choose_local_lattice(const struct request *request, struct lattice *local_lattice,
                                 struct error *error)
{
    if (comm_get_size() == 1)
        return FAIL(error, CODE_BAD_INPUT,
                    "halo needs two ranks or more: start quarkmark-mpi with mpirun or srun");
    if (request->lattice_count) {
        *local_lattice = get_local_lattice(request->lattices[0]);
        return lattice_check_split(request->lattices[0], error);
    }
    struct lattice grid = make_balanced_grid(comm_get_size());
    if (comm_get_requested_grid())
        memcpy(grid.extent, comm_get_requested_grid(), sizeof grid.extent);
    if (lattice_volume(grid) != comm_get_size())
        return FAIL(error, CODE_BAD_INPUT, "the grid %s is of %lld ranks, but there are %d",
                    lattice_name(grid).text, (long long)lattice_volume(grid), comm_get_size());
    *local_lattice = get_local_lattice_of_rank(grid, grid.extent);
    return true;
}

static bool allocate_buffers(struct halo *halo, struct error *error)
{
    const struct device *device = &halo->device;
    const int64_t bytes =
        (int64_t)count_messages(get_split_directions(halo->local_lattice)) * MAX_MESSAGE_BYTES;
    return reserve_host_buffer(device, &halo->sent, bytes, error) &&
           reserve_host_buffer(device, &halo->received, bytes, error) &&
           (!device->backend->gpu_shaped || (buffer_reserve(device, &halo->device_sent, bytes, error) &&
                                             buffer_reserve(device, &halo->device_received, bytes, error)));
}

static void close_halo(struct halo *halo)
{
    free_host_buffer(&halo->device, &halo->sent);
    free_host_buffer(&halo->device, &halo->received);
    buffer_free(&halo->device, &halo->device_sent);
    buffer_free(&halo->device, &halo->device_received);
    device_close(&halo->device);
}

json_t *halo_run(const struct request *request, struct error *error)
{
    [[gnu::cleanup(topology_free)]] struct topology topology = {};
    [[gnu::cleanup(close_halo)]] struct halo halo = {};
    if (!choose_local_lattice(request, &halo.local_lattice, error) ||
        !comm_reduce_status(topology_load(&topology, error), error) ||
        !comm_open_device(&halo.device, request->backend ? request->backend : get_default_backend(),
                          &topology, &request->device, error) ||
        !comm_reduce_status(allocate_buffers(&halo, error), error))
        return nullptr;
    json_auto_t *document = run_start("halo", request, &halo.device);
    machine_add_grid(json_object_get(document, "machine"), halo.local_lattice);
    return time_patterns(&halo, document, error) ? json_incref(document) : nullptr;
}
