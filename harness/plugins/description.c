#include "harness/plugins/description.h"

#include "variants/backend.h"
#include "variants/compile/includes.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NAME = 40, MAX_SUMMARY = 200, MAX_PER_SITE = 16, MAX_TABLE_MATRICES = 64 };

/* In single precision the maximum is a tolerance of 1%, past which a check would mean little. */
enum { DEFAULT_ROUNDINGS = 128, MAX_ROUNDINGS = 80000 };

#define REFUSE(error, ...) FAIL(error, CODE_BAD_INPUT, __VA_ARGS__)

static bool check_range(const char *member, double value, int minimum, int maximum, struct error *error)
{
    return (value >= minimum && value <= maximum) ||
           REFUSE(error, "%s is %g, which is out of range [%d, %d]", member, value, minimum, maximum);
}

/* A name becomes part of paths, labels and command lines, and a choice becomes a macro. */
static bool is_identifier(const char *text, const char *extra_characters)
{
    if (!text || !isalpha((unsigned char)*text) || strlen(text) > MAX_NAME)
        return false;
    while (isalnum((unsigned char)*text) || (*text && strchr(extra_characters, *text)))
        text++;
    return !*text;
}

static bool check_strings(const struct qm_kernel *kernel, struct error *error)
{
    if (!is_identifier(kernel->name, "-_"))
        return REFUSE(error, ".name is a letter and then letters, digits, - or _, up to %d in all", MAX_NAME);
    for (const char *letter = kernel->summary; *letter; letter++)
        if (*letter < ' ' || *letter > '~' || letter - kernel->summary >= MAX_SUMMARY)
            return REFUSE(error, ".summary is one line of at most %d ASCII characters", MAX_SUMMARY);
    for (int i = 0; i < COUNT_OF(kernel->choices); i++)
        if (kernel->choices[i] && !is_identifier(kernel->choices[i], "_"))
            return REFUSE(error, ".choices[%d] is not the name of a macro", i);
    if (!kernel->source)
        return REFUSE(error, ".source is missing: it names the header that defines at_site");
    AUTO_FREE char *source = expand_includes(kernel->files, kernel->source, error);
    if (!source)
        return FAIL_WITH_PREFIX(error, ".source");
    return strstr(source, "at_site") ||
           REFUSE(error, ".source is %s, which does not define at_site", kernel->source);
}

static bool check_field(const struct qm_field *field, struct error *error)
{
    if (field->element != ELEMENT_GROUP && field->element != ELEMENT_MATRIX &&
        field->element != ELEMENT_VECTOR)
        return REFUSE(error, "the element is ELEMENT_GROUP, ELEMENT_MATRIX or ELEMENT_VECTOR");
    if (field->access != QM_READ && field->access != QM_WRITE && field->access != QM_UPDATE)
        return REFUSE(error, "the access is QM_READ, QM_WRITE or QM_UPDATE");
    return check_range("per_site", field->per_site, 1, MAX_PER_SITE, error) &&
           check_range("moved", field->moved, 0, INT32_MAX, error);
}

static bool complete_fields(struct qm_kernel *kernel, struct error *error)
{
    const int count = count_kernel_fields(kernel);
    int sources = 0;
    int targets = 0;
    for (int i = 0; i < count; i++) {
        struct qm_field *field = &kernel->fields[i];
        if (!check_field(field, error))
            return FAIL_WITH_PREFIX(error, ".fields[%d]", i);
        sources += field_is_source(field);
        targets += field->access != QM_READ;
        if (field->moved == 0)
            field->moved = field->per_site * (field->access == QM_UPDATE ? 2 : 1);
    }
    for (int i = count; i < MAX_FIELDS; i++)
        if (kernel->fields[i].per_site)
            return REFUSE(error, ".fields[%d] has 0 elements a site, which ends the list", count);
    if (count == 0)
        return REFUSE(error, ".fields is empty: links, for one, are {{ELEMENT_GROUP, 4, QM_READ}}");
    if (sources > MAX_SOURCES || targets > MAX_TARGETS)
        return REFUSE(error, "a kernel reads at most %d fields and writes at most %d", MAX_SOURCES,
                      MAX_TARGETS);
    return targets + kernel->sums + kernel->maxima > 0 ||
           REFUSE(error, "no field is written and no .sums or .maxima is set, so nothing could be verified");
}

static bool check_launches(const struct qm_kernel *kernel, struct error *error)
{
    const int threads = kernel->max_threads_per_site;
    if ((unsigned)kernel->region > QM_FIRST_SLICE)
        return REFUSE(error,
                      ".region is QM_INDEPENDENT_SITES, QM_ALL_SITES, QM_ONE_PARITY or QM_FIRST_SLICE");
    /* Without neighbours a field is padded to whole vectors, and the padding would be summed too. */
    if (kernel->region == QM_INDEPENDENT_SITES && kernel->sums + kernel->maxima > 0)
        return REFUSE(error, "a kernel with .sums or .maxima needs a .region, such as QM_ALL_SITES");
    if (threads != 0 && threads != 1 && threads != 4 && threads != 8)
        return REFUSE(error, ".max_threads_per_site is 1, 4 or 8");
    return check_range(".launches", kernel->launches, 1, MAX_LAUNCHES, error) &&
           check_range(".default_threads_per_site", kernel->default_threads_per_site, 0, MAX(threads, 1),
                       error);
}

static bool uses_internal_members(const struct qm_kernel *kernel)
{
    bool uses = kernel->hooks || kernel->verify_step || kernel->has_half_precision ||
                kernel->reads_device_scalars || kernel->distributed || kernel->sites != QM_LATTICE;
    for (int i = 0; i < MAX_FIELDS; i++)
        uses |= kernel->fields[i].storage_kind != QM_ORDINARY || kernel->fields[i].halo.faces;
    return uses;
}

bool description_complete(struct qm_kernel *kernel, struct error *error)
{
    if (kernel->version != QM_KERNEL_VERSION)
        return REFUSE(error, ".version is %d, but this quarkmark reads descriptions of version %d",
                      kernel->version, QM_KERNEL_VERSION);
    if (uses_internal_members(kernel))
        return REFUSE(error, ".hooks, .verify_step, .has_half_precision, .reads_device_scalars, .sites, "
                             ".distributed, .storage_kind and .halo are for built-in kernels");
    if (!kernel->reference)
        return REFUSE(error, ".reference is missing, and no variant is timed unless it agrees with one");
    if (!kernel->summary)
        kernel->summary = "";
    if (kernel->launches == 0)
        kernel->launches = kernel->region == QM_ONE_PARITY ? 2 : 1;
    if (kernel->roundings == 0)
        kernel->roundings = DEFAULT_ROUNDINGS;
    return check_strings(kernel, error) && check_range(".sums", kernel->sums, 0, MAX_REDUCTIONS, error) &&
           check_range(".maxima", kernel->maxima, 0, MAX_REDUCTIONS - kernel->sums, error) &&
           complete_fields(kernel, error) && check_launches(kernel, error) &&
           check_range(".table_matrices", kernel->table_matrices, 0, MAX_TABLE_MATRICES, error) &&
           check_range(".flops[2]", kernel->flops[2], 0, INT32_MAX, error) &&
           check_range(".flops[3]", kernel->flops[3], 0, INT32_MAX, error) &&
           check_range(".roundings", kernel->roundings, 1, MAX_ROUNDINGS, error);
}
