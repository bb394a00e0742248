#include "core/files/stale_metadata.h"

#include <stdlib.h>
#include <string.h>

#define RECORD_XML_KEY "scidac-record-xml"

/* A tenth of the difference at which Grid aborts. A number within it is not rewritten. */
#define NUMBER_TOLERANCE 1e-6

/* Replaces the number that follows `label` in SciDAC's user record, if there is one. */
static bool update_number(struct metadata *metadata, const char *label, double value, struct error *error)
{
    const char *xml = metadata_get(metadata, RECORD_XML_KEY);
    const char *number = xml ? strstr(xml, label) : nullptr;
    if (!number)
        return true;
    number += strlen(label);
    number += strspn(number, " \t\r\n=");
    char *end = nullptr;
    if (fabs(strtod(number, &end) - value) <= NUMBER_TOLERANCE || end == number)
        return true;
    return metadata_set(metadata, RECORD_XML_KEY, error, "%.*s%.15g%s", (int)(number - xml), xml, value, end);
}

/* Periodic links may carry the boundary condition of their fermions, so only OPEN contradicts them. */
static bool update_boundary(struct gauge_file *file, struct error *error)
{
    const char *keyword = metadata_get(&file->metadata, TIME_BOUNDARY_KEY);
    if (file->boundary == BOUNDARY_PERIODIC &&
        !(keyword && strcasecmp(keyword, get_boundary_keyword(BOUNDARY_OPEN)) == 0))
        return true;
    return metadata_set(&file->metadata, TIME_BOUNDARY_KEY, error, "%s",
                        get_boundary_keyword(file->boundary));
}

bool update_stale_metadata(struct gauge_file *file, struct error *error)
{
    /* The labels are those of USQCD's record and of MILC's text inside it. */
    return update_number(&file->metadata, "<linktr>", file->link_trace, error) &&
           update_number(&file->metadata, "gauge.nersc_linktr", file->link_trace, error) &&
           update_number(&file->metadata, "<plaq>", file->plaquette.mean, error) &&
           update_boundary(file, error);
}

bool remove_gauge_dependent_metadata(struct metadata *metadata, struct error *error)
{
    static const char *const prefixes[] = {"gauge.fix.", "gauge.nersc_checksum", "gauge.checksums"};
    metadata_remove(metadata, "ildg-data-lfn");
    for (int i = 0; i < COUNT_OF(prefixes); i++)
        for (const char *xml, *line;
             (xml = metadata_get(metadata, RECORD_XML_KEY)) && (line = strstr(xml, prefixes[i]));) {
            const char *end = line + strcspn(line, "\n<");
            if (!metadata_set(metadata, RECORD_XML_KEY, error, "%.*s%s", (int)(line - xml), xml,
                              end + (*end == '\n')))
                return false;
        }
    return true;
}
