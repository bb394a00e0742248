#include "harness/jobs/job.h"
#include "harness/report/sections.h"

static void add_faults(struct page *page, const json_t *report_data)
{
    json_t *table = table_new("File|What|Reason");
    page_begin_section(
        page, "Faults", true,
        "A rejected suite run is left out of everything below, and so is any variant that failed a check.");
    EACH_ITEM (fault, json_object_get(report_data, "faults"))
        TABLE_ADD_STRINGS(table, get_string(fault, "file"), get_string(fault, "subject"),
                          get_string(fault, "reason"));
    page_add_table(page, table);
    page_begin_section(page, "Files left out", false, "");
    EACH_ITEM (message, json_object_get(report_data, "refused"))
        page_add_text(page, "%s", json_string_value(message));
}

static void add_machines(struct page *page, const json_t *runs)
{
    json_t *table =
        table_new("Host|Device|Compiler|Driver|>Cache|>Clock, MHz|>Power limit, W|ECC|>Runs|Latest");
    json_auto_t *accepted = json_array();
    EACH_ITEM (run, runs)
        if (!get_boolean(run, "rejected"))
            json_array_append(accepted, run);
    json_auto_t *units = group_rows(accepted, "unit", nullptr);
    EACH_ITEM (unit, units) {
        const json_t *run = get_last_row(unit);
        const json_t *device = json_object_get(run, "description");
        const json_t *state = json_object_get(device, "state");
        const char *ecc = get_boolean(state, "ecc") ? "on" : "off";
        TABLE_ADD_STRINGS(table, get_string(run, "place"), get_string(run, "model"),
                          get_string(device, "compiler"),
                          *get_string(device, "driver") ? get_string(device, "driver") : "-",
                          format_bytes(get_number(device, "cache_bytes")).text,
                          format_number(get_number(state, "clock_mhz")).text,
                          format_number(get_number(state, "power_limit_watts")).text,
                          json_is_boolean(json_object_get(state, "ecc")) ? ecc : "-");
        table_add_cell(table, "%zu", json_array_size(unit));
        table_add_cell(table, "%s", get_string(run, "started"));
    }
    page_begin_section(page, "Machines", false, "");
    page_add_table(page, table);
}

static void add_job_sections(struct page *page, const json_t *job_results)
{
    json_auto_t *sections = json_array();
    for (const struct job *const *job = job_list; *job; job++) {
        json_auto_t *results = json_array();
        EACH_ITEM (result, job_results)
            if (has_string(result, "job", (*job)->identifier))
                json_array_append(results, result);
        if (json_array_size(results))
            (*job)->add_plots(sections, results);
    }
    EACH_ITEM (section, sections) {
        page_begin_section(page, get_string(section, "heading"), false, get_string(section, "introduction"));
        EACH_ITEM (plot, json_object_get(section, "plots"))
            page_add_plot(page, json_incref(plot));
    }
}

json_t *report_compose(json_t *report_data, json_t *findings)
{
    json_t *timings = json_object_get(report_data, "timings");
    const json_t *scores = json_object_get(report_data, "scores");
    struct page page = {};
    add_faults(&page, report_data);
    add_machines(&page, json_object_get(report_data, "runs"));
    add_rankings(&page, scores, findings);
    add_spreads(&page, scores, timings, findings);
    add_side_by_side(&page, timings);
    add_sharing(&page, timings);
    add_kernel_plots(&page, timings);
    add_scaling(&page, timings);
    add_exchanges(&page, json_object_get(report_data, "exchanges"));
    add_job_sections(&page, json_object_get(report_data, "job_results"));
    return page_finish(&page);
}
