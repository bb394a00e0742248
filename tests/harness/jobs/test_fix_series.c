/* What `gauge fix` does with files: series, resuming, replaying, tuning, and what it must not replace. */
#include "tests/support/fixing.h"

#define LANDAU FIX "--to landau "

static int make_ensemble(void **state)
{
    if (enter_scratch_directory(state) != 0)
        return -1;
    generate_small_field("cfg.1", 1, "");
    generate_small_field("cfg.2", 2, "");
    generate_small_field("cfg.3", 3, "--beta 5.7 --format milc");
    return 0;
}

TEST(test_pattern_with_two_matches_never_replaces_second)
{
    expect_exit(0, "cp cfg.1 pair.1 && cp cfg.2 pair.2");
    assert_command_rejected(2, "quarkmark gauge fix --to landau pair.*", "pair.2");
    assert_contains(expect_exit(2, LANDAU "pair.* --force").err, "not made from");
    assert_contains(expect_exit(2, LANDAU "pair.* --resume").err, "not made from");
    expect_exit(0, "cmp pair.2 cfg.2 && head -c 9000 cfg.2 > pair.2");
    assert_contains(expect_exit(2, LANDAU "pair.* --force").err, "not replaced");
    expect_exit(2, LANDAU "pair.* --resume");
    assert_int_equal(count_files("pair.*"), 2);
    assert_command_rejected(2, "quarkmark gauge fix --to landau cfg.*", "--output-dir");
}

TEST(test_output_may_replace_its_input_or_derived_file)
{
    expect_exit(0, LANDAU "cfg.3 own && " LANDAU "cfg.3 own --force --copies 1");
    expect_exit(2, LANDAU "cfg.1 own --force");
    expect_exit(0, "cp cfg.1 self && " LANDAU "self self --force");
    expect_exit(1, "cmp -s cfg.1 self");
}

TEST(test_invalid_file_does_not_stop_series)
{
    expect_exit(0, "head -c 5000 cfg.1 > torn");
    const struct command_result result = expect_exit(2, LANDAU "torn cfg.1 absent cfg.2 --output-dir mixed");
    assert_int_equal(require_length(result.json, "results"), 4);
    assert_contains(require_string(result.json, "results.0.message"), "torn");
    assert_true(require_boolean(result.json, "results.1.converged") &&
                require_boolean(result.json, "results.3.converged"));
    assert_int_equal(count_files("mixed/*"), 2);
}

TEST(test_outputs_are_checked_before_any_work)
{
    expect_exit(0, "mkdir taken other && touch taken/cfg.2 && cp cfg.2 other/cfg.1");
    assert_command_rejected(2, "quarkmark gauge fix --to landau cfg.1 cfg.2 --output-dir taken", "--force");
    assert_command_rejected(2, "quarkmark gauge fix --to landau cfg.1 other/cfg.1 --output-dir taken",
                            "both");
    assert_command_rejected(2, "quarkmark gauge fix --to landau cfg.1 --output-dir cfg.2/below",
                            "cfg.2/below");
    assert_int_equal(count_files("taken/*"), 1);
}

static bool was_skipped(const json_t *document, size_t index)
{
    return get_boolean(json_array_get(require_value(document, "results"), index), "skipped");
}

TEST(test_resume_repeats_only_missing_or_corrupt_outputs)
{
    const char *const series = LANDAU "cfg.1 cfg.2 cfg.3 --copies 2 --resume --output-dir";
    expect_exit(0, "%s whole", series);
    expect_exit(0, "cp -r whole cut && rm cut/cfg.1 && truncate -s 9000 cut/cfg.2");
    const json_t *resumed = expect_exit(0, "%s cut", series).json;
    assert_true(!was_skipped(resumed, 0) && !was_skipped(resumed, 1) && was_skipped(resumed, 2));
    expect_exit(0, "cmp whole/cfg.1 cut/cfg.1 && cmp whole/cfg.2 cut/cfg.2 && test -f cut/cfg.2.damaged");
    assert_contains(expect_exit(2, "%s cut --seed 2", series).err, "these settings");
    expect_exit(0, "cmp whole/cfg.1 cut/cfg.1");
}

