/* The plots of one machine's kernels. */
#include "harness/report/sections.h"
#include "harness/runs/accessors.h"
#include "harness/runs/variant_json.h"

enum { MAX_ROOFLINE_POINTS = 28 };

static json_t *make_rate_plot(const json_t *rows)
{
    const json_t *latest = get_last_row(rows);
    const bool counts_flops = get_number(latest, "flops") > 0;
    json_t *plot = plot_new("rate", LOG_X, counts_flops ? "GFLOP/s" : "GB/s", "%s on %s",
                            get_string(latest, "kernel"), get_string(latest, "unit"));
    json_auto_t *precisions = group_rows(rows, "precision", nullptr);
    EACH_ITEM (precision, precisions) {
        json_auto_t *sizes = get_latest_rows(precision, "lattice");
        sort_by_number(sizes, "footprint_bytes", 1);
        plot_add_series(plot, "%s", get_string(get_last_row(sizes), "precision"));
        EACH_ITEM (row, json_array_size(sizes) > 1 && plot_count_series(plot) < MAX_SERIES ? sizes : nullptr)
            plot_point(plot, (struct plot_point){1e-6 * get_number(row, "footprint_bytes"),
                                                 compute_giga_rate(row, counts_flops ? "flops" : "bytes"),
                                                 .label = get_string(row, "lattice")});
    }
    EACH_ITEM (cache, json_object_get(latest, "caches"))
        plot_add_mark(plot,
                      (struct plot_point){1e-6 * get_number(cache, "bytes"), 1, get_string(cache, "name"),
                                          .note = format_bytes(get_number(cache, "bytes")).text});
    return plot;
}

static json_t *make_roofline_plot(const json_t *rows)
{
    const json_t *latest = get_last_row(rows);
    json_auto_t *plot = plot_new("roofline", LOG_BOTH, "", "%s, %s", get_string(latest, "unit"),
                                 get_string(latest, "precision"));
    json_auto_t *kernels = group_rows(rows, "kernel", nullptr);
    double bandwidth = NAN;
    double peak = NAN;
    EACH_ITEM (kernel, kernels) {
        sort_by_number(kernel, "volume", 1);
        const json_t *row = get_last_row(kernel);
        if (plot_count_series(plot) == MAX_ROOFLINE_POINTS)
            break;
        if (!(get_number(row, "flops") > 0))
            continue;
        bandwidth = fmax(bandwidth, get_number(row, "bandwidth"));
        peak = fmax(peak, get_number(row, "peak"));
        plot_add_series(plot, "%s %s", get_string(row, "kernel"), get_string(row, "lattice"));
        plot_point(plot, (struct plot_point){get_number(row, "flops") / get_number(row, "bytes"),
                                             .y = compute_giga_rate(row, "flops")});
    }
    plot_add_mark(plot, (struct plot_point){bandwidth, .y = peak});
    return get_array_size(plot, "marks") ? json_incref(plot) : nullptr;
}

static json_t *make_axes_plot(const json_t *rows)
{
    const json_t *row = nullptr;
    EACH_ITEM (searched, rows)
        if (get_array_size(searched, "effects"))
            row = searched;
    json_t *plot =
        plot_new("axes", LINEAR, "", "%s on %s", get_string(row, "label"), get_string(row, "model"));
    double position = 0;
    EACH_ITEM (effect, json_object_get(row, "effects")) {
        const json_t *values = json_object_get(effect, "values");
        plot_add_series(plot, "%s", get_string(effect, "axis"));
        for (size_t i = 0; i < MIN(json_array_size(values), MAX_AXIS_VALUES); i++) {
            const json_t *value = json_array_get(values, i);
            const double seconds = get_number(value, "seconds");
            char setting[256];
            snprintf(setting, sizeof setting, "%s = %s", get_string(effect, "axis"),
                     axis_text_from_json(json_object_get(value, "value")).text);
            plot_point(plot, (struct plot_point){
                                 position++, 100 * get_number(json_array_get(values, 0), "seconds") / seconds,
                                 setting, .note = format_seconds(seconds).text});
        }
        position += 0.6;
    }
    return plot;
}

