/* The suite, its validation and its model. */
#include "tests/support/mock_runs.h"
#include "tests/support/runs.h"

#include "harness/cases.h"
#include "harness/jobs/bench/run.h"
#include "harness/jobs/suite/score.h"
#include "harness/jobs/suite/suite.h"
#include "harness/runs/label.h"
#include "harness/runs/read.h"

#include <stdlib.h>

#define VALIDATE "quarkmark validate run.json"

/* clang-format off */
#define TINY {{4, 4, 4, 8}}
/* clang-format on */

/* This process starts no threads, so the suite may fork from it. */
TEST(test_minimal_suite_is_scored_and_replayable)
{
    const struct suite_size tiny = {"tiny", 0, 0, {TINY, TINY, TINY, TINY, TINY, TINY}};
    const struct request request = {.backend = &cpu_backend,
                                    .deadline = INFINITY,
                                    .method = {.without_ceilings = true, .search_seconds = 0.01}};
    struct error status_code;
    json_t *run = suite_run(&tiny, &(struct node){}, &request, &status_code);
    assert_string_equal(status_code.message, "");
    assert_every_variant(run, SUITE_CASES, "ok");
    double logarithm = 0;
    EACH_ITEM (entry, require_value(run, "cases"))
        logarithm += log(512e-6 / require_number(entry, "best.seconds")) / SUITE_CASES;
    assert_close(log(require_number(run, "score.tuned")), logarithm, 1e-12);
    assert_true(require_number(run, "score.tuned") >= require_number(run, "score.default"));
    assert_contains(require_string(run, "flags.0"), "under 4 times the cache");
    assert_true(require_number(run, "cases.4.best.error") <= 1e-10);
    assert_close(require_number(run, "cases.4.best.iterations"), suite_solve.iterations, 2);
    assert_non_null(require_value(run, "machine.device.state.ecc"));
    assert_int_equal(count_files("results/best/*"), 0);

    json_object_set_new(run, "cases", json_pack("[O]", require_value(run, "cases.4")));
    save_json(run, "solve.json");
    const json_t *replay =
        expect_exit(0, "quarkmark bench --replay solve.json --processes 6 --output again.json --json").json;
    assert_int_equal(require_number(replay, "cases.0.best.processes"), 6);
    expect_exit(0, "quarkmark compare solve.json again.json --threshold 1000%% --json | grep -q '\"ratio\"'");
}

TEST(test_every_size_is_four_times_its_cache_in_every_variant)
{
    struct device device = {.backend = &cpu_backend, .threads = 1, .vector_bytes = 16};
    for (const struct suite_size *size = suite_sizes; size < suite_sizes + SUITE_SIZES; size++)
        for (int i = 0; i < SUITE_CASES; i++) {
            json_t *entry = make_suite_case(size, i);
            struct request request = {};
            struct space space = {};
            /* The solve holds at least twice `restart` spinors. */
            double minimum = 2 * suite_solve.restart * 96 * get_case_volume(entry);
            if (!has_string(entry, "kernel", SUITE_SOLVE)) {
                ASSERT_OK(request_case(&request, entry, &error));
                const struct problem problem = {request.kernels[0], request.lattices[0], 3,
                                                .device = &device};
                ASSERT_OK(space_make(&space, &problem, nullptr, &error));
                minimum = INFINITY;
            }
            for (int k = 0; k < space.count; k++) {
                const struct plan plan = plan_make(&space.problem, &space.variants[k]);
                minimum = fmin(minimum, (double)compute_plan_footprint(&plan));
            }
            if (minimum < SUITE_CACHE_MULTIPLE * (double)size->cache_bytes)
                fail_msg("%s has only %g bytes", format_case_label(entry).text, minimum);
            space_free(&space);
            json_decref(entry);
        }
}

TEST(test_suite_reports_missing_requirements)
{
    assert_command_rejected(2, "quarkmark suite --size small", "needs --backend");
    assert_command_rejected(2, "quarkmark suite --backend cpu --size huge", "small, standard, large");
    assert_command_rejected(2, "quarkmark suite --backend cpu --lattice 8", "no option --lattice");
    assert_command_rejected(5, "quarkmark suite --backend cuda --device 999", "cuda");
}

