#include "core/io/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_exists(const char *path)
{
    struct stat status;
    return IS_TRUE_ON_FIRST_RANK(lstat(path, &status) == 0);
}

bool shared_open(struct staged_file *file, const char *path, struct error *error)
{
    *file = (struct staged_file){.descriptor = -1};
    if (!ON_FIRST_RANK(staged_open(file, path, error), error))
        return false;
    comm_broadcast(file->path, sizeof file->path);
    comm_broadcast(file->temporary, sizeof file->temporary);
    comm_register_temporary_file(file->temporary);
    file->is_open = true;
    return true;
}

bool shared_commit(struct staged_file *file, struct error *error)
{
    file->is_open = false;
    return ON_FIRST_RANK(staged_commit(file, error), error);
}

/* The barrier keeps other ranks from exiting, and the launcher from killing rank 0, before the deletion. */
void shared_discard(struct staged_file *file)
{
    if (!file->is_open)
        return;
    if (comm_get_rank() == 0)
        staged_discard(file);
    file->is_open = false;
    comm_barrier();
}

bool shared_write(const struct staged_file *file, int64_t offset, const void *data, size_t size,
                  struct error *error)
{
    return ON_FIRST_RANK(staged_write(file, offset, data, size, error), error);
}

/* Makes the file writable for the other ranks, even if it replaces a read-only file. Space is preallocated
 * where possible, so that a full disk fails here and not on every rank. */
static bool prepare_shared_access(struct staged_file *file, const struct slices *slices, struct stat *status,
                                  struct error *error)
{
    const int64_t bytes = lattice_volume(get_global_lattice(slices->part)) * slices->record_bytes;
    const mode_t read_write = S_IRUSR | S_IWUSR;
    return (fstat(file->descriptor, status) == 0 &&
            (fallocate(file->descriptor, 0, slices->offset, bytes) == 0 ||
             (errno != ENOSPC && errno != EDQUOT && errno != EFBIG)) &&
            staged_link(file) &&
            ((status->st_mode & read_write) == read_write ||
             fchmod(file->descriptor, status->st_mode | read_write) == 0)) ||
           FAIL(error, CODE_BAD_INPUT, "%s", strerror(errno));
}

static bool write_local_slices(const struct staged_file *file, const struct slices *slices,
                               struct error *error)
{
    const int descriptor = open(file->temporary, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    const bool opened =
        descriptor >= 0 ||
        FAIL(error, CODE_BAD_INPUT, "%s; every node must see the same directory", strerror(errno));
    const bool written =
        comm_reduce_status(opened, error) && transfer_slices(slices, descriptor, true, error);
    if (opened)
        close(descriptor);
    return written;
}

bool shared_write_slices(struct staged_file *file, const struct slices *slices, struct error *error)
{
    struct stat status = {};
    if (!ON_FIRST_RANK(prepare_shared_access(file, slices, &status, error), error) ||
        !write_local_slices(file, slices, error))
        return FAIL_WITH_PREFIX(error, "cannot write %s", file->path);
    if (comm_get_rank() == 0)
        fchmod(file->descriptor, status.st_mode);
    return true;
}

static void copy_slice(void *context, int t, unsigned char *bytes)
{
    const struct field *field = context;
    memcpy(bytes, field_at(field, t * get_slice_volume(field->lattice), 0),
           (size_t)(get_field_bytes(field) / field->lattice.extent[DIR_T]));
}

bool shared_write_field(struct staged_file *file, int64_t offset, const struct field *field,
                        struct error *error)
{
    if (!lattice_is_local(field->lattice))
        return shared_write(file, offset, field->data, (size_t)get_field_bytes(field), error);
    struct field copy = *field;
    const int site_bytes = (int)(get_field_bytes(field) / lattice_volume(field->lattice));
    return shared_write_slices(file, &(struct slices){field->lattice, site_bytes, offset, copy_slice, &copy},
                               error);
}
