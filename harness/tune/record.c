#include "harness/tune/record.h"

#include "harness/machine.h"
#include "harness/process/comm.h"
#include "harness/runs/label.h"
#include "harness/runs/variant_json.h"
#include "variants/compile/source.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LISTING_ATTEMPTS = 5 };

bool compute_environment_digest(const struct problem *problem, struct digest *digest, struct error *error)
{
    const struct device *device = problem->device;
    struct digest source;
    char sizes[512];
    if (!compute_source_digest(problem->kernel, device->backend, &source, error))
        return false;
    /* Virtual machines give different processors one name, so the cache size is part of the identity. */
    snprintf(sizes, sizeof sizes, "%d %lld", device->threads, (long long)device->cache_bytes);
    /* An open axis changes the work, so a record holds only among the same values. */
    for (enum axis axis = FIRST_FAMILY_AXIS; axis < AXES; axis++) {
        const struct axis_values offered = get_offered_values(problem, axis);
        if (axis_is_open(axis) && offered.count && problem->named && problem->named->allowed[axis].count)
            append_text(sizes, sizeof sizes, " %s=%s", get_axis_name(axis),
                        format_axis_values(axis, &offered).text);
    }
    if (problem->residency != RESIDENCY_DEVICE)
        append_text(sizes, sizeof sizes, " %s", get_residency_name(problem->residency));
    if (comm_get_size() > 1)
        append_text(sizes, sizeof sizes, " grid %s", lattice_name(get_rank_grid(problem->lattice)).text);
    *digest = digest_strings(device->backend->name, device->name, sizes, device->driver, device->compiler,
                             device->flags, device->target, source.text, nullptr);
    return true;
}

/* The members that name the case, with the digest of its environment and sources as `setting`. */
static json_t *make_identity(const struct results *results, const struct problem *problem,
                             struct error *error)
{
    const struct job_key *job = results->job;
    struct digest digest;
    if (!compute_environment_digest(problem, &digest, error))
        return nullptr;
    for (int i = 0; job && i < MAX_JOB_KERNELS && job->kernels[i].source; i++) {
        struct digest source;
        if (!compute_source_digest(&job->kernels[i], problem->device->backend, &source, error))
            return nullptr;
        digest = digest_strings(digest.text, source.text, nullptr);
    }
    json_t *members = problem_to_json(problem);
    SET_MEMBERS(members, "{ss* ss}", "kernel", job ? job->name : nullptr, "setting", digest.text);
    return members;
}

static bool format_directory_name(const struct results *results, const struct problem *problem,
                                  const char *lattice, char name[PATH_MAX], struct error *error)
{
    json_auto_t *identity = make_identity(results, problem, error);
    return identity && format_path(name, error, "%s/%s_%s_%s_%s_%s_%.16s", get_records_directory(results),
                                   get_string(identity, "kernel"), lattice, get_group_name(problem->colors),
                                   get_precision_name(problem->precision), problem->device->backend->name,
                                   get_string(identity, "setting"));
}

bool may_replace_baseline(const struct baseline *baseline, const struct samples *winner_costs)
{
    return baseline->has_failed ||
           (baseline->costs &&
            estimate_median(winner_costs).median <= estimate_median(baseline->costs).median &&
            (!baseline->is_from_wider_search || is_clearly_costlier(baseline->costs, winner_costs)));
}

bool records_replace(const struct results *results, const struct problem *problem,
                     const struct records *earlier, json_t *document, struct error *error)
{
    char directory[PATH_MAX];
    char path[PATH_MAX];
    json_auto_t *record = json_pack("{si}", "schema", SCHEMA);
    if (json_object_update_new(record, make_identity(results, problem, error)) != 0)
        return false;
    SET_MEMBERS(record, "{so so}", "recorded", make_json_timestamp(), "device",
                device_to_json(problem->device));
    if (comm_has_mpi)
        json_object_set_new(record, "machine",
                            json_pack("{si so}", "ranks", comm_get_size(), "grid",
                                      make_json_lattice(get_rank_grid(problem->lattice))));
    if (results->objective == OBJECTIVE_ENERGY)
        json_object_set_new(record, "objective", json_string("energy"));
    json_object_update(record, document);
    if (!format_directory_name(results, problem, lattice_name(problem->lattice).text, directory, error) ||
        !results_save(results, directory, record, path, error))
        return false;
    for (int i = 0; i < earlier->count; i++)
        unlink(earlier->record[i].path);
    return true;
}

