/* Transfers a distributed lattice to or from a file, one time slice at a time. */
#ifndef CORE_IO_PARALLEL_IO_H
#define CORE_IO_PARALLEL_IO_H

#include "core/geometry/lattice.h"

/* The file holds a four-dimensional array of records in natural order. */
struct slices {
    struct lattice part; /* this rank's subarray; its first axis varies fastest in the file */
    int record_bytes;
    int64_t offset;
    /* Encodes or decodes `bytes`, the local records of time slice t. */
    void (*convert)(void *context, int t, unsigned char *bytes);
    void *context;
};

/* Every rank has the file open, and all succeed or none. A message gives only the cause. */
bool transfer_slices(const struct slices *slices, int descriptor, bool writing, struct error *error);

#endif
