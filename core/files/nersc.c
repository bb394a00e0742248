/* NERSC: lines of "KEY = value" between BEGIN_HEADER and END_HEADER, then the links in natural order. */
#include "core/files/format.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_HEADER_BYTES = 1 << 20,
    /* GLU overruns its arrays on longer lines, and on more than 48, of which 16 are always written. */
    MAX_WRITTEN_LINE = 127,
    MAX_OPTIONAL_LINES = 32,
};

/* Some writers print six digits, and some sum in single precision. */
#define EXPECTED_VALUE_TOLERANCE 1e-5

#define BLANKS " \t\r\n"

static const struct {
    const char *name;
    int colors, rows;
} datatypes[] = {
    {"4D_SU3_GAUGE", 3, 2},
    {"4D_SU3_GAUGE_3x3", 3, 3},
    {"4D_SU2_GAUGE", 2, 1},
    {"4D_SU2_GAUGE_2x2", 2, 2},
};

static bool recognise_header(const struct source *source)
{
    const char *text = (const char *)source->start;
    const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    return strncasecmp(text + strspn(text, BLANKS), "BEGIN_HEADER", strlen("BEGIN_HEADER")) == 0;
}

/* Cuts the text at the END_HEADER line and returns what follows that line, or nullptr. */
static const char *cut_header(char *text)
{
    for (char *line = text; *line; line += strcspn(line, "\r\n")) {
        line += strspn(line, BLANKS);
        if (strncasecmp(line, "END_HEADER", strlen("END_HEADER")) != 0)
            continue;
        const char *end = line + strlen("END_HEADER");
        end += strspn(end, " \t");
        if (*end != '\r' && *end != '\n')
            continue;
        *line = '\0';
        return end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
    }
    return nullptr;
}

/* Sets `value` to nullptr where the key is absent or empty. */
static bool find_value(const struct metadata *lines, const char *key, const char **value, struct error *error)
{
    *value = nullptr;
    for (int i = 0; i < lines->count; i++) {
        const struct metadata_entry line = lines->entries[i];
        if (strcasecmp(line.key, key) != 0 || !*line.value)
            continue;
        if (*value && strcasecmp(*value, line.value) != 0)
            return FAIL(error, CODE_BAD_INPUT, "%s is given as both %.60s and %.60s; remove the wrong line",
                        key, *value, line.value);
        *value = line.value;
    }
    return true;
}

static bool require_value(const struct metadata *lines, const char *key, const char **value,
                          struct error *error)
{
    return find_value(lines, key, value, error) &&
           (*value || FAIL(error, CODE_BAD_INPUT, "%s is missing; add the line", key));
}

static bool reject_value(const char *key, const char *value, const char *expected, struct error *error)
{
    return FAIL(error, CODE_BAD_INPUT, "%s is %.60s, but must be %s", key, value, expected);
}

static bool is_word(const char *value, const char *word)
{
    const bool quoted = *value == '"';
    return strncasecmp(value + quoted, word, strlen(word)) == 0 &&
           strcmp(value + quoted + strlen(word), quoted ? "\"" : "") == 0;
}

static bool parse_lattice(const struct metadata *lines, struct lattice *lattice, struct error *error)
{
    int64_t extent[DIRECTIONS];
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        char key[32];
        const char *value = nullptr;
        snprintf(key, sizeof key, "DIMENSION_%d", mu + 1);
        if (!require_value(lines, key, &value, error))
            return false;
        if (!parse_header_integer(value, 10, &extent[mu]))
            return reject_value(key, value, "an integer from 1 to 4096", error);
    }
    return lattice_set_extents(extent, lattice, error);
}

static bool parse_datatype(const struct metadata *lines, struct storage *storage, struct error *error)
{
    const char *value = nullptr;
    if (!require_value(lines, "DATATYPE", &value, error))
        return false;
    for (int i = 0; i < COUNT_OF(datatypes); i++)
        if (is_word(value, datatypes[i].name)) {
            storage->colors = datatypes[i].colors;
            storage->rows = datatypes[i].rows;
            return true;
        }
    return reject_value("DATATYPE", value, "4D_SU3_GAUGE, 4D_SU3_GAUGE_3x3, 4D_SU2_GAUGE or 4D_SU2_GAUGE_2x2",
                        error);
}

