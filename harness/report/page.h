/* A report's page: a list of headings, paragraphs, tables and plots. */
#ifndef HARNESS_REPORT_PAGE_H
#define HARNESS_REPORT_PAGE_H

#include "harness/support/plot.h"
#include "harness/support/table.h"

struct page {
    json_t *items;
    json_t *pending;               /* a heading, which appears once something follows it */
    bool is_in_summary;            /* the section is shown on the terminal too */
    int plot_count, omitted_count; /* of this section */
};

/* `introduction` may be empty. */
void page_begin_section(struct page *page, const char *heading, bool is_in_summary, const char *introduction);
[[gnu::format(printf, 2, 3)]] void page_add_text(struct page *page, const char *format, ...);

/* Each takes the reference, and leaves out what is empty. */
void page_add_table(struct page *page, json_t *table);
void page_add_plot(struct page *page, json_t *plot);

/* Returns the items. */
json_t *page_finish(struct page *page);

/* Gives each plot its `svg`. If `directory` is not nullptr, it also receives each plot in that format, with
 * its data. A plot that fails is left without. */
bool page_draw(json_t *items, const char *directory, const char *format, struct error *error);

void page_write_html(FILE *out, const json_t *items);
void page_write_summary(FILE *out, const json_t *items);

#endif
