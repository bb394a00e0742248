/* The shell command that measures a run's case again. */
#include "harness/runs/accessors.h"
#include "harness/runs/compare.h"
#include "harness/runs/variant_json.h"

static void write_option(FILE *out, const char *option, const char *value)
{
    if (!*value)
        return;
    fprintf(out, " %s%s", option, *option ? " " : "");
    write_escaped(out, MARKUP_SHELL, value);
}

static void write_device(FILE *out, const json_t *run, const json_t *entry)
{
    const json_t *device = get_case_device(run, entry);
    write_option(out, "--backend", get_string(entry, "backend"));
    if (is_inspection(run) && has_string(entry, "backend", "cuda"))
        write_option(out, "--arch", get_string(device, "target"));
    if (json_object_get(entry, "device"))
        fputs(" --device all", out);
    else if (get_number(device, "index") > 0)
        fprintf(out, " --device %g", get_number(device, "index"));
    if (get_number(device, "threads") > 0 && !is_inspection(run))
        fprintf(out, " --threads %g", get_number(device, "threads"));
    write_option(out, "--grid", get_lattice_name(entry, "grid").text);
}

static void write_case(FILE *out, const json_t *run, const json_t *entry, json_t *axes)
{
    const json_t *links = json_object_get(run, "links");
    fputs(is_inspection(run) ? " inspect" : " bench", out);
    write_option(out, "--lattice", get_lattice_name(entry, "lattice").text);
    write_option(out, "--group", get_string(entry, "group"));
    write_option(out, "--precision", get_string(entry, "precision"));
    write_option(out, "--residency", get_string(entry, "residency"));
    write_option(out, "--gauge", get_string(links, "name"));
    write_option(out, "--links", has_string(links, "kind", "unit") ? "unit" : "");
    write_device(out, run, entry);
    EACH_ITEM (name, value, axes) {
        char setting[256];
        snprintf(setting, sizeof setting, "%s=%s", name, axis_text_from_json(value).text);
        write_option(out, "--set", setting);
    }
    /* An untrusted kernel name must not be parsed as an option. */
    write_option(out, *get_string(entry, "kernel") == '-' ? "--" : "", get_string(entry, "kernel"));
}

json_t *format_reproducing_command(const json_t *run, const json_t *entry, json_t *axes)
{
    AUTO_FREE char *text = nullptr;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return nullptr;
    if (get_run_ranks(run) > 1)
        fprintf(out, "mpiexec -n %.0f quarkmark-mpi", get_run_ranks(run));
    else
        fputs("quarkmark", out);
    /* Only the suite's solve has parameters. A replay of a suite run has no score to name the size. */
    const char *suite_size = get_string(json_object_get(run, "score"), "size");
    if (json_object_get(entry, "parameters")) {
        fputs(*suite_size ? " suite" : " bench --replay BASE.json", out);
        write_option(out, "--size", suite_size);
        if (*suite_size)
            write_device(out, run, entry);
    } else {
        write_case(out, run, entry, axes);
    }
    fclose(out);
    return make_json_string(text);
}
