/* Lattices, the map from sites to lanes, and the offset of each real in a field. */
#include "tests/support/bench.h"

#include <stdlib.h>

TEST(test_valid_lattice_strings_are_parsed)
{
    const char *const spellings[][2] = {
        {"16", "16x16x16x16"},        {"16^3x32", "16x16x16x32"}, {"6.10.14.18", "6x10x14x18"},
        {"6x10X14x18", "6x10x14x18"}, {"2^4", "2x2x2x2"},         {"4x8^2x6", "4x8x8x6"},
        {" 3 x 5x7x1", "3x5x7x1"},    {"512", "512x512x512x512"},
    };
    for (int i = 0; i < COUNT_OF(spellings); i++) {
        struct lattice lattice = {};
        ASSERT_OK(lattice_parse(spellings[i][0], &lattice, &error));
        assert_string_equal(lattice_name(lattice).text, spellings[i][1]);
    }
}

TEST(test_invalid_lattice_strings_are_rejected)
{
    const char *const texts[] = {"",
                                 "x",
                                 "0",
                                 "-4",
                                 "4x4",
                                 "4x4x4",
                                 "4x4x4x4x4",
                                 "4x4x4x",
                                 "4^5",
                                 "4^0x4",
                                 "4^3",
                                 "4q",
                                 "4x4x4x0",
                                 "513",
                                 "1x1x1x4097",
                                 "4294967300",
                                 "99999999999999999999"};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        struct lattice lattice = {};
        struct error error;
        if (lattice_parse(texts[i], &lattice, &error))
            fail_msg("'%s' was read as %s", texts[i], lattice_name(lattice).text);
        assert_int_equal(error.status_code, CODE_BAD_INPUT);
    }
}

TEST(test_neighbour_steps_are_periodic)
{
    const struct lattice lattice = {{2, 3, 4, 5}};
    const int64_t ahead[] = {1, 2, 6, 24};
    const int64_t behind[] = {1, 4, 18, 96};
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        const struct point last = lattice_step(lattice, lattice_point(lattice, 0), mu, -1);
        assert_int_equal(lattice_step(lattice, lattice_point(lattice, 0), mu, 1).index, ahead[mu]);
        assert_int_equal(last.index, behind[mu]);
        assert_int_equal(lattice_step(lattice, last, mu, 1).index, 0);
    }
}

static void check_neighbours(struct lattice lattice, struct site_map map, struct outer_site outer_site,
                             unsigned lane)
{
    const struct point n = lattice_point(lattice, (int64_t)get_natural_index(map, outer_site, lane));
    for (int mu = 0; mu < DIRECTIONS; mu++)
        for (int step = -1; step <= 1; step += 2) {
            const struct outer_site next = get_outer_neighbour(map, outer_site, mu, step > 0);
            const struct point expected = lattice_step(lattice, n, mu, step);
            assert_int_equal(get_natural_index(map, next, lane), expected.index);
            /* A staple's second step starts from an outer site whose lanes may already be permuted. */
            const int nu = (mu + 1) % DIRECTIONS;
            assert_int_equal(get_natural_index(map, get_outer_neighbour(map, next, nu, true), lane),
                             lattice_step(lattice, expected, nu, 1).index);
        }
}

static void check_map(struct lattice lattice, struct site_map map, unsigned lanes)
{
    const offset volume = (offset)lattice_volume(lattice);
    assert_int_equal(count_outer_sites(map) * lanes, volume);
    bool *seen = calloc(2 * volume, sizeof *seen);
    assert_non_null(seen);
    for (offset count = 0; count < count_outer_sites(map); count++)
        for (unsigned lane = 0; lane < lanes; lane++) {
            const struct outer_site outer_site = get_outer_site(map, count);
            const offset natural = get_natural_index(map, outer_site, lane);
            const offset stored = get_storage_index(map, outer_site) * lanes + lane;
            assert_true(natural < volume && stored < volume && !seen[natural] && !seen[volume + stored]);
            seen[natural] = seen[volume + stored] = true;
            const int parity = point_parity(lattice_point(lattice, (int64_t)natural));
            if (lattice_is_even(lattice))
                assert_true(parity == (int)get_outer_parity(outer_site) && parity == (stored >= volume / 2));
            check_neighbours(lattice, map, outer_site, lane);
        }
    free(seen);
}

/* Returns the maximum lane count that the lattice supports. */
static int check_maps(struct lattice lattice)
{
    int max_lanes = 0;
    for (int lanes = 1; lanes <= 16; lanes *= 2) {
        struct site_map map;
        if (site_map_make(lattice, lanes, &map)) {
            check_map(lattice, map, (unsigned)lanes);
            max_lanes = lanes;
        }
    }
    return max_lanes;
}

TEST(test_site_maps_are_bijective_and_preserve_parity_and_neighbours)
{
    for (int64_t i = 0; i < 81; i++) {
        const struct point choice = lattice_point((struct lattice){{3, 3, 3, 3}}, i);
        struct lattice lattice = {};
        for (int mu = 0; mu < DIRECTIONS; mu++)
            lattice.extent[mu] = 2 + 2 * choice.x[mu];
        assert_true(check_maps(lattice) >= 8);
    }
    assert_int_equal(check_maps((struct lattice){{6, 10, 14, 18}}), 8);
    assert_int_equal(check_maps((struct lattice){{4, 8, 12, 16}}), 16);
    assert_int_equal(check_maps((struct lattice){{3, 4, 5, 6}}), 4);
    assert_int_equal(check_maps((struct lattice){{3, 1, 5, 7}}), 1);
}

static void check_storage(const struct storage *storage)
{
    const struct layout layout = storage->layout;
    const offset reals = (offset)(storage->bytes / storage->scalar_bytes);
    bool *seen = calloc(reals, sizeof *seen);
    assert_non_null(seen);
    for (offset site = 0; site < (offset)storage->outer_sites * (offset)storage->lanes; site++)
        for (int i = 0; i < layout.elements * layout.element_reals; i++) {
            const int k = i % layout.element_reals;
            const offset real_offset =
                get_element_offset(layout, site, i / layout.element_reals) + get_component_offset(layout, k);
            assert_true(real_offset < reals && !seen[real_offset]);
            assert_int_equal(real_offset % (offset)layout.width, k % layout.width);
            seen[real_offset] = true;
        }
    free(seen);
}

TEST(test_every_real_has_unique_aligned_offset)
{
    for (int b = 0; b < BACKENDS; b++) {
        struct device device = make_mock_device(backends[b]);
        const struct problem problem = {
            get_built_in_kernel("plaquette"), {{2, 6, 2, 10}}, 3, PRECISION_SINGLE, &device};
        struct space space;
        ASSERT_OK(space_make(&space, &problem, nullptr, &error));
        struct storage last = {};
        for (int i = 0; i < space.count; i++) {
            const struct plan plan = plan_make(&problem, &space.variants[i]);
            if (!storage_equal(&plan.storage[0], &last))
                check_storage(&plan.storage[0]);
            last = plan.storage[0];
        }
        space_free(&space);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_valid_lattice_strings_are_parsed),
        cmocka_unit_test(test_invalid_lattice_strings_are_rejected),
        cmocka_unit_test(test_neighbour_steps_are_periodic),
        cmocka_unit_test(test_site_maps_are_bijective_and_preserve_parity_and_neighbours),
        cmocka_unit_test(test_every_real_has_unique_aligned_offset),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
