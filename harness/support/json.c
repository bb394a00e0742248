#include "harness/support/json.h"

#include "core/io/filesystem.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *make_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *make_json_string(const char *text)
{
    json_t *string = json_string(text);
    AUTO_FREE char *copy = string ? nullptr : strdup(text);
    if (!copy)
        return string;
    for (char *c = copy; *c; c++)
        if (*c & 0x80)
            *c = '?';
    return json_string(copy);
}

json_t *json_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *string = json_vformat(format, arguments);
    va_end(arguments);
    return string;
}

json_t *json_vformat(const char *format, va_list arguments)
{
    char text[MESSAGE_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    return make_json_string(text);
}

json_t *make_json_lattice(struct lattice lattice)
{
    return json_pack("[iiii]", lattice.extent[DIR_X], lattice.extent[DIR_Y], lattice.extent[DIR_Z],
                     lattice.extent[DIR_T]);
}

json_t *make_json_timestamp()
{
    const time_t seconds = time(nullptr);
    struct tm calendar_time;
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &calendar_time));
    return json_string(text);
}

double get_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *get_string(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool has_string(const json_t *object, const char *key, const char *text)
{
    return strcmp(get_string(object, key), text) == 0;
}

bool has_equal_member(const json_t *a, const json_t *b, const char *key)
{
    const json_t *first = json_object_get(a, key);
    const json_t *second = json_object_get(b, key);
    return first == second || json_equal(first, second) || get_number(a, key) == get_number(b, key);
}

bool get_boolean(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

size_t get_array_size(const json_t *object, const char *key)
{
    return json_array_size(json_object_get(object, key));
}

bool get_lattice(const json_t *object, const char *key, struct lattice *lattice)
{
    const json_t *array = json_object_get(object, key);
    int64_t extent[DIRECTIONS];
    for (size_t mu = 0; mu < DIRECTIONS; mu++)
        extent[mu] = json_integer_value(json_array_get(array, mu));
    return json_array_size(array) == DIRECTIONS && lattice_set_extents(extent, lattice, &(struct error){});
}

struct lattice_name get_lattice_name(const json_t *object, const char *key)
{
    struct lattice lattice;
    return get_lattice(object, key, &lattice) ? lattice_name(lattice) : (struct lattice_name){""};
}

/* A parsed object takes about 250 bytes, however short its text. Braces in strings are counted too. */
static bool check_object_count(const char *text, size_t size, struct error *error)
{
    enum { MAX_OBJECTS = 4'000'000 };
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == '{' || text[i] == '[';
    return count <= MAX_OBJECTS ||
           FAIL(error, CODE_BAD_INPUT, "the document is over the limit of %d objects and arrays",
                MAX_OBJECTS);
}

json_t *json_parse(const char *text, size_t size, struct error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const size_t mark_size = strlen(byte_order_mark);
    const size_t skipped = size >= mark_size && memcmp(text, byte_order_mark, mark_size) == 0 ? mark_size : 0;
    if (!check_object_count(text, size, error))
        return nullptr;
    json_error_t syntax;
    errno = 0;
    json_t *document = json_loadb(text + skipped, size - skipped, JSON_REJECT_DUPLICATES, &syntax);
    if (document)
        return document;
    const bool opened = size > skipped && strchr("{[", text[skipped]);
    /* Jansson reports some failed allocations as syntax errors. */
    if (errno == ENOMEM)
        (void)OUT_OF_MEMORY(error);
    else if (size == 0)
        set_error(error, CODE_BAD_INPUT, "the file is not JSON: it is empty");
    else
        set_error(error, CODE_BAD_INPUT, "the file is not UTF-8 JSON%s: line %d: %s",
                  opened && (size_t)syntax.position == size - skipped ? ", or is cut short" : "", syntax.line,
                  syntax.text);
    return nullptr;
}

json_t *json_read(const char *path, struct error *error)
{
    size_t size = 0;
    AUTO_FREE char *text = read_file(path, &size, error);
    return text ? json_parse(text, size, error) : nullptr;
}

json_t *get_or_add_array(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

struct sort_entry {
    double rank;
    size_t index;
    json_t *item;
};

static int compare_sort_entries(const void *a, const void *b)
{
    const struct sort_entry *first = a;
    const struct sort_entry *second = b;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    return first->index < second->index ? -1 : 1;
}

void sort_by_number(json_t *array, const char *key, int sign)
{
    const size_t count = json_array_size(array);
    AUTO_FREE struct sort_entry *items = calloc(count + 1, sizeof *items);
    if (!items)
        return;
    for (size_t i = 0; i < count; i++) {
        json_t *item = json_incref(json_array_get(array, i));
        items[i] = (struct sort_entry){fmin(sign * get_number(item, key), INFINITY), i, item};
    }
    qsort(items, count, sizeof *items, compare_sort_entries);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(array, i, items[i].item);
}

json_t *group_rows(const json_t *rows, const char *first, const char *second)
{
    json_auto_t *by_key = json_object();
    json_t *groups = json_array();
    EACH_ITEM (row, rows) {
        char key[2 * MESSAGE_SIZE];
        snprintf(key, sizeof key, "%.1000s\n%.1000s", get_string(row, first),
                 second ? get_string(row, second) : "");
        if (!json_object_get(by_key, key)) {
            json_array_append_new(groups, json_array());
            json_object_set_nocheck(by_key, key, get_last_row(groups));
        }
        json_array_append(json_object_get(by_key, key), row);
    }
    return groups;
}

json_t *get_last_row(const json_t *rows)
{
    return json_array_get(rows, json_array_size(rows) - 1);
}

json_t *json_broadcast(json_t *value)
{
    if (comm_get_size() == 1)
        return value;
    const bool is_root = comm_get_rank() == 0;
    AUTO_FREE char *text = is_root && value ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : nullptr;
    int64_t size = text ? (int64_t)strlen(text) : 0;
    comm_broadcast(&size, sizeof size);
    if (!is_root && size)
        text = malloc((size_t)size);
    if (!text && (is_root ? value != nullptr : size > 0))
        comm_abort(&(struct error){CODE_UNAVAILABLE, "out of memory"});
    comm_broadcast(text, size);
    if (!is_root) {
        json_decref(value);
        value = text ? json_loadb(text, (size_t)size, JSON_DECODE_ANY, nullptr) : nullptr;
    }
    return value;
}

bool json_save(const json_t *document, const char *path, struct error *error)
{
    AUTO_FREE char *text = json_dumps(document, JSON_STYLE);
    if (!text)
        return OUT_OF_MEMORY(error);
    const size_t length = strlen(text);
    text[length] = '\n';
    return replace_file(path, text, length + 1, error);
}

json_t *get_or_add_object(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *processors_to_json(hwloc_const_cpuset_t set)
{
    char list[1024];
    hwloc_bitmap_list_snprintf(list, sizeof list, set);
    return json_string(list);
}
