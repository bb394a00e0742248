/* The commands of quarkmark-mpi: output from one rank, one results directory, and prompt termination when one
 * rank fails. */
#include "tests/support/emulator.h"
#include "tests/support/mpi.h"
#include "tests/support/runs.h"

#include "core/io/filesystem.h"
#include "harness/machine.h"

#include <stdio.h>
#include <string.h>

/* A copy of one field, with faults that a compiler flag turns on in the variants that store whole matrices.
 */
static const char copy_source[] = "#include \"variants/device/dialect.h\"\n"
                                  "DEVICE void at_site(thread *self, site n, source from, target to) {\n"
                                  "    volatile long zero = 0;\n"
                                  "    matrix m = load_group(from, n);\n"
                                  "#if RECON == 18 && defined(CRASH)\n"
                                  "    *(volatile int *)zero = 1;\n"
                                  "#elif RECON == 18 && defined(HANG)\n"
                                  "    while (zero == 0) continue;\n"
                                  "#elif RECON == 18 && defined(WRONG)\n"
                                  "    m = adjoint(m);\n"
                                  "#elif RECON == 18 && defined(NO_BUILD)\n"
                                  "#error a deliberate fault\n"
                                  "#endif\n"
                                  "    store_matrix(to, n, m);\n"
                                  "}\n";
static const char copy_description[] =
    "#include \"variants/kernel.h\"\n"
    "#include \"core/reference/matrix.h\"\n"
    "static void reference(struct qm_application *run) {\n"
    "    for (int64_t n = 0; n < lattice_volume(run->inputs[0].lattice); n++)\n"
    "        matrix_store(&run->outputs[1], n, 0, matrix_load(&run->inputs[0], n, 0));\n"
    "}\n"
    "const struct qm_kernel quarkmark_kernel = {.version = 1, .name = \"copy\", .source = \"device.h\",\n"
    "    .fields = {{ELEMENT_GROUP, 1, QM_READ}, {ELEMENT_MATRIX, 1, QM_WRITE}}, .reference = reference};\n";

/* A script whose first argument holds options that only rank 1 adds to the command. */
static const char rank_1_wrapper[] = "extra=$1; shift\n"
                                     "[ \"${OMPI_COMM_WORLD_RANK:-$PMI_RANK}\" = 1 ] || extra=\n"
                                     "exec quarkmark-mpi \"$@\" $extra\n";

#define TWO_COPIES                                                                                           \
    " --kernel-dir copy --backend cpu --lattice 4 --set recon=18,12 --set layout=aos --set lanes=1 "         \
    "--set stores=cached --set prefetch=0 "

static int set_up_group(void **state)
{
    struct error error;
    return enter_scratch_directory(state) != 0 || !make_directory("copy", 0700, &error) ||
           !replace_file("copy/device.h", copy_source, strlen(copy_source), &error) ||
           !replace_file("copy/kernel.c", copy_description, strlen(copy_description), &error) ||
           !replace_file("odd-one", rank_1_wrapper, strlen(rank_1_wrapper), &error);
}

static struct command_result run_on_two_ranks(int code, const char *on_rank_1, const char *command)
{
    return expect_exit(code, "%s sh odd-one '%s' %s --json", make_launcher(2).text, on_rank_1, command);
}

static void assert_one_message(struct command_result result, const char *cause)
{
    const char *first = strstr(result.err, "quarkmark: ");
    assert_contains(first, cause);
    if (strstr(first + 1, "quarkmark: "))
        fail_msg("more than one message: %s", result.err);
    /* MPICH's launcher adds its own messages to standard output. */
    json_t *document = json_loads(result.out, JSON_DISABLE_EOF_CHECK, nullptr);
    assert_contains(require_string(document, "message"), cause);
    json_decref(document);
}

static void assert_grid(const json_t *object, const char *expected)
{
    struct lattice grid = {};
    assert_true(get_lattice(object, "grid", &grid));
    assert_string_equal(lattice_name(grid).text, expected);
}

