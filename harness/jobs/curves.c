#include "harness/jobs/curves.h"

constexpr size_t MAX_CURVE_POINTS = 2000;

void add_plot_section(json_t *sections, const struct plot_section *section, const json_t *rows)
{
    json_t *plots = json_array();
    json_t *plot = nullptr;
    EACH_ITEM (row, rows) {
        if (!plot || section->has_one_curve_per_plot || plot_count_series(plot) == MAX_SERIES) {
            plot = plot_new(section->script ? section->script : "curve", section->scale, "", "%s",
                            section->title);
            SET_MEMBERS(plot, "{ss ss* ss*}", "name", section->name, "x_label", section->x_label, "y_label",
                        section->y_label);
            json_array_append_new(plots, plot);
        }
        section->add_curve(plot, row);
    }
    json_array_append_new(sections, json_pack("{ss ss* so}", "heading", section->heading, "introduction",
                                              section->introduction, "plots", plots));
}

size_t get_next_history_index(size_t index, size_t count)
{
    return index + 1 == count ? count : MIN(index + 1 + count / MAX_CURVE_POINTS, count - 1);
}

const char *get_convergence_note(const json_t *result)
{
    return get_boolean(result, "converged") ? "" : " (not converged)";
}
