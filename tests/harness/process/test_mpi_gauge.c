/* The commands that make and change gauge fields, on many ranks. Each grid compiles its own kernels, so there
 * are few: tests/harness/process/test_mpi_files.c has the others. */
#include "core/io/filesystem.h"
#include "core/reference/gauge_fixing.h"
#include "harness/jobs/gauge_fixing/run.h"
#include "tests/support/fixing.h"
#include "tests/support/mpi.h"

#include <stdlib.h>
#include <string.h>

#define CPU "--backend cpu --threads 1 --json "
#define GENERATE "gauge generate " CPU "--force --beta 5.7 "
#define SPLIT_FIX "%s quarkmark-mpi gauge fix " CPU "--precision double "
#define LANDAU SPLIT_FIX "--to landau --grid 2x1x1x1 "

static void assert_close_links(const struct field *a, const struct field *b, double tolerance)
{
    assert_int_equal(count_field_reals(a), count_field_reals(b));
    for (int64_t i = 0; i < count_field_reals(a); i++)
        assert_close(a->data[i], b->data[i], tolerance);
}

static void assert_close_files(const char *first, const char *second, double tolerance)
{
    struct gauge_file a = read_gauge_file(first);
    struct gauge_file b = read_gauge_file(second);
    assert_close_links(&a.links, &b.links, tolerance);
    gauge_file_free(&a);
    gauge_file_free(&b);
}

TEST(test_hot_start_is_independent_of_grid)
{
    static const char *const grids[] = {"2x2x2x1", "1x1x2x4"};
    expect_exit(0, "quarkmark " GENERATE "alone --lattice 4x4x4x8 --sweeps 0");
    for (int i = 0; i < COUNT_OF(grids); i++) {
        expect_exit(0, "%s quarkmark-mpi " GENERATE "split --lattice 4x4x4x8 --sweeps 0 --grid %s",
                    make_launcher(8).text, grids[i]);
        assert_close_files("alone", "split", 0);
    }
}

/* A site's random numbers do not depend on its rank, so a short chain differs only by rounding. A chain that
 * resumes from a file also derives its seed from the file's fingerprint. */
TEST(test_markov_chain_matches_single_process)
{
    generate_small_field("conf", 1, "");
    const char *const chain = "--start conf --sweeps 2 --overrelax 0";
    const double plaquette =
        require_number(expect_exit(0, "quarkmark " GENERATE "alone %s", chain).json, "plaquette_history.1");
    const json_t *split =
        expect_exit(0, "%s quarkmark-mpi " GENERATE "split %s --grid 1x2x1x1", make_launcher(2).text, chain)
            .json;
    assert_close(require_number(split, "plaquette_history.1"), plaquette, 1e-6);
    assert_int_equal(require_number(split, "lattice.1"), 4);
    assert_close_files("alone", "split", 1e-3);
}

/* Returns the bytes of the file, which end with `bytes` that `body` points to. */
static char *read_file_tail(const char *path, int64_t bytes, const char **body)
{
    size_t size = 0;
    char *contents = nullptr;
    ASSERT_OK(contents = read_file(path, &size, &error));
    assert_true((int64_t)size > bytes);
    *body = contents + size - bytes;
    return contents;
}

/* Verified by the reference, in this process. */
static void assert_fixed(const char *output, enum gauge_condition condition, double functional)
{
    struct gauge_file input = read_gauge_file("conf");
    struct gauge_file fixed = read_gauge_file(output);
    const struct gauge_quality quality = compute_gauge_quality(&fixed.links, condition);
    assert_true(quality.theta <= 1e-14);
    assert_close(quality.functional, functional, 1e-13);

    struct field g = make_transformation_field(&input.links);
    ASSERT_OK(field_allocate(&g, &error));
    char path[PATH_MAX];
    const char *body = nullptr;
    ASSERT_OK(format_path(path, &error, "%s.g", output));
    char *bytes = read_file_tail(path, get_field_bytes(&g), &body);
    assert_contains(bytes, "DIMENSION_1 = 4\nDIMENSION_2 = 4\nDIMENSION_3 = 4\nDIMENSION_4 = 4\n");
    memcpy(g.data, body, (size_t)get_field_bytes(&g));
    apply_gauge_transformation(&input.links, &g);
    assert_close_links(&input.links, &fixed.links, 1e-13);
    free(bytes);
    field_free(&g);
    gauge_file_free(&input);
    gauge_file_free(&fixed);
}

