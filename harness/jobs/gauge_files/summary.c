#include "harness/jobs/gauge_files/summary.h"

#include "harness/jobs/gauge_files/outputs.h"
#include "harness/support/escape.h"
#include "variants/problem.h"

#include <inttypes.h>

constexpr size_t SHOWN_VALUE_LENGTH = 100;

static json_t *metadata_to_json(const struct metadata *metadata)
{
    json_t *object = json_object();
    for (int i = 0; i < metadata->count; i++) {
        json_auto_t *key = make_json_string(metadata->entries[i].key);
        json_object_set_new(object, json_string_value(key), make_json_string(metadata->entries[i].value));
    }
    return object;
}

json_t *gauge_file_to_json(const char *path, const struct gauge_file *file)
{
    static const char *const checks[] = {
        [CHECK_ABSENT] = "absent", [CHECK_PASSED] = "passed", [CHECK_FAILED] = "failed"};
    static const char *const boundaries[] = {
        [BOUNDARY_PERIODIC] = "periodic",         [BOUNDARY_OPEN] = "open",
        [BOUNDARY_ANTIPERIODIC] = "antiperiodic", [BOUNDARY_FIXED] = "fixed",
        [BOUNDARY_SCHROEDINGER] = "SF",           [BOUNDARY_OPEN_SCHROEDINGER] = "open-SF"};
    json_t *warnings = json_array();
    for (int i = 0; i < file->warning_count; i++)
        json_array_append_new(warnings, make_json_string(file->warnings[i]));
    json_t *document =
        json_pack("{si so ss ss so ss si ss}", "schema", SCHEMA, "file", make_json_string(path), "format",
                  file->format, "group", get_group_name(file->links.colors), "lattice",
                  make_json_lattice(get_global_lattice(file->links.lattice)), "precision",
                  file->real_bytes == 8 ? "double" : "single", "rows", file->rows, "byte_order",
                  file->big_endian ? "big" : "little");
    SET_MEMBERS(document, "{so so so so s[oo]}", "plaquette", make_json_number(file->plaquette.mean),
                "plaquette_spatial", make_json_number(file->plaquette.spatial), "plaquette_temporal",
                make_json_number(file->plaquette.temporal), "link_trace", make_json_number(file->link_trace),
                "polyakov", make_json_number(creal(file->polyakov)), make_json_number(cimag(file->polyakov)));
    SET_MEMBERS(document, "{ss ss so ss so so so}", "checksum", checks[file->checksum_check],
                "header_plaquette", checks[file->plaquette_check], "group_distance",
                make_json_number(file->group_distance), "boundary", boundaries[file->boundary], "fingerprint",
                json_sprintf("%016" PRIx64, compute_gauge_fingerprint(&file->links)), "metadata",
                metadata_to_json(&file->metadata), "warnings", warnings);
    return document;
}

bool gauge_write_and_reload(const char *path, const struct gauge_writing *writing, struct gauge_file *file,
                            struct error *error)
{
    if (!gauge_write(path, writing, file, error))
        return false;
    remove_stale_side_files(path, &file->links, writing->force);
    return reload_metadata(path, file, error);
}

bool reload_metadata(const char *path, struct gauge_file *file, struct error *error)
{
    struct gauge_file header;
    if (!gauge_read_header(path, &(struct gauge_reading){.format = file->format}, &header, error))
        return false;
    metadata_free(&file->metadata);
    file->metadata = header.metadata;
    return true;
}

static void write_metadata(FILE *out, json_t *metadata)
{
    if (json_object_size(metadata))
        fputs("  metadata\n", out);
    EACH_ITEM (key, value, metadata) {
        char start[SHOWN_VALUE_LENGTH + 1];
        snprintf(start, sizeof start, "%s", json_string_value(value));
        fprintf(out, "    ");
        write_escaped(out, MARKUP_TEXT, key);
        fprintf(out, " = ");
        write_escaped(out, MARKUP_TEXT, start);
        fprintf(out, "%s\n", json_string_length(value) > SHOWN_VALUE_LENGTH ? "..." : "");
    }
}

void write_gauge_summary(FILE *out, const json_t *document)
{
    struct lattice lattice = {};
    get_lattice(document, "lattice", &lattice);
    const json_t *polyakov = json_object_get(document, "polyakov");
    write_escaped(out, MARKUP_TEXT, get_string(document, "file"));
    fprintf(out, ": %s, %s, %s\n", get_string(document, "format"), get_string(document, "group"),
            lattice_name(lattice).text);
    fprintf(out, "  stored as         %s precision, %s-endian, %.0f of each matrix's rows\n",
            get_string(document, "precision"), get_string(document, "byte_order"),
            get_number(document, "rows"));
    fprintf(out, "  checksum          %s\n", get_string(document, "checksum"));
    fprintf(out, "  header plaquette  %s\n", get_string(document, "header_plaquette"));
    fprintf(out, "  links             within %.1e of the group; %s boundary\n",
            get_number(document, "group_distance"), get_string(document, "boundary"));
    fprintf(out, "  fingerprint       %s\n", get_string(document, "fingerprint"));
    fprintf(out, "  plaquette        % .12f (spatial %.12f, temporal %.12f)\n",
            get_number(document, "plaquette"), get_number(document, "plaquette_spatial"),
            get_number(document, "plaquette_temporal"));
    fprintf(out, "  link trace       % .12f\n", get_number(document, "link_trace"));
    fprintf(out, "  Polyakov loop    % .12f %+.12fi\n", json_number_value(json_array_get(polyakov, 0)),
            json_number_value(json_array_get(polyakov, 1)));
    write_metadata(out, json_object_get(document, "metadata"));
}