static double get_recorded_cost(const struct record *record)
{
    return get_number(json_object_get(record->document, "best"),
                      has_string(record->document, "objective", "energy") ? "joules" : "seconds");
}

static bool check_record(const struct results *results, const struct space *space, struct record *record,
                         struct error *error)
{
    if (get_number(record->document, "schema") != SCHEMA)
        return FAIL(error, CODE_BAD_INPUT, "the record's schema is not %d", SCHEMA);
    json_auto_t *expected = make_identity(results, &space->problem, error);
    if (!expected)
        return false;
    EACH_ITEM (key, value, expected)
        if (!json_equal(value, json_object_get(record->document, key)))
            return FAIL(error, CODE_BAD_INPUT, "the record is misplaced: its %s is not that of its directory",
                        key);
    const json_t *best = json_object_get(record->document, "best");
    if (!has_string(best, "status", "ok") || !(get_recorded_cost(record) > 0))
        return FAIL(error, CODE_BAD_INPUT, "the record has no verified best with a time");
    if (results->job) {
        json_t *settings =
            settings_from_json(results->job->settings, json_object_get(record->document, "settings"), error);
        if (json_object_set_new(record->document, "settings", settings) != 0)
            return false;
    }
    return variant_from_json(&space->problem, json_object_get(best, "axes"), &record->variant, error) &&
           (space_find(space, &record->variant) >= 0 ||
            FAIL(error, CODE_BAD_INPUT, "the record's axes name no variant of the case"));
}

static void insert_record(struct records *records, struct record record)
{
    int index = records->count++;
    for (; index > 0 && get_recorded_cost(&records->record[index - 1]) > get_recorded_cost(&record); index--)
        records->record[index] = records->record[index - 1];
    records->record[index] = record;
    if (records->count > MAX_RECORDS)
        json_decref(records->record[--records->count].document);
}

static bool load_record(const struct results *results, const struct space *space, struct record *record,
                        struct error *error)
{
    record->document = json_read(record->path, error);
    if (record->document && check_record(results, space, record, error))
        return true;
    json_decref(record->document);
    return FAIL_WITH_PREFIX(error, "the record %s is damaged, and tune would replace it", record->path);
}

static bool rename_damaged_record(const char *path, const struct observer *observer, struct error *error)
{
    char renamed[PATH_MAX];
    if (!format_path(renamed, error, "%s.damaged", path) || rename(path, renamed) != 0)
        return false;
    set_error(error, CODE_SUCCESS, "a damaged record has been moved to %s", renamed);
    observer_notify(observer, error->message);
    return true;
}

static void close_listing(DIR **listing)
{
    if (*listing)
        closedir(*listing);
}

