/* Reads a gauge file: detects the format, parses the header, loads the links and checks them against it. */
#include "core/files/format.h"
#include "core/files/measure.h"
#include "core/files/schroedinger.h"
#include "core/files/survey.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* With a failed checksum, at most one link in this many may be outside the group. */
enum { LINKS_PER_CORRUPT_LINK = 100 };

#define AMBIGUOUS_TITLE "openQCD or DDalphaAMG"
#define FORMAT_OPTIONS "--input-format openqcd or --input-format ddalphaamg"

struct reader {
    struct source source;
    const struct gauge_reading *reading;
    struct gauge_file *file;
    struct header header;
    bool has_alternate_header; /* the header fits two formats, and only the links distinguish them */
    struct header alternate_header;
    /* Of the body last loaded */
    struct checksum checksum;
    struct survey survey;
};

static const char *get_format_title(const struct reader *reader)
{
    return reader->has_alternate_header ? AMBIGUOUS_TITLE : reader->header.format->title;
}

static bool parse_as(struct reader *reader, const struct gauge_format *format, struct header *header,
                     struct error *error)
{
    *header = (struct header){.format = format, .storage = get_default_storage(format)};
    return format->parse((struct parser){&reader->source, reader->reading, header, reader->file}, error) ||
           FAIL_WITH_PREFIX(error, "%s header", get_format_title(reader));
}

/* Editors and tapes append a few bytes. An excess of a whole slice means that the header is wrong. */
static bool check_size(const struct reader *reader, struct error *error)
{
    const struct storage *storage = &reader->header.storage;
    const int64_t expected_bytes = get_body_bytes(storage);
    const int64_t actual_bytes = reader->source.size - storage->offset;
    int longest = 1;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        longest = MAX(longest, storage->lattice.extent[mu]);
    /* In a LIME file more records follow, and the size of the links' record is already checked. */
    const bool too_long = storage->checksum_kind != CHECKSUM_SCIDAC &&
                          actual_bytes - expected_bytes >= expected_bytes / longest;
    if (actual_bytes >= expected_bytes && !too_long)
        return true;
    return FAIL(error, CODE_BAD_INPUT,
                "%s header promises %s (%" PRId64 " bytes of links), but the file %s %" PRId64 "; %s",
                get_format_title(reader), lattice_name(storage->lattice).text, expected_bytes,
                too_long ? "holds" : "ends after", actual_bytes,
                too_long ? "correct the header" : "copy it again");
}

static bool parse_header(struct reader *reader, struct error *error)
{
    const struct gauge_format *format = detect_gauge_format(&reader->source, error);
    const char *name = reader->reading->format;
    const struct gauge_format *requested = format && name ? find_gauge_format(name, error) : nullptr;
    if (!format || (name && !requested))
        return false;
    if (requested && !requested->recognise(&reader->source))
        return FAIL(error, CODE_BAD_INPUT, "the file's format is %s, not %s; leave out --input-format",
                    format == &openqcd_format ? AMBIGUOUS_TITLE : format->title, requested->title);
    reader->has_alternate_header = format == &openqcd_format && !requested;
    if (!parse_as(reader, requested ? requested : format, &reader->header, error) ||
        (reader->has_alternate_header &&
         !parse_as(reader, &ddalphaamg_format, &reader->alternate_header, error)) ||
        !check_size(reader, error))
        return false;
    if (reader->has_alternate_header && !lattice_is_even(reader->header.storage.lattice)) {
        reader->header = reader->alternate_header;
        reader->has_alternate_header = false;
    }
    metadata_keep_descriptive(&reader->file->metadata);
    return check_format_supports(reader->header.format, &reader->header.storage, error);
}

/* A requested grid may divide the lattice of only one of the two formats. The other lattice has x and z
 * exchanged, so it uses the grid with the same exchange. */
static bool choose_local_lattice(struct lattice global, bool has_alternate_header, struct lattice *local,
                                 struct error *error)
{
    *local = get_local_lattice(global);
    if (comm_get_size() == 1 || lattice_check_split(global, error))
        return true;
    const struct lattice other = get_local_lattice(mirror_lattice(global));
    if (!has_alternate_header || !lattice_is_local(other))
        return false;
    *local = get_local_lattice_of_rank(global, mirror_lattice(other).grid);
    return true;
}

/* Both formats' global fields have the same size, so one allocation serves both. Their halos may differ. */
static bool load_links(struct reader *reader, struct error *error)
{
    struct gauge_file *file = reader->file;
    if (lattice_is_local(file->links.lattice))
        field_free(&file->links);
    describe_storage(file, reader->header.format, &reader->header.storage);
    if (!choose_local_lattice(reader->header.storage.lattice, reader->has_alternate_header,
                              &file->links.lattice, error) ||
        (!file->links.data && !field_allocate(&file->links, error)) ||
        !storage_load(&reader->source, &reader->header.storage, &file->links, &reader->checksum, error))
        return false;
    reader->survey = survey_links(file);
    return true;
}

static bool matches_expected_value(struct expected_value expected, double value)
{
    return fabs(expected.value - value) <= expected.tolerance;
}

