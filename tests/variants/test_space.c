/* Variant spaces, their covering sets, and the plans of variants. Nothing is compiled. */
#include "tests/support/bench.h"

#include "kernels/list.h"
#include "kernels/wilson/axes.h"
#include "variants/compile/source.h"

#include <stdlib.h>
#include <string.h>

static struct device device;

static struct space make_space(const struct qm_kernel *kernel, const struct backend *backend, int extent)
{
    device = make_mock_device(backend);
    const struct problem problem = {kernel, {{extent, extent, extent, extent}}, 3, PRECISION_SINGLE, &device};
    struct space space;
    ASSERT_OK(space_make(&space, &problem, nullptr, &error));
    return space;
}

static void for_every_space(void (*check)(const struct space *space))
{
    for (const struct qm_kernel *const *kernel = kernel_list; *kernel; kernel++)
        for (int b = 0; b < BACKENDS; b++) {
            if ((*kernel)->su3_only && backends[b]->by_directives)
                continue;
            struct space space = make_space(*kernel, backends[b], 16);
            check(&space);
            space_free(&space);
        }
}

/* Every variant must agree with some chosen one on the axes in the bit set. */
static void assert_covered(const struct space *space, const struct space *chosen, unsigned axes)
{
    for (int i = 0; i < space->count; i++) {
        int k = 0;
        for (bool agrees = false; !agrees; k++) {
            assert_true(k < chosen->count);
            agrees = true;
            for (int axis = 0; agrees && axis < AXES; axis++)
                agrees =
                    !(axes >> axis & 1) || space->variants[i].value[axis] == chosen->variants[k].value[axis];
        }
    }
}

static void check_cover(const struct space *space, enum coverage coverage)
{
    int *indices = calloc((size_t)space->count, sizeof *indices);
    struct space chosen = {.variants = calloc((size_t)space->count, sizeof *chosen.variants)};
    assert_true(indices && chosen.variants);
    chosen.count = space_cover(space, coverage, indices);
    assert_int_equal(indices[0], space_find_default(space));
    for (int k = 0; k < chosen.count; k++)
        chosen.variants[k] = space->variants[indices[k]];
    /* The offload backend has so few axes that a smaller covering set may equal the full space. */
    if (!space->problem.device->backend->by_directives || coverage == COVER_ALL)
        assert_int_equal(chosen.count == space->count, coverage == COVER_ALL);
    assert_int_equal(chosen.count == 1, coverage == COVER_DEFAULT);
    for (int a = 0; a < AXES; a++)
        for (int b = 0; b <= a; b++)
            if (coverage == COVER_PAIRS || coverage == COVER_PRIMARY || (coverage == COVER_VALUES && a == b))
                assert_covered(space, &chosen, 1U << a | 1U << b);
    if (coverage >= COVER_PRIMARY)
        assert_covered(space, &chosen, coverage == COVER_ALL ? ~0U : (1U << PRIMARY_AXES) - 1);
    free(indices);
    space_free(&chosen);
}

static void check_covers(const struct space *space)
{
    for (enum coverage coverage = COVER_DEFAULT; coverage <= COVER_ALL; coverage++)
        check_cover(space, coverage);
}

TEST(test_covering_sets_have_specified_coverage)
{
    for_every_space(check_covers);
}

static void check_baseline(const struct space *space)
{
    const struct variant baseline = make_plain_variant(&space->problem);
    assert_true(space_find(space, &baseline) >= 0);
    assert_int_equal(baseline.value[AXIS_LAYOUT], LAYOUT_AOS);
    assert_int_equal(baseline.value[AXIS_RECON], 18);
    assert_int_equal(baseline.value[AXIS_LANES], 1);
}

TEST(test_baseline_variant_is_in_every_space)
{
    for_every_space(check_baseline);
}

static struct digest generate_variant_code(const struct space *space, int index)
{
    const struct plan plan = plan_make(&space->problem, &space->variants[index]);
    char *source = nullptr;
    ASSERT_OK(source = assemble_variant_source(&plan, &error));
    const struct digest digest =
        digest_strings(source, format_axis_value(AXIS_TRAVERSAL, (int)plan.grid.traversal).text, nullptr);
    free(source);
    return digest;
}

static void check_axes_affect_code(const struct space *space)
{
    /* A build without this backend has no dialect for it. */
    if (!space->problem.device->backend->macro)
        return;
    const int standard = space_find_default(space);
    for (enum axis axis = 0; axis < AXES; axis++)
        for (int i = 0; i < space->offered[axis].count; i++) {
            struct variant requested_variant = space->variants[standard];
            requested_variant.value[axis] = space->offered[axis].value[i];
            const int other = space_find(space, &requested_variant);
            if (other >= 0 && other != standard &&
                strcmp(generate_variant_code(space, other).text,
                       generate_variant_code(space, standard).text) == 0)
                fail_msg("%s changes nothing in %s", get_axis_name(axis), space->problem.kernel->name);
        }
}

TEST(test_every_listed_axis_affects_source_or_schedule)
{
    for_every_space(check_axes_affect_code);
}

static struct plan make_baseline_plan(const char *kernel, int extent, int layout, int load)
{
    struct space space = make_space(get_built_in_kernel(kernel), &opencl_backend, extent);
    struct variant variant = make_plain_variant(&space.problem);
    variant.value[AXIS_LAYOUT] = layout;
    variant.value[AXIS_LOAD] = load;
    space_free(&space);
    return plan_make(&space.problem, &variant);
}

