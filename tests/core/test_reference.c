/* The reference, by identities and against values that other programs found. */
#include "tests/support/bench.h"

#include "core/random.h"
#include "core/reference/algebra.h"
#include "core/reference/matrix.h"
#include "core/reference/observables.h"

static const struct lattice lattice = {{2, 4, 6, 8}};

#define ROUNDING 1e-14

/* U_mu(n) -> g(n) U_mu(n) g(n + mu)^+, for a random g. */
static void transform_links(struct field *links)
{
    struct field g = make_random_links(links->lattice, links->colors, 99);
    for (int64_t n = 0; n < lattice_volume(links->lattice); n++)
        for (int mu = 0; mu < DIRECTIONS; mu++) {
            const int64_t ahead = lattice_step(links->lattice, lattice_point(links->lattice, n), mu, 1).index;
            const struct matrix left = matrix_product(matrix_load(&g, n, 0), matrix_load(links, n, mu));
            matrix_store(links, n, mu, matrix_product(left, matrix_adjoint(matrix_load(&g, ahead, 0))));
        }
    field_free(&g);
}

static void sweep_to_landau_gauge(struct field *links, double omega)
{
    struct qm_application application = {.kernel = get_built_in_kernel("landau-or"),
                                         .parameters.scalars = {omega},
                                         .inputs = {*links},
                                         .outputs = {*links}};
    application.kernel->reference(&application);
}

static double complex compute_determinant(struct matrix m, int colors)
{
    double complex sum = 0;
    m.e[2][2] += colors == 2;
    for (int j = 0; j < 3; j++)
        sum += m.e[0][j] *
               (m.e[1][(j + 1) % 3] * m.e[2][(j + 2) % 3] - m.e[1][(j + 2) % 3] * m.e[2][(j + 1) % 3]);
    return sum;
}

static void assert_in_group(const struct field *links)
{
    for (int64_t link = 0; link < DIRECTIONS * lattice_volume(links->lattice); link++) {
        const struct matrix u = matrix_load(links, link / DIRECTIONS, (int)(link % DIRECTIONS));
        assert_close(matrix_distance(matrix_product(u, matrix_adjoint(u)), matrix_unit(links->colors)), 0,
                     10 * ROUNDING);
        assert_close(cabs(compute_determinant(u, links->colors) - 1), 0, 10 * ROUNDING);
    }
}

