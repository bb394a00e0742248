/* libFuzzer's target for the run reader and all consumers of its result. */
#include "tests/support/readers.h"

#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    unsigned short random[3] = {0, (unsigned short)seed, (unsigned short)(seed >> 16)};
    json_t *document = seed % 4 ? json_loadb((const char *)data, size, 0, nullptr) : nullptr;
    if (!document)
        return LLVMFuzzerMutate(data, size, capacity);
    mutate_json(document, random);
    size = json_dumpb(document, (char *)data, capacity, JSON_COMPACT);
    json_decref(document);
    return MIN(size, capacity);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bool accepted = false;
    const char *fault = exercise_readers((const char *)data, size, &accepted);
    if (fault) {
        fprintf(stderr, "%s\n", fault);
        abort();
    }
    return 0;
}
