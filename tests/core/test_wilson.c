/* The identities that the reference's Wilson-clover operator must satisfy. */
#include "tests/support/bench.h"

#include "core/reference/gauge_fixing.h"
#include "core/reference/sap.h"

static const struct lattice lattice = {{4, 2, 6, 4}};

#define MASS (-0.3)
#define CSW 1.4
#define ROUNDING 1e-12

#define FOR_SITES(n)                                                                                         \
    for (struct point n = {}; (n).index < lattice_volume(lattice);                                           \
         (n) = lattice_point(lattice, (n).index + 1))

static struct field make_random_field(struct field field, uint64_t seed)
{
    ASSERT_OK(field_allocate(&field, &error));
    field_randomize(&field, seed, 0);
    return field;
}

static double compute_distance(struct spinor a, struct spinor b)
{
    const struct spinor difference = spinor_add(a, -1, b);
    return sqrt(creal(spinor_dot(difference, difference)));
}

TEST(test_gamma_matrices_are_hermitian_and_anticommute)
{
    for (int k = 0; k < DIRECTIONS * DIRECTIONS * SPINS * SPINS; k++) {
        const int mu = k % 4;
        const int nu = k / 4 % 4;
        const int a = k / 16 % 4;
        const int b = k / 64;
        double complex sum = 0;
        for (int c = 0; c < SPINS; c++)
            sum += gamma_matrices[mu][a][c] * gamma_matrices[nu][c][b] +
                   gamma_matrices[nu][a][c] * gamma_matrices[mu][c][b];
        assert_close(cabs(sum - (mu == nu && a == b ? 2 : 0)), 0, 0);
        assert_close(cabs(gamma_matrices[mu][a][b] - conj(gamma_matrices[mu][b][a])), 0, 0);
    }
}

TEST(test_operator_is_gauge_covariant)
{
    struct field links = make_random_links(lattice, 3, 1);
    struct field moved_links = make_random_links(lattice, 3, 1);
    struct field g = make_random_field(make_transformation_field(&links), 2);
    struct field psi = make_random_field(make_spinor_field(lattice), 3);
    struct field moved_psi = make_random_field(make_spinor_field(lattice), 3);
    apply_gauge_transformation(&moved_links, &g);
    FOR_SITES (n)
        spinor_store(&moved_psi, n.index,
                     spinor_rotate(matrix_load(&g, n.index, 0), spinor_load(&psi, n.index)));
    FOR_SITES (n) {
        const struct spinor before = apply_reference_dirac(&(struct wilson){&links, MASS, CSW}, &psi, n);
        const struct spinor after =
            apply_reference_dirac(&(struct wilson){&moved_links, MASS, CSW}, &moved_psi, n);
        assert_close(compute_distance(after, spinor_rotate(matrix_load(&g, n.index, 0), before)), 0,
                     ROUNDING);
    }
    struct field *const fields[] = {&links, &moved_links, &g, &psi, &moved_psi};
    for (int i = 0; i < COUNT_OF(fields); i++)
        field_free(fields[i]);
}

TEST(test_operator_is_gamma5_hermitian)
{
    struct field links = make_random_links(lattice, 3, 4);
    struct field a = make_random_field(make_spinor_field(lattice), 5);
    struct field b = make_random_field(make_spinor_field(lattice), 6);
    const struct wilson wilson = {&links, MASS, CSW};
    double complex right = 0;
    double complex left = 0;
    double complex plain = 0;
    FOR_SITES (n) {
        right +=
            spinor_dot(spinor_load(&a, n.index), spinor_apply_gamma5(apply_reference_dirac(&wilson, &b, n)));
        left +=
            spinor_dot(spinor_apply_gamma5(apply_reference_dirac(&wilson, &a, n)), spinor_load(&b, n.index));
        plain += spinor_dot(spinor_load(&a, n.index), apply_reference_dirac(&wilson, &b, n)) -
                 spinor_dot(apply_reference_dirac(&wilson, &a, n), spinor_load(&b, n.index));
    }
    assert_close(cabs(right - left), 0, 1e3 * ROUNDING);
    assert_true(cabs(plain) > 1);
    field_free(&links);
    field_free(&a);
    field_free(&b);
}

/* D exp(i p n) chi = (m0 + sum (1 - cos p_mu) + i sum gamma_mu sin p_mu) exp(i p n) chi, with an odd p_t. */
TEST(test_plane_waves_on_unit_links_match_analytic_result)
{
    struct field links = make_random_links(lattice, 3, 1);
    struct field psi = make_random_field(make_spinor_field(lattice), 7);
    const struct spinor chi = spinor_load(&psi, 0);
    const double p[DIRECTIONS] = {2 * M_PI / 4, 2 * M_PI / 2, 2 * M_PI * 2 / 6, M_PI * 3 / 4};
    struct spinor image = spinor_scale(MASS, chi);
    field_set_unit(&links);
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        image = spinor_add(image, 1 - cos(p[mu]), chi);
        for (int k = 0; k < SPINS * SPINOR_SIZE; k++)
            image.e[k % 4][k / 16] +=
                I * sin(p[mu]) * gamma_matrices[mu][k % 4][k / 4 % 4] * chi.e[k / 4 % 4][k / 16];
    }
    for (int is_check_pass = 0; is_check_pass < 2; is_check_pass++)
        FOR_SITES (n) {
            const double complex phase =
                cexp(I * (p[0] * n.x[0] + p[1] * n.x[1] + p[2] * n.x[2] + p[3] * n.x[3]));
            if (is_check_pass)
                assert_close(
                    compute_distance(apply_reference_dirac(&(struct wilson){&links, MASS, CSW}, &psi, n),
                                     spinor_scale(phase, image)),
                    0, ROUNDING);
            else
                spinor_store(&psi, n.index, spinor_scale(phase, chi));
        }
    field_free(&links);
    field_free(&psi);
}