/* The three answers that Random123 publishes for Philox 4x32-10. */
TEST(test_philox_matches_known_answers)
{
    static const struct {
        struct draw draw;
        uint32_t words[4];
    } known_answers[] = {
        {{}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {{UINT64_MAX, 0xffffffffff, UINT32_MAX, 0xff, 0xff, 0xff, UINT32_MAX},
         {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {{0x299f31d0a4093822, 0xd3243f6a88, 0x13198a2e, 0x08, 0xa3, 0x85, 0x03707344},
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
    };
    for (int i = 0; i < COUNT_OF(known_answers); i++) {
        uint32_t words[4];
        draw_random_words(known_answers[i].draw, words);
        assert_memory_equal(words, known_answers[i].words, sizeof words);
    }
}

/* Under the Haar measure tr U has mean 0, and |tr U|^2 has mean 1 and variance 1. */
TEST(test_random_links_follow_haar_measure)
{
    for (int colors = 2; colors <= 3; colors++) {
        struct field links = make_random_links((struct lattice){{8, 8, 8, 8}}, colors, 1);
        const int64_t count = DIRECTIONS * lattice_volume(links.lattice);
        double complex sum = 0;
        double squares = 0;
        for (int64_t link = 0; link < count; link++) {
            const double complex trace =
                matrix_trace(matrix_load(&links, link / DIRECTIONS, (int)(link % DIRECTIONS)));
            sum += trace;
            squares += creal(trace * conj(trace));
        }
        assert_in_group(&links);
        assert_close(cabs(sum) / (double)count, 0, 4 / sqrt((double)count));
        assert_close(squares / (double)count, 1, 4 / sqrt((double)count));
        field_free(&links);
    }
}

TEST(test_unit_links_give_one_and_are_invariant_under_sweep)
{
    for (int colors = 2; colors <= 3; colors++) {
        struct field links = make_random_links(lattice, colors, 1);
        field_set_unit(&links);
        sweep_to_landau_gauge(&links, 1.7);
        const struct plaquette plaquette = compute_reference_plaquette(&links);
        const double values[] = {plaquette.mean, plaquette.spatial, plaquette.temporal,
                                 compute_reference_link_trace(&links),
                                 creal(compute_reference_polyakov(&links))};
        for (int i = 0; i < COUNT_OF(values); i++)
            assert_close(values[i], 1, ROUNDING);
        field_free(&links);
    }
}

TEST(test_loops_are_gauge_invariant_and_link_trace_is_not)
{
    for (int colors = 2; colors <= 3; colors++) {
        struct field links = make_random_links(lattice, colors, 2);
        const struct plaquette plaquette = compute_reference_plaquette(&links);
        const double complex polyakov = compute_reference_polyakov(&links);
        const double trace = compute_reference_link_trace(&links);
        transform_links(&links);
        assert_close(compute_reference_plaquette(&links).spatial, plaquette.spatial, ROUNDING);
        assert_close(compute_reference_plaquette(&links).temporal, plaquette.temporal, ROUNDING);
        assert_close(cabs(compute_reference_polyakov(&links) - polyakov), 0, ROUNDING);
        assert_true(fabs(compute_reference_link_trace(&links) - trace) > 1e-6);
        field_free(&links);
    }
}

TEST(test_sweep_raises_functional_and_is_gauge_transformation)
{
    for (int colors = 2; colors <= 3; colors++) {
        struct field links = make_random_links(lattice, colors, 3);
        const double plaquette = compute_reference_plaquette(&links).mean;
        for (int sweep = 0; sweep < 20; sweep++) {
            const double before = compute_reference_link_trace(&links);
            sweep_to_landau_gauge(&links, sweep % 2 ? 1.7 : 1);
            assert_true(compute_reference_link_trace(&links) > before);
        }
        assert_close(compute_reference_plaquette(&links).mean, plaquette, ROUNDING);
        assert_in_group(&links);
        field_free(&links);
    }
}

TEST(test_sweeps_reach_functional_of_milc_and_glu)
{
    struct gauge_file file;
    read_sample("milc_4x4x4x4_le.milc", &file);
    ASSERT_OK(field_project(&file.links, &error));
    for (int sweep = 0; sweep < 200; sweep++)
        sweep_to_landau_gauge(&file.links, 1.7);
    /* The file has single precision, and the other programs did not project it in double. */
    assert_close(compute_reference_link_trace(&file.links), 0.8829113818, 1e-8);
    gauge_file_free(&file);
}

TEST(test_observables_match_published_values)
{
    static const struct {
        const char *name;
        double values[5];
    } samples[] = {
        {"milc_4x4x4x8_be.milc",
         {5.745827602658e-01, 5.635286884722e-01, 6.921659006059e-02, 7.665649081080e-04,
          5.587855481239e-04}},
        {"glu_su2_4x4x4x8_2x2_64be.nersc",
         {5.477674839792e-01, 3.146105370297e-01, 6.136542354008e-01, 1.396780330067e-01, 0}},
    };
    for (int i = 0; i < COUNT_OF(samples); i++) {
        struct gauge_file file;
        read_sample(samples[i].name, &file);
        const struct plaquette plaquette = compute_reference_plaquette(&file.links);
        const double complex polyakov = compute_reference_polyakov(&file.links);
        const double actual[] = {plaquette.spatial, plaquette.temporal,
                                 compute_reference_link_trace(&file.links), creal(polyakov), cimag(polyakov)};
        for (int k = 0; k < COUNT_OF(actual); k++)
            assert_close(actual[k], samples[i].values[k], 1e-12);
        gauge_file_free(&file);
    }
}

/* With A = ((1, 2i), (3, 4)), B = ((i, 1), (0, 2)), v = (1, i) and w = (2i, 3), computed by hand. */
TEST(test_matrix_operations_match_known_results)
{
    double complex entries[5][4] = {{1, 2 * I, 3, 4}, {I, 1, 0, 2}, {}, {1, I}, {2 * I, 3}};
    struct field f[5];
    for (int i = 0; i < COUNT_OF(f); i++)
        f[i] = (struct field){
            {{1, 1, 1, 1}}, 2, i < 3 ? ELEMENT_MATRIX : ELEMENT_VECTOR, 1, (double *)entries[i]};
    const double complex expected[5][4] = {
        {I, 1 + 4 * I, 3 * I, 11}, {I, 4 * I, 4 - 3 * I, 8}, {1 + 2 * I, 2 + 2 * I, 3, 8},
        {1, 3, -2 * I, 4},         {-2 * I, 3, 2, 3 * I},
    };
    for (int operation = 0; operation < COUNT_OF(expected); operation++) {
        if (operation == 0)
            multiply_by_constant_field(&f[2], &f[0], &f[1]);
        else if (operation == 1)
            multiply_by_adjoint_field(&f[2], &f[0], &f[1]);
        else if (operation == 2)
            add_scaled_field(&f[2], &f[0], 2, &f[1]);
        else if (operation == 3)
            compute_adjoint_field(&f[2], &f[0]);
        else
            compute_outer_product_field(&f[2], &f[3], &f[4]);
        for (int k = 0; k < 4; k++)
            assert_close(cabs(entries[2][k] - expected[operation][k]), 0, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_philox_matches_known_answers),
        cmocka_unit_test(test_random_links_follow_haar_measure),
        cmocka_unit_test(test_unit_links_give_one_and_are_invariant_under_sweep),
        cmocka_unit_test(test_loops_are_gauge_invariant_and_link_trace_is_not),
        cmocka_unit_test(test_sweep_raises_functional_and_is_gauge_transformation),
        cmocka_unit_test(test_sweeps_reach_functional_of_milc_and_glu),
        cmocka_unit_test(test_observables_match_published_values),
        cmocka_unit_test(test_matrix_operations_match_known_results),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
