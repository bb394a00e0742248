/* Between the caller's arrays and host fields. */
#ifndef HARNESS_API_ARRAY_H
#define HARNESS_API_ARRAY_H

#include "core/field.h"
#include "harness/api/quarkmark.h"

/* A caller's array that has been checked against a field's shape, so that copying cannot fail. */
struct view {
    struct qm_array array; /* with both strides filled in */
    int reals;             /* of an element */
    int time;              /* the array's direction that the field has as t, and the reverse */
};

/* Checks the lattice, and gives its gauge field with no data yet. */
bool make_links_field(const struct qm_lattice *lattice, struct field *links, struct error *error);

/* Messages start with `name`. */
bool view_make(struct view *view, const char *name, const struct qm_array *array, const struct field *shape,
               struct error *error);
/* The same for elements of `reals` numbers, whatever the field's own. Such a view is not for copying. */
bool view_make_with_reals(struct view *view, const char *name, const struct qm_array *array,
                          const struct field *shape, int reals, struct error *error);

/* Allocates the field's data and fills it. */
bool view_load(const struct view *view, struct field *field, struct error *error);

void view_fetch(const struct view *view, const struct field *field);
void view_store(const struct view *view, const struct field *field);

#endif