static bool parse_floating_point(const struct metadata *lines, struct storage *storage, bool *has_byte_order,
                                 struct error *error)
{
    static const char *const orders[] = {"", "BIG", "LITTLE"};
    const char *value = nullptr;
    if (!find_value(lines, "FLOATING_POINT", &value, error))
        return false;
    for (int bits = 32; bits <= 64; bits += 32)
        for (int i = 0; i < COUNT_OF(orders); i++) {
            char name[32];
            snprintf(name, sizeof name, "IEEE%d%s", bits, orders[i]);
            if (value && !is_word(value, name))
                continue;
            storage->real_bytes = bits / 8;
            storage->big_endian = strcmp(orders[i], "LITTLE") != 0;
            *has_byte_order = *orders[i];
            return true;
        }
    return reject_value("FLOATING_POINT", value, "IEEE32 or IEEE64, followed by BIG or LITTLE", error);
}

/* Here and in the checksum, zero is a placeholder. */
static bool parse_expected_value(const struct metadata *lines, const char *key,
                                 struct expected_value *expected, struct error *error)
{
    const char *value = nullptr;
    if (!find_value(lines, key, &value, error))
        return false;
    if (value && !parse_header_real(value, &expected->value))
        return reject_value(key, value, "a number", error);
    expected->is_present = expected->value != 0;
    expected->tolerance = EXPECTED_VALUE_TOLERANCE;
    return true;
}

static bool parse_checksum(const struct metadata *lines, struct header *header, struct error *error)
{
    const char *value = nullptr;
    if (!find_value(lines, "CHECKSUM", &value, error))
        return false;
    if (value && !parse_checksum_word(value, &header->checksum.word[0]))
        return reject_value("CHECKSUM", value, "up to eight hexadecimal digits", error);
    header->has_checksum = header->checksum.word[0] != 0;
    return true;
}

/* Grid once labelled every group SU(3), so that only the size shows SU(2). */
static void correct_group(struct parser parser)
{
    struct storage su2 = parser.header->storage;
    su2.colors = su2.rows = 2;
    if (parser.header->storage.colors == 3 && su2.offset + get_body_bytes(&su2) == parser.source->size &&
        has_unit_rows(parser.source, &su2)) {
        parser.header->storage = su2;
        add_warning(parser.file, "DATATYPE says SU(3), but the size and the links are those of SU(2)");
    }
}

/* White space after END_HEADER is either blank lines or the first bytes of a link; unitarity decides. */
static void locate_body(const struct source *source, struct storage *storage, int64_t blank_count,
                        bool has_byte_order)
{
    const int64_t extra_bytes = source->size - storage->offset - get_body_bytes(storage);
    for (int64_t skipped = 0; skipped <= MAX(0, MIN(blank_count, extra_bytes)); skipped++) {
        struct storage candidate = *storage;
        candidate.offset += skipped;
        if (!has_byte_order)
            storage_correct_byte_order(source, &candidate);
        if (has_unit_rows(source, &candidate)) {
            *storage = candidate;
            return;
        }
    }
}

static bool parse_text(struct parser parser, char *text, struct error *error)
{
    struct header *header = parser.header;
    struct metadata *lines = &parser.file->metadata;
    const char *body = cut_header(text);
    if (!body)
        return FAIL(error, CODE_BAD_INPUT,
                    "there is no END_HEADER line in the first %zu bytes, where the text ends", strlen(text));
    header->storage.offset = body - text;
    /* A no-break space after a key would hide it, and its check would be skipped. */
    for (char *space = text; (space = strstr(space, "\xc2\xa0"));)
        space[0] = space[1] = ' ';
    bool has_byte_order = false;
    if (!metadata_parse(lines, text, error) || !parse_datatype(lines, &header->storage, error) ||
        !parse_lattice(lines, &header->storage.lattice, error) ||
        !parse_floating_point(lines, &header->storage, &has_byte_order, error) ||
        !parse_checksum(lines, header, error) ||
        !parse_expected_value(lines, "PLAQUETTE", &header->plaquette, error) ||
        !parse_expected_value(lines, "LINK_TRACE", &header->link_trace, error))
        return false;
    locate_body(parser.source, &header->storage, (int64_t)strspn(body, BLANKS), has_byte_order);
    correct_group(parser);
    return true;
}