static void swap_headers(struct reader *reader)
{
    const struct header header = reader->header;
    reader->header = reader->alternate_header;
    reader->alternate_header = header;
}

/* The spatial plaquette of the first two time slices, which both formats store at the start of the body.
 * Ranks that differ only in t read the same sample. */
static bool sample_plaquette(const struct source *source, struct storage storage, double *plaquette,
                             struct error *error)
{
    [[gnu::cleanup(gauge_file_free)]] struct gauge_file sample = {
        make_gauge_field(storage.lattice, storage.colors)};
    struct field *links = &sample.links;
    if (!choose_local_lattice(storage.lattice, true, &links->lattice, error))
        return false;
    storage.lattice.extent[DIR_T] = links->lattice.extent[DIR_T] = 2;
    links->lattice.grid[DIR_T] = lattice_is_local(links->lattice);
    links->lattice.origin[DIR_T] = 0;
    if (!field_allocate(links, error) || !storage_load(source, &storage, links, &(struct checksum){}, error))
        return false;
    measure_links(&sample, (double[MAX_EXTENT]){});
    *plaquette = sample.plaquette.spatial;
    return true;
}

/* Six standard errors of a difference of two means over 3 plaquettes a site, each of variance 1/18 on random
 * SU(3) links. */
static double compute_significance_threshold(int64_t sites)
{
    return 6 * sqrt(2.0 / 18 / (3.0 * (double)sites));
}

/* No link order reproduces the plaquette of a Schroedinger functional, which only openQCD stores. */
static bool load_as_schroedinger(struct reader *reader, const struct error *mismatch, struct error *error)
{
    if (reader->header.format != &openqcd_format) {
        swap_headers(reader);
        if (!load_links(reader, error))
            return false;
    }
    if (!detect_schroedinger_boundary(reader->file, reader->header.plaquette.value, error))
        return false;
    if (!is_schroedinger(reader->file->boundary))
        *error = *mismatch;
    return is_schroedinger(reader->file->boundary);
}

/* Loads the format that reproduces the header's plaquette. If neither does, it loads the one with the
 * significantly larger plaquette, since misordered links are less correlated. */
static bool load_matching_format(struct reader *reader, double margin, struct error *error)
{
    const struct expected_value expected = reader->header.plaquette;
    if (!load_links(reader, error))
        return false;
    const double first = reader->file->plaquette.mean;
    const bool first_matches = matches_expected_value(expected, first);
    if (first_matches && margin > expected.tolerance)
        return true;
    swap_headers(reader);
    if (!load_links(reader, error))
        return false;
    const double second = reader->file->plaquette.mean;
    if (first_matches && matches_expected_value(expected, second))
        return FAIL(error, CODE_BAD_INPUT,
                    "both openQCD's and DDalphaAMG's order of links give the header's plaquette %.12g; say "
                    "which it is with " FORMAT_OPTIONS,
                    expected.value);
    /* Links that are not finite are rejected later, in either format. */
    if (matches_expected_value(expected, second) || !isfinite(second))
        return true;
    const bool is_significant =
        fabs(first - second) > compute_significance_threshold(lattice_volume(reader->header.storage.lattice));
    if (!first_matches && !is_significant) {
        struct error mismatch;
        set_error(&mismatch, CODE_BAD_INPUT,
                  "the header's plaquette is %.12g, but the links give %.12g as %s and %.12g as %s; to read "
                  "it anyway, give --ignore-checksum and " FORMAT_OPTIONS,
                  expected.value, first, reader->alternate_header.format->title, second,
                  reader->header.format->title);
        return load_as_schroedinger(reader, &mismatch, error);
    }
    if (!first_matches && second > first)
        return true;
    swap_headers(reader);
    return load_links(reader, error);
}

/* Turns the mismatch in `error` into a warning if the user has allowed it. */
static bool handle_mismatch(const struct reader *reader, struct error *error)
{
    const struct error mismatch = *error;
    if (!reader->reading->ignore_checksum)
        return FAIL(error, CODE_BAD_INPUT, "%s; copy the file again, or accept it with --ignore-checksum",
                    mismatch.message);
    add_warning(reader->file, "%s", mismatch.message);
    return true;
}

static bool check_checksum(const struct reader *reader, struct error *error)
{
    const struct header *header = &reader->header;
    if (!header->has_checksum)
        return true;
    const bool equal = memcmp(&header->checksum, &reader->checksum, sizeof header->checksum) == 0;
    reader->file->checksum_check = equal ? CHECK_PASSED : CHECK_FAILED;
    if (equal)
        return true;
    char text[2][24];
    for (int i = 0; i < 2; i++) {
        const uint32_t *word = i ? reader->checksum.word : header->checksum.word;
        snprintf(text[i], sizeof text[i], "%08" PRIx32 " %08" PRIx32, word[0], word[1]);
        if (header->storage.checksum_kind == CHECKSUM_NERSC)
            text[i][8] = '\0';
    }
    set_error(error, CODE_BAD_INPUT, "the %s checksum is %s, but the links give %s", header->format->title,
              text[0], text[1]);
    return handle_mismatch(reader, error);
}

