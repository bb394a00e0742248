/* ILDG and SciDAC: big-endian links in natural order in one LIME record, described by XML in others. ILDG
 * adds an ildg-format record to SciDAC's and renames the links' record. Existing files have malformed XML and
 * arbitrary flags, so tags are found by string search and flags are ignored. */
#include "core/files/format.h"
#include "core/files/lime.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ILDG_FORMAT "ildg-format"
#define ILDG_NAME "ildg-data-lfn"
#define ILDG_LINKS "ildg-binary-data"
#define SCIDAC_LATTICE "scidac-private-file-xml"
#define SCIDAC_FIELD "scidac-private-record-xml"
#define SCIDAC_FILE_TEXT "scidac-file-xml"
#define SCIDAC_FIELD_TEXT "scidac-record-xml"
#define SCIDAC_LINKS "scidac-binary-data"
#define SCIDAC_CHECKSUM "scidac-checksum"
#define TMLQCD_TEXT "xlf-info"
#define METADATA_TEXT "quarkmark-metadata"

#define XML_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
#define EMPTY_TEXT XML_START "<info></info>"
#define UNKNOWN_NAME "lfn://"

enum { MAX_TEXT_BYTES = 16 << 20, MAX_TAG_BYTES = 128 };

/* tmLQCD prints six digits. */
#define PLAQUETTE_TOLERANCE 1e-5

/* Records that are stored verbatim as metadata, with their type as the key. */
static const char *const descriptive_types[] = {SCIDAC_FILE_TEXT, SCIDAC_FIELD_TEXT, ILDG_NAME, TMLQCD_TEXT,
                                                nullptr};
static const char *const structural_types[] = {ILDG_FORMAT,     SCIDAC_LATTICE, SCIDAC_FIELD,
                                               SCIDAC_CHECKSUM, METADATA_TEXT,  nullptr};

static bool contains_type(const char *type, const char *const *types)
{
    for (; *types; types++)
        if (strcasecmp(type, *types) == 0)
            return true;
    return false;
}

static bool store_text_record(struct parser parser, const struct lime_record *record, struct metadata *texts,
                              struct error *error)
{
    if (record->size > MAX_TEXT_BYTES)
        return FAIL(error, CODE_BAD_INPUT,
                    "the record %s has %" PRId64 " bytes, and the limit for text is %d", record->type,
                    record->size, MAX_TEXT_BYTES);
    char *text = source_read_text(parser.source, record->offset, record->size, error);
    const bool ok = text && (!*text || strcmp(text, EMPTY_TEXT) == 0 || strcmp(text, UNKNOWN_NAME) == 0 ||
                             metadata_set(texts, record->type, error, "%s", text));
    free(text);
    return ok;
}

/* Finds the record of the links, and stores the structural records in `texts` by type. */
static bool scan_records(struct parser parser, struct metadata *texts, struct lime_record *links,
                         struct error *error)
{
    struct lime_record record = {};
    int field_count = 0;
    bool found = false;
    while (lime_read_record(parser.source, &record, &found, error)) {
        if (!found)
            return field_count == 1 || FAIL(error, CODE_BAD_INPUT,
                                            "not a gauge field: it has %d records of type " ILDG_LINKS
                                            " or " SCIDAC_LINKS ", and a configuration has 1",
                                            field_count);
        struct metadata *destination =
            contains_type(record.type, descriptive_types) ? &parser.file->metadata : nullptr;
        if (contains_type(record.type, structural_types))
            destination = texts;
        if (destination && !store_text_record(parser, &record, destination, error))
            return false;
        if (strcasecmp(record.type, ILDG_LINKS) == 0 || strcasecmp(record.type, SCIDAC_LINKS) == 0) {
            *links = record;
            field_count++;
        }
    }
    return false;
}

struct tag {
    const char *name;
    bool found;
    char text[MAX_TAG_BYTES];
};

