#include "harness/runs/phases.h"

#include "core/text.h"
#include "harness/support/parse.h"
#include "harness/support/table.h"

static const char *const phase_keys[PHASES] = {"convert_in", "to_device", "kernel", "from_device",
                                               "convert_out"};
static const char *const phase_names[PHASES] = {"convert in", "send", "kernel", "fetch", "convert out"};

bool residencies_parse(const char *text, struct axis_values *residencies, struct error *error)
{
    const char *words[RESIDENCIES + 1] = {nullptr};
    for (enum residency residency = 0; residency < RESIDENCIES; residency++)
        words[residency] = get_residency_name(residency);
    return parse_word_list(text, words, 0, residencies, error);
}

void phases_from_json(const json_t *entry, double weights[PHASES])
{
    for (enum phase phase = 0; phase < PHASES; phase++)
        weights[phase] =
            json_number_value(json_object_get(json_object_get(entry, "parts"), phase_keys[phase]));
}

static void split_seconds_by_phase(json_t *entry, const double weights[PHASES])
{
    double total = 0;
    for (enum phase phase = 0; phase < PHASES; phase++)
        total += weights[phase];
    const double unit = get_number(entry, "seconds") / total;
    json_t *phase_seconds = json_object();
    for (enum phase phase = 0; phase < PHASES; phase++)
        json_object_set_new(phase_seconds, phase_keys[phase], make_json_number(unit * weights[phase]));
    json_object_set_new(entry, "parts", phase_seconds);

    json_t *bus = json_object_get(entry, "bus");
    const double bytes = get_number(bus, "bytes_to_device") + get_number(bus, "bytes_from_device");
    const double seconds = unit * (weights[PHASE_TO_DEVICE] + weights[PHASE_FROM_DEVICE]);
    json_object_set_new(bus, "gb_per_second", make_json_number(bytes / seconds / 1e9));
}

void phases_to_json(json_t *entry, const struct device *device, const int64_t bus_bytes[2],
                    const double weights[PHASES])
{
    json_object_set_new(entry, "bus",
                        json_pack("{sb sb sI sI}", "within_host_memory", device->uses_host_memory,
                                  "page_locked", device->locks_host_buffers, "bytes_to_device",
                                  (json_int_t)bus_bytes[TO_DEVICE], "bytes_from_device",
                                  (json_int_t)bus_bytes[FROM_DEVICE]));
    split_seconds_by_phase(entry, weights);
}

void rescale_phases(json_t *entry)
{
    double weights[PHASES];
    phases_from_json(entry, weights);
    if (json_object_get(entry, "parts"))
        split_seconds_by_phase(entry, weights);
}

struct phases_text format_phases(const json_t *entry)
{
    struct phases_text line = {""};
    const json_t *bus = json_object_get(entry, "bus");
    double seconds[PHASES];
    phases_from_json(entry, seconds);
    for (enum phase phase = 0; phase < PHASES; phase++)
        if (seconds[phase] > 0)
            append_text(line.text, sizeof line.text, "%s%s %s", *line.text ? ", " : "", phase_names[phase],
                        format_seconds(seconds[phase]).text);
    if (bus)
        append_text(
            line.text, sizeof line.text, "; %s at %.1f GB/s %s",
            format_bytes(get_number(bus, "bytes_to_device") + get_number(bus, "bytes_from_device")).text,
            get_number(bus, "gb_per_second"),
            get_boolean(bus, "within_host_memory") ? "within the host's memory (no bus)" : "over the bus");
    return line;
}