TEST(test_clover_term_is_linear_in_csw_and_vanishes_at_zero)
{
    struct field links = make_random_links(lattice, 3, 8);
    struct field psi = make_random_field(make_spinor_field(lattice), 9);
    FOR_SITES (n) {
        const struct spinor wilson = spinor_add(spinor_scale(4 + MASS, spinor_load(&psi, n.index)), -0.5,
                                                apply_reference_hop(&links, &psi, n, nullptr));
        const struct spinor positive_csw =
            apply_reference_dirac(&(struct wilson){&links, MASS, CSW}, &psi, n);
        const struct spinor negative_csw =
            apply_reference_dirac(&(struct wilson){&links, MASS, -CSW}, &psi, n);
        assert_close(
            compute_distance(apply_reference_dirac(&(struct wilson){&links, MASS, 0}, &psi, n), wilson), 0,
            ROUNDING);
        assert_close(compute_distance(spinor_add(positive_csw, 1, negative_csw), spinor_scale(2, wilson)), 0,
                     ROUNDING);
        assert_true(compute_distance(positive_csw, wilson) > 0.1);
    }
    field_free(&links);
    field_free(&psi);
}

TEST(test_block_operator_equals_global_operator_on_field_restricted_to_block)
{
    const struct lattice block = {{2, 2, 6, 2}};
    struct field links = make_random_links(lattice, 3, 10);
    struct field psi = make_random_field(make_spinor_field(lattice), 11);
    struct field inside = make_random_field(make_spinor_field(lattice), 11);
    FOR_SITES (n)
        if (n.x[DIR_X] >= 2 || n.x[DIR_T] < 2)
            spinor_store(&inside, n.index, (struct spinor){});
    FOR_SITES (n)
        if (n.x[DIR_X] < 2 && n.x[DIR_T] >= 2)
            assert_close(compute_distance(apply_reference_hop(&links, &psi, n, &block),
                                          apply_reference_hop(&links, &inside, n, nullptr)),
                         0, ROUNDING);
    field_free(&links);
    field_free(&psi);
    field_free(&inside);
}

TEST(test_sap_converges_to_inverse_at_heavy_mass)
{
    struct field links = make_random_links(lattice, 3, 12);
    struct field clover = make_random_field(make_clover_field(lattice), 0);
    struct field source = make_random_field(make_spinor_field(lattice), 13);
    struct field solution = make_random_field(make_spinor_field(lattice), 0);
    struct field image = make_random_field(make_spinor_field(lattice), 0);
    struct field scratch =
        make_random_field((struct field){lattice, 3, ELEMENT_SPINOR, SAP_SCRATCH_SPINORS}, 0);
    const struct wilson wilson = {&links, 2, 1};
    compute_clover_field(&wilson, 1, &clover);
    apply_reference_sap(&links, &clover, &(struct schwarz){{{2, 2, 6, 2}}, 12, 4}, &source, &solution, &image,
                        &scratch);
    assert_close(compute_reference_residual(&wilson, &image, &solution, nullptr), 0, 100 * ROUNDING);
    assert_close(compute_reference_residual(&wilson, &source, &solution, nullptr) /
                     compute_reference_norm(&source),
                 0, 1e-10);
    struct field *const fields[] = {&links, &clover, &source, &solution, &image, &scratch};
    for (int i = 0; i < COUNT_OF(fields); i++)
        field_free(fields[i]);
}

TEST(test_every_even_extent_has_default_block)
{
    for (int extent = 2; extent <= MAX_EXTENT; extent += 2) {
        const struct lattice even = {{extent, 4, 6, 8}};
        const bool one_block_is_too_long = extent % 4 && extent > MAX_BLOCK_EXTENT;
        assert_int_equal(is_tiled_by_block(even, get_default_block(even)), !one_block_is_too_long);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gamma_matrices_are_hermitian_and_anticommute),
        cmocka_unit_test(test_operator_is_gauge_covariant),
        cmocka_unit_test(test_operator_is_gamma5_hermitian),
        cmocka_unit_test(test_plane_waves_on_unit_links_match_analytic_result),
        cmocka_unit_test(test_clover_term_is_linear_in_csw_and_vanishes_at_zero),
        cmocka_unit_test(test_block_operator_equals_global_operator_on_field_restricted_to_block),
        cmocka_unit_test(test_sap_converges_to_inverse_at_heavy_mass),
        cmocka_unit_test(test_every_even_extent_has_default_block),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
