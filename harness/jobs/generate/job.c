/* The command `gauge generate`. */
#include "harness/jobs/job.h"
#include "core/memory.h"
#include "core/text.h"
#include "harness/cases.h"
#include "harness/jobs/gauge_files/summary.h"
#include "harness/jobs/generate/generate.h"
#include "harness/jobs/text.h"
#include "kernels/heatbath/heatbath.h"

#include <inttypes.h>
#include <stdlib.h>

struct generate_config {
    struct chain_settings chain;
    const char *start;
};

static bool validate_start([[maybe_unused]] const json_t *values, const char *text, struct error *error)
{
    return *text || FAIL(error, CODE_BAD_INPUT, "the start is hot, cold or a file");
}

#define AT(member) offsetof(struct generate_config, member)

static const struct setting option_table[] = {
    {"beta", "B", "The coupling, 2 Nc / g^2", SETTING_NUMBER, AT(chain.beta), nullptr, 0, 1e6,
     .flags = SETTING_REQUIRED},
    {"sweeps", "N", "Heatbath updates of every link", SETTING_COUNT, AT(chain.sweeps), nullptr, 0, 1e7,
     .flags = SETTING_REQUIRED},
    {"overrelax", "N", "Overrelaxations after each (default 4)", SETTING_COUNT, AT(chain.overrelaxations),
     "4", 0, 1000},
    {"start", "FROM", "hot (default), cold or a gauge file", SETTING_TEXT, AT(start), "hot",
     .validate = validate_start},
    {},
};

static void write_chain(FILE *out, const json_t *document)
{
    const json_t *history = json_object_get(document, "plaquette_history");
    const size_t count = json_array_size(history);
    write_gauge_summary(out, document);
    fprintf(out, "%zu sweeps in %s on ", count, format_seconds(get_number(document, "seconds")).text);
    write_device(out, json_object_get(document, "device"));
    for (size_t done = 1; done <= count; done = done < count && 2 * done > count ? count : 2 * done)
        fprintf(out, "  plaquette after sweep %-8zu %.6f\n", done,
                json_number_value(json_array_get(history, done - 1)));
}

static bool set_chain_metadata(const struct request *request, const struct chain_settings *chain,
                               struct metadata *metadata, struct error *error)
{
    const char *sequence = metadata_get(metadata, "SEQUENCE_NUMBER");
    const char *beta = metadata_get(metadata, "BETA");
    /* Another or an unknown coupling starts another chain. The header holds 15 digits. */
    const bool same_chain = beta && fabs(strtod(beta, nullptr) - chain->beta) <= 1e-12 * chain->beta;
    const long long previous_sweeps = sequence && same_chain ? strtoll(sequence, nullptr, 10) : 0;
    const char *start = request->unit_links ? "cold" : "hot";
    metadata_free(metadata);
    return metadata_set(metadata, "SEQUENCE_NUMBER", error, "%lld",
                        MIN(MAX(previous_sweeps, 0), INT_MAX) + chain->sweeps) &&
           metadata_set(metadata, "BETA", error, "%.15g", chain->beta) &&
           metadata_set(metadata, "CREATOR", error, "quarkmark " QUARKMARK_VERSION) &&
           metadata_set(metadata, "ENSEMBLE_LABEL", error,
                        "Wilson action, %s start, seed %" PRIu64 ", 1 heatbath + %d overrelaxations",
                        request->gauge_path ? "file" : start, request->seed, chain->overrelaxations);
}

static json_t *generate_file(const struct job_input *input, struct error *error)
{
    const char *path = input->arguments[0];
    struct generate_config config = {};
    settings_to_config(option_table, input->values, &config);
    struct request request = *input->request;
    request.kernels[request.kernel_count++] = &heatbath_kernel;
    request.unit_links = is_same_name(config.start, "cold");
    if (!request.unit_links && !is_same_name(config.start, "hot"))
        request.gauge_path = config.start;
    [[gnu::cleanup(cases_close)]] struct cases cases = {};
    if (!cases_open(&cases, &request, error) ||
        !(cases.count == 1 || FAIL(error, CODE_BAD_INPUT, "one file has one lattice, group and precision")))
        return nullptr;
    const struct problem *problem = &cases.spaces[0].problem;
    struct gauge_file *file = &cases.gauge;
    file->links = make_gauge_field(problem->lattice, problem->colors);
    if (!memory_require(2 * get_field_bytes(&file->links), error) ||
        !gauge_check_output(path, &input->writing, file, error) || !cases_load_links(&cases, &request, error))
        return nullptr;
    /* Without the fingerprint, a resumed chain would repeat the random numbers that made its start file. */
    config.chain.seed = request.seed ^ (request.gauge_path ? compute_gauge_fingerprint(&file->links) : 0);
    json_auto_t *members = advance_chain(&request, problem, &config.chain, &file->links, error);
    if (!members || !set_chain_metadata(&request, &config.chain, &file->metadata, error) ||
        !gauge_write_and_reload(path, &input->writing, file, error))
        return nullptr;
    report_gauge_warnings(&request.observer, path, file);
    json_t *document = gauge_file_to_json(path, file);
    json_object_update(document, members);
    *error = (struct error){};
    return document;
}

const struct job generate_job = {
    .identifier = "gauge-generate",
    .command = {.name = "gauge generate",
                .arguments = "OUT",
                .min_arguments = 1,
                .max_arguments = 1,
                .summary = "Make a quenched configuration with the Wilson action",
                .details = "It runs on the recorded best variant of heatbath, else the default. --precision "
                           "is that of the updates. The default lattice is 16.\n\nExamples:\n"
                           "  quarkmark gauge generate conf.200 --lattice 16^3x32 --beta 6.0 --sweeps 200\n"
                           "  quarkmark gauge generate conf.220 --start conf.200 --beta 6.0 --sweeps 20",
                .shared_options = OPTION_LATTICE | OPTION_GROUP | OPTION_PRECISION | OPTION_GAUGE |
                                  OPTION_SEED | OPTION_GAUGE_INPUT | OPTION_GAUGE_OUTPUT | OPTION_FORCE |
                                  OPTION_SET,
                .run = generate_file,
                .write_text = write_chain},
    .options = option_table,
    .is_supervised = true,
    .kernel = &heatbath_kernel,
    .compile = compile_chain,
};
