#include "harness/support/table.h"

#include "harness/support/parse.h"

#include <string.h>

enum { MAX_COLUMNS = 16 };

json_t *table_new(const char *columns)
{
    json_t *table = json_object();
    char name[ITEM_SIZE];
    while (read_next_item(&columns, '|', name)) {
        json_array_append_new(get_or_add_array(table, "figures"), json_boolean(*name == '>'));
        table_add_cell(table, "%s", name + (*name == '>'));
    }
    return table;
}

void table_add_cell(json_t *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(get_or_add_array(table, "cells"), json_vformat(format, arguments));
    va_end(arguments);
}

void table_add_strings(json_t *table, const char *const *strings)
{
    for (; *strings; strings++)
        table_add_cell(table, "%s", *strings);
}

bool table_has_rows(const json_t *table)
{
    return get_array_size(table, "cells") > get_array_size(table, "figures");
}

static int count_characters(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

struct cell {
    const char *text;
    int padding;
    bool is_numeric, is_heading, is_first, is_last;
};

static void write_text_cell(FILE *out, struct cell cell)
{
    fprintf(out, "%*s", cell.is_last && !*cell.text ? 0 : 2 + (cell.is_numeric ? cell.padding : 0), "");
    write_escaped(out, MARKUP_TEXT, cell.text);
    fprintf(out, "%*s%s", cell.is_numeric || cell.is_last ? 0 : cell.padding, "", cell.is_last ? "\n" : "");
}

static void write_markdown_cell(FILE *out, struct cell cell, const json_t *numeric_columns)
{
    fputs("| ", out);
    write_escaped(out, MARKUP_MARKDOWN, cell.text);
    fputs(cell.is_last ? " |\n" : " ", out);
    if (!cell.is_heading || !cell.is_last)
        return;
    EACH_ITEM (is_numeric, numeric_columns)
        fputs(json_is_true(is_numeric) ? "|--:" : "|---", out);
    fputs("|\n", out);
}

static void write_html_cell(FILE *out, struct cell cell)
{
    const char *tag = cell.is_heading ? "th" : "td";
    fprintf(out, "%s<%s%s>", cell.is_first ? "<tr>" : "", tag, cell.is_numeric ? " class=\"figure\"" : "");
    write_escaped(out, MARKUP_XML, cell.text);
    fprintf(out, "</%s>%s", tag, cell.is_last ? "</tr>\n" : "");
}

void table_write(FILE *out, enum markup markup, const json_t *table)
{
    const json_t *numeric_columns = json_object_get(table, "figures");
    const json_t *cells = json_object_get(table, "cells");
    const size_t columns = json_array_size(numeric_columns);
    if (columns == 0 || columns > MAX_COLUMNS || !table_has_rows(table))
        return;
    int width[MAX_COLUMNS] = {};
    for (size_t i = 0; i < json_array_size(cells); i++)
        width[i % columns] =
            MAX(width[i % columns], count_characters(json_string_value(json_array_get(cells, i))));
    fputs(markup == MARKUP_XML ? "<div class=\"table\"><table>\n" : "", out);
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const size_t column = i % columns;
        const char *text = json_string_value(json_array_get(cells, i));
        const struct cell cell = {text,
                                  width[column] - count_characters(text),
                                  json_is_true(json_array_get(numeric_columns, column)),
                                  i < columns,
                                  column == 0,
                                  column + 1 == columns};
        if (markup == MARKUP_XML)
            write_html_cell(out, cell);
        else if (markup == MARKUP_MARKDOWN)
            write_markdown_cell(out, cell, numeric_columns);
        else
            write_text_cell(out, cell);
    }
    fputs(markup == MARKUP_XML ? "</table></div>\n" : "", out);
}

static struct number_text format_with_unit(double value, const char *const *units)
{
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    struct number_text text = {"-"};
    if (!isnan(value))
        snprintf(text.text, sizeof text.text, "%.*f %s", value < 9.995 ? 2 : value < 99.95, value, *units);
    return text;
}

struct number_text format_seconds(double seconds)
{
    return format_with_unit(seconds * 1e9, (const char *[]){"ns", "us", "ms", "s", nullptr});
}

struct number_text format_bytes(double bytes)
{
    return format_with_unit(bytes / 1e3, (const char *[]){"kB", "MB", "GB", "TB", nullptr});
}

struct number_text format_joules(double joules)
{
    return format_with_unit(joules * 1e6, (const char *[]){"uJ", "mJ", "J", "kJ", nullptr});
}

struct number_text format_number(double value)
{
    struct number_text text = {"-"};
    if (!isnan(value))
        snprintf(text.text, sizeof text.text, value >= 99.95 && value < 1e7 ? "%.0f" : "%#.3g", value);
    return text;
}

struct number_text format_error(double error)
{
    struct number_text text = {"-"};
    if (!isnan(error))
        snprintf(text.text, sizeof text.text, "%.1e", error);
    return text;
}

struct number_text format_change(double ratio)
{
    struct number_text text = {"-"};
    if (isfinite(ratio))
        snprintf(text.text, sizeof text.text, "%+.1f%%", 100 * (ratio - 1));
    return text;
}