/* The text of <name> in the record of that type, without the white space around it. */
static struct tag find_tag(const struct metadata *texts, const char *type, const char *name)
{
    struct tag tag = {.name = name};
    const char *xml = metadata_get(texts, type);
    for (; xml && (xml = strchr(xml, '<')); xml++) {
        if (strncasecmp(xml + 1, name, strlen(name)) != 0)
            continue;
        const char *text = xml + 1 + strlen(name);
        text += strspn(text, " \t\r\n");
        if (*text++ != '>')
            continue;
        text += strspn(text, " \t\r\n");
        size_t length = MIN(strcspn(text, "<"), MAX_TAG_BYTES - 1);
        while (length > 0 && isspace((unsigned char)text[length - 1]))
            length--;
        memcpy(tag.text, text, length);
        tag.found = length > 0;
        break;
    }
    return tag;
}

static bool reject_tag(const struct tag *tag, const char *expected, struct error *error)
{
    return FAIL(error, CODE_BAD_INPUT, "<%s> is %s, but must be %s", tag->name,
                tag->found ? tag->text : "missing", expected);
}

/* Leaves `value` unchanged if the tag is absent. */
static bool parse_integer_tag(const struct metadata *texts, const char *type, const char *name,
                              int64_t *value, struct error *error)
{
    const struct tag tag = find_tag(texts, type, name);
    return !tag.found || parse_header_integer(tag.text, 10, value) || reject_tag(&tag, "an integer", error);
}

/* Other LIME files differ in one of these values. <datatype> is ignored, since writers set it freely. */
static bool check_is_gauge_field(const struct metadata *texts, struct error *error)
{
    int64_t dimensions = DIRECTIONS;
    int64_t volume_format = 0;
    if (!parse_integer_tag(texts, SCIDAC_LATTICE, "spacetime", &dimensions, error) ||
        !parse_integer_tag(texts, SCIDAC_LATTICE, "volfmt", &volume_format, error))
        return false;
    if (dimensions != DIRECTIONS)
        return FAIL(error, CODE_BAD_INPUT, "the lattice has %" PRId64 " dimensions, but must have 4",
                    dimensions);
    if (volume_format != 0)
        return FAIL(error, CODE_BAD_INPUT,
                    "<volfmt> is %" PRId64
                    ", not 0: this is one of several parts; join them into a single file with QIO",
                    volume_format);
    return true;
}

static bool parse_scidac_extents(const struct tag *tag, int64_t extent[DIRECTIONS], struct error *error)
{
    const char *text = tag->text;
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        char *end = nullptr;
        extent[mu] = strtoll(text, &end, 10);
        if (end == text || (mu == DIR_T && *end))
            return reject_tag(tag, "four integers", error);
        text = end;
    }
    return true;
}

static bool parse_lattice(struct parser parser, const struct metadata *texts, int64_t body_bytes,
                          struct error *error)
{
    static const char *const ildg_extent_tags[] = {"lx", "ly", "lz", "lt"};
    struct lattice *lattice = &parser.header->storage.lattice;
    int64_t extent[DIRECTIONS] = {};
    const struct tag dims = find_tag(texts, SCIDAC_LATTICE, "dims");
    if (dims.found &&
        !(parse_scidac_extents(&dims, extent, error) && lattice_set_extents(extent, lattice, error)))
        return false;
    if (find_tag(texts, ILDG_FORMAT, "lx").found) {
        const struct lattice scidac = *lattice;
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            const struct tag tag = find_tag(texts, ILDG_FORMAT, ildg_extent_tags[mu]);
            if (!parse_header_integer(tag.text, 10, &extent[mu]))
                return reject_tag(&tag, "an integer", error);
        }
        if (!lattice_set_extents(extent, lattice, error))
            return false;
        return !dims.found || is_same_lattice(scidac, *lattice) ||
               FAIL(error, CODE_BAD_INPUT, ILDG_FORMAT " says %s, but " SCIDAC_LATTICE " says %s",
                    lattice_name(*lattice).text, lattice_name(scidac).text);
    }
    if (dims.found)
        return true;
    if (!parser.reading->lattice)
        return FAIL(error, CODE_BAD_INPUT,
                    "no record gives the extents of the %" PRId64 " bytes of links; give them with --lattice",
                    body_bytes);
    *lattice = *parser.reading->lattice;
    return true;
}

