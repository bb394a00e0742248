/* Tells whether an existing file is an earlier output of a given kind, which a command may replace. */
#ifndef HARNESS_SUPPORT_OUTPUT_KIND_H
#define HARNESS_SUPPORT_OUTPUT_KIND_H

#include "core/error.h"

enum output_kind {
    OUTPUT_RUN,
    OUTPUT_SOLVE_SUMMARY,
    OUTPUT_EXPORT,
    OUTPUT_COMPARISON,
    OUTPUT_PAGE,
    OUTPUT_PLOT,
    OUTPUT_PLOT_DATA,
};

/* Fails if `path` is a regular file that is neither empty nor of that kind. */
bool check_output_kind(const char *path, enum output_kind kind, struct error *error);

/* Nothing in a picture says that a report drew it, so its data file must exist too. */
bool check_plot_kind(const char *picture_path, const char *data_path, struct error *error);

#endif
