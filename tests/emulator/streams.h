/* Work on a stream runs only when a call waits for it. */
#ifndef TESTS_EMULATOR_STREAMS_H
#define TESTS_EMULATOR_STREAMS_H

#include "tests/emulator/contract.h"

/* The queue keeps a copy of `data` for `execute`, whose error becomes the context's. */
void enqueue_operation(struct object *stream, CUresult (*execute)(void *data), const void *data,
                       size_t bytes);

/* The same for an operation that is counted and timed as one launch. */
void enqueue_launch(struct object *stream, CUresult (*execute)(void *data), const void *data, size_t bytes);

/* Counts a wait, and runs the queue of `stream`. Null stands for the null stream, and so for every blocking
 * one. */
CUresult wait_for_stream(struct object *stream);

#endif
