#include "harness/cli/command.h"
#include "harness/cli/tables.h"
#include "harness/machine.h"
#include "harness/measure/telemetry/telemetry.h"
#include "harness/process/comm.h"

static void write_machine(FILE *out, const json_t *machine)
{
    fprintf(out, "%s: %s, %s\n", get_string(machine, "host"), get_string(machine, "system"),
            get_string(machine, "architecture"));
    fprintf(out, "  %s; packages %.0f, NUMA nodes %.0f, cores %.0f, processors %.0f (allowed: %s)\n",
            get_string(machine, "cpu"), get_number(machine, "packages"), get_number(machine, "numa_nodes"),
            get_number(machine, "cores"), get_number(machine, "processors"),
            get_string(machine, "allowed_processors"));
    fprintf(out, "  memory %s", format_bytes(get_number(machine, "memory_bytes")).text);
    EACH_ITEM (cache, json_object_get(machine, "caches"))
        fprintf(out, ", L%.0f %.0f x %.0f KiB", get_number(cache, "level"), get_number(cache, "count"),
                get_number(cache, "bytes") / 1024);
    fputc('\n', out);
    write_ranks(out, machine);
    size_t rank = 0;
    EACH_ITEM (placement, json_object_get(machine, "placement"))
        fprintf(out, "  rank %zu of the first node: processors %s%s%s\n", rank++,
                get_string(placement, "processors"), *get_string(placement, "device") ? ", device " : "",
                get_string(placement, "device"));
}

static void write_info(FILE *out, const json_t *info)
{
    write_machine(out, json_object_get(info, "machine"));
    fprintf(out, "\nBackends (the default is %s):\n", get_string(info, "default_backend"));
    EACH_ITEM (backend, json_object_get(info, "backends")) {
        size_t k = 0;
        EACH_ITEM (device, json_object_get(backend, "devices")) {
            fprintf(out, "  device %zu of ", k++);
            write_device(out, device);
        }
        if (!get_boolean(backend, "available"))
            fprintf(out, "  unavailable: %s\n", get_string(backend, "reason"));
    }
    fputs("\nCounters and energy, on the processors:\n", out);
    write_telemetry_status(out, info, true);
}

static enum status_code run_info(struct options *options)
{
    struct error error;
    struct topology topology;
    if (!topology_load(&topology, &error))
        return finish_command(options, nullptr, nullptr, &error);
    const struct backend *backend = get_default_backend();
    struct device rank_device;
    /* Opening a device assigns the ranks their placement. */
    if (comm_get_size() > 1 && backend->gpu_shaped &&
        comm_open_device(&rank_device, backend, &topology, &options->request.device, &error))
        device_close(&rank_device);
    json_t *info = json_pack("{si ss so ss so}", "schema", SCHEMA, "version", QUARKMARK_VERSION, "machine",
                             machine_to_json(&topology), "default_backend", backend->name, "backends",
                             backends_to_json(&topology, &options->request.device));
    json_object_update_new(info, telemetry_list_available(&topology));
    topology_free(&topology);
    return finish_command(options, info, write_info, nullptr);
}

const struct command info_command = {
    .name = "info",
    .summary = "Show the machine, its backends, their devices and its counters",
    .details = "A backend or counter that is unavailable is listed with the reason.\n\nExamples:\n"
               "  quarkmark info\n"
               "  quarkmark info --cc clang --json",
    .options = {&threads_option, &cc_option, &cflags_option, &results_option},
    .distributed = true,
    .run = run_info,
};