/* A damaged record is renamed if there is an `observer` to notify, and is an error otherwise. */
static bool load_records(const struct results *results, const struct space *space,
                         const struct observer *observer, struct records *records, struct error *error)
{
    char name[PATH_MAX];
    char directory[PATH_MAX];
    if (!format_directory_name(results, &space->problem, lattice_name(space->problem.lattice).text, name,
                               error) ||
        !format_path(directory, error, "%s/%s", results->path, name))
        return false;
    bool has_vanished = true; /* a search replaced a record after it was listed */
    for (int attempt = 0; has_vanished && attempt < LISTING_ATTEMPTS; attempt++) {
        has_vanished = false;
        records_free(records);
        [[gnu::cleanup(close_listing)]] DIR *listing = opendir(directory);
        if (!listing)
            return errno == ENOENT ||
                   FAIL(error, CODE_BAD_INPUT, "cannot read %s: %s", directory, strerror(errno));
        for (const struct dirent *entry; (entry = readdir(listing));) {
            struct record record;
            if (fnmatch("*.json", entry->d_name, FNM_PERIOD) != 0)
                continue;
            if (!format_path(record.path, error, "%s/%s", directory, entry->d_name))
                return false;
            if (load_record(results, space, &record, error))
                insert_record(records, record);
            else if (access(record.path, F_OK) != 0)
                has_vanished = true;
            else if (!observer || !rename_damaged_record(record.path, observer, error))
                return false;
        }
    }
    return true;
}

/* Gives every rank what rank 0 has loaded, without the paths. */
static bool broadcast_records(struct records *records, bool loaded, struct error *error)
{
    if (!comm_reduce_status(loaded, error))
        return false;
    comm_broadcast(&records->count, sizeof records->count);
    for (struct record *record = records->record; record < records->record + records->count; record++) {
        comm_broadcast(&record->variant, sizeof record->variant);
        record->document = json_broadcast(record->document);
    }
    return true;
}

bool records_load(const struct results *results, const struct space *space, struct records *records,
                  struct error *error)
{
    return records_load_for_search(results, space, nullptr, records, error);
}

bool records_load_for_search(const struct results *results, const struct space *space,
                             const struct observer *observer, struct records *records, struct error *error)
{
    const bool loaded = comm_get_rank() > 0 || load_records(results, space, observer, records, error);
    return broadcast_records(records, loaded, error);
}

static bool load_nearest(const struct results *results, const struct space *space, struct records *records,
                         struct error *error)
{
    const struct problem *problem = &space->problem;
    char pattern[PATH_MAX];
    char directory[PATH_MAX];
    if (!format_directory_name(results, problem, "*", pattern, error) ||
        !format_path(directory, error, "%s/%s", results->path, get_records_directory(results)))
        return false;
    [[gnu::cleanup(close_listing)]] DIR *listing = opendir(directory);
    double nearest = INFINITY;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct lattice_name name;
        struct problem other = *problem;
        if (fnmatch(basename(pattern), entry->d_name, 0) != 0 ||
            sscanf(entry->d_name + strlen(problem->kernel->name), "_%47[0-9x]", name.text) != 1 ||
            !lattice_parse(name.text, &other.lattice, error) || !lattice_check_split(other.lattice, error))
            continue;
        const double distance =
            fabs(log((double)lattice_volume(other.lattice) / (double)lattice_volume(problem->lattice)));
        if (distance >= nearest)
            continue;
        [[gnu::cleanup(space_free)]] struct space other_space = {};
        [[gnu::cleanup(records_free)]] struct records found = {};
        if (!space_make(&other_space, &other, nullptr, error) ||
            !load_records(results, &other_space, nullptr, &found, error))
            return false;
        if (found.count && space_find(space, &found.record[0].variant) >= 0) {
            records_free(records);
            *records = found;
            found.count = 0;
            nearest = distance;
        }
    }
    return true;
}

bool records_load_nearest(const struct results *results, const struct space *space, struct records *records,
                          struct error *error)
{
    const bool loaded = comm_get_rank() > 0 || load_nearest(results, space, records, error);
    return broadcast_records(records, loaded, error);
}

void records_free(struct records *records)
{
    while (records->count > 0)
        json_decref(records->record[--records->count].document);
}

const struct record *get_effective_record(const struct records *records)
{
    for (const struct record *record = records->record; record < records->record + records->count; record++)
        if (!(get_boolean(record->document, "restricted") &&
              (get_number(record->document, "gain") < 1 ||
               is_compiler_failure(json_object_get(record->document, "default")))))
            return record;
    return nullptr;
}
