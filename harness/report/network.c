/* The plots of `halo`. */
#include "harness/report/sections.h"

void add_exchanges(struct page *page, const json_t *exchanges)
{
    json_t *table = table_new("Exchange|>Latency|>GB/s from a rank");
    json_t *plot = nullptr;
    page_begin_section(page, "Network", false,
                       "In one exchange every rank sends a message both ways along the directions.");
    EACH_ITEM (exchange, exchanges) {
        if (!plot || plot_count_series(plot) == MAX_SERIES) {
            page_add_plot(page, plot);
            plot = plot_new("halo", LOG_BOTH, "", "Halo exchange");
        }
        plot_add_series(plot, "%s", get_string(exchange, "label"));
        EACH_ITEM (size, json_object_get(exchange, "sizes"))
            plot_point(
                plot, (struct plot_point){get_number(size, "bytes"), .y = get_number(size, "gb_per_second")});
        TABLE_ADD_STRINGS(table, get_string(exchange, "label"),
                          format_seconds(get_number(exchange, "latency_seconds")).text,
                          format_number(get_number(exchange, "gb_per_second")).text);
    }
    page_add_plot(page, plot);
    page_add_table(page, table);
}
