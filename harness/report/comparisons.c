/* Comparisons between machines. */
#include "harness/jobs/suite/score.h"
#include "harness/report/sections.h"

enum { MAX_BARS = 24 };

static bool has_any_number(const json_t *rows, const char *key)
{
    EACH_ITEM (row, rows)
        if (!isnan(get_number(row, key)))
            return true;
    return false;
}

/* The columns for money and energy, which appear only if a row has a value for them. */
struct cost_columns {
    bool money, energy;
};

static json_t *make_table_with_costs(const char *before, struct cost_columns costs, const char *after)
{
    char columns[256];
    snprintf(columns, sizeof columns, "%s%s%s|%s", before,
             costs.money ? "|>Price|>" SCORE_UNIT " per 1000 spent" : "", costs.energy ? "|>Msite/J" : "",
             after);
    return table_new(columns);
}

static void add_cost_cells(json_t *table, struct cost_columns costs, double rate, double price,
                           double efficiency)
{
    if (costs.money)
        TABLE_ADD_STRINGS(table, format_number(price).text, format_number(1000 * rate / price).text);
    if (costs.energy)
        table_add_cell(table, "%s", format_number(efficiency).text);
}

static json_t *make_score_plot(const json_t *ranked)
{
    static const char *const keys[] = {"tuned", "default"};
    json_t *plot = plot_new("scores", LINEAR, SCORE_UNIT, "%s", get_string(get_last_row(ranked), "label"));
    for (int k = 0; k < COUNT_OF(keys); k++) {
        plot_add_series(plot, "%s", keys[k]);
        for (size_t i = 0; i < MIN(json_array_size(ranked), MAX_BARS / 2); i++) {
            const json_t *score = json_array_get(ranked, i);
            const double value = get_number(score, keys[k]);
            plot_point(plot, (struct plot_point){2.5 * (double)i + k, value,
                                                 get_string(score, k ? "device" : "place"),
                                                 .note = format_number(value).text});
        }
    }
    return plot;
}

static json_t *make_score_summary(const json_t *score)
{
    static const char *const keys[] = {"file",  "host", "model", "tuned", "default", "megasites_per_joule",
                                       "price", "flags"};
    json_t *finding = json_object();
    for (int i = 0; i < COUNT_OF(keys); i++)
        json_object_set(finding, keys[i], json_object_get(score, keys[i]));
    json_object_set_new(finding, "tuned_per_price",
                        json_real(get_number(score, "tuned") / get_number(score, "price")));
    return finding;
}

static void add_ranking(struct page *page, json_t *ranked, json_t *findings)
{
    const struct cost_columns costs = {has_any_number(ranked, "price"),
                                       has_any_number(ranked, "megasites_per_joule")};
    const char *class = get_string(get_last_row(ranked), "label");
    json_t *table = make_table_with_costs(">Rank|Host|Device|>Tuned|>Default", costs, "Flags");
    json_t *finding = json_pack("{ss s[]}", "class", class, "scores");
    int rank = 0;
    sort_by_number(ranked, "tuned", -1);
    EACH_ITEM (score, ranked) {
        const json_t *flags = json_object_get(score, "flags");
        table_add_cell(table, "%d", ++rank);
        TABLE_ADD_STRINGS(table, get_string(score, "place"), get_string(score, "model"),
                          format_number(get_number(score, "tuned")).text,
                          format_number(get_number(score, "default")).text);
        add_cost_cells(table, costs, get_number(score, "tuned"), get_number(score, "price"),
                       get_number(score, "megasites_per_joule"));
        table_add_cell(table, "%s%s",
                       json_array_size(flags) ? json_string_value(json_array_get(flags, 0)) : "",
                       json_array_size(flags) > 1 ? " (`validate` lists more)" : "");
        json_array_append_new(get_or_add_array(finding, "scores"), make_score_summary(score));
    }
    page_add_text(page, "In " SCORE_UNIT ", for %s.%s", class,
                  has_string(get_last_row(ranked), "backend", "opencl") ? " " OPENCL_CAVEAT : "");
    page_add_table(page, table);
    page_add_plot(page, make_score_plot(ranked));
    json_array_append_new(get_or_add_array(findings, "rankings"), finding);
}

void add_rankings(struct page *page, const json_t *scores, json_t *findings)
{
    json_auto_t *classes = group_rows(scores, "label", nullptr);
    page_begin_section(
        page, "Suite scores", true,
        "A score is the geometric mean of its cases' rates, in millions of lattice sites a second, "
        "computed again from the run's samples. Only scores of one suite version, size, backend and "
        "scope are ranked together.");
    EACH_ITEM (ranked, classes)
        add_ranking(page, ranked, findings);
}

