/* Shared by the fuzzer and the seeded mutation test. */
#ifndef TESTS_SUPPORT_READERS_H
#define TESTS_SUPPORT_READERS_H

#include "harness/support/json.h"

/* Removes, repeats or replaces one value, anywhere in the document. Most changes to bytes would only break
 * the syntax. */
void mutate_json(json_t *document, unsigned short random[3]);

/* Passes `text` to every reader of untrusted runs. Returns nullptr, or a description of the failure. Sets
 * `accepted` if the text was parsed as a run. */
const char *exercise_readers(const char *text, size_t size, bool *accepted);

#endif
