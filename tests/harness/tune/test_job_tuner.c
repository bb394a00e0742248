/* The tuner of jobs, on a mock job with scripted times, and the key of a job's records. */
#include "tests/support/support.h"

#include "harness/cases.h"
#include "harness/jobs/solve/tuning.h"
#include "harness/tune/job_tuner.h"
#include "harness/tune/selection.h"
#include "variants/compile/includes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int SIZES = 3;

static const struct setting table[] = {
    {"size", .type = SETTING_COUNT, 0, "0", 0, SIZES - 1, .flags = SETTING_TUNABLE}, {}};

/* By size. A time of zero is a compiler failure. */
struct mock_job {
    double first_seconds[SIZES], later_seconds[SIZES];
    bool is_wrong[SIZES];
    int run_count[SIZES], last_size;
};

static json_t *resolve_candidate([[maybe_unused]] void *context,
                                 [[maybe_unused]] const struct request *request, const json_t *choices,
                                 [[maybe_unused]] struct error *error)
{
    int size = 0;
    settings_to_config(table, choices, &size);
    return settings_from_config(table, &size, 0);
}

static bool time_candidate(void *context, [[maybe_unused]] const struct request *request,
                           const json_t *settings, double timeout, struct candidate_timing *timing,
                           struct error *error)
{
    struct mock_job *job = context;
    const int size = job->last_size = (int)get_number(settings, "size");
    timing->seconds = job->run_count[size]++ && job->later_seconds[size] > 0 ? job->later_seconds[size]
                                                                             : job->first_seconds[size];
    timing->status = timing->seconds > timeout ? CANDIDATE_ABANDONED : CANDIDATE_CONVERGED;
    return timing->seconds > 0 || FAIL(error, CODE_UNAVAILABLE, "the compiler was killed");
}

static bool verify_candidate(void *context, struct error *error)
{
    const struct mock_job *job = context;
    return !job->is_wrong[job->last_size] || FAIL(error, CODE_WRONG, "the reference disagrees");
}

static void search_sizes([[maybe_unused]] void *context, struct tuner *tuner)
{
    for (int size = 0; size < SIZES && !json_object_get(tuner->given, "size"); size++) {
        json_auto_t *choices = json_pack("{si}", "size", size);
        tuner_try(tuner, choices);
    }
}

static const struct request request = {.backend = &cpu_backend,
                                       .device.threads = 1,
                                       .lattices = {{{4, 4, 4, 4}}},
                                       .lattice_count = 1,
                                       .deadline = INFINITY};

/* Tunes, with the size given unless it is negative. Returns the size that is recorded afterwards, or -1. */
static int tune_mock(const char *name, struct mock_job job, int given_size)
{
    static const struct tuning_callbacks callbacks = {resolve_candidate, time_candidate, verify_candidate,
                                                      search_sizes, SIZES};
    [[gnu::cleanup(cases_close)]] struct cases cases = {};
    ASSERT_OK(cases_open_device(&cases, &request, &error));
    struct job_key key = {.problem = cases.base_problem, .settings = table};
    snprintf(key.name, sizeof key.name, "%s", name);
    ASSERT_OK(key.problem.kernel = find_kernel("triad", &error));
    json_auto_t *given = given_size < 0 ? json_object() : json_pack("{si}", "size", given_size);
    json_auto_t *report = nullptr;
    json_auto_t *record = nullptr;
    ASSERT_OK((report = tune_job(&callbacks, &job, &request, &key, given, &error)) &&
              (record = load_job_record(&request, &key, &error)));
    return json_is_null(record) ? -1 : (int)get_number(json_object_get(record, "settings"), "size");
}

TEST(test_retiming_overrides_one_fast_sample)
{
    assert_int_equal(tune_mock("retimed", (struct mock_job){{1, 0.95, 2}, {1, 1.05}}, -1), 0);
}

TEST(test_wrong_candidate_is_not_recorded)
{
    assert_int_equal(tune_mock("wrong", (struct mock_job){{1, 0.8, 0.5}, .is_wrong[2] = true}, -1), 1);
}

TEST(test_restricted_search_is_recorded_only_if_default_is_no_faster)
{
    assert_int_equal(tune_mock("first", (struct mock_job){{1, 1.05, 0.5}}, 1), -1);
    assert_int_equal(tune_mock("first", (struct mock_job){{1, 1.05, 0.5}}, 2), 2);
}

TEST(test_restricted_search_replaces_record_only_if_clearly_faster)
{
    assert_int_equal(tune_mock("kept", (struct mock_job){{2, 1, 2}}, -1), 1);
    assert_int_equal(tune_mock("kept", (struct mock_job){{2, 1, 0.995}}, 2), 1);
    assert_int_equal(tune_mock("kept", (struct mock_job){{2, 1, 0.9}}, 2), 2);
}

TEST(test_record_is_kept_on_compiler_failure_but_not_on_wrong_result)
{
    assert_int_equal(tune_mock("failed", (struct mock_job){{2, 1, 2}}, -1), 1);
    assert_int_equal(tune_mock("failed", (struct mock_job){{2, 0, 1}}, -1), 1);
    assert_int_equal(tune_mock("failed", (struct mock_job){{2, 1, 1.5}, .is_wrong[1] = true}, -1), 2);
}

/* Whether the key has a record once a line is appended to the device source `path`. */
static bool has_record_after_edit(struct job_key key, const char *path)
{
    const struct embedded_file *original = embedded_files;
    while (strcmp(original->path, path) != 0)
        original++;
    char *text = nullptr;
    assert_true(asprintf(&text, "%s#define EDITED 1\n", original->text) > 0);
    const struct embedded_file edited[] = {{path, text}, {}};
    for (int i = 0; i < MAX_JOB_KERNELS; i++)
        key.kernels[i].files = edited;
    json_auto_t *record = nullptr;
    ASSERT_OK(record = load_job_record(&request, &key, &error));
    free(text);
    return json_is_object(record);
}

TEST(test_change_to_sap_source_invalidates_solve_record)
{
    expect_exit(0, "quarkmark solve --backend cpu --threads 1 --lattice 4 --mass 1 --csw 1 --tune --solver "
                   "bicgstab --precision single");
    [[gnu::cleanup(cases_close)]] struct cases cases = {};
    ASSERT_OK(cases_open_device(&cases, &request, &error));
    const struct job_key key = make_solve_key(
        &(struct solve_task){&request, cases.base_problem, .mass = 1, .csw = 1, .tolerance = 1e-10});
    assert_true(has_record_after_edit(key, "kernels/gauge_fixing/device_sweep.h"));
    assert_false(has_record_after_edit(key, "kernels/wilson/device_sap.h"));
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_retiming_overrides_one_fast_sample),
        cmocka_unit_test(test_wrong_candidate_is_not_recorded),
        cmocka_unit_test(test_restricted_search_is_recorded_only_if_default_is_no_faster),
        cmocka_unit_test(test_restricted_search_replaces_record_only_if_clearly_faster),
        cmocka_unit_test(test_record_is_kept_on_compiler_failure_but_not_on_wrong_result),
        cmocka_unit_test(test_change_to_sap_source_invalidates_solve_record),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
