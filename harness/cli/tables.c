#include "harness/cli/tables.h"

#include "core/text.h"
#include "harness/runs/accessors.h"
#include "harness/runs/effects.h"
#include "harness/runs/exit_status.h"
#include "harness/runs/label.h"
#include "harness/runs/phases.h"
#include "harness/runs/variant_json.h"

#include <string.h>

/* A search shows this many of its fastest, and --json has them all. */
enum { FASTEST_SHOWN = 10, FAULTS_SHOWN = 20 };

constexpr double NOISY_SPREAD = 0.1;

void write_table(FILE *out, json_t *table)
{
    table_write(out, MARKUP_TEXT, table);
    json_decref(table);
}

static void write_axes(FILE *out, const json_t *entry, bool is_heading)
{
    EACH_ITEM (name, value, json_object_get(entry, "axes")) {
        const int longest =
            strcmp(name, get_axis_name(AXIS_STORES)) == 0 || strcmp(name, get_axis_name(AXIS_LOAD)) == 0 ? 9
                                                                                                         : 0;
        fprintf(out, "  %-*s", MAX((int)strlen(name), longest),
                is_heading ? name : axis_text_from_json(value).text);
    }
}

/* Energy and counters, or with `is_heading` their headings. */
static void write_telemetry_cells(FILE *out, const json_t *entry, bool is_heading)
{
    if (json_object_get(entry, "joules"))
        fprintf(out, "  %9s", is_heading ? "energy" : format_joules(get_number(entry, "joules")).text);
    EACH_ITEM (name, count, json_object_get(entry, "counters")) {
        const char *missing = json_is_number(count) ? nullptr : "-";
        if (is_heading || missing)
            fprintf(out, "  %*s", MAX((int)strlen(name), 9), is_heading ? name : missing);
        else
            fprintf(out, "  %*.3e", MAX((int)strlen(name), 9), json_number_value(count));
    }
}

void write_variant_heading(FILE *out, const json_t *entry)
{
    write_axes(out, entry, true);
    if (json_object_get(entry, "registers"))
        fprintf(out, "  registers  spills  shared  occupancy");
    if (json_object_get(entry, "seconds"))
        fprintf(out, "       time     +/-     GB/s  GFLOP/s");
    write_telemetry_cells(out, entry, true);
    fprintf(out, "%s\n", json_object_get(entry, "error") ? "    error" : "");
}

void write_variant(FILE *out, const json_t *entry, const char *note)
{
    write_axes(out, entry, false);
    if (!has_string(entry, "status", "ok")) {
        fprintf(out, "  %s: ", get_string(entry, "status"));
        write_escaped(out, MARKUP_TEXT, get_string(entry, "reason"));
        fputc('\n', out);
        return;
    }
    if (json_object_get(entry, "registers"))
        fprintf(out, "  %9.0f  %6.0f  %6.0f  %8.0f%%", get_number(entry, "registers"),
                get_number(entry, "spill_bytes"), get_number(entry, "shared_bytes"),
                100 * get_number(entry, "occupancy"));
    const struct estimate time = get_time_estimate(entry);
    if (json_object_get(entry, "interval"))
        fprintf(out, "  %9s  %5.1f%%  %7.1f  %7.1f", format_seconds(time.median).text,
                100 * estimate_spread(time), get_number(entry, "gb_per_second"),
                get_number(entry, "gflop_per_second"));
    write_telemetry_cells(out, entry, false);
    if (json_object_get(entry, "error"))
        fprintf(out, "  %7.1e", get_number(entry, "error"));
    fprintf(out, "%s%s", *note ? "  " : "", note);
    if (json_object_get(entry, "throttled"))
        fprintf(out, "  (%zu of %zu samples throttled)", get_array_size(entry, "throttled"),
                get_array_size(entry, "samples"));
    fputc('\n', out);
    if (*format_phases(entry).text)
        fprintf(out, "    %s\n", format_phases(entry).text);
}

