/* A plot is a JSON object, which becomes a data file for one of the scripts in plots/. Text from runs reaches
 * gnuplot only as data, never in a command. */
#ifndef HARNESS_SUPPORT_PLOT_H
#define HARNESS_SUPPORT_PLOT_H

#include "harness/support/json.h"

#include <stdio.h>

/* The size of the colour-blind-safe palette. */
enum { MAX_SERIES = 7 };

enum plot_scale { LINEAR, LOG_X = 1, LOG_Y = 2, LOG_BOTH = LOG_X | LOG_Y };

[[gnu::format(printf, 4, 5)]] json_t *plot_new(const char *script, enum plot_scale scale, const char *unit,
                                               const char *title, ...);

/* A series that gets no point is left out. */
[[gnu::format(printf, 2, 3)]] void plot_add_series(json_t *plot, const char *name, ...);

struct plot_point {
    double x, y;
    const char *label, *note; /* may be nullptr */
    double low, high;
};

/* Adds to the last series, unless the scale cannot show the point. */
void plot_point(json_t *plot, struct plot_point point);

/* Adds a marker that belongs to no series, such as the size of a cache. */
void plot_add_mark(json_t *plot, struct plot_point mark);

int plot_count_series(const json_t *plot);

void plot_write_data(FILE *out, const json_t *plot);

/* Writes NAME.dat and draws NAME.FORMAT in `directory`. `name` must need no quoting. */
bool plot_draw(const json_t *plot, const char *directory, const char *name, const char *format,
               struct error *error);

#endif
