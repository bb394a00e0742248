/* The series of gauge files, with a mock job that copies its input. test_fix_series has the real one. */
#include "tests/support/support.h"

#include "harness/jobs/gauge_files/series.h"

static const struct setting table[] = {{"steps", .type = SETTING_COUNT, .high = 10}, {}};
static const struct provenance_format format = {table, "GAUGE_COPY", PROVENANCE_SUFFIX, "a copy"};

static bool copy_item(void *context, struct series_item *item, struct error *error)
{
    const struct gauge_series *series = context;
    item->output.provenance.settings = json_incref(series->settings);
    if (!check_existing_output(&item->output, &item->file, nullptr, nullptr, error))
        return false;
    const bool is_done = item->output.existing == EXISTING_DONE;
    json_object_set_new(item->entry, "skipped", json_boolean(is_done));
    return is_done || write_output(&item->output, &item->file, nullptr, true, error);
}

/* Copies the file `conf` in MILC's format, with --resume. `directory` may be nullptr. */
static json_t *run_copy(const char *directory, int steps, enum status_code expected_status)
{
    struct job job = {.command.name = "gauge copy"};
    ASSERT_OK(job.kernel = find_kernel("plaquette", &error));
    const struct request request = {.backend = &cpu_backend, .device.threads = 1};
    const struct job_input input = {&job, (char *[]){(char[]){"conf"}}, 1, &request, {.format = "milc"}};
    [[gnu::cleanup(series_close)]] struct gauge_series series = {
        {.directory = directory, .resume = true, .provenance_format = &format},
        .is_output_optional = true,
        .deadline = INFINITY,
        .success_key = "copied",
        .participle = "copied",
        .process = copy_item,
        .context = &series,
        .settings = json_pack("{si}", "steps", steps)};
    ASSERT_OK(series_open(&series, &input, &error));
    struct error error;
    json_t *document = series_run(&series, &error);
    assert_int_equal(error.status_code, expected_status);
    assert_int_equal(get_boolean(document, "copied"), expected_status == CODE_SUCCESS);
    return document;
}

static void generate_input()
{
    expect_exit(
        0,
        "rm -rf conf* copies && quarkmark gauge generate conf --lattice 4 --beta 6 --sweeps 0 --backend cpu");
}

TEST(test_job_without_output_writes_nothing)
{
    generate_input();
    const char *const list = "find . -type f -not -name '.*' -newer conf -size +1k | wc -l";
    json_auto_t *document = run_copy(nullptr, 1, CODE_SUCCESS);
    assert_null(json_object_get(document, "output"));
    assert_string_equal(expect_exit(0, "%s", list).out, "0\n");
}

TEST(test_resume_skips_output_only_with_same_settings)
{
    generate_input();
    for (int pass = 0; pass < 2; pass++) {
        json_auto_t *document = run_copy("copies", 1, CODE_SUCCESS);
        assert_int_equal(get_boolean(json_array_get(json_object_get(document, "results"), 0), "skipped"),
                         pass);
    }
    json_auto_t *refused = run_copy("copies", 2, CODE_BAD_INPUT);
    assert_contains(get_string(json_array_get(json_object_get(refused, "results"), 0), "message"),
                    "not made with these settings");
}

TEST(test_different_command_removes_stale_side_file)
{
    generate_input();
    json_decref(run_copy("copies", 1, CODE_SUCCESS));
    expect_exit(0, "test -f copies/conf.settings.json && quarkmark gauge generate copies/conf --force --seed "
                   "2 --lattice 4 "
                   "--beta 6 --sweeps 0 --backend cpu && test ! -e copies/conf.settings.json");
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_job_without_output_writes_nothing),
        cmocka_unit_test(test_resume_skips_output_only_with_same_settings),
        cmocka_unit_test(test_different_command_removes_stale_side_file),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