/* Returns copies of the variants: first the verified ones, fastest first, and then the others. */
static json_t *sort_variants(const json_t *entry)
{
    json_t *rows = json_array();
    EACH_ITEM (variant, json_object_get(entry, "variants")) {
        const double key =
            has_string(variant, "status", "ok") ? fmax(get_number(variant, "seconds"), 0) : NAN;
        json_array_append_new(rows, json_copy(variant));
        json_object_set_new(get_last_row(rows), "sort_key", make_json_number(key));
    }
    sort_by_number(rows, "sort_key", 1);
    return rows;
}

static void write_rows(FILE *out, const json_t *entry, size_t shown)
{
    json_auto_t *rows = sort_variants(entry);
    const size_t count = json_array_size(rows);
    int faults = 0;
    int hidden = 0;
    bool has_heading = false;
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(rows, i);
        const bool best = has_equal_member(row, json_object_get(entry, "best"), "axes");
        const bool is_default = has_equal_member(row, json_object_get(entry, "default"), "axes");
        const bool ok = has_string(row, "status", "ok");
        /* The slowest shows the range of the times. */
        const bool slowest = shown > 0 && !has_string(json_array_get(rows, i + 1), "status", "ok");
        if (ok ? i >= shown && !is_default && !slowest : ++faults > FAULTS_SHOWN) {
            hidden += !ok || shown > 0;
            continue;
        }
        if (!has_heading)
            write_variant_heading(out, row);
        has_heading = true;
        char note[64] = "";
        if (best)
            append_text(note, sizeof note, "%s",
                        count > 1 && json_object_get(row, "seconds") ? "best"
                                                                     : get_string(entry, "chosen_by"));
        append_text(note, sizeof note, "%s", get_boolean(row, "tie") ? "tie" : "");
        append_text(note, sizeof note, "%s%s", is_default && *note ? ", " : "", is_default ? "default" : "");
        write_variant(out, row, note);
    }
    if (hidden)
        fprintf(out, "  %d more in the JSON\n", hidden);
}

static void write_status_counts(FILE *out, const json_t *entry)
{
    double largest = NAN;
    EACH_ITEM (variant, json_object_get(entry, "variants"))
        largest = fmax(largest, get_number(variant, "error"));
    fprintf(out, "%s: %d ok", format_case_label(entry).text, count_status(entry, "ok"));
    const char *const others[] = {"wrong", "failed", "skipped"};
    for (int k = 0; k < COUNT_OF(others); k++)
        if (count_status(entry, others[k]))
            fprintf(out, ", %d %s", count_status(entry, others[k]), others[k]);
    fprintf(out, " of %.0f variants", get_number(entry, "space"));
    if (!isnan(largest))
        fprintf(out, "; largest error %.1e, tolerance %.1e", largest, get_number(entry, "tolerance"));
    fprintf(out, "%s\n", get_boolean(entry, "complete") ? "" : "; out of time");
}

void write_gain(FILE *out, const json_t *entry, const json_t *document)
{
    if (!isnan(get_number(entry, "gain")))
        fprintf(out, "  The best has %.2f times the default's %s.", get_number(entry, "gain"),
                has_string(document, "objective", "energy") ? "work for a joule" : "speed");
}