TEST(test_resumed_series_keeps_initial_settings)
{
    expect_exit(0, LANDAU "cfg.1 --omega 1.5 --output-dir begun");
    const json_t *resumed = expect_exit(0, LANDAU "cfg.2 cfg.1 --resume --output-dir begun").json;
    assert_close(require_number(resumed, "settings.omega"), 1.5, 0);
    assert_true(was_skipped(resumed, 1));
}

TEST(test_recorded_settings_replay_to_identical_bytes)
{
    const char *const odd = "--copies 2 --seed 77 --omega 1.55 --theta 3e-12 --set recon=18";
    expect_exit(0, LANDAU "%s cfg.1 cfg.2 cfg.3 --output-dir first > run.json", odd);
    expect_exit(0, "printf '\\357\\273\\277' > marked.json && sed 's/$/\\r/' run.json >> marked.json");
    const char *const sources[] = {"first/cfg.1", "first/cfg.3", "first/cfg.3.fix.json", "run.json",
                                   "marked.json"};
    for (int i = 0; i < COUNT_OF(sources); i++)
        expect_exit(0, FIX "cfg.2 replayed --force --settings %s && cmp replayed first/cfg.2", sources[i]);
    expect_exit(0, "sed 's/\"copies\": 2/&.0/' run.json > pointed.json && " FIX
                   "cfg.2 replayed --force --settings pointed.json && cmp replayed first/cfg.2");
    assert_command_rejected(2, "quarkmark gauge fix cfg.2 none --settings cfg.1", "no settings");
    expect_exit(0, "echo '{\"to\": \"landau\", \"omgea\": 1.5}' > typo.json");
    assert_command_rejected(2, "quarkmark gauge fix cfg.2 none --settings typo.json", "omgea");
}

TEST(test_tuning_records_best_candidate_for_later_calls)
{
    const char *const pinned = "--set recon=12 --set traversal=lexical --results tuned";
    const char *const best =
        "quarkmark best gauge-fix --backend cpu --threads 1 --lattice 4 --results tuned --json";
    expect_exit(4, "%s", best);
    const json_t *run = expect_exit(0, LANDAU "cfg.1 quick --tune %s", pinned).json;
    assert_true(require_length(run, "tuning.candidates") >= 5);
    json_t *best_settings = json_deep_copy(require_value(run, "tuning.best.settings"));
    assert_true(json_equal(require_value(run, "settings"), best_settings));
    assert_true(json_equal(require_value(expect_exit(0, "%s", best).json, "settings"), best_settings));
    assert_true(json_equal(
        require_value(expect_exit(0, LANDAU "cfg.2 later --results tuned").json, "settings"), best_settings));
    expect_exit(4, "%s --theta 1e-10", best);

    /* A narrower search also times the recorded best, last, and replaces it only if the new best is not
     * slower. */
    run = expect_exit(0, LANDAU "cfg.1 slow --tune --method or --omega 1 %s", pinned).json;
    const json_t *recorded_best = json_array_get(require_value(run, "tuning.candidates"),
                                                 (size_t)require_length(run, "tuning.candidates") - 1);
    const bool holds = get_number(recorded_best, "seconds") < require_number(run, "tuning.best.seconds");
    assert_true(json_equal(require_value(recorded_best, "settings"), best_settings));
    assert_true(require_boolean(run, "tuning.recorded") != holds);
    assert_true(json_equal(require_value(expect_exit(0, "%s", best).json, "settings"), best_settings) ==
                holds);
    json_decref(best_settings);
}

TEST(test_unconverged_candidate_is_not_ranked)
{
    const char *const limits =
        "--method or --precision mixed --max-sweeps 3 --set recon=12 --set traversal=lexical";
    assert_contains(expect_exit(3, LANDAU "cfg.1 never --tune --results unranked %s", limits).err,
                    "no candidate converged");
    assert_int_equal(count_files("unranked/best/*"), 0);
}

