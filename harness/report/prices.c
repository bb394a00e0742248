#include "harness/report/prices.h"

#include <string.h>

static bool matches_run(const char *name, const json_t *row)
{
    const char *file = get_string(row, "file");
    return has_string(row, "host", name) || strcmp(file, name) == 0 || strcmp(basename(file), name) == 0;
}

/* nullptr, with an error if the name is ambiguous. */
static const char *find_device_by_name(const char *name, const json_t *runs, struct error *error)
{
    const char *match = nullptr;
    EACH_ITEM (run, runs)
        if (strcasecmp(get_string(run, "device"), name) == 0)
            return get_string(run, "device");
    EACH_ITEM (run, runs) {
        const char *device = get_string(run, "device");
        if (!strcasestr(device, name))
            continue;
        if (match && strcmp(match, device) != 0)
            return FAIL_WITH_NULL(error, CODE_BAD_INPUT, "the name fits both '%.300s' and '%.300s'", match,
                                  device);
        match = device;
    }
    if (!match)
        set_error(error, CODE_BAD_INPUT, "no run has that file, host or device; the first is of '%.300s'",
                  get_string(json_array_get(runs, 0), "unit"));
    return match;
}

enum price_scope { PRICE_OF_DEVICE = 1, PRICE_OF_HOST, PRICE_OF_FILE };

/* A file's price comes before its host's, and that before its device's. A run's devices share its price. */
static void set_row_prices(const json_t *rows, const char *name, const char *device, double amount)
{
    EACH_ITEM (row, rows) {
        const double count = get_number(row, "ranks") * fmax(get_number(row, "devices"), 1);
        const enum price_scope scope = device                          ? PRICE_OF_DEVICE
                                       : has_string(row, "host", name) ? PRICE_OF_HOST
                                                                       : PRICE_OF_FILE;
        if (!(device ? has_string(row, "device", device) : matches_run(name, row)) ||
            get_number(row, "price_scope") > scope)
            continue;
        const double price = !device
                                 ? amount / get_number(row, "sharers")
                                 : amount * (get_boolean(row, "is_gpu") ? count : get_number(row, "nodes"));
        SET_MEMBERS(row, "{so si sb}", "price", make_json_number(price), "price_scope", scope, "priced_alone",
                    !device);
    }
}

/* A file with its own price is its own offer, even if another file has the same host and device. */
static void separate_offer(const json_t *rows, const char *name)
{
    json_auto_t *other_units = json_object();
    EACH_ITEM (row, rows)
        if (!matches_run(name, row))
            json_object_set(other_units, get_string(row, "shared_unit"), json_null());
    EACH_ITEM (row, rows)
        if (matches_run(name, row) && json_object_get(other_units, get_string(row, "shared_unit")))
            SET_MEMBERS(row, "{so so}", "unit", json_format("%s (%.200s)", get_string(row, "unit"), name),
                        "place", json_format("%s (%.200s)", get_string(row, "place"), name));
}

bool prices_apply(json_t *report_data, json_t *prices, struct error *error)
{
    const json_t *runs = json_object_get(report_data, "runs");
    static const char *const lists[] = {"runs", "timings", "scores"};
    for (int i = 0; i < COUNT_OF(lists); i++)
        EACH_ITEM (row, json_object_get(report_data, lists[i]))
            json_object_set(row, "shared_unit", json_object_get(row, "unit"));
    EACH_ITEM (name, amount, prices) {
        bool is_run_name = false;
        EACH_ITEM (run, runs)
            is_run_name |= matches_run(name, run);
        const char *device = is_run_name ? nullptr : find_device_by_name(name, runs, error);
        if (!is_run_name && !device)
            return FAIL_WITH_PREFIX(error, "--price %.200s", name);
        for (int i = 0; i < COUNT_OF(lists); i++) {
            separate_offer(json_object_get(report_data, lists[i]), name);
            set_row_prices(json_object_get(report_data, lists[i]), name, device, json_number_value(amount));
        }
    }
    return true;
}
