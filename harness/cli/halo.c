#include "harness/jobs/halo/halo.h"
#include "harness/support/statistics.h"

#include "harness/cli/gauge_files.h"
#include "harness/cli/study.h"
#include "harness/cli/tables.h"
#include "harness/runs/accessors.h"

static void write_halo(FILE *out, const json_t *run)
{
    write_devices(out, run);
    EACH_ITEM (exchange, json_object_get(run, "exchanges")) {
        json_t *table = table_new(">Message|>Exchange|>+/-|>GB/s from a rank");
        EACH_ITEM (size, json_object_get(exchange, "sizes")) {
            const struct estimate time = get_time_estimate(size);
            table_add_cell(table, "%.0f B", get_number(size, "bytes"));
            table_add_cell(table, "%s", format_seconds(time.median).text);
            table_add_cell(table, "%.1f%%", 100 * estimate_spread(time));
            table_add_cell(table, "%s", format_number(get_number(size, "gb_per_second")).text);
        }
        fprintf(out, "\nBoth ways along %s, with %s buffers:\n", get_string(exchange, "directions"),
                get_string(exchange, "buffers"));
        write_table(out, table);
    }
    fprintf(out, "\nLatency %s, bandwidth %s GB/s from each rank.\n",
            format_seconds(get_number(run, "latency_seconds")).text,
            format_number(get_number(run, "gb_per_second")).text);
}

static enum status_code run_halo(struct options *options)
{
    struct error error = {};
    json_t *run =
        can_write_output(options, OUTPUT_RUN, &error) ? halo_run(&options->request, &error) : nullptr;
    return finish_run_command(options, run, write_halo, "", &error);
}

static const struct option_spec one_lattice_option = {
    "lattice", "L", "Use the grid that this lattice would have", parse_one_lattice};

const struct command halo_command = {
    .name = "halo",
    .summary = "Time the exchange of faces between ranks: latency and bandwidth",
    .details =
        "Every rank exchanges checked messages of 16 bytes to 4 MiB with its neighbours, along each split "
        "direction and along all at once. On a GPU they also go from and to its memory.\n\nExamples:\n"
        "  mpirun -n 16 quarkmark-mpi halo --grid 2x2x2x2 --output halo.json",
    .options = {&one_lattice_option, &backend_option, &device_option, &output_option, &force_output_option,
                &results_option},
    .distributed = true,
    .run = run_halo,
};
