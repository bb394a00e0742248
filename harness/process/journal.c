#include "harness/process/journal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool journal_open(struct journal *journal, int descriptor, struct error *error)
{
    *journal = (struct journal){descriptor, json_object()};
    const int duplicate = dup(descriptor);
    FILE *file = duplicate < 0 ? nullptr : fdopen(duplicate, "r");
    if (!file)
        return FAIL(error, CODE_BAD_INPUT, "cannot read the journal: %s", strerror(errno));
    fseek(file, 0, SEEK_SET);
    char *line = nullptr;
    size_t size = 0;
    while (getline(&line, &size, file) > 0) {
        json_auto_t *entry = json_loads(line, 0, nullptr);
        json_object_update(journal->entries, entry);
    }
    free(line);
    fclose(file);
    return true;
}

void journal_close(struct journal *journal)
{
    if (journal->entries && journal->descriptor >= 0)
        close(journal->descriptor);
    json_decref(journal->entries);
    journal->entries = nullptr;
}

json_t *journal_get(const struct journal *journal, const char *key)
{
    return json_object_get(journal->entries, key);
}

bool journal_put(struct journal *journal, const char *key, json_t *value, struct error *error)
{
    json_auto_t *entry = json_pack("{so}", key, value);
    AUTO_FREE char *text = json_dumps(entry, JSON_COMPACT);
    json_object_update(journal->entries, entry);
    /* The newline comes first, to end any unfinished line. */
    return journal->descriptor < 0 || (text && dprintf(journal->descriptor, "\n%s", text) > 0) ||
           FAIL(error, CODE_BAD_INPUT, "cannot write the journal: %s", strerror(errno));
}