static bool check_expected_value(const struct reader *reader, const char *name,
                                 struct expected_value expected, double value, struct error *error)
{
    if (!expected.is_present || matches_expected_value(expected, value))
        return true;
    set_error(error, CODE_BAD_INPUT, "the %s header's %s is %.12g, but the links give %.12g",
              reader->header.format->title, name, expected.value, value);
    if (!reader->header.plaquette_is_advisory)
        return handle_mismatch(reader, error);
    add_warning(reader->file, "%s", error->message);
    return true;
}

static bool check_links(const struct reader *reader, struct error *error)
{
    const struct header *header = &reader->header;
    struct gauge_file *file = reader->file;
    const struct survey survey = reader->survey;
    if (survey.not_finite.count)
        return check_survey(survey, file, error);
    if (!check_checksum(reader, error))
        return false;
    if (!check_survey(survey, file, error)) {
        const int64_t links = DIRECTIONS * lattice_volume(header->storage.lattice);
        if (file->checksum_check != CHECK_FAILED || survey.off_group.count * LINKS_PER_CORRUPT_LINK > links)
            return false;
        add_warning(file, "%s", error->message);
    }
    if (file->boundary == BOUNDARY_FIXED)
        add_warning(file, "the spatial links of the first time slice are constants outside the group, as on "
                          "a fixed boundary");
    const bool is_openqcd = header->format == &openqcd_format;
    if (is_openqcd && !detect_schroedinger_boundary(file, header->plaquette.value, error))
        return false;
    const double plaquette = file->plaquette.mean + (is_openqcd ? get_boundary_plaquette(file) : 0);
    if (header->plaquette.is_present)
        file->plaquette_check =
            matches_expected_value(header->plaquette, plaquette) ? CHECK_PASSED : CHECK_FAILED;
    return check_expected_value(reader, "plaquette", header->plaquette, plaquette, error) &&
           check_expected_value(reader, "link trace", header->link_trace, file->link_trace, error);
}

/* Samples both formats, and tries first the one whose plaquette is nearer the header's. */
static bool resolve_format(struct reader *reader, bool header_only, struct error *error)
{
    double first = 0;
    double second = 0;
    if (!sample_plaquette(&reader->source, reader->header.storage, &first, error) ||
        !sample_plaquette(&reader->source, reader->alternate_header.storage, &second, error))
        return false;
    const double expected = reader->header.plaquette.value;
    const double margin = fabs(second - expected) - fabs(first - expected);
    if (margin < 0)
        swap_headers(reader);
    const int64_t sampled_sites = 2 * get_slice_volume(reader->header.storage.lattice);
    return (header_only && fabs(margin) > compute_significance_threshold(sampled_sites)) ||
           load_matching_format(reader, fabs(margin), error);
}

static bool read_source(struct reader *reader, bool header_only, struct error *error)
{
    if (!parse_header(reader, error) ||
        (reader->has_alternate_header && !resolve_format(reader, header_only, error)))
        return false;
    const struct storage *storage = &reader->header.storage;
    const struct lattice *expected = reader->reading->lattice;
    if (expected && !is_same_lattice(*expected, storage->lattice))
        return FAIL(error, CODE_BAD_INPUT,
                    "the file's lattice is %s, but --lattice says %s; leave out --lattice",
                    lattice_name(storage->lattice).text, lattice_name(*expected).text);
    if (header_only) {
        field_free(&reader->file->links);
        describe_storage(reader->file, reader->header.format, storage);
        return true;
    }
    return lattice_check_split(storage->lattice, error) &&
           (reader->file->links.data || load_links(reader, error)) && check_links(reader, error);
}

static bool read_path(const char *path, const struct gauge_reading *reading, bool header_only,
                      struct gauge_file *file, struct error *error)
{
    *file = (struct gauge_file){.links = {.element = ELEMENT_GROUP, .per_site = DIRECTIONS}};
    struct reader reader = {.reading = reading, .file = file};
    const bool ok = source_open(path, &reader.source, error) && read_source(&reader, header_only, error);
    source_close(&reader.source);
    if (!ok)
        gauge_file_free(file);
    return ok || FAIL_WITH_PREFIX(error, "%s", path);
}

bool gauge_read(const char *path, const struct gauge_reading *reading, struct gauge_file *file,
                struct error *error)
{
    return read_path(path, reading, false, file, error);
}

bool gauge_read_header(const char *path, const struct gauge_reading *reading, struct gauge_file *file,
                       struct error *error)
{
    return read_path(path, reading, true, file, error);
}

void gauge_file_free(struct gauge_file *file)
{
    field_free(&file->links);
    metadata_free(&file->metadata);
}

bool may_be_gauge_file(const char *path)
{
    [[gnu::cleanup(source_close)]] struct source source = {.descriptor = -1};
    struct error unused;
    return IS_TRUE_ON_FIRST_RANK(access(path, R_OK) != 0) ||
           (source_open(path, &source, &unused) && detect_gauge_format(&source, &unused));
}
