/* The entry point on the CPU: a range of outer sites, on the calling thread. It adds to `partials`. */
#include "variants/device/dialect.h"

#define SOURCE_ARGUMENT(k) ((source)buffer[k])
#define TARGET_ARGUMENT(k) ((target)buffer[MAX_SOURCES + (k)])

void kernel_entry(const struct arguments *arguments, void *const *buffers, double *partials, offset first,
                  offset last)
{
    void *buffer[MAX_SOURCES + MAX_TARGETS + 1];
    FOR_EACH (k, MAX_SOURCES + MAX_TARGETS + 1)
        buffer[k] = buffers[k];
    thread self = {.arguments = *arguments, .table = buffer[MAX_SOURCES + MAX_TARGETS]};
#if BLOCKWISE
    self.workspace = (real *)partials;
#endif
    for (offset item = first; item < last; item++)
        at_site(&self, get_item_site(item, self.arguments.counters, true) REPEAT(SOURCES, SOURCE_ARGUMENT)
                           REPEAT(TARGETS, TARGET_ARGUMENT));
#if STREAMING_STORES
    __asm__ volatile("sfence" ::: "memory");
#endif
#if REDUCTIONS
    for (int slot = 0; slot < REDUCTIONS; slot++)
        for (int lane = 0; lane < LANES; lane++, partials++)
            *partials = combine(slot, *partials, LANE(self.totals[slot], lane));
#endif
    (void)partials;
}
