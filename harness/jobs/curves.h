/* How a job describes its plots to `report`. */
#ifndef HARNESS_JOBS_CURVES_H
#define HARNESS_JOBS_CURVES_H

#include "harness/support/plot.h"

struct plot_section {
    const char *name; /* of its files: NAME_1.svg and so on */
    const char *heading, *introduction, *title;
    enum plot_scale scale;
    const char *x_label, *y_label; /* for plots/curve.gp */
    const char *script;            /* nullptr for that one */
    bool has_one_curve_per_plot;
    /* Calls plot_add_series, then plot_point. */
    void (*add_curve)(json_t *plot, const json_t *row);
};

/* Appends {heading, introduction, plots} to `sections`, with a curve for each of `rows`. */
void add_plot_section(json_t *sections, const struct plot_section *section, const json_t *rows);

/* Steps through a history of `count` entries, skipping some if it is too long to plot. The last is kept. */
size_t get_next_history_index(size_t index, size_t count);

/* A suffix for the name of a curve. */
const char *get_convergence_note(const json_t *result);

#endif