TEST(test_run_is_printed_and_saved_once_and_counts_all_ranks)
{
    const json_t *run =
        run_on_two_ranks(0, "",
                         "bench triad --backend cpu --lattice 4x4x8x4 --results once --output run.json")
            .json;
    assert_int_equal(require_number(run, "machine.ranks"), 2);
    assert_int_equal(require_number(run, "machine.nodes"), 1);
    assert_grid(require_value(run, "machine"), "1x1x2x1");
    assert_grid(require_value(run, "cases.0"), "1x1x2x1");
    const double bytes = require_number(run, "cases.0.best.bytes");
    assert_close(require_number(run, "cases.0.best.footprint_bytes"), bytes, 0);
    assert_true(require_number(run, "cases.0.ceilings.triad_bytes") >= 2 * (64 << 20));
    assert_int_equal(count_files("once/runs/*"), 1);
    expect_exit(0, "cmp run.json once/runs/*");

    run = expect_exit(0, "quarkmark bench triad --backend cpu --lattice 4x4x8x4 --threads 1 --brief --json "
                         "--output alone.json")
              .json;
    assert_close(require_number(run, "cases.0.best.bytes"), bytes, 0);
    expect_exit(4, "quarkmark compare alone.json run.json");
}

TEST(test_no_one_sided_component_is_needed)
{
    expect_exit(0,
                "%s env OMPI_MCA_osc=^sm,rdma,pt2pt,ucx quarkmark-mpi verify triad --backend cpu --lattice 4 "
                "--cover default",
                make_launcher(2).text);
}

TEST(test_machine_has_no_grid_when_case_grids_differ)
{
    const json_t *run =
        run_on_two_ranks(0, "", "verify triad --backend cpu --cover default --lattice 4x4x8x4,4x4x4x8").json;
    assert_true(json_is_null(require_value(run, "machine.grid")));
    assert_grid(require_value(run, "cases.1"), "1x1x1x2");
}

/* Rank 1 is given another results directory, as if it could not see rank 0's. */
TEST(test_records_belong_to_rank_0_and_apply_to_one_grid)
{
    assert_true(require_boolean(
        run_on_two_ranks(0, "--results unseen", "tune" TWO_COPIES "--budget 3.9 --results kept").json,
        "cases.0.recorded"));
    assert_int_equal(count_files("kept/best/*/*.json"), 1);
    const char *best = "best copy --kernel-dir copy --backend cpu --lattice 4 --results kept";
    const json_t *record = run_on_two_ranks(0, "--results unseen", best).json;
    assert_int_equal(require_number(record, "machine.ranks"), 2);
    assert_grid(require_value(record, "machine"), "1x1x1x2");
    assert_int_equal(count_files("unseen"), 0);
    expect_exit(4, "%s quarkmark-mpi %s --grid 2x1x1x1", make_launcher(2).text, best);
    expect_exit(4, "quarkmark %s --threads 1", best);

    expect_exit(0, "for record in kept/best/*/*.json; do echo '{' >$record; done");
    assert_one_message(run_on_two_ranks(2, "", best), "is damaged");
}

TEST(test_budget_exhausted_on_one_rank_stops_all_ranks)
{
    const json_t *run =
        run_on_two_ranks(4, "--budget 0.001", "verify triad --backend cpu --lattice 4 --budget 1000").json;
    assert_false(require_boolean(run, "complete"));
}

TEST(test_variant_failure_on_one_rank_applies_to_all_ranks)
{
    static const char *const faults[][2] = {{"--cflags -DWRONG", "wrong"}, {"--cflags -DNO_BUILD", "failed"}};
    for (int i = 0; i < COUNT_OF(faults); i++) {
        const json_t *run = run_on_two_ranks(3, faults[i][0], "verify" TWO_COPIES).json;
        assert_int_equal(require_length(run, "cases.0.variants"), 2);
        EACH_ITEM (variant, require_value(run, "cases.0.variants"))
            assert_string_equal(get_string(variant, "status"),
                                require_number(variant, "axes.recon") == 18 ? faults[i][1] : "ok");
    }
}

