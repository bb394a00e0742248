/* The checksums of gauge files. Each can be computed over chunks of a body, in any order. */
#ifndef CORE_FILES_CHECKSUM_H
#define CORE_FILES_CHECKSUM_H

#include "core/common.h"

enum checksum_kind { CHECKSUM_NONE, CHECKSUM_NERSC, CHECKSUM_MILC, CHECKSUM_SCIDAC };

/* Zero for no data. NERSC's has one word. */
struct checksum {
    uint32_t word[2];
};

/* `count` records from the body's record `first`, as the file stores them. */
struct chunk {
    unsigned char *bytes;
    int64_t first, count;
    int record_bytes;
    bool swapped; /* its byte order is not the host's */
};

struct checksum checksum_compute(enum checksum_kind kind, struct chunk chunk);
struct checksum checksum_join(enum checksum_kind kind, struct checksum a, struct checksum b);

/* The sum mod 2^64 of the words of all ranks or, if `is_xor`, their exclusive or. */
uint64_t reduce_word(uint64_t local, bool is_xor);

/* Joins the checksums of all ranks. */
struct checksum checksum_reduce(enum checksum_kind kind, struct checksum local);

#endif
