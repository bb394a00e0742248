/* The GPU variants in Oclgrind, which reports races and invalid accesses and counts bytes. */
#include "tests/support/bench.h"
#include "tests/support/runs.h"
#include "tests/support/swept.h"

#include "kernels/flow/flow.h"
#include "kernels/list.h"

#include <stdlib.h>
#include <string.h>

/* As much local memory as a CUDA block has. Threads that store the same value still race. */
#define OCLGRIND "oclgrind --local-mem-size 49152 --data-races --uniform-writes --check-api --max-errors 3 "
#define VERIFY " verify --backend opencl --json --lattice 2x4x6x2 "

static void require_oclgrind(void)
{
    require_opencl();
    require_program("oclgrind");
}

static void verify_kernels(const char *cover, const char *options, const char *sample)
{
    require_oclgrind();
    const struct command_result result =
        assert_kernels_pass(OCLGRIND "quarkmark" VERIFY, cover, options, sample);
    if (*result.err)
        fail_msg("Oclgrind reports: %.900s", result.err);
    assert_contains(require_string(result.json, "machine.device.name"), "Oclgrind");
}

TEST(test_su3_passes_in_single_precision)
{
    verify_kernels(get_main_coverage(), "", "su3-na plaquette coulomb-sa");
    verify_kernels("default", "", nullptr);
}

TEST(test_su3_passes_in_double_precision)
{
    verify_kernels(get_reduced_coverage(), "--precision double", "su3-nn mag-or");
}

TEST(test_su2_passes_in_single_precision)
{
    verify_kernels(get_reduced_coverage(), "--group su2", "polyakov landau-sa");
}

TEST(test_su2_passes_in_double_precision)
{
    verify_kernels("values", "--group su2 --precision double", "heatbath stout");
}

static const char *run_under_oclgrind(const char *kernel)
{
    require_oclgrind();
    return expect_exit(0,
                       OCLGRIND "quarkmark-broken" VERIFY "%s --cover default --set threads_per_site=4 "
                                "--set recon=18 || [ $? = 3 ]",
                       kernel)
        .err;
}

TEST(test_removed_barrier_is_detected)
{
    assert_string_equal(run_under_oclgrind("sound"), "");
    assert_contains(run_under_oclgrind("no-barrier"), "data race");
}

TEST(test_write_out_of_bounds_is_detected)
{
    assert_contains(run_under_oclgrind("out-of-bounds"), "Invalid write");
}

/* Over all the launches that the report lists. */
static double sum_instruction_bytes(const char *report, const char *instruction)
{
    double bytes = 0;
    for (const char *line = report; (line = strstr(line, instruction)); line++)
        bytes += strtod(strchr(line, '(') + 1, nullptr);
    return bytes;
}

/* The model counts each element once. These kernels reload some elements, and rely on a cache. */
static double count_loads_per_element(const struct qm_kernel *kernel)
{
    static const struct {
        const char *kernel;
        double loads;
    } repeated[] = {
        {"plaquette", 6},
        /* A launch loads 19 links at half the sites, where the model has 4 at each. */
        {"heatbath", 19.0 / 8},
    };
    for (int i = 0; i < COUNT_OF(repeated); i++)
        if (strcmp(kernel->name, repeated[i].kernel) == 0)
            return repeated[i].loads;
    return 1;
}

/* The reals a site that `stout` and `flow` load beyond the model's, at the default recon and 4 threads a
 * site. A stage loads 28 links where the model has 8, and 12 far corners where it has 6. SU(2) loads 3 of a
 * scratch element's 8 reals. */
static int count_extra_loaded_reals(const struct qm_kernel *kernel, int colors)
{
    if (kernel != &stout_kernel && kernel != &flow_kernel)
        return 0;
    const int stage_count = kernel->launches / 2;
    const int link_reals = 2 * colors * (colors - 1);
    const int algebra_reals = colors * colors - 1;
    return stage_count * ((52 - 8) * link_reals + 12 * algebra_reals - 6 * PLAIN_REALS) +
           (2 * stage_count - 1) * DIRECTIONS * (algebra_reals - PLAIN_REALS);
}

static void check_cost(const struct qm_kernel *kernel, int colors, enum precision precision)
{
    struct device device = make_mock_device(&opencl_backend);
    /* Whole blocks, so that there is no padding. */
    const struct problem problem = {kernel, {{4, 4, 8, 4}}, colors, precision, &device};
    struct restriction restriction = {};
    struct space space;
    values_add(&restriction.allowed[AXIS_LOAD], LOAD_GLOBAL);
    /* Oclgrind turns a vector store into an empty one and a store of each part, and counts them all. */
    values_add(&restriction.allowed[AXIS_LOAD_WIDTH], 1);
    /* One thread would have its repeated loads merged by the compiler. */
    const int threads = MAX(kernel->max_threads_per_site, 1);
    values_add(&restriction.allowed[AXIS_THREADS_PER_SITE], threads);
    ASSERT_OK(space_make(&space, &problem, &restriction, &error));
    const struct plan plan = plan_make(&problem, &space.variants[space_find_default(&space)]);
    space_free(&space);

    const char *report =
        expect_exit(
            0,
            "oclgrind --inst-counts quarkmark verify %s --backend opencl --lattice %s --group %s "
            "--precision %s --cover default --set load=global --set load_width=1 --set threads_per_site=%d",
            kernel->name, lattice_name(problem.lattice).text, get_group_name(colors),
            get_precision_name(precision), threads)
            .out;
    const double table = (double)lattice_volume(problem.lattice) * kernel->table_matrices *
                         element_reals(ELEMENT_GROUP, colors) * get_precision_bytes(precision);
    const double partials = (double)(plan.grid.slices * plan.grid.chunks * plan.grid.chunk_partials) *
                            kernel->launches * sizeof(double);
    const double extra = (double)lattice_volume(problem.lattice) * count_extra_loaded_reals(kernel, colors) *
                         get_precision_bytes(precision);
    const double loaded =
        (sum_instruction_bytes(report, "- load global") - table - extra) / count_loads_per_element(kernel);
    const double stored = sum_instruction_bytes(report, "- store global") - partials;
    if (loaded + stored != compute_plan_bytes(&plan))
        fail_msg("%s %s %s loads %.0f bytes and stores %.0f, but the model has %.0f in all", kernel->name,
                 get_group_name(colors), get_precision_name(precision), loaded, stored,
                 compute_plan_bytes(&plan));
}

TEST(test_cost_model_matches_transferred_bytes)
{
    require_oclgrind();
    for (const struct qm_kernel *const *kernel = kernel_list; *kernel; kernel++) {
        if (!is_swept(*kernel))
            continue;
        const bool is_even = (kernel - kernel_list) % 2 == 0;
        if (is_even || is_full_test())
            check_cost(*kernel, 3, PRECISION_SINGLE);
        if (!is_even || is_full_test())
            check_cost(*kernel, 2, PRECISION_DOUBLE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_su3_passes_in_single_precision),
        cmocka_unit_test(test_su3_passes_in_double_precision),
        cmocka_unit_test(test_su2_passes_in_single_precision),
        cmocka_unit_test(test_su2_passes_in_double_precision),
        cmocka_unit_test(test_removed_barrier_is_detected),
        cmocka_unit_test(test_write_out_of_bounds_is_detected),
        cmocka_unit_test(test_cost_model_matches_transferred_bytes),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