/* 72 reals a site pass 2^31 at 74^4, and 2^32 at 88^4. */
TEST(test_offsets_have_64_bits_where_32_would_overflow)
{
    for (int layout = LAYOUT_AOS; layout <= LAYOUT_AOSOA; layout++)
        for (int extent = 72; extent <= 88; extent += 2) {
            const struct plan plan = make_baseline_plan("landau-or", extent, layout, LOAD_GLOBAL);
            const struct storage *storage = &plan.storage[0];
            const offset volume = (offset)lattice_volume(plan.problem.lattice);
            const offset last = get_element_offset(storage->layout, volume - 1, DIR_T) +
                                get_component_offset(storage->layout, 17);
            assert_int_equal(plan.short_offsets, extent < 74);
            assert_in_range(last, 72 * volume - 1, storage->bytes / 4 - 1);
            assert_int_equal(get_natural_index(storage->map, get_outer_site(storage->map, volume - 1), 0),
                             volume - 1);
        }
}

static void assert_skipped(const struct plan *plan, const char *reason)
{
    struct error error;
    assert_false(plan_fits_device(plan, &error));
    assert_int_equal(error.status_code, CODE_UNAVAILABLE);
    assert_contains(error.message, reason);
}

TEST(test_field_exceeding_texture_limit_is_skipped)
{
    const struct plan global = make_baseline_plan("plaquette", 16, LAYOUT_AOS, LOAD_GLOBAL);
    const struct plan texture = make_baseline_plan("plaquette", 16, LAYOUT_AOS, LOAD_TEXTURE);
    device.max_texels = INT64_C(65536) * 72 * 4 / MAX(opencl_backend.smallest_texel, 4);
    ASSERT_OK(plan_fits_device(&texture, &error));
    device.max_texels--;
    assert_skipped(&texture, "texels");
    ASSERT_OK(plan_fits_device(&global, &error));
}

TEST(test_other_device_limits_are_enforced)
{
    const struct plan plan = make_baseline_plan("plaquette", 16, LAYOUT_AOS, LOAD_GLOBAL);
    device.memory_bytes = compute_plan_footprint(&plan) - 1;
    assert_skipped(&plan, "bytes of memory");
    device.max_buffer_bytes = 1000;
    assert_skipped(&plan, "bytes in one buffer");
    device.shared_bytes = 100;
    assert_skipped(&plan, "shared memory");
    device.max_block = 64;
    assert_skipped(&plan, "threads in a block");
    device.has_doubles = false;
    assert_skipped(&plan, "double precision");
}

TEST(test_flops_and_bytes_match_documented_counts)
{
    static const struct {
        const char *kernel;
        double flops, reals;
    } counts[] = {
        {"su3-nn", 864, 8 * 18},      {"su3-na", 198, 3 * 18}, {"su3-madd", 36, 3 * 18},
        {"su3-adjoint", 0, 2 * 18},   {"triad", 48, 3 * 24},   {"su3-projector", 54, 12 + 18},
        {"landau-or", 2274, 16 * 18},
    };
    for (int i = 0; i < COUNT_OF(counts); i++) {
        const struct plan plan = make_baseline_plan(counts[i].kernel, 10, LAYOUT_SOA, LOAD_GLOBAL);
        assert_close(compute_problem_flops(&plan.problem), 1e4 * counts[i].flops, 0);
        assert_close(compute_plan_bytes(&plan), 1e4 * counts[i].reals * 4, 0);
    }
}

static struct variant get_default_hop(int extent, int vector_registers, int64_t core_cache_bytes)
{
    device = make_mock_device(&cpu_backend);
    device.vector_registers = vector_registers;
    device.core_cache_bytes = core_cache_bytes;
    const struct problem problem = {
        get_built_in_kernel("dslash"), {{extent, extent, extent, extent}}, 3, PRECISION_SINGLE, &device};
    struct space space;
    ASSERT_OK(space_make(&space, &problem, nullptr, &error));
    const struct variant variant = space.variants[space_find_default(&space)];
    space_free(&space);
    return variant;
}

/* A time slice of dslash's fields has 147 kB on 8^4, and 9.4 MB on 32^4. */
TEST(test_hop_defaults_follow_registers_and_second_level_cache)
{
    assert_int_equal(get_default_hop(32, 16, 1 << 20).value[find_axis(&spin_passes_axis)], 2);
    assert_int_equal(get_default_hop(32, 32, 1 << 20).value[find_axis(&spin_passes_axis)], 1);
    assert_int_equal(get_default_hop(32, 32, 1 << 20).value[find_axis(&prefetch_neighbours_axis)], 3);
    assert_int_equal(get_default_hop(32, 32, 16 << 20).value[find_axis(&prefetch_neighbours_axis)], 2);
    assert_int_equal(get_default_hop(8, 32, 1 << 20).value[find_axis(&prefetch_neighbours_axis)], 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_covering_sets_have_specified_coverage),
        cmocka_unit_test(test_baseline_variant_is_in_every_space),
        cmocka_unit_test(test_every_listed_axis_affects_source_or_schedule),
        cmocka_unit_test(test_offsets_have_64_bits_where_32_would_overflow),
        cmocka_unit_test(test_field_exceeding_texture_limit_is_skipped),
        cmocka_unit_test(test_other_device_limits_are_enforced),
        cmocka_unit_test(test_flops_and_bytes_match_documented_counts),
        cmocka_unit_test(test_hop_defaults_follow_registers_and_second_level_cache),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
