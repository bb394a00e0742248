/* Large allocations, and checks of the available memory. */
#ifndef CORE_MEMORY_H
#define CORE_MEMORY_H

#include "core/error.h"

enum { HUGE_PAGE = 2 << 20 };

/* Fails if `bytes`, summed over a node's ranks, exceeds the available memory, so that a job is rejected
 * before it is killed. Collective. */
bool memory_require(int64_t bytes, struct error *error);

/* Untouched memory, on huge pages where the system offers them. Release it with free(). */
void *memory_allocate(int64_t bytes, struct error *error);

#endif