/* Gives 0 if no record has the value. */
static bool parse_real_bytes(const struct metadata *texts, int *real_bytes, struct error *error)
{
    struct tag tag = find_tag(texts, ILDG_FORMAT, "precision");
    if (!tag.found)
        tag = find_tag(texts, SCIDAC_FIELD, "precision");
    *real_bytes = 0;
    if (strcmp(tag.text, "32") == 0 || strcasecmp(tag.text, "F") == 0)
        *real_bytes = 4;
    if (strcmp(tag.text, "64") == 0 || strcasecmp(tag.text, "D") == 0)
        *real_bytes = 8;
    return *real_bytes || !tag.found || reject_tag(&tag, "32 or 64 (F or D in SciDAC)", error);
}

/* Gives 0 if no record has the value. */
static bool parse_colors(const struct metadata *texts, int64_t *colors, struct error *error)
{
    const struct tag field = find_tag(texts, ILDG_FORMAT, "field");
    *colors = 0;
    if (!field.found)
        return parse_integer_tag(texts, SCIDAC_FIELD, "colors", colors, error);
    char *end = nullptr;
    if (strncasecmp(field.text, "su", 2) == 0)
        *colors = strtoll(field.text + 2, &end, 10);
    return (end && strcasecmp(end, "gauge") == 0) || reject_tag(&field, "su2gauge or su3gauge", error);
}

/* ILDG 1.2 lets a file omit the last row of each link. Call it once the colours are set. */
static bool parse_rows(const struct metadata *texts, struct storage *storage, struct error *error)
{
    int64_t rows = storage->colors;
    if (!parse_integer_tag(texts, ILDG_FORMAT, "rows", &rows, error))
        return false;
    if (rows != storage->colors && rows != storage->colors - 1)
        return FAIL(error, CODE_BAD_INPUT, "<rows> is %" PRId64 ", but must be %d or %d", rows,
                    storage->colors - 1, storage->colors);
    storage->rows = (int)rows;
    return true;
}

/* A site has 576, 288, 256 or 128 bytes, so the size determines a missing group or precision. */
static bool parse_matrices(const struct metadata *texts, const struct lime_record *links,
                           struct storage *storage, struct error *error)
{
    int real_bytes = 0;
    int64_t colors = 0;
    if (!parse_real_bytes(texts, &real_bytes, error) || !parse_colors(texts, &colors, error) ||
        (colors && !(set_colors(storage, colors, error) && parse_rows(texts, storage, error))))
        return false;
    if (real_bytes)
        storage->real_bytes = real_bytes;
    for (int group = 3; group >= 2; group--)
        for (int bytes = 8; bytes >= 4; bytes -= 4) {
            struct storage candidate = *storage;
            if (!colors)
                candidate.colors = candidate.rows = group;
            if (!real_bytes)
                candidate.real_bytes = bytes;
            if (get_body_bytes(&candidate) == links->size) {
                *storage = candidate;
                return true;
            }
        }
    const struct tag count = find_tag(texts, SCIDAC_FIELD, "datacount");
    if (count.found && strcmp(count.text, "4") != 0)
        return FAIL(error, CODE_BAD_INPUT, "not a gauge field: <datacount> is %s, and a site has 4 links",
                    count.text);
    return FAIL(error, CODE_BAD_INPUT,
                "a %d-bit SU(%d) gauge field on %s takes %" PRId64 " bytes, but %s has %" PRId64
                "; check the lattice, and that this is a gauge field",
                8 * storage->real_bytes, storage->colors, lattice_name(storage->lattice).text,
                get_body_bytes(storage), links->type, links->size);
}

