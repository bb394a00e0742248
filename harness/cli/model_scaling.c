#include "harness/cli/gauge_files.h"
#include "harness/cli/study.h"
#include "harness/cli/tables.h"
#include "harness/runs/read.h"

enum { MAX_ITERATIONS = 100000000 };

static void add_solver_cells(json_t *table, const json_t *points, const json_t *point, const char *name)
{
    const json_t *solver = json_object_get(point, name);
    const double single_node_seconds =
        get_number(json_object_get(json_array_get(points, 0), name), "seconds");
    table_add_cell(table, "%s", format_seconds(get_number(solver, "seconds")).text);
    table_add_cell(table, "%.0f%%",
                   100 * single_node_seconds / get_number(point, "nodes") / get_number(solver, "seconds"));
    table_add_cell(table, "%s", get_string(solver, "bound"));
}

static void write_scaling(FILE *out, const json_t *model)
{
    const json_t *points = json_object_get(model, "points");
    json_t *table =
        table_new(">Nodes|Grid|>CG|>Efficiency|Bound by|>SAP-GCR|>Efficiency|Bound by|>Break-even");
    EACH_ITEM (point, points) {
        table_add_cell(table, "%.0f", get_number(point, "nodes"));
        table_add_cell(table, "%s", get_lattice_name(point, "grid").text);
        add_solver_cells(table, points, point, "cg");
        add_solver_cells(table, points, point, "sap");
        table_add_cell(table, "%.1f", get_number(point, "break_even"));
    }
    fprintf(out, "Predicted, not measured: a solve on %s, of %.0f iterations of CG or %.0f of SAP-GCR.\n",
            get_lattice_name(model, "lattice").text, get_number(model, "cg_iterations"),
            get_number(model, "sap_iterations"));
    fprintf(out, "A node has %s GB/s and %s GFLOP/s, and sends %s GB/s with a latency of %s.\n\n",
            format_number(get_number(model, "gb_per_second")).text,
            format_number(get_number(model, "gflop_per_second")).text,
            format_number(get_number(model, "network_gb_per_second")).text,
            format_seconds(get_number(model, "latency_seconds")).text);
    write_table(out, table);
    const double nodes = get_number(model, "sap_overtakes_cg_at");
    fputs("\nSAP leads where CG needs more than the break-even number of iterations for each of SAP's.\n",
          out);
    if (nodes > 1)
        fprintf(out, "SAP is predicted to overtake CG at %.0f nodes.\n", nodes);
    else
        fprintf(out, "%s\n",
                isnan(nodes) ? "SAP is predicted not to overtake CG."
                             : "SAP is predicted to lead from one node on.");
}

static bool find_rates(struct options *options, struct error *error)
{
    struct model_parameters *model = &options->model;
    model->latency = 1e-6 * options->latency_microseconds;
    for (int i = 0; i < options->argument_count; i++) {
        json_auto_t *document = document_read(options->arguments[i], error);
        if (!document)
            return false;
        if (!scaling_read_rates(model, document, error))
            return FAIL_WITH_PREFIX(error, "%.400s", options->arguments[i]);
    }
    if (!(model->bandwidth >= MIN_RATE && model->arithmetic >= MIN_RATE))
        return FAIL(error, CODE_BAD_INPUT,
                    "the model needs a node's --bandwidth and --gflops, or a run with ceilings");
    return (model->network >= MIN_RATE && model->latency > 0 && model->latency <= 1) ||
           FAIL(error, CODE_BAD_INPUT, "the model needs --network and --latency, or the --output of `halo`");
}

static enum status_code run_scaling(struct options *options)
{
    const struct request *request = &options->request;
    const struct lattice lattice =
        request->lattice_count ? request->lattices[0] : (struct lattice){{64, 64, 64, 128}};
    struct error error;
    json_t *model = find_rates(options, &error) ? scaling_predict(options->model, lattice, &error) : nullptr;
    return finish_command(options, model, write_scaling, model ? nullptr : &error);
}

static const struct option_spec global_lattice_option = {
    "lattice", "L", "The whole lattice (default 64^3x128)", parse_one_lattice};
static const struct option_spec network_option = {
    "network", "GB/S", "What one node sends, in all directions together",
    OPTION_MEMBER(model.network, SETTING_NUMBER, .low = MIN_RATE, MAX_RATE)};
static const struct option_spec latency_option = {
    "latency", "MICROSECONDS", "Of the smallest exchange",
    OPTION_MEMBER(latency_microseconds, SETTING_NUMBER, .low = 1e-3, 1e6)};
const struct option_spec efficiency_option = {
    "block-efficiency", "SHARE", "Of --gflops, that SAP's block solver reaches (default 0.36)",
    OPTION_MEMBER(model.block_efficiency, SETTING_NUMBER, .low = 1e-3, 1)};
static const struct option_spec cg_option = {
    "cg-iterations", "N", "That a solve by CG takes (default 1421)",
    OPTION_MEMBER(model.cg_iterations, SETTING_COUNT, .low = 1, MAX_ITERATIONS)};
static const struct option_spec sap_option = {
    "sap-iterations", "N", "That it takes by SAP-GCR (default 60)",
    OPTION_MEMBER(model.sap_iterations, SETTING_COUNT, .low = 1, MAX_ITERATIONS)};

const struct command model_scaling_command = {
    .name = "model scaling",
    .arguments = "[FILE...]",
    .max_arguments = 2,
    .summary = "Predict CG and SAP on thousands of nodes from a node's and the network's rates",
    .details = "A node is what one rank runs on. Rates that are not given come from the files: a run for the "
               "node's, and the output of `halo` for the network's.\n\nExamples:\n"
               "  quarkmark model scaling --bandwidth 400 --gflops 6000 --network 25 --latency 2\n"
               "  quarkmark model scaling node.json halo.json --lattice 96^3x192",
    .options = {&global_lattice_option, &bandwidth_option, &arithmetic_option, &network_option,
                &latency_option, &efficiency_option, &cg_option, &sap_option, &results_option},
    .run = run_scaling,
};
