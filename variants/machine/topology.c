#include "variants/machine/topology.h"

#include "core/comm.h"
#include "core/control_group.h"

#include <ctype.h>
#include <hwloc/linux.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static hwloc_cpuset_t confinement;

void topology_confine(hwloc_const_cpuset_t processors)
{
    hwloc_bitmap_free(confinement);
    confinement = hwloc_bitmap_dup(processors);
}

/* With OMP_PROC_BIND or OMP_PLACES set, OpenMP binds the first thread before main, and only its list of
 * places still shows the mask that the process was started with. */
static void add_openmp_places(hwloc_cpuset_t allowed)
{
    for (int place = 0; place < omp_get_num_places(); place++) {
        const int count = omp_get_place_num_procs(place);
        int *processors = calloc((size_t)count, sizeof *processors);
        if (!processors)
            return;
        omp_get_place_proc_ids(place, processors);
        for (int i = 0; i < count; i++)
            hwloc_bitmap_set(allowed, (unsigned)processors[i]);
        free(processors);
    }
}

bool topology_load(struct topology *topology, struct error *error)
{
    *topology = (struct topology){
        .allowed = hwloc_bitmap_alloc(), .bound = hwloc_bitmap_alloc(), .pinned = hwloc_bitmap_alloc()};
    if (!topology->allowed || !topology->bound || !topology->pinned ||
        hwloc_topology_init(&topology->machine) != 0 || hwloc_topology_load(topology->machine) != 0 ||
        hwloc_get_cpubind(topology->machine, topology->allowed, HWLOC_CPUBIND_THREAD) != 0) {
        topology_free(topology);
        return FAIL(error, CODE_UNAVAILABLE, "hwloc cannot read this machine's topology");
    }
    add_openmp_places(topology->allowed);
    if (confinement)
        hwloc_bitmap_copy(topology->allowed, confinement);
    hwloc_bitmap_and(topology->allowed, topology->allowed,
                     hwloc_topology_get_topology_cpuset(topology->machine));
    return true;
}

void topology_free(struct topology *topology)
{
    if (topology->machine)
        hwloc_topology_destroy(topology->machine);
    hwloc_bitmap_free(topology->allowed);
    hwloc_bitmap_free(topology->bound);
    hwloc_bitmap_free(topology->pinned);
    *topology = (struct topology){};
}

int topology_count_processors(const struct topology *topology)
{
    return hwloc_bitmap_weight(topology->allowed);
}

int get_default_thread_count(const struct topology *topology)
{
    const char *variable = getenv("OMP_NUM_THREADS");
    const long requested = variable ? strtol(variable, nullptr, 10) : 0;
    const double quota = fmax(floor(get_processor_quota() / comm_get_node_size()), 1);
    return (int)fmin(topology_count_processors(topology), requested > 0 ? (double)requested : quota);
}

const char *topology_get_model(const struct topology *topology)
{
    hwloc_obj_t object = hwloc_get_obj_by_type(topology->machine, HWLOC_OBJ_PU, 0);
    for (; object; object = object->parent) {
        const char *model = hwloc_obj_get_info_by_name(object, "CPUModel");
        if (model)
            return model;
    }
    return "unnamed processor";
}

bool topology_divide(hwloc_topology_t machine, hwloc_const_cpuset_t processors, int count,
                     hwloc_cpuset_t *sets)
{
    hwloc_topology_t restricted = nullptr;
    if (hwloc_topology_dup(&restricted, machine) != 0)
        return false;
    bool done = hwloc_topology_restrict(restricted, processors, 0) == 0;
    hwloc_obj_t root = hwloc_get_root_obj(restricted);
    done = done && hwloc_distrib(restricted, &root, 1, sets, (unsigned)count, INT_MAX, 0) == 0;
    hwloc_topology_destroy(restricted);
    return done;
}

hwloc_cpuset_t find_nearest_processors(const struct topology *topology, const char *bus_id)
{
    char path[128];
    int length = snprintf(path, sizeof path, "/sys/bus/pci/devices/%.31s/local_cpus", bus_id);
    while (length-- > 0)
        path[length] = (char)tolower((unsigned char)path[length]);
    hwloc_cpuset_t near = hwloc_bitmap_alloc();
    if (near && (hwloc_linux_read_path_as_cpumask(path, near) != 0 || hwloc_bitmap_iszero(near)))
        hwloc_bitmap_copy(near, hwloc_topology_get_complete_cpuset(topology->machine));
    return near;
}

