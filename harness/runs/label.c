#include "harness/runs/label.h"

#include "core/text.h"

#include <stdio.h>

json_t *problem_to_json(const struct problem *problem)
{
    const char *residency =
        problem->residency == RESIDENCY_DEVICE ? nullptr : get_residency_name(problem->residency);
    return json_pack("{ss so ss ss ss ss*}", "kernel", problem->kernel->name, "lattice",
                     make_json_lattice(problem->lattice), "group", get_group_name(problem->colors),
                     "precision", get_precision_name(problem->precision), "backend",
                     problem->device->backend->name, "residency", residency);
}

struct label format_plain_case_label(const json_t *entry)
{
    struct lattice lattice = {};
    struct label label;
    get_lattice(entry, "lattice", &lattice);
    snprintf(label.text, sizeof label.text, "%s %s %s %s", get_string(entry, "kernel"),
             lattice_name(lattice).text, get_string(entry, "group"), get_string(entry, "precision"));
    if (*get_string(entry, "residency"))
        append_text(label.text, sizeof label.text, " %s", get_string(entry, "residency"));
    return label;
}

struct label format_case_label(const json_t *entry)
{
    struct label label = format_plain_case_label(entry);
    if (!isnan(get_number(entry, "device")))
        append_text(label.text, sizeof label.text, " device %g", get_number(entry, "device"));
    return label;
}

struct label format_problem_label(const struct problem *problem)
{
    json_auto_t *entry = problem_to_json(problem);
    return format_case_label(entry);
}
