/* The Schwarz alternating procedure's division of a lattice into blocks of two colours. */
#ifndef CORE_GEOMETRY_SCHWARZ_H
#define CORE_GEOMETRY_SCHWARZ_H

#include "core/geometry/lattice.h"

enum { DEFAULT_SAP_CYCLES = 5, DEFAULT_SAP_STEPS = 4, MAX_SAP_CYCLES = 15, MAX_SAP_STEPS = 32 };

/* With this limit a block's extents fit in the value of an axis. */
enum { MAX_BLOCK_EXTENT = 254 };

struct schwarz {
    struct lattice block;
    int cycles; /* each visits both colours */
    int steps;  /* of the minimal residual method, on the even sites of a block */
};

/* Extents are even, for the block solver's checkerboard. Each direction holds an even number of blocks, or
 * one that wraps round. */
bool is_tiled_by_block(struct lattice lattice, struct lattice block);

/* The same check, with a message that lists the valid extents. */
bool block_check(struct lattice lattice, struct lattice block, struct error *error);

/* The shape nearest to 4^4 that tiles an even lattice. */
struct lattice get_default_block(struct lattice lattice);

int encode_block(struct lattice block);
struct lattice decode_block(int value);
bool block_parse(const char *text, struct lattice *block, struct error *error);

/* The global or local lattice whose sites are the blocks. */
struct lattice get_block_grid(struct lattice lattice, struct lattice block);

#endif