bool topology_pin(struct topology *topology, int threads, struct error *error)
{
    hwloc_cpuset_t *sets = calloc((size_t)threads, sizeof(hwloc_cpuset_t));
    if (!sets)
        return OUT_OF_MEMORY(error);
    int pinned = 0;
    if (topology_divide(topology->machine, topology->allowed, threads, sets)) {
#pragma omp parallel num_threads(threads) reduction(+ : pinned)
        pinned += topology->floating ||
                  hwloc_set_cpubind(topology->machine, sets[omp_get_thread_num()], HWLOC_CPUBIND_THREAD) == 0;
    }
    for (int i = 0; i < threads; i++) {
        if (sets[i]) {
            hwloc_bitmap_or(topology->bound, topology->bound, sets[i]);
            hwloc_bitmap_singlify(sets[i]);
            hwloc_bitmap_or(topology->pinned, topology->pinned, sets[i]);
        }
        hwloc_bitmap_free(sets[i]);
    }
    free(sets);
    return pinned == threads ||
           FAIL(error, CODE_UNAVAILABLE, "only %d of %d threads could be started and pinned: lower --threads",
                pinned, threads);
}

static int64_t sum_cache_bytes(const struct topology *topology, hwloc_obj_type_t type)
{
    hwloc_const_cpuset_t set = topology->pinned;
    int64_t bytes = 0;
    for (hwloc_obj_t cache = nullptr;
         (cache = hwloc_get_next_obj_covering_cpuset_by_type(topology->machine, set, type, cache));)
        bytes += (int64_t)cache->attr->cache.size;
    return bytes;
}

int64_t sum_second_level_cache_bytes(const struct topology *topology)
{
    return sum_cache_bytes(topology, HWLOC_OBJ_L2CACHE);
}

int64_t topology_get_cache_bytes(const struct topology *topology)
{
    const int64_t third = sum_cache_bytes(topology, HWLOC_OBJ_L3CACHE);
    const int64_t second = sum_second_level_cache_bytes(topology);
    return MAX(third, second);
}

void topology_reset_page_placement(const struct topology *topology, void *memory, int64_t bytes)
{
    if (hwloc_get_nbobjs_by_type(topology->machine, HWLOC_OBJ_NUMANODE) < 2)
        return;
    madvise(memory, (size_t)bytes, MADV_DONTNEED);
    hwloc_set_area_membind(topology->machine, memory, (size_t)bytes, topology->allowed,
                           HWLOC_MEMBIND_FIRSTTOUCH, 0);
}

struct pool {
    const struct topology *topology;
    atomic_int next;
    int count;
    void (*work)(void *context, int index);
    void *context;
};

static void run_pool_tasks(struct pool *pool)
{
    for (int index; (index = atomic_fetch_add(&pool->next, 1)) < pool->count;)
        pool->work(pool->context, index);
}

static void *run_pool_thread(void *argument)
{
    struct pool *pool = argument;
    hwloc_set_cpubind(pool->topology->machine, pool->topology->allowed, HWLOC_CPUBIND_THREAD);
    run_pool_tasks(pool);
    return nullptr;
}

void topology_run_parallel(const struct topology *topology, int threads, int count,
                           void (*work)(void *context, int index), void *context)
{
    struct pool pool = {.topology = topology, .count = count, .work = work, .context = context};
    pthread_t pool_threads[64];
    int started = 0;
    while (started < MIN(MIN(threads, count), COUNT_OF(pool_threads)) &&
           pthread_create(&pool_threads[started], nullptr, run_pool_thread, &pool) == 0)
        started++;
    for (int i = 0; i < started; i++)
        pthread_join(pool_threads[i], nullptr);
    run_pool_tasks(&pool);
}

struct compile_pass {
    bool is_own_share;
    void (*work)(void *context, int index);
    void *context;
};

static void run_in_pass(void *context, int index)
{
    const struct compile_pass *pass = context;
    if (pass->is_own_share == (index % comm_get_node_size() == comm_get_node_rank()))
        pass->work(pass->context, index);
}

void topology_compile_parallel(const struct topology *topology, int count,
                               void (*work)(void *context, int index), void *context)
{
    for (int pass = 0; pass < MIN(comm_get_size(), 2); pass++) {
        topology_run_parallel(topology, topology_count_processors(topology), count, run_in_pass,
                              &(struct compile_pass){pass == 0, work, context});
        comm_barrier();
    }
}

int count_usable_processors()
{
    [[gnu::cleanup(topology_free)]] struct topology topology;
    return topology_load(&topology, &(struct error){}) ? topology_count_processors(&topology) : 1;
}
