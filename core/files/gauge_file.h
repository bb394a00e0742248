/* Gauge configuration files. The format is detected from the content. Every call is collective and gives the
 * same result on all ranks; the links are local, and the observables global. */
#ifndef CORE_FILES_GAUGE_FILE_H
#define CORE_FILES_GAUGE_FILE_H

#include "core/field.h"
#include "core/files/metadata.h"
#include "core/reference/observables.h"

#define GAUGE_FORMAT_NAMES "nersc, milc, ildg, scidac, openqcd, ddalphaamg, vogt"

/* All zero reads any file that describes itself. */
struct gauge_reading {
    const struct lattice *lattice; /* for files without metadata; an error where the file contradicts it */
    bool ignore_checksum;          /* accept a wrong checksum or header plaquette */
    const char *format;            /* for files that fit two formats; an error where the file is another */
};

/* The result of comparing a header's value with the links. */
enum gauge_check { CHECK_ABSENT, CHECK_PASSED, CHECK_FAILED };

/* The algorithms accept only BOUNDARY_PERIODIC. */
enum time_boundary {
    BOUNDARY_PERIODIC,
    BOUNDARY_OPEN,         /* the time links of the last slice are zero */
    BOUNDARY_ANTIPERIODIC, /* they have determinant -1 */
    BOUNDARY_FIXED, /* the spatial links of the first slice are constants outside the group, as in MILC */
    BOUNDARY_SCHROEDINGER,      /* openQCD's: constant fields at t = 0 and t = T */
    BOUNDARY_OPEN_SCHROEDINGER, /* open at t = 0, and a constant field at t = T */
};

/* The metadata entry that names the boundary, and its value. */
#define TIME_BOUNDARY_KEY "BOUNDARY_4"
const char *get_boundary_keyword(enum time_boundary boundary);

enum { MAX_GAUGE_WARNINGS = 8 };

struct gauge_file {
    /* From the header */
    struct field links; /* as stored: not projected onto the group */
    const char *format;
    int real_bytes; /* 4 or 8 */
    int rows;       /* stored of each matrix */
    bool big_endian;
    struct metadata metadata;

    /* From the links */
    struct plaquette plaquette;
    double link_trace;
    double complex polyakov;
    double group_distance; /* the largest of any link */
    enum time_boundary boundary;
    enum gauge_check checksum_check, plaquette_check;

    /* Anomalies and overridden checks, for the caller to print. They do not include the path. */
    int warning_count;
    char warnings[MAX_GAUGE_WARNINGS][MESSAGE_SIZE];
};

/* Messages start with the path. On failure there is nothing to free. */
bool gauge_read(const char *path, const struct gauge_reading *reading, struct gauge_file *file,
                struct error *error);

/* Sets only the header members, with a global lattice and NULL links.data. It reads the links only if that is
 * needed to distinguish openQCD from DDalphaAMG. */
bool gauge_read_header(const char *path, const struct gauge_reading *reading, struct gauge_file *file,
                       struct error *error);

/* True if the file starts as a gauge file does, or is not readable. */
bool may_be_gauge_file(const char *path);

void gauge_file_free(struct gauge_file *file);

/* A hash of the links that is independent of format, byte order and stored rows. Not cryptographic. */
uint64_t compute_gauge_fingerprint(const struct field *links);

/* Projects the links onto the group, for an algorithm. Fails unless the boundary is periodic. */
bool project_periodic_links(struct gauge_file *file, struct error *error);

/* Rounds every real to float. */
void round_to_single(struct field *links);

/* All zero keeps the file's format, in double precision where the format has it. */
struct gauge_writing {
    const char *format; /* where this and the file's are both NULL, nersc */
    int real_bytes;     /* 4 or 8 */
    bool force;         /* replace an existing file */
};

/* The functions below take from `file` its links, format and metadata. The first three need no links.data.
 * Messages start with the path, where there is one. */

/* Fails where the format cannot hold the group, lattice or precision. */
bool compute_gauge_output_size(const struct gauge_writing *writing, const struct gauge_file *file,
                               int64_t *bytes, struct error *error);

/* Checks in advance what would make gauge_write fail: the format, an existing file, the directory's
 * permissions or the free space. */
bool gauge_check_output(const char *path, const struct gauge_writing *writing, const struct gauge_file *file,
                        struct error *error);

bool gauge_output_is_single(const struct gauge_writing *writing, const struct gauge_file *file);
bool gauge_output_keeps_metadata(const struct gauge_writing *writing, const struct gauge_file *file);

/* Rounds file->links in place to the output precision, so they equal the links that are read back. */
bool gauge_round_for_output(const struct gauge_writing *writing, struct gauge_file *file,
                            struct error *error);

/* Rounds the links as above and writes them; `file` then describes the output. On failure whatever was at
 * `path` is untouched. */
bool gauge_write(const char *path, const struct gauge_writing *writing, struct gauge_file *file,
                 struct error *error);

#endif