TEST(test_suite_has_no_score_when_budget_is_exhausted)
{
    const json_t *run =
        expect_exit(4, "quarkmark suite --backend cpu --size small --budget 0.01 --output run.json --json")
            .json;
    assert_true(json_is_null(require_value(run, "score.tuned")));
    expect_exit(3, VALIDATE);
}

TEST(test_valid_run_remains_valid_after_rounding)
{
    json_t *run = make_mock_suite("a", "CPU", 40);
    assert_int_equal(json_dump_file(run, "run.json", JSON_REAL_PRECISION(8) | JSON_SORT_KEYS), 0);
    json_decref(run);
    const json_t *validation = expect_exit(0, VALIDATE " --json").json;
    assert_close(require_number(validation, "score.tuned"), 40, 1e-5);
    assert_close(require_number(validation, "score.default"), 20, 1e-5);
    assert_int_equal(require_length(validation, "flags"), 0);
    assert_contains(expect_exit(0, VALIDATE).out,
                    "40.0 Msite/s tuned, 20.0 as default (suite 1, small, cpu backend, one device)");
    expect_exit(0, "for run in \"$QUARKMARK_SOURCE\"/results/*/suite-*.json; do quarkmark validate \"$run\" "
                   "|| exit; done");
}

TEST(test_multi_rank_score_excludes_force)
{
    json_t *run = make_mock_suite("a", "CPU", 40);
    edit_json(run, "machine.ranks", "4");
    edit_json(run, "score.ranks", "4");
    edit_json(run, "cases.5", nullptr);
    save_json(run, "run.json");
    assert_contains(
        expect_exit(0, VALIDATE).out,
        "40.0 Msite/s tuned, 20.0 as default (suite 1, small, cpu backend, many ranks, without the force)");
}

TEST(test_every_kind_of_tampering_is_rejected)
{
    static const char *const changes[][3] = {
        {"score.tuned", "41", "claims tuned = 41"},
        {"score.backend", "\"cuda\"", "the backend of its score"},
        {"score.scope", "\"node\"", "the scope of its score"},
        {"score.size", "\"large\"", "its lattice is not"},
        {"score.suite_version", "2", "claims suite 2"},
        {"score", nullptr, "it has no score"},
        {"seed", "2", "seed"},
        {"links.kind", "\"unit\"", "links"},
        {"complete", "false", "not complete"},
        {"machine.ranks", "4", "ranks"},
        {"machine.device.compiler", nullptr, "does not name each device"},
        {"machine.device.is_emulated", "true", "is emulated"},
        {"cases.2", nullptr, "landau-or 32x32x32x32 su3 single is missing"},
        {"cases.1.lattice.3", "4", "its lattice is not"},
        {"cases.1.precision", "\"half\"", "its precision is not"},
        {"cases.1.residency", "\"transfer\"", "keeps its fields on the device"},
        {"cases.1.group", "\"su2\"", "its group is not"},
        {"cases.1.backend", "\"cuda\"", "its backend is not"},
        {"cases.1.tolerance", "0.1", "its tolerance is not"},
        {"cases.4.parameters.kappa", "0.1", "its parameters is not"},
        {"cases.0.best", "null", "no verified best"},
        {"cases.0.default", nullptr, "no verified default"},
        {"cases.0.best.seconds", "1e-6", "its best differs"},
        {"cases.0.variants.0.seconds", "1e-6", "not the median"},
        {"cases.0.variants.0.error", "0.5", "not within the tolerance"},
        {"cases.0.variants.0.error", "null", "not within the tolerance"},
        {"cases.0.variants.0.tolerance", "0.5", "its tolerance is not"},
        {"cases.0.variants.1.status", "\"wrong\"", "wrong or failed"},
    };
    for (int i = 0; i < COUNT_OF(changes); i++) {
        json_t *run = make_mock_suite("a", "CPU", 40);
        edit_json(run, changes[i][0], changes[i][1]);
        save_json(run, "run.json");
        const struct command_result result = expect_exit(3, VALIDATE);
        assert_contains(result.err, changes[i][2]);
        assert_contains(result.out, "The score is void");
    }
    json_t *run = make_mock_suite("a", "CPU", 40);
    add_mock_case(run, "triad", 4, 1e-6);
    save_json(run, "run.json");
    assert_contains(expect_exit(3, VALIDATE).err, "cases that are not the suite's");
    assert_command_rejected(2, "head -c 900 run.json >cut.json; quarkmark validate cut.json",
                            "cut.json: the file is not");
}