TEST(test_each_gauge_and_local_method_matches_single_process_maximum)
{
    static const struct {
        enum gauge_condition condition;
        const char *settings, *grid;
    } cases[] = {
        {GAUGE_LANDAU, "--to landau --copies 2", "2x1x1x1"},
        {GAUGE_LANDAU, "--to landau --method sr", "2x1x1x1"},
        {GAUGE_LANDAU, "--to landau --method sa --anneal-steps 20", "2x1x1x1"},
        {GAUGE_COULOMB, "--to coulomb", "1x1x1x2"},
        {GAUGE_MAG, "--to mag", "1x1x2x1"},
    };
    generate_small_field("conf", 1, "");
    for (int i = 0; i < COUNT_OF(cases); i += is_full_test() ? 1 : 3) {
        const json_t *split = expect_exit(0, SPLIT_FIX "conf fixed %s --grid %s --save-transformation",
                                          make_launcher(2).text, cases[i].settings, cases[i].grid)
                                  .json;
        const double functional = require_number(split, "functional");
        assert_fixed("fixed", cases[i].condition, functional);
        assert_close(require_number(expect_exit(0, FIX "conf replayed --settings fixed").json, "functional"),
                     functional, 1e-10);
        expect_exit(0, "rm fixed fixed.g replayed");
    }
}

TEST(test_fourier_acceleration_is_reported_as_not_distributed)
{
    assert_contains(expect_exit(2, LANDAU "conf none --method fourier", make_launcher(2).text).err,
                    "Fourier acceleration is not distributed");
}

/* MILC's format keeps its provenance in a file beside it. */
TEST(test_series_skips_invalid_file_and_resumes_on_any_rank_count)
{
    const char *const series = "cfg.* --output-dir series --format milc --save-transformation --resume";
    generate_small_field("cfg.1", 1, "");
    generate_small_field("cfg.3", 3, "");
    expect_exit(0, "head -c 9000 cfg.1 >cfg.2");
    const json_t *first = expect_exit(2, LANDAU "%s", make_launcher(2).text, series).json;
    assert_contains(require_string(first, "results.1.message"), "the file ends after");
    assert_true(require_boolean(first, "results.2.converged"));
    assert_string_equal(expect_exit(0, "ls -A series | xargs").out,
                        "cfg.1 cfg.1.fix.json cfg.1.g cfg.3 cfg.3.fix.json cfg.3.g\n");

    expect_exit(0, "rm cfg.2 && truncate -s 5000 series/cfg.3");
    const json_t *second = expect_exit(0, LANDAU "%s", make_launcher(2).text, series).json;
    assert_true(require_boolean(second, "results.0.skipped"));
    assert_true(require_number(second, "results.1.sweeps") > 0);
    assert_int_equal(count_files("series/*.damaged*"), 1);

    const json_t *alone = expect_exit(0, FIX "--to landau %s", series).json;
    assert_true(require_boolean(alone, "results.0.skipped") && require_boolean(alone, "results.1.skipped"));
}

TEST(test_unconverged_result_is_saved_once)
{
    generate_small_field("conf", 1, "");
    expect_exit(3, LANDAU "conf short --max-sweeps 5", make_launcher(2).text);
    assert_string_equal(expect_exit(0, "ls -d short*").out, "short.partial\n");
}

TEST(test_tuning_uses_only_distributed_methods_and_records_per_grid)
{
    const char *const common_options = "--results tuned --set recon=12 --set traversal=lexical --force";
    generate_small_field("conf", 1, "");
    const struct command_result tuned =
        expect_exit(0, LANDAU "conf best %s --tune", make_launcher(2).text, common_options);
    assert_true(require_boolean(tuned.json, "tuning.recorded"));
    assert_null(strstr(tuned.out, "\"fourier\""));
    json_t *settings = json_deep_copy(require_value(tuned.json, "settings"));
    assert_true(json_equal(
        settings,
        require_value(expect_exit(0, LANDAU "conf best %s", make_launcher(2).text, common_options).json,
                      "settings")));
    json_decref(settings);
    expect_exit(4, "quarkmark best gauge-fix " CPU "--lattice 4 --results tuned");
}

