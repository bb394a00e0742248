/* Spinor fields in a NumPy .npy file: complex doubles, indexed [outer...][t][z][y][x][spin][colour]. */
#ifndef CORE_IO_NPY_H
#define CORE_IO_NPY_H

#include "core/io/shared_file.h"

struct npy_file {
    struct staged_file staged;
};

/* `outer` has the extents of at most two leading axes. */
bool npy_open(struct npy_file *file, const char *path, struct lattice lattice, const int *outer,
              int outer_count, struct error *error);

/* `index` counts over the leading axes. */
bool npy_write(struct npy_file *file, int index, const struct field *field, struct error *error);
bool npy_commit(struct npy_file *file, struct error *error);

/* Discards a file that was not committed. */
void npy_close(struct npy_file *file);

#endif
