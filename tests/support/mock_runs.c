#include "tests/support/mock_runs.h"

#include "harness/jobs/suite/score.h"
#include "harness/measure/trial.h"
#include "tests/support/runs.h"

#include <stdlib.h>
#include <string.h>

json_t *make_mock_run(const char *host, const char *device)
{
    return json_pack("{si ss ss si sb s{ss} s{ss s[{si si si}] s{ss si ss ss si si}} s[]}", "schema", SCHEMA,
                     "command", "bench", "started", "2026-01-01T00:00:00Z", "seed", SUITE_SEED, "complete",
                     true, "links", "kind", "random", "machine", "host", host, "caches", "level", 3, "bytes",
                     32 << 20, "count", 1, "device", "backend", "cpu", "index", 0, "name", device, "compiler",
                     "gcc 12", "cache_bytes", 32 << 20, "threads", 2, "cases");
}

static json_t *add_mock_variant(const json_t *entry, int recon, double seconds)
{
    const double volume = get_case_volume(entry);
    struct samples samples = {};
    for (int i = -5; i <= 5; i++)
        samples.value[samples.count++] = seconds * (1 + 1e-3 * i);
    json_t *variant =
        json_pack("{s{ss si} ss sf sf sf si}", "axes", "layout", "aosoa", "recon", recon, "status", "ok",
                  "error", get_number(entry, "tolerance") / 2, "tolerance", get_number(entry, "tolerance"),
                  "footprint_bytes", 4096 * volume, "processes", samples.count);
    json_object_update_new(variant, samples_to_json(&samples, 500 * volume, 1000 * volume));
    return variant;
}

static json_t *add_case(json_t *run, json_t *entry, double seconds)
{
    json_object_update_new(
        entry, json_pack("{ss sf sb s{sf sf} so so s[oo]}", "backend", "cpu", "flops",
                         1000 * get_case_volume(entry), "complete", true, "ceilings", "gb_per_second", 100.0,
                         "gflop_per_second", 200.0, "best", add_mock_variant(entry, 12, seconds), "default",
                         add_mock_variant(entry, 18, 2 * seconds), "variants",
                         add_mock_variant(entry, 12, seconds), add_mock_variant(entry, 18, 2 * seconds)));
    json_array_append_new(json_object_get(run, "cases"), entry);
    return entry;
}

json_t *add_mock_case(json_t *run, const char *kernel, int extent, double seconds)
{
    return add_case(run,
                    json_pack("{ss s[iiii] ss ss sf}", "kernel", kernel, "lattice", extent, extent, extent,
                              extent, "group", "su3", "precision", "single", "tolerance", 1e-5),
                    seconds);
}

json_t *make_mock_suite(const char *host, const char *device, double rate)
{
    json_t *run = make_mock_run(host, device);
    for (int i = 0; i < SUITE_CASES; i++) {
        json_t *entry = make_suite_case(&suite_sizes[0], i);
        add_case(run, entry, 1e-6 * get_case_volume(entry) / rate);
    }
    edit_json(run, "command", "\"suite\"");
    json_object_update_new(run, suite_compute_score(run, &suite_sizes[0]));
    return run;
}

void edit_json(json_t *document, const char *path, const char *json)
{
    char outer[256];
    snprintf(outer, sizeof outer, "%s", path);
    char *key = strrchr(outer, '.');
    if (key)
        *key++ = '\0';
    json_t *parent = key ? (json_t *)require_value(document, outer) : document;
    key = key ? key : outer;
    json_t *value = json ? json_loads(json, JSON_DECODE_ANY, nullptr) : nullptr;
    const size_t index = strtoul(key, nullptr, 10);
    if (json_is_array(parent))
        assert_int_equal(json ? json_array_set_new(parent, index, value) : json_array_remove(parent, index),
                         0);
    else
        assert_int_equal(json ? json_object_set_new(parent, key, value) : json_object_del(parent, key), 0);
}

void save_json(json_t *document, const char *path)
{
    assert_int_equal(json_dump_file(document, path, JSON_STYLE), 0);
    json_decref(document);
}
