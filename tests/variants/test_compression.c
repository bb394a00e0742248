/* Links stored as fewer reals, above all as eight near that form's singular points. */
#include "tests/support/bench.h"
#include "tests/support/runs.h"

#include "core/reference/matrix.h"
#include "variants/fields/host_compression.h"

#include <float.h>

static const struct lattice lattice = {{4, 4, 4, 4}};

/* Each link is 1e-1 to 1e-24 away from one of these, or exactly on it. They put the first row, the second or
 * both at a pole, and make zero each entry that other forms divide by. */
static struct field make_singular_links(void)
{
    static const struct matrix centres[] = {
        {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},   {{{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}},
        {{{-1, 0, 0}, {0, 1, 0}, {0, 0, -1}}}, {{{1, 0, 0}, {0, -1, 0}, {0, 0, -1}}},
        {{{-1, 0, 0}, {0, 0, 1}, {0, 1, 0}}},  {{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}},
        {{{I, 0, 0}, {0, -I, 0}, {0, 0, 1}}},
    };
    struct field links = make_random_links(lattice, 3, 5);
    for (int link = 0; link < DIRECTIONS * lattice_volume(lattice); link++) {
        const int power = link % 25;
        const struct matrix near = matrix_add(centres[link % COUNT_OF(centres)], power ? pow(10, -power) : 0,
                                              matrix_load(&links, link / DIRECTIONS, link % DIRECTIONS));
        matrix_store(&links, link / DIRECTIONS, link % DIRECTIONS, matrix_project(near, 3));
    }
    return links;
}

static void check_round_trip(const struct field *links, int count)
{
    const int reals = element_reals(ELEMENT_GROUP, links->colors);
    for (const double *link = links->data; link < links->data + count_field_reals(links); link += reals)
        for (int single = 0; single < 2; single++) {
            double stored[MAX_ELEMENT_REALS];
            double expanded[MAX_ELEMENT_REALS];
            compress_element(link, links->colors, count, stored);
            for (int k = 0; single && k < count; k++)
                stored[k] = (float)stored[k];
            expand_element(stored, links->colors, count, expanded);
            for (int k = 0; k < reals; k++)
                assert_close(expanded[k], link[k], single ? 4 * FLT_EPSILON : 32 * DBL_EPSILON);
        }
}

TEST(test_random_links_round_trip_in_every_form)
{
    const int forms[][2] = {{3, 18}, {3, 12}, {3, 8}, {2, 8}, {2, 4}};
    for (int i = 0; i < COUNT_OF(forms); i++) {
        struct field links = make_random_links(lattice, forms[i][0], 4);
        check_round_trip(&links, forms[i][1]);
        field_free(&links);
    }
}

TEST(test_unit_and_nearly_singular_links_round_trip_in_eight_reals)
{
    struct field links = make_singular_links();
    check_round_trip(&links, 8);
    field_free(&links);
}

TEST(test_sample_configuration_round_trips_in_eight_reals)
{
    struct gauge_file file;
    read_sample("beta6_16x16x16x16.nersc", &file);
    ASSERT_OK(field_project(&file.links, &error));
    check_round_trip(&file.links, 8);
    gauge_file_free(&file);
}

static void save_links(struct field links, const char *path)
{
    struct gauge_file file = {.links = links};
    ASSERT_OK(gauge_write(path, &(const struct gauge_writing){}, &file, &error));
    gauge_file_free(&file);
}

/* The adjoint of a link near a pole is near one too, so this kernel also encodes there. */
TEST(test_kernels_read_and_write_nearly_singular_links)
{
    save_links(make_singular_links(), "singular");
    assert_every_variant(
        expect_exit(0, "quarkmark verify su3-adjoint su3-na su3-nn plaquette --gauge singular --backend cpu "
                       "--set recon=8 --precision single,double --cover default --json")
            .json,
        8, "ok");
}

TEST(test_links_outside_group_are_rejected_before_they_are_compressed)
{
    struct field links = make_random_links(lattice, 3, 6);
    matrix_store(&links, 5, DIR_Z, matrix_add(matrix_load(&links, 5, DIR_Z), 3e-4, matrix_unit(3)));
    save_links(links, "stretched");
    assert_command_rejected(2, "quarkmark verify su3-nn --backend cpu --gauge stretched",
                            "the z link at (1, 1, 0, 0)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_links_round_trip_in_every_form),
        cmocka_unit_test(test_unit_and_nearly_singular_links_round_trip_in_eight_reals),
        cmocka_unit_test(test_sample_configuration_round_trips_in_eight_reals),
        cmocka_unit_test(test_kernels_read_and_write_nearly_singular_links),
        cmocka_unit_test(test_links_outside_group_are_rejected_before_they_are_compressed),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
