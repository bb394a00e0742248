/* What the host passes to each launch. */
#ifndef VARIANTS_DEVICE_ARGUMENTS_H
#define VARIANTS_DEVICE_ARGUMENTS_H

enum { MAX_SOURCES = 5, MAX_TARGETS = 3, MAX_SCALARS = 16 };

/* The scalars, in the kernel's precision, follow this struct directly. */
struct counters {
    unsigned step; /* which launch of the application this is; on a checkerboard, step % 2 is the parity */
    unsigned sweep;
    unsigned seed[2];
    /* Where the lattice is split among ranks. */
    unsigned origin[4]; /* of this rank's local lattice */
    unsigned region, items;
    /* Where bit k is set, scalar k is an index into the device scalars, which are passed as the table. */
    unsigned indirect_scalars;
    unsigned padding;
};

/* The arguments of scalar_kernel.h. An instruction is one word, and SCALAR_SET has its value in the next. */
enum { PARTIAL_ROWS, PARTIAL_COLUMNS, SUM_COUNT, SUM_DESTINATION, FIRST_INSTRUCTION_WORD };

#endif
