/* The sections of a report. Each adds nothing unless the report data has rows for it. */
#ifndef HARNESS_REPORT_SECTIONS_H
#define HARNESS_REPORT_SECTIONS_H

#include "harness/report/page.h"
#include "harness/report/report_data.h"

/* Returns the page's items. `findings` receives `rankings` and `spreads`, for --json. */
json_t *report_compose(json_t *report_data, json_t *findings);

void add_rankings(struct page *page, const json_t *scores, json_t *findings);
void add_side_by_side(struct page *page, json_t *timings);

void add_spreads(struct page *page, const json_t *scores, const json_t *timings, json_t *findings);
void add_sharing(struct page *page, const json_t *timings);

void add_kernel_plots(struct page *page, const json_t *timings);
void add_scaling(struct page *page, json_t *timings);

void add_exchanges(struct page *page, const json_t *exchanges);

/* Millions of sites a second. */
static inline double compute_site_rate(const json_t *timing)
{
    return 1e-6 * get_number(timing, "volume") / get_number(timing, "seconds");
}

/* Billions a second, of the "bytes" or "flops". */
static inline double compute_giga_rate(const json_t *timing, const char *key)
{
    return 1e-9 * get_number(timing, key) / get_number(timing, "seconds");
}

#endif
