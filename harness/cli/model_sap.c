#include "harness/cli/study.h"
#include "harness/cli/tables.h"
#include "harness/jobs/models/sap.h"

static void add_time_cell(json_t *table, const json_t *model, double time)
{
    table_add_cell(table, "%s",
                   time == 0                            ? "-"
                   : has_string(model, "rates", "talk") ? format_number(time).text
                                                        : format_seconds(time).text);
}

static void write_model(FILE *out, const json_t *model)
{
    const bool measured = !has_string(model, "rates", "given");
    json_t *table = table_new(measured ? "Block|>Block solver|>T_fp|>T_LM|>T_tnw|>Estimate|>Measured|>Error"
                                       : "Block|>Block solver|>T_fp|>T_LM|>T_tnw|>Estimate");
    EACH_ITEM (entry, json_object_get(model, "blocks")) {
        table_add_cell(table, "%s", get_string(entry, "block"));
        table_add_cell(table, "%.1f%%", 100 * get_number(entry, "block_efficiency"));
        add_time_cell(table, model, get_number(entry, "arithmetic_time"));
        add_time_cell(table, model, get_number(entry, "memory_time"));
        add_time_cell(table, model, get_number(entry, "network_time"));
        table_add_cell(table, "%.1f%%", 100 * get_number(entry, "efficiency"));
        if (measured) {
            table_add_cell(table, "%.1f%%", 100 * get_number(entry, "measured_efficiency"));
            table_add_cell(table, "%s", format_change(1 + get_number(entry, "error")).text);
        }
    }
    write_table(out, table);
    fputs("\nShares are of the peak arithmetic rate, and times are for one visit to a block.\n", out);
}

static enum status_code run_model_sap(struct options *options)
{
    const struct model_parameters machine = options->model;
    struct error error = {CODE_BAD_INPUT,
                          "a machine that is not measured needs both --gflops and --bandwidth"};
    json_t *model = nullptr;
    const bool no_rates =
        machine.arithmetic + machine.bandwidth + machine.network + machine.block_efficiency == 0;
    if (options->talk && !no_rates)
        set_error(&error, CODE_BAD_INPUT, "--talk takes the talk's own times, and no rates");
    else if (options->talk)
        model = sap_model_from_talk();
    else if (no_rates || (machine.arithmetic > 0 && machine.bandwidth > 0))
        model = sap_model_predict(&options->request, machine, &error);
    return finish_command(options, model, write_model, model ? nullptr : &error);
}

static const struct option_spec link_option = {
    "link", "GB/S", "Of the network in one direction (default: no network)",
    OPTION_MEMBER(model.network, SETTING_NUMBER, .low = MIN_RATE, MAX_RATE)};
static const struct option_spec talk_option = {
    "talk", nullptr, "Take the times that the talk gives for QPACE", OPTION_MEMBER(talk, SETTING_SWITCH)};

const struct command model_sap_command = {
    .name = "model sap",
    .summary = "Estimate SAP's share of the peak, by the model of the QPACE talk",
    .details = "Without --gflops and --bandwidth it measures this machine's rates, and SAP itself beside the "
               "estimate. The blocks are the talk's three unless --set names others.\n\nExamples:\n"
               "  quarkmark model sap --talk\n"
               "  quarkmark model sap --set sap_block=4x4x4x4,8x4x4x4\n"
               "  quarkmark model sap --gflops 3000 --bandwidth 400 --link 12 --block-efficiency 0.5",
    .options = {&talk_option, &arithmetic_option, &bandwidth_option, &link_option, &efficiency_option,
                &set_option, &precision_option, &lattice_option, DEVICE_OPTIONS, &results_option},
    .run = run_model_sap,
};
