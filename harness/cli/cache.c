#include "variants/compile/cache.h"
#include "core/text.h"
#include "harness/cli/command.h"
#include "harness/cli/tables.h"
#include "harness/jobs/bench/cache_fill.h"

#include <stdlib.h>
#include <strings.h>

/* Describes the cache as it is, and then empties it if asked to. */
static json_t *describe_cache(bool clear, struct error *error)
{
    struct cache_listing listing;
    json_t *document = nullptr;
    if (cache_list(&listing, error) && (!clear || cache_remove(&listing, error))) {
        json_t *kinds = json_object();
        for (size_t i = 0; i < listing.count; i++) {
            json_t *total = get_or_add_object(kinds, listing.entries[i].kind);
            const json_int_t count = json_integer_value(json_object_get(total, "entries")) + 1;
            const json_int_t bytes =
                json_integer_value(json_object_get(total, "bytes")) + listing.entries[i].bytes;
            SET_MEMBERS(total, "{sI sI}", "entries", count, "bytes", bytes);
        }
        document = json_pack("{si so sI sI sI so sb}", "schema", SCHEMA, "folder",
                             make_json_string(listing.directory), "entries", (json_int_t)listing.count,
                             "bytes", (json_int_t)listing.bytes, "limit_bytes", (json_int_t)listing.limit,
                             "kinds", kinds, "cleared", clear);
    }
    free(listing.entries);
    return document;
}

static void write_cache(FILE *out, const json_t *document)
{
    if (json_object_get(document, "device")) {
        fprintf(out, "Compiled for ");
        write_device(out, json_object_get(document, "device"));
    }
    write_escaped(out, MARKUP_TEXT, get_string(document, "folder"));
    fprintf(out, ": %s%.0f entries, %.1f MB of at most %g\n",
            get_boolean(document, "cleared") ? "removed " : "", get_number(document, "entries"),
            get_number(document, "bytes") / 1e6, get_number(document, "limit_bytes") / 1e6);
    EACH_ITEM (kind, total, json_object_get(document, "kinds"))
        fprintf(out, "  %-10s %7.0f %9.1f MB\n", kind, get_number(total, "entries"),
                get_number(total, "bytes") / 1e6);
}

static enum status_code run_list_or_clear(struct options *options)
{
    struct error error;
    json_t *document = describe_cache(options->command == &cache_clear_command, &error);
    return finish_command(options, document, write_cache, document ? nullptr : &error);
}

/* Removes the jobs from the arguments, which leaves the kernels. Returns their indices in job_list, as a bit
 * set. */
static unsigned extract_jobs(struct options *options)
{
    unsigned jobs = 0;
    int kernel_count = 0;
    for (int i = 0; i < options->argument_count; i++) {
        int index = 0;
        while (job_list[index] && !is_same_name(options->arguments[i], job_list[index]->identifier))
            index++;
        if (job_list[index])
            jobs |= 1U << index;
        else
            options->arguments[kernel_count++] = options->arguments[i];
    }
    options->argument_count = kernel_count;
    return jobs;
}

static enum status_code run_fill(struct options *options)
{
    struct request *request = &options->request;
    const char *architecture = request->device.architecture;
    const struct cache_selection selection = {extract_jobs(options), options->values};
    if (!options->coverage_given)
        request->coverage = COVER_DEFAULT;
    if (!request->backend && architecture)
        request->backend = strncasecmp(architecture, "sm", 2) == 0 ? &cuda_backend : &cpu_backend;
    struct error error = {CODE_BAD_INPUT,
                          "an OpenCL runtime has its own compiler and cache, so there is nothing to fill"};
    json_t *device = (request->backend ? request->backend : get_default_backend()) != &opencl_backend &&
                             parse_kernels(options, &error)
                         ? fill_cache(request, &selection, &error)
                         : nullptr;
    json_t *document = device ? describe_cache(false, &error) : nullptr;
    json_object_set_new(document, "device", device);
    /* Each shard of the cache has its own limit, so one fills before the total reaches `limit_bytes`. */
    if (get_number(document, "bytes") > 0.75 * get_number(document, "limit_bytes"))
        observer_notify(&request->observer, "the cache is near its limit, so entries may have been removed: "
                                            "raise QUARKMARK_CACHE_MB and fill again");
    return finish_command(options, document, write_cache, document ? nullptr : &error);
}

static const struct option_spec target_option = {
    "arch", "TARGET",
    "The other nodes': x86-64-v2, x86-64-v3 (AVX2), x86-64-v4 (AVX-512) or sm_NN (default: this machine's)",
    OPTION_MEMBER(request.device.architecture, SETTING_TEXT)};

const struct command cache_fill_command = {
    .name = "cache fill",
    .max_arguments = INT_MAX,
    .summary = "Compile ahead, for nodes that share the cache but have no compiler",
    .details =
        "Naming nothing means everything. It compiles the default and recorded best variants and those that "
        "--set names; to tune on such a node, add --cover all. The default lattice is 16.\n\nExamples:\n"
        "  quarkmark cache fill gauge-fix --to coulomb --lattice 32^3x64 --arch x86-64-v4\n"
        "  quarkmark cache fill landau-or --lattice 32 --cover all --arch sm_90",
    .options = {CASE_OPTIONS, &kernel_dir_option, &gauge_option, &set_option, &cover_option, &target_option,
                DEVICE_OPTIONS, &results_option},
    .run = run_fill,
};

const struct command cache_list_command = {
    .name = "cache list",
    .summary = "Show what the compile cache holds",
    .details = "The cache is $XDG_CACHE_HOME/quarkmark, else ~/.cache/quarkmark. Past $QUARKMARK_CACHE_MB "
               "megabytes (default 1000), the entries that were used longest ago are removed.\n\nExamples:\n"
               "  quarkmark cache list --json",
    .run = run_list_or_clear,
};

const struct command cache_clear_command = {
    .name = "cache clear",
    .summary = "Empty the compile cache",
    .details = "Runs and recorded bests are kept.\n\nExamples:\n"
               "  quarkmark cache clear",
    .run = run_list_or_clear,
};