static bool parse_checksum(const struct metadata *texts, struct header *header, struct error *error)
{
    static const char *const names[] = {"suma", "sumb"};
    header->has_checksum = metadata_get(texts, SCIDAC_CHECKSUM) != nullptr;
    for (int i = 0; header->has_checksum && i < COUNT_OF(names); i++) {
        const struct tag tag = find_tag(texts, SCIDAC_CHECKSUM, names[i]);
        if (!parse_checksum_word(tag.text, &header->checksum.word[i]))
            return reject_tag(&tag, "up to eight hexadecimal digits", error);
    }
    return true;
}

/* Some writers store a wrong plaquette with valid links and a valid checksum. */
static void parse_tmlqcd_plaquette(const struct metadata *metadata, struct header *header)
{
    const char *text = metadata_get(metadata, TMLQCD_TEXT);
    const char *value = text ? strcasestr(text, "plaquette") : nullptr;
    if (!value)
        return;
    value += strlen("plaquette");
    const double plaquette = strtod(value + strspn(value, " \t="), nullptr);
    header->plaquette = (struct expected_value){plaquette != 0, plaquette, PLAQUETTE_TOLERANCE};
    header->plaquette_is_advisory = true;
}

static bool parse_header(struct parser parser, struct error *error)
{
    [[gnu::cleanup(metadata_free)]] struct metadata texts = {};
    struct lime_record links = {};
    if (!scan_records(parser, &texts, &links, error))
        return false;
    struct header *header = parser.header;
    const bool is_ildg = strcasecmp(links.type, SCIDAC_LINKS) != 0 || metadata_get(&texts, ILDG_FORMAT);
    header->format = is_ildg ? &ildg_format : &scidac_format;
    header->storage.offset = links.offset;
    if (!check_is_gauge_field(&texts, error) || !parse_lattice(parser, &texts, links.size, error) ||
        !parse_matrices(&texts, &links, &header->storage, error) || !parse_checksum(&texts, header, error))
        return false;
    if (storage_correct_byte_order(parser.source, &header->storage))
        add_warning(parser.file, "the links are little-endian, against the standard; converting corrects it");
    parse_tmlqcd_plaquette(&parser.file->metadata, header);
    return metadata_parse(&parser.file->metadata, metadata_get(&texts, METADATA_TEXT), error);
}

static void print_descriptive(struct frame frame, const char *type, unsigned flags, const char *fallback)
{
    const char *text = metadata_get(&frame.file->metadata, type);
    lime_put_text(frame.stream, type, flags, text ? text : fallback);
}

static void print_scidac_records(struct frame frame)
{
    const struct storage *storage = frame.storage;
    const int *extent = storage->lattice.extent;
    const char precision = storage->real_bytes == 4 ? 'F' : 'D';
    char xml[512];
    snprintf(xml, sizeof xml,
             XML_START "<scidacFile><version>1.1</version><spacetime>4</spacetime>"
                       "<dims>%d %d %d %d </dims><volfmt>0</volfmt></scidacFile>",
             extent[DIR_X], extent[DIR_Y], extent[DIR_Z], extent[DIR_T]);
    lime_put_text(frame.stream, SCIDAC_LATTICE, LIME_BEGINS_MESSAGE, xml);
    print_descriptive(frame, SCIDAC_FILE_TEXT, LIME_ENDS_MESSAGE, EMPTY_TEXT);
    /* The date is fixed so that the same links always give the same file. */
    snprintf(xml, sizeof xml,
             XML_START "<scidacRecord><version>1.1</version><date>Thu Jan  1 00:00:00 1970 UTC</date>"
                       "<recordtype>0</recordtype><datatype>QDP_%c%d_ColorMatrix</datatype>"
                       "<precision>%c</precision><colors>%d</colors><spins>1</spins>"
                       "<typesize>%d</typesize><datacount>4</datacount></scidacRecord>",
             precision, storage->colors, precision, storage->colors, get_stored_link_bytes(storage));
    lime_put_text(frame.stream, SCIDAC_FIELD, LIME_BEGINS_MESSAGE, xml);
    print_descriptive(frame, SCIDAC_FIELD_TEXT, 0, EMPTY_TEXT);
}