TEST(test_crash_ends_job_and_next_tune_skips_variant)
{
    const char *tune = "tune" TWO_COPIES "--exhaustive --results crashed --output crashed.json";
    const struct command_result crash = run_on_two_ranks(3, "--cflags -DCRASH", tune);
    assert_one_message(crash, "crashed: Segmentation fault");
    assert_contains(crash.err, "rank 1: copy 4x4x4x4 su3 single layout:aos,recon:18");
    assert_int_equal(
        count_files("crashed.json") + count_files(".quarkmark-*") + count_files("crashed/runs/*"), 0);

    const json_t *run = run_on_two_ranks(0, "--cflags -DCRASH", tune).json;
    assert_int_equal(require_number(run, "cases.0.best.axes.recon"), 12);
    assert_contains(require_string(run, "cases.0.variants.0.reason"), "an earlier job ended while it ran");
}

TEST(test_hang_or_crash_of_all_ranks_is_reported_once)
{
    assert_one_message(run_on_two_ranks(3, "--cflags -DHANG", "verify" TWO_COPIES "--timeout 1"), "hung");
    assert_one_message(run_on_two_ranks(3, "", "verify" TWO_COPIES "--cflags -DCRASH"), "crashed");
}

TEST(test_error_on_one_rank_ends_all_with_its_message_and_code)
{
    const char *verify = "verify triad --backend cpu --lattice 4 --cover default";
    assert_one_message(run_on_two_ranks(2, "--colour blue", verify), "rank 1: verify has no option --colour");
    assert_one_message(run_on_two_ranks(5, "--cc ./absent", verify),
                       "rank 1: backend cpu: cannot run the C compiler");
    assert_one_message(run_on_two_ranks(5, "--backend offload", verify),
                       "rank 1: the rank's backend is offload");
}

TEST(test_error_on_every_rank_is_reported_once)
{
    assert_one_message(run_on_two_ranks(2, "", "verify --lattice 4x6x8x10 --grid 1,2,1,1"),
                       "those that do are 1x1x2x1, 2x1x1x1");
    assert_one_message(run_on_two_ranks(2, "", "verify --gauge absent.nersc"), "absent.nersc");
    assert_one_message(run_on_two_ranks(5, "", "verify triad --backend cpu --lattice 256"),
                       "for the 2 ranks of a node");
    assert_one_message(run_on_two_ranks(2, "", "bench triad --backend cpu --output absent/run.json"),
                       "absent/run.json");
}

TEST(test_non_distributed_features_are_reported)
{
    assert_one_message(run_on_two_ranks(2, "", "verify fermion-force"), "not distributed");
    assert_one_message(run_on_two_ranks(2, "", "bench triad --energy"), "not distributed");
    assert_one_message(run_on_two_ranks(2, "", "bench triad --processes 6"), "compare --run");
    assert_contains(run_on_two_ranks(4, "", "suite --backend cpu --size small --budget 0.01").err,
                    "fermion-force is not distributed");
    assert_command_rejected(2, "quarkmark verify --grid 1x1x1x2", "only quarkmark-mpi");
    assert_command_rejected(2, "quarkmark halo", "two ranks or more");
    assert_true(require_number(run_on_two_ranks(0, "", "model --bandwidth 100 --gflops 1000").json, "score") >
                0);
}

TEST(test_unbound_ranks_use_distinct_processors)
{
    skip_unless(count_usable_processors() >= 2, "there is only one processor");
    const json_t *run =
        run_on_two_ranks(0, "", "verify triad --backend cpu --lattice 4x4x4x8 --cover default").json;
    assert_string_not_equal(require_string(run, "machine.placement.0.processors"),
                            require_string(run, "machine.placement.1.processors"));
    assert_true(2 * require_number(run, "machine.device.threads") <= count_usable_processors());
    assert_false(require_boolean(run, "machine.oversubscribed"));
}

