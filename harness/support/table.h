/* Tables of text, written once and shown on a terminal, in Markdown or in HTML. A table is a JSON object. */
#ifndef HARNESS_SUPPORT_TABLE_H
#define HARNESS_SUPPORT_TABLE_H

#include "harness/support/escape.h"
#include "harness/support/json.h"

/* `columns` are separated by |, and one that begins with > is numeric, and right-aligned. */
json_t *table_new(const char *columns);

/* The next cell. A full row starts another. */
[[gnu::format(printf, 2, 3)]] void table_add_cell(json_t *table, const char *format, ...);

/* Adds a cell for each string. */
#define TABLE_ADD_STRINGS(table, ...) table_add_strings(table, (const char *[]){__VA_ARGS__, nullptr})
void table_add_strings(json_t *table, const char *const *strings);

bool table_has_rows(const json_t *table);

/* Writes nothing for a table with no rows. */
void table_write(FILE *out, enum markup markup, const json_t *table);

struct number_text {
    char text[32];
};

/* With a unit that keeps three digits, as in "1.25 ms" and "12.6 MB". Each is "-" for a NaN. */
struct number_text format_seconds(double seconds);
struct number_text format_bytes(double bytes);
struct number_text format_joules(double joules);
struct number_text format_number(double value);
struct number_text format_error(double error);

/* A ratio as a change, as in "+4.2%". */
struct number_text format_change(double ratio);

#endif
