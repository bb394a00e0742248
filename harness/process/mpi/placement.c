/* Each rank's processors and device. */
#include "harness/process/mpi/session.h"

#include "variants/machine/placement.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Of the ranks of this node. */
static struct {
    struct topology machine;    /* its `allowed` is what the launcher gave this rank */
    hwloc_cpuset_t *processors; /* each one's share */
    struct gpu_id *gpus;        /* empty unless they have opened one */
} node;

static void *require_allocation(void *memory)
{
    if (!memory)
        session_abort(&(struct error){CODE_UNAVAILABLE, "out of memory"});
    return memory;
}

static void gather_on_node(const void *local, size_t bytes, void *all)
{
    MPI_Request request;
    MPI_Iallgather(local, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, world.node, &request);
    session_wait(&request);
}

/* Gathers all sets. A batch system may hide other ranks' processors, so the mask length is reduced first. */
static void gather_sets(hwloc_const_cpuset_t local, hwloc_cpuset_t *sets)
{
    const unsigned words = (unsigned)comm_get_max(hwloc_bitmap_nr_ulongs(local));
    unsigned long *masks = require_allocation(calloc((size_t)(world.node_size + 1) * words, sizeof *masks));
    hwloc_bitmap_to_ulongs(local, words, masks);
    gather_on_node(masks, words * sizeof *masks, masks + words);
    for (int i = 0; i < world.node_size; i++)
        hwloc_bitmap_from_ulongs(sets[i], words, masks + (size_t)(i + 1) * words);
    free(masks);
}

/* Takes this rank's share of `requested`, and learns the others'. */
static void assign_processors(hwloc_const_cpuset_t requested)
{
    gather_sets(requested, node.processors);
    hwloc_cpuset_t local = require_allocation(
        share_processors(node.machine.machine, world.node_size, node.processors, world.node_rank));
    gather_sets(local, node.processors);
    hwloc_set_cpubind(node.machine.machine, local, HWLOC_CPUBIND_THREAD);
    topology_confine(local);
    hwloc_bitmap_free(local);
}

/* The slowest rank determines the time, so more threads on another would gain nothing. */
static int get_min_processor_count()
{
    return (int)-comm_get_max(-hwloc_bitmap_weight(node.processors[world.node_rank]));
}

/* The union of the processors of this node's ranks, to be freed. */
static hwloc_cpuset_t merge_node_processors()
{
    hwloc_cpuset_t all = require_allocation(hwloc_bitmap_alloc());
    for (int i = 0; i < world.node_size; i++)
        hwloc_bitmap_or(all, all, node.processors[i]);
    return all;
}

void placement_start()
{
    struct error error;
    if (!topology_load(&node.machine, &error))
        session_abort(&error);
    node.processors = require_allocation(calloc((size_t)world.node_size, sizeof(hwloc_cpuset_t)));
    node.gpus = require_allocation(calloc((size_t)world.node_size, sizeof *node.gpus));
    for (int i = 0; i < world.node_size; i++)
        node.processors[i] = require_allocation(hwloc_bitmap_alloc());
    assign_processors(node.machine.allowed);
    hwloc_cpuset_t used = merge_node_processors();
    world.is_oversubscribed = comm_is_any(world.node_size > hwloc_bitmap_weight(used));
    hwloc_bitmap_free(used);
    const int processors = get_min_processor_count();
    omp_set_num_threads(MIN(omp_get_max_threads(), processors));
}

/* Chooses the GPU, and moves to the processors that are near it, if the launcher gave this rank any. */
static int select_gpu(const struct backend *backend, const struct device_request *request)
{
    struct gpu_id gpus[MAX_GPUS];
    hwloc_cpuset_t near[MAX_GPUS];
    const int count = backend->list_gpus(gpus, MAX_GPUS);
    for (int i = 0; i < count; i++)
        near[i] = require_allocation(find_nearest_processors(&node.machine, gpus[i].bus_id));
    assign_processors(node.machine.allowed);
    const int index = request->index_given || request->index || count == 0
                          ? request->index
                          : share_gpus(world.node_size, node.processors, count, near, world.node_rank);
    hwloc_cpuset_t requested = require_allocation(hwloc_bitmap_dup(node.machine.allowed));
    if (index < count && hwloc_bitmap_intersects(requested, near[index]))
        hwloc_bitmap_and(requested, requested, near[index]);
    assign_processors(requested);
    hwloc_bitmap_free(requested);
    for (int i = 0; i < count; i++)
        hwloc_bitmap_free(near[i]);

    struct gpu_id local = index < count ? gpus[index] : (struct gpu_id){};
    if (!*local.bus_id)
        snprintf(local.bus_id, sizeof local.bus_id, "%d", index);
    gather_on_node(&local, sizeof local, node.gpus);
    return index;
}