static json_t *make_history_plot(const json_t *rows)
{
    json_t *plot = plot_new("history", LINEAR, "", "%s", get_string(get_last_row(rows), "label"));
    json_auto_t *units = group_rows(rows, "unit", nullptr);
    EACH_ITEM (unit, units) {
        if (json_array_size(unit) < 2 || plot_count_series(plot) == MAX_SERIES)
            continue;
        plot_add_series(plot, "%s", get_string(get_last_row(unit), "unit"));
        const json_t *previous = json_array_get(unit, 0);
        EACH_ITEM (row, unit) {
            const struct estimate time = get_time_estimate(row);
            plot_point(plot, (struct plot_point){get_number(row, "time"), 1e3 * time.median,
                                                 has_equal_member(previous, row, "variant") ? "" : "changed",
                                                 .low = 1e3 * time.low, .high = 1e3 * time.high});
            previous = row;
        }
    }
    return plot;
}

/* A section has a plot for each group of timings that are equal in its keys. */
static const struct {
    const char *heading;
    json_t *(*make_plot)(const json_t *rows);
    const char *first_key, *second_key;
    const char *introduction;
} sections[] = {
    {"Rate against lattice size", make_rate_plot, "unit", "kernel",
     "Each lattice is placed by the size of its fields, so that the caches can be marked."},
    {"Roofline", make_roofline_plot, "unit", "precision",
     "Each kernel at its largest lattice, under the highest ceilings measured beside them. A point can "
     "lie above the roof if its data fit in cache, or if it does less than its nominal arithmetic, as "
     "the fermion force does."},
    {"The effect of each axis", make_axes_plot, "model", "label",
     "The fastest variant that was timed with each value, with the axis that mattered most on top."},
    {"History", make_history_plot, "label", nullptr,
     "Each run's median with its 95% interval. A ring marks a change of variant. A plot shows at most "
     "seven machines."},
};

void add_kernel_plots(struct page *page, const json_t *timings)
{
    for (int i = 0; i < COUNT_OF(sections); i++) {
        json_auto_t *groups = group_rows(timings, sections[i].first_key, sections[i].second_key);
        page_begin_section(page, sections[i].heading, false, sections[i].introduction);
        EACH_ITEM (rows, groups)
            page_add_plot(page, sections[i].make_plot(rows));
    }
}

/* The throughput over that of the fewest ranks, counted in ranks or as a share of them. */
static void add_scaling_series(json_t *plot, const json_t *rows, bool weak)
{
    json_auto_t *counts = get_latest_rows(rows, "model");
    sort_by_number(counts, "ranks", 1);
    const json_t *base = json_array_get(counts, 0);
    const double rate_per_rank = compute_site_rate(base) / get_number(base, "ranks");
    plot_add_series(plot, "%s on %s", get_string(base, weak ? "share" : "label"),
                    get_string(base, "rank_model"));
    EACH_ITEM (row, get_number(get_last_row(counts), "ranks") > get_number(base, "ranks") ? counts : nullptr)
        plot_point(plot, (struct plot_point){get_number(row, "ranks"),
                                             .y = compute_site_rate(row) / rate_per_rank *
                                                  (weak ? 100 / get_number(row, "ranks") : 1)});
}

void add_scaling(struct page *page, json_t *timings)
{
    EACH_ITEM (row, timings)
        json_object_set_new(row, "share",
                            json_format("%s %s, %.0f sites a rank", get_string(row, "kernel"),
                                        get_string(row, "precision"),
                                        get_number(row, "volume") / get_number(row, "ranks")));
    page_begin_section(
        page, "Scaling", false,
        "Strong scaling keeps the lattice, and weak scaling the sites of each rank. The run with the fewest "
        "ranks counts as ideal.");
    for (int weak = 0; weak < 2; weak++) {
        json_auto_t *groups = group_rows(timings, "rank_model", weak ? "share" : "label");
        json_t *plot = nullptr;
        EACH_ITEM (rows, groups) {
            if (!plot || plot_count_series(plot) == MAX_SERIES) {
                page_add_plot(page, plot);
                plot =
                    plot_new(weak ? "weak" : "strong", LOG_BOTH, "", "%s scaling", weak ? "Weak" : "Strong");
            }
            add_scaling_series(plot, rows, weak);
        }
        page_add_plot(page, plot);
    }
}