static void write_context(FILE *out, const json_t *run, const json_t *entry)
{
    const json_t *device = get_case_device(run, entry);
    const json_t *best = json_object_get(entry, "best");
    const json_t *ceilings = json_object_get(entry, "ceilings");
    if (!json_object_get(best, "seconds"))
        return;
    fputc(' ', out);
    if (json_object_get(ceilings, "reason"))
        fprintf(out, " No ceilings: %s.", get_string(ceilings, "reason"));
    else if (ceilings)
        fprintf(out, " Ceilings: %.1f GB/s from memory, %.1f GFLOP/s.", get_number(ceilings, "gb_per_second"),
                get_number(ceilings, "gflop_per_second"));
    fprintf(out, " The data, %s, %s the %s of cache.\n",
            format_bytes(get_number(best, "footprint_bytes")).text,
            get_boolean(best, "fits_in_cache") ? "fit in" : "exceed",
            format_bytes(get_number(device, "cache_bytes") * get_run_ranks(run)).text);
    if (json_object_get(best, "processes"))
        fprintf(out, "  Each of the %g samples is the median of one process.\n",
                get_number(best, "processes"));
    if (json_object_get(best, "alone_seconds"))
        fprintf(out, "  With the node's other devices idle it took %s.\n",
                format_seconds(get_number(best, "alone_seconds")).text);
    if (estimate_spread(get_time_estimate(best)) > NOISY_SPREAD)
        fprintf(out, "%s\n",
                "  The times are scattered: something else was using the machine. Run it again when it is "
                "quiet.");
    if (!json_object_get(entry, "recorded"))
        return;
    json_auto_t *effects = compute_axis_effects(json_object_get(entry, "variants"));
    write_table(out, make_effects_table(effects));
    write_gain(out, entry, run);
    fprintf(out, "%s\n",
            get_boolean(entry, "recorded") ? "  Recorded."
                                           : "  It did not beat the recorded best, which stays.");
}

static void write_availability(FILE *out, const char *name, const json_t *probe, bool all)
{
    if (probe && !get_boolean(probe, "available"))
        fprintf(out, "  %s: unavailable: %s\n", name, get_string(probe, "reason"));
    else if (probe && all)
        fprintf(out, "  %s: available\n", name);
}

void write_telemetry_status(FILE *out, const json_t *document, bool all)
{
    EACH_ITEM (counter, json_object_get(document, "counters"))
        write_availability(out, get_string(counter, "name"), counter, all);
    write_availability(out, "energy", json_object_get(document, "energy"), all);
}

void write_ranks(FILE *out, const json_t *machine)
{
    const double ranks = get_number(machine, "ranks");
    const double nodes = get_number(machine, "nodes");
    struct lattice grid;
    if (isnan(ranks))
        return;
    fprintf(out, "%g rank%s on %g node%s, with ", ranks, ranks == 1 ? "" : "s", nodes, nodes == 1 ? "" : "s");
    write_escaped(out, MARKUP_TEXT, get_string(machine, "mpi"));
    if (get_lattice(machine, "grid", &grid))
        fprintf(out, ", grid %s", lattice_name(grid).text);
    fprintf(out, "%s\n",
            get_boolean(machine, "oversubscribed")
                ? "; there are more ranks than processors, so times mean little"
                : "");
}

void write_devices(FILE *out, const json_t *run)
{
    const json_t *machine = json_object_get(run, "machine");
    write_ranks(out, machine);
    if (!json_object_get(machine, "devices"))
        write_device(out, json_object_get(machine, "device"));
    EACH_ITEM (device, json_object_get(machine, "devices")) {
        const json_t *rates = json_object_get(device, "transfer_gb_per_second");
        fprintf(out, "device %g of ", get_number(device, "index"));
        write_device(out, device);
        if (json_object_get(rates, "alone"))
            fprintf(out, "  Transfers: %.1f GB/s alone, %.1f GB/s with all devices at once.\n",
                    get_number(rates, "alone"), get_number(rates, "together"));
    }
    write_telemetry_status(out, run, false);
}

void write_run(FILE *out, const json_t *run)
{
    const bool verifying = has_string(run, "command", "verify");
    const size_t shown = has_string(run, "command", "tune") ? FASTEST_SHOWN : INT_MAX;
    write_devices(out, run);
    EACH_ITEM (entry, json_object_get(run, "cases")) {
        if (!verifying)
            fputc('\n', out);
        write_status_counts(out, entry);
        write_rows(out, entry, verifying ? 0 : shown);
        write_context(out, run, entry);
    }
}