TEST(test_invalid_settings_report_cause)
{
    assert_command_rejected(2, "quarkmark gauge fix cfg.1 none", "--to");
    assert_command_rejected(2, "quarkmark gauge fix cfg.1 none --to axial", "landau, coulomb, mag");
    assert_command_rejected(2, "quarkmark gauge fix cfg.1 none --to mag --method fourier", "Fourier");
    assert_command_rejected(2, "quarkmark gauge fix cfg.1 none --to mag --omega 2", "--omega");
    assert_command_rejected(2, "quarkmark gauge fix cfg.1 none --to mag --theta nan", "--theta");
}

TEST(test_open_boundaries_are_rejected)
{
    const char *path = get_test_data_path("gauge-files/openqcd_8x8x8x8_open.openqcd");
    assert_contains(expect_exit(2, LANDAU "%s none", path).err, "open boundary");
}

TEST(test_side_files_do_not_overwrite_by_default)
{
    expect_exit(0, "cp cfg.1 side.g && echo notes > side.fix.json && echo notes > noted.g");
    assert_contains(expect_exit(2, LANDAU "side.g side --save-transformation --force").err, "side.g");
    assert_contains(expect_exit(2, LANDAU "cfg.1 noted --save-transformation --resume").err, "noted.g");
    assert_contains(expect_exit(2, LANDAU "cfg.3 side").err, "side.fix.json");
    expect_exit(0, "cmp cfg.1 side.g && cmp side.fix.json noted.g");
}

/* The file size limit is above the size of the side files and below that of the links. */
TEST(test_failed_write_preserves_side_files)
{
    const char *const command = LANDAU "cfg.3 full/out --save-transformation --force";
    expect_exit(0, "mkdir full && %s && cp -r full before", command);
    assert_contains(expect_exit(2, "prlimit --fsize=50000 %s --copies 1", command).err, "full/out:");
    expect_exit(0, "diff -r full before");
}

TEST(test_series_resumes_after_kill_between_writes)
{
    const char *const series = LANDAU "cfg.3 --save-transformation --resume --output-dir";
    expect_exit(0, "%s old && %s new --copies 1 && cp -r new killed", series, series);
    expect_exit(0, "cd killed && mv cfg.3.fix.json cfg.3.fix.json.new && cp ../old/cfg.3.* .");
    assert_false(was_skipped(expect_exit(0, "%s killed --copies 1", series).json, 0));
    expect_exit(0, "diff -r new killed");
    assert_true(was_skipped(expect_exit(0, "%s killed --copies 1", series).json, 0));
    assert_int_equal(require_length(expect_exit(0, LANDAU "killed/* --output-dir next").json, "results"), 1);
}

TEST(test_resume_checks_stored_links)
{
    const char *const series = LANDAU "cfg.3 --resume --output-dir stored";
    expect_exit(0, "%s", series);
    assert_contains(expect_exit(2, "%s --format nersc", series).err, "--force");
    expect_exit(0, "cp stored/cfg.3 sound && printf ab | dd of=stored/cfg.3 bs=1 seek=4000 conv=notrunc");
    expect_exit(3, "%s --max-sweeps 1", series);
    assert_int_equal(count_files("stored/*.damaged"), 0);
    expect_exit(0, "%s && cmp sound stored/cfg.3 && test -f stored/cfg.3.damaged", series);
}

TEST(test_explicit_parameter_is_never_ignored)
{
    const json_t *run = expect_exit(0, LANDAU "cfg.1 implied --probability 0.5").json;
    assert_string_equal(require_string(run, "settings.method"), "sr");
    assert_contains(expect_exit(2, LANDAU "cfg.1 none --method or --anneal-steps 9").err, "--anneal-steps");
}

TEST(test_resume_does_not_inherit_node_variants_or_single_precision)
{
    const char *const series = LANDAU "cfg.1 --resume --output-dir moved";
    expect_exit(0, "%s --precision single --theta 1e-6", series);
    assert_string_equal(require_string(expect_exit(0, "%s --force", series).json, "settings.precision"),
                        "mixed");
    assert_true(was_skipped(expect_exit(0, "%s --set recon=18", series).json, 0));
}

