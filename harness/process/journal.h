/* A command's completed steps, one line of JSON each, so that another process can resume. */
#ifndef HARNESS_PROCESS_JOURNAL_H
#define HARNESS_PROCESS_JOURNAL_H

#include "harness/support/json.h"

struct journal {
    int descriptor; /* -1 for a copy in memory, of one that another rank writes */
    json_t *entries;
};

/* Takes ownership of `descriptor`, which must be open for appending, and reads its complete lines. */
bool journal_open(struct journal *journal, int descriptor, struct error *error);
void journal_close(struct journal *journal);

/* Borrowed; NULL if there is none. */
json_t *journal_get(const struct journal *journal, const char *key);

/* Takes the reference to `value`. */
bool journal_put(struct journal *journal, const char *key, json_t *value, struct error *error);

#endif