TEST(test_small_data_and_other_kernels_are_flagged)
{
    json_t *run = make_mock_suite("a", "CPU", 40);
    edit_json(run, "machine.device.cache_bytes", "100000000");
    edit_json(run, "cases.3.source_hash", "\"0123\"");
    save_json(run, "run.json");
    const json_t *validation = expect_exit(0, VALIDATE " --json").json;
    assert_int_equal(require_length(validation, "flags"), 2);
    assert_contains(require_string(validation, "flags.1"), "dslash ran on other source");
    assert_contains(require_string(validation, "flags.0"),
                    "solve 16x16x16x16 su3 double: its data, 268 MB, are under 4 times");
}

TEST(test_node_score_is_sum_of_device_scores)
{
    json_t *run = make_mock_suite("a", "GPU", 40);
    json_t *second = make_mock_suite("a", "GPU", 20);
    edit_json(second, "machine.device.index", "1");
    edit_json(run, "scope", "\"node\"");
    json_object_set_new(
        json_object_get(run, "machine"), "devices",
        json_pack("[OO]", require_value(run, "machine.device"), require_value(second, "machine.device")));
    json_array_extend(json_object_get(run, "cases"), json_object_get(second, "cases"));
    json_decref(second);
    int index = 0;
    EACH_ITEM (entry, require_value(run, "cases")) {
        edit_json(entry, "device", index++ < SUITE_CASES ? "0" : "1");
        json_t *joules = json_real(100 * require_number(entry, "best.seconds"));
        json_object_set((json_t *)require_value(entry, "variants.0"), "joules", joules);
        json_object_set_new(json_object_get(entry, "best"), "joules", joules);
    }
    json_object_update_new(run, suite_compute_score(run, &suite_sizes[0]));
    assert_close(require_number(run, "score.tuned"), 60, 1e-9);
    assert_close(require_number(run, "score.megasites_per_joule"), 60.0 / 200, 1e-9);
    save_json(json_incref(run), "run.json");
    assert_contains(expect_exit(0, VALIDATE).out, "whole node");
    edit_json(run, "cases.7", nullptr);
    save_json(run, "run.json");
    assert_contains(expect_exit(3, VALIDATE).err, "is missing for device 1");
}

TEST(test_model_uses_maximum_of_memory_and_compute_time)
{
    const double volume = 24 * 24 * 24 * 48;
    const json_t *model =
        expect_exit(0, "quarkmark model --size small --bandwidth 100 --gflops 200 --json").json;
    assert_int_equal(require_length(model, "cases"), SUITE_CASES);
    assert_close(require_number(model, "cases.0.seconds"), 72 * 4 * volume / 100e9, 1e-12);
    assert_string_equal(require_string(model, "cases.0.bound"), "memory");
    assert_close(require_number(model, "cases.3.bytes"), (8 * 12 + 48) * 4 * volume / 2, 0.5);
    assert_close(require_number(model, "cases.3.seconds"), 1320 * volume / 2 / 200e9, 1e-12);
    assert_string_equal(require_string(model, "cases.3.bound"), "arithmetic");
    const double score = require_number(model, "score");

    save_json(make_mock_suite("a", "CPU", 40), "run.json");
    model = expect_exit(0, "quarkmark model run.json --json").json;
    assert_close(require_number(model, "score"), score, 1e-9);
    assert_close(require_number(model, "cases.0.measured_seconds"), volume / 40e6, 1e-12);
    assert_true(require_number(expect_exit(0, "quarkmark model --backend cpu --json").json, "score") > 0);
    assert_command_rejected(2, "quarkmark model --bandwidth 100", "needs --gflops too");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_minimal_suite_is_scored_and_replayable),
        cmocka_unit_test(test_every_size_is_four_times_its_cache_in_every_variant),
        cmocka_unit_test(test_suite_reports_missing_requirements),
        cmocka_unit_test(test_suite_has_no_score_when_budget_is_exhausted),
        cmocka_unit_test(test_valid_run_remains_valid_after_rounding),
        cmocka_unit_test(test_multi_rank_score_excludes_force),
        cmocka_unit_test(test_every_kind_of_tampering_is_rejected),
        cmocka_unit_test(test_small_data_and_other_kernels_are_flagged),
        cmocka_unit_test(test_node_score_is_sum_of_device_scores),
        cmocka_unit_test(test_model_uses_maximum_of_memory_and_compute_time),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