TEST(test_series_may_mix_groups)
{
    generate_small_field("pauli", 1, "--beta 2.3 --group su2");
    const json_t *run = expect_exit(2, LANDAU "pauli cfg.1 --set recon=12 --output-dir restricted").json;
    assert_contains(require_string(run, "results.0.message"), "pauli");
    assert_true(require_boolean(run, "results.1.converged"));
    expect_exit(0, LANDAU "pauli cfg.1 --output-dir groups && cmp groups/cfg.1 restricted/cfg.1");
}

TEST(test_corrupt_record_is_reported_and_replaced_by_tuning)
{
    const char *const command = LANDAU "cfg.1 mended --force --results mend --method or --precision mixed "
                                       "--set recon=12 --set traversal=lexical";
    const char *const corruptions[] = {"truncate -s 99", "sed -i s/omega/omgea/"};
    expect_exit(0, "%s --tune", command);
    for (int i = 0; i < COUNT_OF(corruptions); i++) {
        expect_exit(0, "%s mend/best/*/*.json", corruptions[i]);
        assert_contains(expect_exit(2, "%s", command).err, "mend/best/");
        expect_exit(0, "%s --tune > tuned.json && %s", command, command);
    }
}

TEST(test_exhausted_budget_ends_series)
{
    const json_t *run =
        expect_exit(4, LANDAU "cfg.1 cfg.2 --copies 100000 --budget 1 --output-dir late").json;
    assert_false(require_boolean(run, "complete") || require_boolean(run, "results.0.converged"));
    assert_contains(require_string(run, "results.1.message"), "budget");
    assert_int_equal(count_files("late/cfg.?"), 0);
    assert_false(require_boolean(expect_exit(4, LANDAU "cfg.1 none --tune --budget 1e-6").json, "complete"));
}

TEST(test_failed_candidate_does_not_end_search)
{
    expect_exit(0, "echo 'sed \"s/#define RECON 18/#error picky/\" | cc \"$@\"' > picky");
    const json_t *run =
        expect_exit(0, LANDAU "cfg.1 outlived --tune --results outlive --cc 'sh picky' --omega 1.5 "
                              "--precision double --set recon=12,18 --set traversal=lexical")
            .json;
    assert_string_equal(require_string(run, "tuning.candidates.1.status"), "failed");
    assert_contains(require_string(run, "tuning.candidates.1.reason"), "picky");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pattern_with_two_matches_never_replaces_second),
        cmocka_unit_test(test_output_may_replace_its_input_or_derived_file),
        cmocka_unit_test(test_invalid_file_does_not_stop_series),
        cmocka_unit_test(test_outputs_are_checked_before_any_work),
        cmocka_unit_test(test_resume_repeats_only_missing_or_corrupt_outputs),
        cmocka_unit_test(test_resumed_series_keeps_initial_settings),
        cmocka_unit_test(test_recorded_settings_replay_to_identical_bytes),
        cmocka_unit_test(test_tuning_records_best_candidate_for_later_calls),
        cmocka_unit_test(test_unconverged_candidate_is_not_ranked),
        cmocka_unit_test(test_invalid_settings_report_cause),
        cmocka_unit_test(test_open_boundaries_are_rejected),
        cmocka_unit_test(test_side_files_do_not_overwrite_by_default),
        cmocka_unit_test(test_failed_write_preserves_side_files),
        cmocka_unit_test(test_series_resumes_after_kill_between_writes),
        cmocka_unit_test(test_resume_checks_stored_links),
        cmocka_unit_test(test_explicit_parameter_is_never_ignored),
        cmocka_unit_test(test_resume_does_not_inherit_node_variants_or_single_precision),
        cmocka_unit_test(test_series_may_mix_groups),
        cmocka_unit_test(test_corrupt_record_is_reported_and_replaced_by_tuning),
        cmocka_unit_test(test_exhausted_budget_ends_series),
        cmocka_unit_test(test_failed_candidate_does_not_end_search),
    };
    return cmocka_run_group_tests(tests, make_ensemble, leave_scratch_directory);
}