TEST(test_each_rank_uses_distinct_gpu)
{
    require_cuda_toolkit();
    const json_t *info = expect_exit(0, "EMULATED_GPU_DEVICES=2 " ON_EMULATOR "%s quarkmark-mpi info --json",
                                     make_launcher(3).text)
                             .json;
    assert_string_equal(require_string(info, "machine.placement.0.device"), "0000:01:00.0");
    assert_string_equal(require_string(info, "machine.placement.1.device"), "0000:02:00.0");
    assert_string_equal(require_string(info, "machine.placement.2.device"), "0000:01:00.0");
}

/* With three ranks along t, a rank's two neighbours differ. */
TEST(test_halo_times_directions_individually_and_concurrently)
{
    const json_t *run =
        expect_exit(0, "%s quarkmark-mpi halo --backend cpu --json --output halo.json", make_launcher(6).text)
            .json;
    assert_grid(require_value(run, "machine"), "1x1x2x3");
    assert_int_equal(require_length(run, "exchanges"), 3);
    assert_string_equal(require_string(run, "exchanges.2.directions"), "zt");
    assert_close(require_number(run, "latency_seconds"), require_number(run, "exchanges.2.sizes.0.seconds"),
                 0);
    assert_close(require_number(run, "gb_per_second") * require_number(run, "exchanges.2.sizes.9.seconds"),
                 4e-9 * (4 << 20), 1e-12);
    require_program("gnuplot");
    expect_exit(
        0, "quarkmark report halo.json --output halo.html && grep -q 'along zt, host buffers' halo.html");
}

TEST(test_halo_stages_device_buffers)
{
    require_opencl();
    assert_string_equal(
        require_string(run_on_two_ranks(0, "", "halo --backend opencl").json, "exchanges.1.buffers"),
        "staged");
}

/* The mock srun records its arguments, and runs the program only to validate the options. */
TEST(test_slurm_script_doubles_node_count)
{
    expect_exit(0, "mkdir slurm && printf '#!/bin/sh\\necho \"$*\" >>asked\\nshift 4\\nquarkmark \"$@\" "
                   "--help\\n' >slurm/srun && chmod +x slurm/srun");
    assert_contains(
        expect_exit(2, "PATH=slurm:$PATH SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=5 SLURM_NTASKS_PER_NODE=2 "
                       "sh \"$QUARKMARK_SOURCE/examples/slurm/scaling.sbatch\"")
            .err,
        "holds no JSON file");
    assert_string_equal(expect_exit(0, "cut -d ' ' -f 2,5 asked").out,
                        "--ntasks=2 bench\n--ntasks=4 bench\n--ntasks=8 bench\n--ntasks=10 halo\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_run_is_printed_and_saved_once_and_counts_all_ranks),
        cmocka_unit_test(test_no_one_sided_component_is_needed),
        cmocka_unit_test(test_machine_has_no_grid_when_case_grids_differ),
        cmocka_unit_test(test_records_belong_to_rank_0_and_apply_to_one_grid),
        cmocka_unit_test(test_budget_exhausted_on_one_rank_stops_all_ranks),
        cmocka_unit_test(test_variant_failure_on_one_rank_applies_to_all_ranks),
        cmocka_unit_test(test_crash_ends_job_and_next_tune_skips_variant),
        cmocka_unit_test(test_hang_or_crash_of_all_ranks_is_reported_once),
        cmocka_unit_test(test_error_on_one_rank_ends_all_with_its_message_and_code),
        cmocka_unit_test(test_error_on_every_rank_is_reported_once),
        cmocka_unit_test(test_non_distributed_features_are_reported),
        cmocka_unit_test(test_unbound_ranks_use_distinct_processors),
        cmocka_unit_test(test_each_rank_uses_distinct_gpu),
        cmocka_unit_test(test_halo_times_directions_individually_and_concurrently),
        cmocka_unit_test(test_halo_stages_device_buffers),
        cmocka_unit_test(test_slurm_script_doubles_node_count),
    };
    return cmocka_run_group_tests(tests, set_up_group, leave_scratch_directory);
}
