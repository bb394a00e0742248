#include "harness/machine.h"

#include "harness/process/comm.h"

#include <sys/utsname.h>

static json_t *caches_to_json(const struct topology *topology)
{
    json_t *caches = json_array();
    for (hwloc_obj_t object = hwloc_get_obj_by_type(topology->machine, HWLOC_OBJ_PU, 0); object;
         object = object->parent)
        if (hwloc_obj_type_is_dcache(object->type))
            json_array_append_new(caches,
                                  json_pack("{si sI si}", "level", (int)object->attr->cache.depth, "bytes",
                                            (json_int_t)object->attr->cache.size, "count",
                                            hwloc_get_nbobjs_by_type(topology->machine, object->type)));
    return caches;
}

void machine_add_grid(json_t *machine, struct lattice lattice)
{
    json_auto_t *grid = make_json_lattice(get_rank_grid(lattice));
    const json_t *previous = json_object_get(machine, "grid");
    if (comm_has_mpi)
        json_object_set(machine, "grid", !previous || json_equal(previous, grid) ? grid : json_null());
}

json_t *machine_to_json(const struct topology *topology)
{
    hwloc_topology_t machine = topology->machine;
    struct utsname system = {};
    uname(&system);
    json_t *description =
        json_pack("{so so so so si si si si so so sI}", "host", make_json_string(system.nodename), "system",
                  json_sprintf("%s %s", system.sysname, system.release), "architecture",
                  make_json_string(system.machine), "cpu", make_json_string(topology_get_model(topology)),
                  "packages", hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PACKAGE), "numa_nodes",
                  hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_NUMANODE), "cores",
                  hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_CORE), "processors",
                  hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU), "allowed_processors",
                  processors_to_json(topology->allowed), "caches", caches_to_json(topology), "memory_bytes",
                  (json_int_t)hwloc_get_root_obj(machine)->total_memory);
    json_object_update_new(description, comm_to_json());
    return description;
}

json_t *device_to_json(const struct device *device)
{
    json_t *description =
        json_pack("{ss si so sb so so so so sI}", "backend", device->backend->name, "index", device->index,
                  "name", make_json_string(device->name), "is_gpu", device->is_gpu, "driver",
                  device->driver[0] ? make_json_string(device->driver) : json_null(), "compiler",
                  make_json_string(device->compiler), "flags", make_json_string(device->flags), "target",
                  make_json_string(device->target), "cache_bytes", (json_int_t)device->cache_bytes);
    if (*device->id.uuid)
        SET_MEMBERS(description, "{so so}", "bus_id", make_json_string(device->id.bus_id), "uuid",
                    make_json_string(device->id.uuid));
    if (device->is_emulated)
        json_object_set_new(description, "is_emulated", json_true());
    if (device->threads) {
        json_object_set_new(description, "threads", json_integer(device->threads));
        json_object_set_new(description, "pinned_to", processors_to_json(device->topology->bound));
    }
    return description;
}

static json_t *backend_to_json(const struct backend *backend, struct topology *topology,
                               struct device_request request)
{
    json_t *devices = json_array();
    struct device device;
    struct error error;
    for (request.index = 0; device_open(&device, backend, topology, &request, &error); request.index++) {
        json_array_append_new(devices, device_to_json(&device));
        device_close(&device);
    }
    json_t *entry =
        json_pack("{ss sb so}", "name", backend->name, "available", request.index > 0, "devices", devices);
    if (request.index == 0)
        json_object_set_new(entry, "reason", make_json_string(error.message));
    return entry;
}

json_t *backends_to_json(struct topology *topology, const struct device_request *request)
{
    /* The cpu backend comes last, because it pins the thread from which the others would start theirs. */
    json_t *entries = json_array();
    for (int i = BACKENDS - 1; i >= 0; i--)
        json_array_insert_new(entries, 0, backend_to_json(backends[i], topology, *request));
    return entries;
}