/* With the axes of halos, a GPU's variant is longer than a line of a NERSC header may be. */
TEST(test_long_variant_name_is_preserved_in_header)
{
    const char *const variant =
        "layout:aosoa,recon:12,threads_per_site:8,load:readonly,load_width:4,block:128,"
        "register_cap:128,overlap:off,messages:8,halo_buffers:device";
    json_auto_t *settings = json_pack("{ss ss}", "variant-single", variant, "variant-double", variant);
    generate_small_field("conf", 1, "");
    struct gauge_file file = read_gauge_file("conf");
    ASSERT_OK(provenance_write(&fix_provenance_format, "long", &(struct gauge_writing){}, &file,
                               &(struct provenance){.settings = settings}, &error));
    gauge_file_free(&file);
    file = read_gauge_file("long");
    json_auto_t *found = read_provenance(&fix_provenance_format, "long", &file).settings;
    assert_true(json_equal(found, settings));
    gauge_file_free(&file);
}

/* The reference solves, which compiles nothing. */
TEST(test_saved_solutions_match_single_process)
{
    enum { BYTES = 2 * 4 * 4 * 4 * 4 * 24 * (int)sizeof(double) };
    const char *const solve =
        "solve " CPU "--gauge conf --reference --mass 1.0,2 --csw 1 --source random --tolerance 1e-12 --save";
    generate_small_field("conf", 1, "");
    expect_exit(0, "quarkmark %s alone.npy", solve);
    expect_exit(0, "%s quarkmark-mpi %s split.npy --grid 2x1x1x2", make_launcher(4).text, solve);
    const char *bodies[2] = {};
    char *alone = read_file_tail("alone.npy", BYTES, &bodies[0]);
    char *split = read_file_tail("split.npy", BYTES, &bodies[1]);
    assert_int_equal(bodies[1] - split, bodies[0] - alone);
    assert_memory_equal(split, alone, (size_t)(bodies[0] - alone));
    for (size_t byte_offset = 0; byte_offset < BYTES; byte_offset += sizeof(double)) {
        double reals[2];
        for (int i = 0; i < 2; i++)
            memcpy(&reals[i], bodies[i] + byte_offset, sizeof(double));
        assert_close(reals[1], reals[0], 1e-10);
    }
    free(alone);
    free(split);
}

/* Rank 1 crashes once the first of twelve solutions is in the temporary file. */
TEST(test_crash_leaves_no_partial_solution_file)
{
    const struct command_result crash = expect_exit(
        3,
        "mkdir crashed; %s " ON_RANK_1("echo $$ >pid") " quarkmark-mpi solve " CPU
                                                       "--lattice 8 --reference --mass 1.0,2.0,3.0 --csw 0 "
                                                       "--source point --save crashed/x.npy & "
                                                       "until ls -A crashed | grep -q . || ! kill -0 $!; do "
                                                       "sleep 0.02; done; kill -SEGV $(cat pid); wait $!",
        make_launcher(2).text);
    assert_contains(crash.err, "rank 1: crashed");
    assert_string_equal(expect_exit(0, "ls -A crashed").out, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_hot_start_is_independent_of_grid),
        cmocka_unit_test(test_markov_chain_matches_single_process),
        cmocka_unit_test(test_each_gauge_and_local_method_matches_single_process_maximum),
        cmocka_unit_test(test_fourier_acceleration_is_reported_as_not_distributed),
        cmocka_unit_test(test_series_skips_invalid_file_and_resumes_on_any_rank_count),
        cmocka_unit_test(test_unconverged_result_is_saved_once),
        cmocka_unit_test(test_tuning_uses_only_distributed_methods_and_records_per_grid),
        cmocka_unit_test(test_long_variant_name_is_preserved_in_header),
        cmocka_unit_test(test_saved_solutions_match_single_process),
        cmocka_unit_test(test_crash_leaves_no_partial_solution_file),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
