/* Whether links are a gauge field, and their observables. */
#ifndef CORE_FILES_SURVEY_H
#define CORE_FILES_SURVEY_H

#include "core/files/gauge_file.h"

struct invalid_links {
    int64_t count;
    int64_t first;   /* 4 site + direction, in the global lattice */
    double distance; /* of the first */
};

struct survey {
    struct invalid_links not_finite, off_group;
};

/* Sets the members of `file` that come from the links, except the check results. */
struct survey survey_links(struct gauge_file *file);

/* Fails, naming the first invalid link, if any is not finite or is far from the group. */
bool check_survey(struct survey survey, const struct gauge_file *file, struct error *error);

#endif
