/* The project's conventions for JSON, over Jansson. */
#ifndef HARNESS_SUPPORT_JSON_H
#define HARNESS_SUPPORT_JSON_H

#include "core/geometry/lattice.h"

#include <hwloc.h>
#include <jansson.h>

/* Of runs and of best records. */
enum { SCHEMA = 1 };

#define JSON_STYLE (JSON_INDENT(1) | JSON_REAL_PRECISION(16))

/* null where the number is not finite. */
json_t *make_json_number(double value);

/* Bytes that are not UTF-8, as a file name may hold, become '?'. */
json_t *make_json_string(const char *text);

/* Likewise, and cut off at the length of a message. */
[[gnu::format(printf, 1, 2)]] json_t *json_format(const char *format, ...);
[[gnu::format(printf, 1, 0)]] json_t *json_vformat(const char *format, va_list arguments);

json_t *make_json_lattice(struct lattice lattice);
json_t *make_json_timestamp();
json_t *processors_to_json(hwloc_const_cpuset_t set);

/* A member's value: NaN, "", false or 0 where it is missing or of another type. */
double get_number(const json_t *object, const char *key);
const char *get_string(const json_t *object, const char *key);
struct lattice_name get_lattice_name(const json_t *object, const char *key);
bool get_boolean(const json_t *object, const char *key);
size_t get_array_size(const json_t *object, const char *key);
bool get_lattice(const json_t *object, const char *key, struct lattice *lattice);

bool has_string(const json_t *object, const char *key, const char *text);

/* Whether two objects agree on a member, or both lack it. */
bool has_equal_member(const json_t *a, const json_t *b, const char *key);

/* The member `key`, which is first set to an empty container if it is missing. Borrowed. */
json_t *get_or_add_array(json_t *object, const char *key);
json_t *get_or_add_object(json_t *object, const char *key);

/* Sets the members that the arguments of json_pack describe. */
#define SET_MEMBERS(object, ...) json_object_update_new(object, json_pack(__VA_ARGS__))

/* Sorts objects by a member, ascending for a `sign` of 1 and descending for -1. The sort is stable, and
 * objects that lack the member come last. */
void sort_by_number(json_t *array, const char *key, int sign);

/* Returns arrays of the rows with equal string members `first` and `second`, which may be nullptr. */
json_t *group_rows(const json_t *rows, const char *first, const char *second);
json_t *get_last_row(const json_t *rows);

/* EACH_ITEM (item, array) and EACH_ITEM (key, value, object) declare their variables and loop over the
 * container, which may be nullptr. */
#define EACH_ITEM(...) SELECT_JSON_LOOP(__VA_ARGS__, JSON_OBJECT_LOOP, JSON_ARRAY_LOOP, )(__VA_ARGS__)
#define SELECT_JSON_LOOP(first, second, third, loop, ...) loop
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared names. */
#define JSON_ARRAY_LOOP(item, array)                                                                         \
    for (struct json_cursor item##_cursor = {(array)}; item##_cursor.container;                              \
         item##_cursor.container = nullptr)                                                                  \
        for (json_t * item; (item = json_array_get(item##_cursor.container, item##_cursor.index));           \
             item##_cursor.index++)
#define JSON_OBJECT_LOOP(name, value, object)                                                                \
    for (struct json_cursor name##_cursor = {(object)}; name##_cursor.container;                             \
         name##_cursor.container = nullptr)                                                                  \
        for (const char *name; name##_cursor.container; name##_cursor.container = nullptr)                   \
            for (json_t * value; name##_cursor.container; name##_cursor.container = nullptr)                 \
                json_object_foreach ((json_t *)name##_cursor.container, name, value)
/* NOLINTEND(bugprone-macro-parentheses) */

struct json_cursor {
    const json_t *container;
    size_t index;
};

/* Text that a user may have edited, so it may begin with a byte order mark. */
json_t *json_parse(const char *text, size_t size, struct error *error);
json_t *json_read(const char *path, struct error *error);

/* Every rank receives rank 0's, which may be nullptr. It takes the reference and returns one. */
json_t *json_broadcast(json_t *value);

/* Replaces the file atomically. Not collective. */
bool json_save(const json_t *document, const char *path, struct error *error);

#endif