static void print_scidac_header(struct frame frame)
{
    print_scidac_records(frame);
    lime_put_header(frame.stream, SCIDAC_LINKS, 0, get_body_bytes(frame.storage));
}

static void print_ildg_header(struct frame frame)
{
    print_scidac_records(frame);
    const struct storage *storage = frame.storage;
    const int *extent = storage->lattice.extent;
    char xml[512];
    snprintf(xml, sizeof xml,
             XML_START "<ildgFormat xmlns=\"http://www.lqcd.org/ildg\" "
                       "xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" "
                       "xsi:schemaLocation=\"http://www.lqcd.org/ildg/filefmt.xsd\"><version>1.0</version>"
                       "<field>su%dgauge</field><precision>%d</precision>"
                       "<lx>%d</lx><ly>%d</ly><lz>%d</lz><lt>%d</lt></ildgFormat>",
             storage->colors, 8 * storage->real_bytes, extent[DIR_X], extent[DIR_Y], extent[DIR_Z],
             extent[DIR_T]);
    lime_put_text(frame.stream, ILDG_FORMAT, 0, xml);
    print_descriptive(frame, ILDG_NAME, 0, UNKNOWN_NAME);
    lime_put_header(frame.stream, ILDG_LINKS, 0, get_body_bytes(storage));
}

/* These records come last, after all that a reader with QIO's fixed order reads. */
static void print_other_metadata(FILE *stream, const struct metadata *metadata)
{
    const unsigned flags = LIME_BEGINS_MESSAGE | LIME_ENDS_MESSAGE;
    const char *tmlqcd_text = metadata_get(metadata, TMLQCD_TEXT);
    if (tmlqcd_text)
        lime_put_text(stream, TMLQCD_TEXT, flags, tmlqcd_text);
    int64_t size = 0;
    for (int i = 0; i < metadata->count; i++)
        if (!contains_type(metadata->entries[i].key, descriptive_types))
            size += count_entry_bytes(metadata->entries[i]);
    if (size == 0)
        return;
    lime_put_header(stream, METADATA_TEXT, flags, size);
    for (int i = 0; i < metadata->count; i++)
        if (!contains_type(metadata->entries[i].key, descriptive_types))
            put_entry(stream, metadata->entries[i]);
    lime_put_padding(stream, size);
}

static void print_trailer(struct frame frame)
{
    char xml[256];
    snprintf(xml, sizeof xml,
             XML_START "<scidacChecksum><version>1.0</version><suma>%08" PRIx32 "</suma><sumb>%08" PRIx32
                       "</sumb></scidacChecksum>",
             frame.checksum.word[0], frame.checksum.word[1]);
    lime_put_text(frame.stream, SCIDAC_CHECKSUM, LIME_ENDS_MESSAGE, xml);
    print_other_metadata(frame.stream, &frame.file->metadata);
}

#define LIME_FORMAT                                                                                          \
    .recognise = lime_recognise, .parse = parse_header, .print_trailer = print_trailer,                      \
    .order = &natural_order, .checksum_kind = CHECKSUM_SCIDAC, .big_endian = true, .holds_su2 = true,        \
    .holds_metadata = true

const struct gauge_format ildg_format = {
    .name = "ildg", .title = "ILDG", .print_header = print_ildg_header, LIME_FORMAT};
const struct gauge_format scidac_format = {
    .name = "scidac", .title = "SciDAC", .print_header = print_scidac_header, LIME_FORMAT};