static bool parse_header(struct parser parser, struct error *error)
{
    char *text = source_read_text(parser.source, 0, MIN(parser.source->size, MAX_HEADER_BYTES), error);
    const bool parsed = text && parse_text(parser, text, error);
    free(text);
    return parsed;
}

/* A minus sign replaces a digit, so that the header's size is independent of `value`. */
static void print_observable(FILE *stream, const char *key, double value)
{
    fprintf(stream, "%s = %.*f\n", key, signbit(value) ? 14 : 15, value);
}

static bool is_always_written(const char *key)
{
    return strcasecmp(key, "SEQUENCE_NUMBER") == 0 || fnmatch("BOUNDARY_[1-4]", key, FNM_CASEFOLD) == 0;
}

/* NERSC's keys, which are upper case, have priority over other keys, and newer entries over older. */
static int get_entry_priority(const struct metadata *metadata, int index)
{
    const struct metadata_entry entry = metadata->entries[index];
    if (count_entry_bytes(entry) > MAX_WRITTEN_LINE || is_always_written(entry.key))
        return -1;
    return index + (isupper((unsigned char)*entry.key) ? metadata->count : 0);
}

static bool keeps_entry(const struct metadata *metadata, int index)
{
    const int priority = get_entry_priority(metadata, index);
    if (priority < 0)
        return is_always_written(metadata->entries[index].key);
    int higher_count = 0;
    for (int i = metadata->count - 1; i >= 0 && higher_count < MAX_OPTIONAL_LINES; i--)
        higher_count += get_entry_priority(metadata, i) > priority;
    return higher_count < MAX_OPTIONAL_LINES;
}

static void print_metadata(FILE *stream, const struct metadata *metadata)
{
    /* Grid and GLU require a sequence number, and GLU treats 0 as missing. */
    const char *sequence = metadata_get(metadata, "SEQUENCE_NUMBER");
    int64_t number = 0;
    const bool numbered = sequence && parse_header_integer(sequence, 10, &number) && number != 0;
    fprintf(stream, "SEQUENCE_NUMBER = %" PRId64 "\n", numbered ? number : 1);
    for (int mu = 1; mu <= DIRECTIONS; mu++) {
        char key[32];
        snprintf(key, sizeof key, "BOUNDARY_%d", mu);
        const char *boundary = metadata_get(metadata, key);
        char value[64];
        snprintf(value, sizeof value, "%s", boundary ? boundary : "PERIODIC");
        put_entry(stream, (struct metadata_entry){key, value});
    }
    for (int i = 0; i < metadata->count; i++)
        if (!is_always_written(metadata->entries[i].key) && keeps_entry(metadata, i))
            put_entry(stream, metadata->entries[i]);
}

static void print_header(struct frame frame)
{
    const struct storage *storage = frame.storage;
    FILE *stream = frame.stream;
    fputs("BEGIN_HEADER\nHDR_VERSION = 1.0\n", stream);
    for (int i = 0; i < COUNT_OF(datatypes); i++)
        if (datatypes[i].colors == storage->colors && datatypes[i].rows == storage->rows)
            fprintf(stream, "DATATYPE = %s\n", datatypes[i].name);
    fputs("STORAGE_FORMAT = 1.0\n", stream);
    for (int mu = 0; mu < DIRECTIONS; mu++)
        fprintf(stream, "DIMENSION_%d = %d\n", mu + 1, storage->lattice.extent[mu]);
    fprintf(stream, "FLOATING_POINT = IEEE%dBIG\n", 8 * storage->real_bytes);
    fprintf(stream, "CHECKSUM = %08" PRIx32 "\n", frame.checksum.word[0]);
    print_observable(stream, "LINK_TRACE", frame.file->link_trace);
    print_observable(stream, "PLAQUETTE", frame.file->plaquette.mean);
    print_metadata(stream, &frame.file->metadata);
    fputs("END_HEADER\n", stream);
}

const struct gauge_format nersc_format = {
    .name = "nersc",
    .title = "NERSC",
    .recognise = recognise_header,
    .parse = parse_header,
    .print_header = print_header,
    .keeps_entry = keeps_entry,
    .order = &natural_order,
    .checksum_kind = CHECKSUM_NERSC,
    .big_endian = true,
    .holds_su2 = true,
    .holds_metadata = true,
    .holds_plaquette = true,
};