/* For each offer, of its devices' latest timings the median. */
static json_t *select_median_timings(const json_t *rows)
{
    json_auto_t *offers = group_rows(rows, "offer", nullptr);
    json_t *medians = json_array();
    EACH_ITEM (offer, offers) {
        json_auto_t *units = get_latest_rows(offer, "unit");
        sort_by_number(units, "seconds", 1);
        json_array_append(medians, json_array_get(units, json_array_size(units) / 2));
    }
    sort_by_number(medians, "seconds", 1);
    return medians;
}

/* Plots `bars`, and clears the array. */
static void plot_comparisons(struct page *page, json_t *bars)
{
    json_t *plot = plot_new("machines", LINEAR, "", "Machines side by side");
    json_auto_t *offers = group_rows(bars, "offer", nullptr);
    EACH_ITEM (offer, offers) {
        plot_add_series(plot, "%s", get_string(get_last_row(offer), "offer"));
        EACH_ITEM (bar, offer)
            plot_point(plot, (struct plot_point){get_number(bar, "position"), get_number(bar, "share"),
                                                 get_string(bar, "label"),
                                                 .note = format_seconds(get_number(bar, "seconds")).text});
    }
    json_array_clear(bars);
    page_add_plot(page, plot);
}

static void add_comparison_bars(json_t *bars, const json_t *medians)
{
    const json_t *fastest = json_array_get(medians, 0);
    const double start = json_array_size(bars) ? get_number(get_last_row(bars), "position") + 1.6 : 0;
    for (size_t i = 0; i < MIN(json_array_size(medians), MAX_SERIES); i++) {
        const json_t *row = json_array_get(medians, i);
        json_array_append_new(bars,
                              json_pack("{ss ss sf sf sf}", "offer", get_string(row, "offer"), "label",
                                        i ? "" : get_string(row, "label"), "position", start + (double)i,
                                        "seconds", get_number(row, "seconds"), "share",
                                        100 * get_number(fastest, "seconds") / get_number(row, "seconds")));
    }
}

static void tabulate_timing(json_t *table, struct cost_columns costs, const json_t *row)
{
    TABLE_ADD_STRINGS(table, get_string(row, "label"), get_string(row, "offer"),
                      format_seconds(get_number(row, "seconds")).text,
                      format_number(compute_site_rate(row)).text,
                      format_number(compute_giga_rate(row, "bytes")).text,
                      format_number(compute_giga_rate(row, "flops")).text);
    add_cost_cells(table, costs, compute_site_rate(row), get_number(row, "price"),
                   1e-6 * get_number(row, "volume") / get_number(row, "joules"));
    table_add_cell(table, "%s", format_error(get_number(row, "error")).text);
    table_add_cell(table, "%s%s", get_string(row, "variant"),
                   get_boolean(row, "throttled") ? " (throttled)" : "");
}

/* A few devices are each shown. Of many, those of one model are one offer, unless they have their own price.
 */
static void name_offers(json_t *timings)
{
    json_auto_t *units = get_latest_rows(timings, "unit");
    EACH_ITEM (row, timings) {
        const bool alone = json_array_size(units) <= MAX_SERIES || get_boolean(row, "priced_alone");
        json_object_set(row, "offer", json_object_get(row, alone ? "unit" : "model"));
    }
}

void add_side_by_side(struct page *page, json_t *timings)
{
    const struct cost_columns costs = {has_any_number(timings, "price"), has_any_number(timings, "joules")};
    json_t *table =
        make_table_with_costs("Case|Machine|>Time|>" SCORE_UNIT "|>GB/s|>GFLOP/s", costs, ">Error|Variant");
    name_offers(timings);
    json_auto_t *cases = group_rows(timings, "label", nullptr);
    json_auto_t *bars = json_array();
    page_begin_section(page, "Side by side", false, "Each bar is labelled with the time of one application.");
    EACH_ITEM (rows, cases) {
        json_auto_t *medians = select_median_timings(rows);
        EACH_ITEM (row, medians)
            tabulate_timing(table, costs, row);
        if (json_array_size(medians) < 2)
            continue;
        json_auto_t *combined = json_copy(bars);
        json_array_extend(combined, medians);
        json_auto_t *offers = get_latest_rows(combined, "offer");
        if (json_array_size(combined) > MAX_BARS || json_array_size(offers) > MAX_SERIES)
            plot_comparisons(page, bars);
        add_comparison_bars(bars, medians);
    }
    plot_comparisons(page, bars);
    page_begin_section(
        page, "Times", false,
        "The best verified variant in each machine's latest run. A model stands for the median of its "
        "devices.");
    page_add_table(page, table);
}
