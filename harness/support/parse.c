#include "harness/support/parse.h"

#include "core/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool parse_integer(const char *text, int64_t low, int64_t high, int64_t *value, struct error *error)
{
    char *end = nullptr;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return (end != text && !*end && !errno && *value >= low && *value <= high) ||
           FAIL(error, CODE_BAD_INPUT, "the setting takes a whole number from %" PRId64 " to %" PRId64, low,
                high);
}

bool parse_count(const char *text, int low, int high, int *value, struct error *error)
{
    int64_t wide = 0;
    if (!parse_integer(text, low, high, &wide, error))
        return false;
    *value = (int)wide;
    return true;
}

bool parse_number(const char *text, double low, double high, double *value, struct error *error)
{
    char *end = nullptr;
    *value = strtod(text, &end);
    return (end != text && !*end && *value >= low && *value <= high) ||
           FAIL(error, CODE_BAD_INPUT, "the setting takes a number from %g to %g%s", low, high,
                *end ? ", in plain characters with a decimal point, as in -0.25 or 1e-3" : "");
}

bool parse_word(const char *text, const char *const *words, int *index, struct error *error)
{
    char known[256] = "";
    for (*index = 0; words[*index]; ++*index) {
        if (is_same_name(text, words[*index]))
            return true;
        append_text(known, sizeof known, "%s%s", *index ? ", " : "", words[*index]);
    }
    return FAIL(error, CODE_BAD_INPUT, "the value is unknown: it is one of %s", known);
}

bool parse_word_list(const char *text, const char *const *words, int first, struct axis_values *values,
                     struct error *error)
{
    char item[ITEM_SIZE] = "";
    for (int index = 0; read_next_item(&text, ',', item); values_add(values, first + index))
        if (!parse_word(item, words, &index, error))
            return false;
    return true;
}

bool read_next_item(const char **cursor, char separator, char item[ITEM_SIZE])
{
    if (!*cursor)
        return false;
    const char *start = *cursor + strspn(*cursor, " \t");
    const char *end = strchrnul(start, separator);
    *cursor = *end ? end + 1 : nullptr;
    while (end > start && strchr(" \t\r", end[-1]))
        end--;
    snprintf(item, ITEM_SIZE, "%.*s", (int)MIN(end - start, ITEM_SIZE), start);
    return true;
}
