#include "core/io/npy.h"

#include "core/text.h"

#include <stdio.h>

/* Version 1.0: the magic, the remaining length, and a Python literal padded to a multiple of 64 bytes. */
enum { PREAMBLE_BYTES = 10, HEADER_BYTES = 128 };

bool npy_open(struct npy_file *file, const char *path, struct lattice lattice, const int *outer,
              int outer_count, struct error *error)
{
    char literal[HEADER_BYTES - PREAMBLE_BYTES] = "";
    char header[HEADER_BYTES + 1] = {(char)0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, sizeof literal, 0};
    append_text(literal, sizeof literal, "{'descr': '%cc16', 'fortran_order': False, 'shape': (",
                __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>');
    for (int k = 0; k < outer_count + DIRECTIONS; k++)
        append_text(literal, sizeof literal, "%d, ",
                    k < outer_count ? outer[k] : get_global_lattice(lattice).extent[DIR_T + outer_count - k]);
    append_text(literal, sizeof literal, "4, 3)}");
    snprintf(header + PREAMBLE_BYTES, sizeof header - PREAMBLE_BYTES, "%-*s\n", (int)sizeof literal - 1,
             literal);
    return shared_open(&file->staged, path, error) &&
           shared_write(&file->staged, 0, header, HEADER_BYTES, error);
}

bool npy_write(struct npy_file *file, int index, const struct field *field, struct error *error)
{
    return shared_write_field(&file->staged, HEADER_BYTES + index * get_global_field_bytes(field), field,
                              error);
}

bool npy_commit(struct npy_file *file, struct error *error)
{
    return shared_commit(&file->staged, error);
}

void npy_close(struct npy_file *file)
{
    shared_discard(&file->staged);
}