/* Ranks that share a GPU or a cache divide its capacity. */
static void divide_capacities(struct device *device)
{
    if (!device->backend->gpu_shaped) {
        struct topology combined = {node.machine.machine, .pinned = merge_node_processors()};
        device->cache_bytes = MIN(device->cache_bytes, topology_get_cache_bytes(&combined) / world.node_size);
        hwloc_bitmap_free(combined.pinned);
        return;
    }
    int sharing_ranks = 0;
    for (int i = 0; i < world.node_size; i++)
        sharing_ranks += is_same_gpu(&node.gpus[i], &node.gpus[world.node_rank]);
    device->memory_bytes /= MAX(sharing_ranks, 1);
    device->cache_bytes /= MAX(sharing_ranks, 1);
}

static int64_t get_global_min(int64_t value)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MIN, world.ranks, &request);
    session_wait(&request);
    return value;
}

/* Every rank must offer and skip the same variants. */
static void keep_common_capabilities(struct device *device)
{
    device->has_doubles = get_global_min(device->has_doubles);
    device->has_streaming_stores = get_global_min(device->has_streaming_stores);
    device->vector_bytes = (int)get_global_min(device->vector_bytes);
    device->vector_registers = (int)get_global_min(device->vector_registers);
    device->core_cache_bytes = get_global_min(device->core_cache_bytes);
    device->max_block = (int)get_global_min(device->max_block);
    device->memory_bytes = get_global_min(device->memory_bytes);
    device->max_buffer_bytes = get_global_min(device->max_buffer_bytes);
    device->shared_bytes = get_global_min(device->shared_bytes);
    device->max_texels = get_global_min(device->max_texels);
    device->cache_bytes = get_global_min(device->cache_bytes);
}

static bool check_same_backend(const struct backend *backend, struct error *error)
{
    char first[NAME_SIZE];
    snprintf(first, sizeof first, "%s", backend->name);
    comm_broadcast(first, sizeof first);
    return comm_reduce_status(
        strcmp(first, backend->name) == 0 ||
            FAIL(error, CODE_UNAVAILABLE,
                 "the rank's backend is %s, but that of rank 0 is %s; --backend names one for all",
                 backend->name, first),
        error);
}

bool comm_open_device(struct device *device, const struct backend *backend, struct topology *topology,
                      const struct device_request *request, struct error *error)
{
    if (world.size == 1)
        return device_open(device, backend, topology, request, error);
    if (!check_same_backend(backend, error))
        return false;
    struct device_request local = *request;
    const bool opens = !request->architecture && !(request->describe_only && backend->gpu_shaped);
    if (opens && backend->list_gpus)
        local.index = select_gpu(backend, request);
    hwloc_bitmap_copy(topology->allowed, node.processors[world.node_rank]);
    const int processors = get_min_processor_count();
    local.threads = local.threads ? local.threads : processors;
    if (!comm_reduce_status(device_open(device, backend, topology, &local, error), error)) {
        device_close(device);
        return false;
    }
    divide_capacities(device);
    keep_common_capabilities(device);
    return true;
}

json_t *comm_to_json()
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(library, &length);
    library[strcspn(library, ",\n")] = '\0';
    for (char *tab; (tab = strchr(library, '\t'));)
        *tab = ' ';
    json_t *first_node = json_array();
    for (int i = 0; i < world.node_size; i++) {
        const struct gpu_id *gpu = &node.gpus[i];
        json_array_append_new(first_node,
                              json_pack("{so ss* ss*}", "processors", processors_to_json(node.processors[i]),
                                        "device", *gpu->bus_id ? gpu->bus_id : nullptr, "uuid",
                                        *gpu->uuid ? gpu->uuid : nullptr));
    }
    return json_pack("{si si so sb so}", "ranks", world.size, "nodes", world.node_count, "mpi",
                     make_json_string(library), "oversubscribed", world.is_oversubscribed, "placement",
                     first_node);
}
