/* Collective file operations, which succeed on all ranks or on none. Only rank 0 looks up and changes names,
 * so that all ranks act on the same result. */
#ifndef CORE_IO_SHARED_FILE_H
#define CORE_IO_SHARED_FILE_H

#include "core/field.h"
#include "core/io/filesystem.h"
#include "core/io/parallel_io.h"

/* Rank 0 alone evaluates the call or the condition. */
#define ON_FIRST_RANK(call, error) comm_reduce_status(comm_get_rank() != 0 || (call), error)
#define IS_TRUE_ON_FIRST_RANK(condition) comm_is_any(comm_get_rank() == 0 && (condition))

/* True for a dangling symbolic link too. */
bool path_exists(const char *path);

/* A staged file whose descriptor only rank 0 has. */
bool shared_open(struct staged_file *file, const char *path, struct error *error);
bool shared_commit(struct staged_file *file, struct error *error);
void shared_discard(struct staged_file *file);

/* Rank 0's data. */
bool shared_write(const struct staged_file *file, int64_t offset, const void *data, size_t size,
                  struct error *error);

bool shared_write_slices(struct staged_file *file, const struct slices *slices, struct error *error);

/* Writes the global field, in natural order. */
bool shared_write_field(struct staged_file *file, int64_t offset, const struct field *field,
                        struct error *error);

static inline int64_t get_global_field_bytes(const struct field *field)
{
    return get_field_bytes(field) / lattice_volume(field->lattice) *
           lattice_volume(get_global_lattice(field->lattice));
}

#endif
