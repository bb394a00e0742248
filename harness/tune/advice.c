#include "harness/tune/advice.h"

#include "harness/runs/label.h"

/* Returns JSON null if there is no record, and nullptr after a failure. */
static json_t *find_record(const struct results *results, const struct space *space, bool nearest,
                           struct error *error)
{
    [[gnu::cleanup(records_free)]] struct records records = {};
    if (!records_load(results, space, &records, error))
        return nullptr;
    nearest &= records.count == 0;
    if (nearest && !records_load_nearest(results, space, &records, error))
        return nullptr;
    if (records.count == 0)
        return json_null();
    json_t *record = json_incref(records.record[0].document);
    json_object_set(record, "tuned_lattice", json_object_get(record, "lattice"));
    SET_MEMBERS(record, "{so sb}", "lattice", make_json_lattice(space->problem.lattice), "nearest", nearest);
    return record;
}

static void add_accuracy_row(json_t *rows, enum precision precision, json_t *recon, const json_t *timed)
{
    json_array_append_new(rows,
                          json_pack("{ss sO? so so}", "precision", get_precision_name(precision), "recon",
                                    recon, "seconds", make_json_number(get_number(timed, "seconds")), "error",
                                    make_json_number(get_number(timed, "error"))));
}

static void add_accuracy(json_t *rows, enum precision precision, const json_t *record)
{
    const char *axis = get_axis_name(AXIS_RECON);
    const json_t *best = json_object_get(record, "best");
    const size_t previous_count = json_array_size(rows);
    EACH_ITEM (effect, json_object_get(record, "effects"))
        if (has_string(effect, "axis", axis))
            EACH_ITEM (value, json_object_get(effect, "values"))
                add_accuracy_row(rows, precision, json_object_get(value, "value"), value);
    if (json_array_size(rows) == previous_count)
        add_accuracy_row(rows, precision, json_object_get(json_object_get(best, "axes"), axis), best);
}

/* At the lattice that the record is of, so that the times can be compared. */
static json_t *make_accuracy_rows(const struct results *results, struct problem problem, const json_t *record)
{
    static const enum precision precisions[] = {PRECISION_HALF, PRECISION_SINGLE, PRECISION_DOUBLE};
    json_t *rows = json_array();
    get_lattice(record, "tuned_lattice", &problem.lattice);
    for (int i = 0; i < COUNT_OF(precisions); i++) {
        [[gnu::cleanup(space_free)]] struct space space = {};
        struct error unused;
        problem.precision = precisions[i];
        if (!space_make(&space, &problem, nullptr, &unused))
            continue;
        json_auto_t *other = find_record(results, &space, false, &unused);
        add_accuracy(rows, problem.precision, other);
    }
    return rows;
}

json_t *look_up_record(const struct results *results, const struct space *space, bool nearest,
                       struct error *error)
{
    const struct problem *problem = &space->problem;
    json_t *record = find_record(results, space, nearest, error);
    if (json_is_object(record))
        json_object_set_new(record, "accuracy", make_accuracy_rows(results, *problem, record));
    if (!json_is_null(record))
        return record;
    record = problem_to_json(problem);
    SET_MEMBERS(record, "{si sn}", "schema", SCHEMA, "best");
    set_error(error, CODE_INCONCLUSIVE,
              "%s has not been tuned in %s with this device, thread count, compiler and source: run "
              "`quarkmark tune %s%s`%s",
              format_problem_label(problem).text, results->path, problem->kernel->name,
              results->objective == OBJECTIVE_ENERGY ? " --objective energy" : "",
              nearest ? "" : ", or add --nearest");
    return record;
}
