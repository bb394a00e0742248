/* A file format parses and prints everything but the body, which core/files/storage.h transfers. */
#ifndef CORE_FILES_FORMAT_H
#define CORE_FILES_FORMAT_H

#include "core/files/gauge_file.h"
#include "core/files/storage.h"

/* A header's value for an observable of the links. */
struct expected_value {
    bool is_present;
    double value, tolerance;
};

struct header {
    const struct gauge_format *format;
    struct storage storage;
    bool has_checksum;
    struct checksum checksum;
    struct expected_value plaquette, link_trace;
    bool plaquette_is_advisory; /* a mismatch is only a warning */
};

/* A parser's inputs and outputs. It adds metadata and warnings to `file`. */
struct parser {
    const struct source *source;
    const struct gauge_reading *reading;
    struct header *header;
    struct gauge_file *file;
};

/* What a header and a trailer are printed from. Their sizes do not depend on the checksum and observables. */
struct frame {
    FILE *stream;
    const struct storage *storage;
    struct checksum checksum;
    const struct gauge_file *file;
};

struct gauge_format {
    const char *name;  /* as in --format */
    const char *title; /* as in messages */
    bool (*recognise)(const struct source *source);
    /* The header is initialised with this format's order, checksum kind and byte order. */
    bool (*parse)(struct parser parser, struct error *error);
    void (*print_header)(struct frame frame);
    void (*print_trailer)(struct frame frame); /* or NULL */
    /* Whether these write that entry. NULL if they write all entries or none. */
    bool (*keeps_entry)(const struct metadata *metadata, int index);

    const struct link_order *order;
    enum checksum_kind checksum_kind;
    bool big_endian;     /* for writing */
    int only_real_bytes; /* 0 where it has both precisions */
    bool holds_su2, holds_metadata, holds_plaquette, needs_even_extents;
};

extern const struct gauge_format nersc_format, milc_format, ildg_format, scidac_format, openqcd_format,
    ddalphaamg_format, vogt_format;

const struct gauge_format *find_gauge_format(const char *name, struct error *error);

/* Of formats that share a header, the first. */
const struct gauge_format *detect_gauge_format(const struct source *source, struct error *error);

/* The format's default storage: full SU(3) matrices at offset 0. */
struct storage get_default_storage(const struct gauge_format *format);

/* Fails if the format does not support the group, precision or extents. */
bool check_format_supports(const struct gauge_format *format, const struct storage *storage,
                           struct error *error);

/* Sets the colours, and the rows of a full matrix. */
bool set_colors(struct storage *storage, int64_t colors, struct error *error);

/* Extents stored as integers of `size` bytes, in the order of the letters in `axes`, such as "txyz". */
bool get_extents(const unsigned char *bytes, int size, const char *axes, struct storage *storage,
                 struct error *error);
void put_extents(FILE *stream, int size, const char *axes, const struct storage *storage);

/* A "KEY = value" line, with spaces for any line breaks in the value. */
void put_entry(FILE *stream, struct metadata_entry entry);
int64_t count_entry_bytes(struct metadata_entry entry);

__attribute__((format(printf, 2, 3))) void add_warning(struct gauge_file *file, const char *format, ...);

/* Sets the header members of `file`. Loaded links keep their lattice, which may be local. */
void describe_storage(struct gauge_file *file, const struct gauge_format *format,
                      const struct storage *storage);

#endif
