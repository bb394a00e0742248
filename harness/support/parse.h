/* Values as users type them. A message says what is expected, and leaves naming the value to the caller. */
#ifndef HARNESS_SUPPORT_PARSE_H
#define HARNESS_SUPPORT_PARSE_H

#include "variants/space/axes.h"

enum { ITEM_SIZE = 128 };

/* An integer or a real number in [low, high]. */
bool parse_integer(const char *text, int64_t low, int64_t high, int64_t *value, struct error *error);
bool parse_count(const char *text, int low, int high, int *value, struct error *error);
bool parse_number(const char *text, double low, double high, double *value, struct error *error);

/* The index of `text` in a list of words that ends with nullptr. */
bool parse_word(const char *text, const char *const *words, int *index, struct error *error);

/* Adds to `values` the index of each word of a comma list, plus `first`. */
bool parse_word_list(const char *text, const char *const *words, int first, struct axis_values *values,
                     struct error *error);

/* Copies the text up to the next separator, without the spaces around it, and steps past. The cursor is
 * nullptr after the last item, and then this returns false. */
bool read_next_item(const char **cursor, char separator, char item[ITEM_SIZE]);

#endif
