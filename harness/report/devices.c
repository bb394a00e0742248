/* Devices that should be alike: across a cluster, and within a node. */
#include "harness/jobs/suite/score.h"
#include "harness/report/sections.h"

/* A device is an outlier if it differs from its model's median by more than this fraction. */
constexpr double OUTLIER_THRESHOLD = 0.05;

/* Of the latest row of each device. nullptr for fewer than two. */
static json_t *compute_spread(const json_t *rows, const char *key)
{
    json_auto_t *units = get_latest_rows(rows, "unit");
    const size_t count = json_array_size(units);
    json_auto_t *outliers = json_array();
    sort_by_number(units, key, 1);
    const json_t *middle = json_array_get(units, count / 2);
    const double median =
        (get_number(json_array_get(units, (count - 1) / 2), key) + get_number(middle, key)) / 2;
    const double minimum = get_number(json_array_get(units, 0), key);
    const double maximum = get_number(get_last_row(units), key);
    double mean = 0;
    EACH_ITEM (unit, units) {
        const double ratio = get_number(unit, key) / median;
        mean += get_number(unit, key) / (double)count;
        if (fabs(ratio - 1) > OUTLIER_THRESHOLD)
            json_array_append_new(outliers, json_pack("{ss so sb sb}", "name", get_string(unit, "place"),
                                                      "ratio", make_json_number(ratio), "other_variant",
                                                      !has_equal_member(unit, middle, "variant"), "throttled",
                                                      get_boolean(unit, "throttled")));
    }
    return count < 2 ? nullptr
                     : json_pack("{ss ss ss sI so so so so sO}", "name", get_string(middle, "label"), "model",
                                 get_string(middle, "model"), "of", key, "count", (json_int_t)count,
                                 "minimum", make_json_number(minimum), "mean", make_json_number(mean),
                                 "maximum", make_json_number(maximum), "spread",
                                 make_json_number((maximum - minimum) / mean), "outliers", outliers);
}

static void tabulate_spread(json_t *table, json_t *outliers, const json_t *spread)
{
    static const char *const keys[] = {"minimum", "mean", "maximum"};
    const bool timed = has_string(spread, "of", "seconds");
    TABLE_ADD_STRINGS(table, get_string(spread, "name"), get_string(spread, "model"));
    table_add_cell(table, "%g", get_number(spread, "count"));
    for (int i = 0; i < COUNT_OF(keys); i++)
        table_add_cell(table, "%s%s",
                       (timed ? format_seconds : format_number)(get_number(spread, keys[i])).text,
                       timed ? "" : " " SCORE_UNIT);
    table_add_cell(table, "%.1f%%", 100 * get_number(spread, "spread"));
    EACH_ITEM (outlier, json_object_get(spread, "outliers")) {
        const double ratio = get_number(outlier, "ratio");
        TABLE_ADD_STRINGS(outliers, get_string(outlier, "name"), get_string(spread, "name"),
                          format_change(ratio).text);
        table_add_cell(outliers, "%s%s%s", (ratio > 1) == timed ? "slower" : "faster",
                       get_boolean(outlier, "other_variant") ? ", with another variant" : "",
                       get_boolean(outlier, "throttled") ? ", throttled" : "");
    }
}

void add_spreads(struct page *page, const json_t *scores, const json_t *timings, json_t *findings)
{
    json_t *table = table_new("Case|Device|>Count|>Minimum|>Mean|>Maximum|>Spread");
    json_t *outliers = table_new("More than 5% off|Case|>From the median|Note");
    for (int timed = 0; timed < 2; timed++) {
        json_auto_t *groups = group_rows(timed ? timings : scores, "label", "model");
        EACH_ITEM (rows, groups)
            json_array_append_new(get_or_add_array(findings, "spreads"),
                                  compute_spread(rows, timed ? "seconds" : "tuned"));
    }
    EACH_ITEM (spread, json_object_get(findings, "spreads"))
        tabulate_spread(table, outliers, spread);
    page_begin_section(page, "Devices of one kind", true,
                       "The latest run of each device counts. The spread is the range over the mean.");
    const bool uniform = table_has_rows(table) && !table_has_rows(outliers);
    page_add_table(page, table);
    page_add_table(page, outliers);
    if (uniform)
        page_add_text(page, "None is more than 5%% off.");
}

void add_sharing(struct page *page, const json_t *timings)
{
    json_t *table = table_new("Device|Case|>Alone|>All at once|>Change|>Bus alone, GB/s|>Bus shared, GB/s");
    json_auto_t *groups = group_rows(timings, "unit", "label");
    EACH_ITEM (rows, groups) {
        const json_t *row = get_last_row(rows);
        if (isnan(get_number(row, "alone_seconds")))
            continue;
        TABLE_ADD_STRINGS(table, get_string(row, "unit"), get_string(row, "label"),
                          format_seconds(get_number(row, "alone_seconds")).text,
                          format_seconds(get_number(row, "seconds")).text,
                          format_change(get_number(row, "seconds") / get_number(row, "alone_seconds")).text,
                          format_number(get_number(row, "alone")).text,
                          format_number(get_number(row, "together")).text);
    }
    page_begin_section(
        page, "Sharing a node", false,
        "Each device with the others idle, and with all at work. The bus rates are of transfers to and "
        "from the host.");
    page_add_table(page, table);
}
