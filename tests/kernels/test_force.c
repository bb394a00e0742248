/* The fermion force: its reference against MILC and against the action, and each strategy against both. */
#include "tests/support/bench.h"
#include "tests/support/runs.h"

#include "core/io/filesystem.h"
#include "core/reference/matrix.h"
#include "kernels/force/force_context.h"

#include <stdlib.h>

enum { MAX_TERMS = 19 };

struct inputs {
    struct field links, vectors;
    double residues[MAX_TERMS];
    struct path_coefficients coefficients;
    double step;
};

static struct field make_zero_field(struct lattice lattice, int colors, enum element element, int per_site)
{
    struct field field = {lattice, colors, element, per_site, nullptr};
    ASSERT_OK(field_allocate(&field, &error));
    memset(field.data, 0, (size_t)get_field_bytes(&field));
    return field;
}

static struct field make_zero_momenta(const struct inputs *in)
{
    return make_zero_field(in->links.lattice, in->links.colors, ELEMENT_MATRIX, DIRECTIONS);
}

static struct inputs make_random_inputs(struct lattice lattice, int colors, int terms)
{
    struct inputs in = {make_random_links(lattice, colors, 5),
                        make_zero_field(lattice, colors, ELEMENT_VECTOR, terms),
                        .coefficients = get_asqtad_coefficients(0.8), .step = 0.5};
    field_randomize(&in.vectors, 6, 7);
    for (int k = 0; k < terms; k++)
        in.residues[k] = cos(k + 1);
    return in;
}

static void free_inputs(struct inputs *in)
{
    field_free(&in->links);
    field_free(&in->vectors);
}

static struct field compute_reference_force(const struct inputs *in)
{
    struct field momenta = make_zero_momenta(in);
    struct field work = make_zero_field(in->links.lattice, in->links.colors, ELEMENT_MATRIX, FORCE_WORK);
    add_reference_force(&momenta, &in->links, &in->vectors, in->residues, in->coefficients, &work);
    for (int64_t i = 0; i < count_field_reals(&momenta); i++)
        momenta.data[i] *= 2 * in->step;
    field_free(&work);
    return momenta;
}

/* The maximum difference divided by the RMS of `expected`. Frees `actual`. */
static double compute_relative_error(struct field actual, const struct field *expected)
{
    double largest = 0;
    double square = 0;
    for (int64_t i = 0; i < count_field_reals(expected); i++) {
        largest = max_or_nan(largest, fabs(actual.data[i] - expected->data[i]));
        square += expected->data[i] * expected->data[i];
    }
    field_free(&actual);
    return largest / sqrt(square / (double)count_field_reals(expected));
}

static void read_doubles(const char *name, double *values, int64_t count)
{
    size_t size = 0;
    char *bytes = nullptr;
    const char *path = get_test_data_path(name);
    ASSERT_OK(bytes = read_file(path, &size, &error));
    assert_int_equal(size, (size_t)count * sizeof(double));
    memcpy(values, bytes, size);
    free(bytes);
}

/* One call of MILC's eo_fermion_force_multi, from zero momenta. */
static struct inputs load_milc_inputs(struct field *momenta)
{
    const struct lattice lattice = {{8, 8, 8, 8}};
    double p[9];
    read_doubles("force/params.f64", p, COUNT_OF(p));
    struct inputs in = {make_zero_field(lattice, 3, ELEMENT_GROUP, DIRECTIONS),
                        make_zero_field(lattice, 3, ELEMENT_VECTOR, (int)p[8]),
                        .coefficients = get_asqtad_coefficients(p[1]), .step = p[0]};
    const struct path_coefficients c = in.coefficients;
    const double actual_coefficients[] = {c.one_link,    c.naik,         c.three_staple,
                                          c.five_staple, c.seven_staple, c.lepage};
    for (int k = 0; k < COUNT_OF(actual_coefficients); k++)
        assert_close(actual_coefficients[k], p[2 + k], 1e-16);
    read_doubles("force/residues.f64", in.residues, in.vectors.per_site);
    read_doubles("force/links_nophase.f64", in.links.data, count_field_reals(&in.links));
    struct field by_term = make_zero_field(lattice, 3, ELEMENT_VECTOR, in.vectors.per_site);
    read_doubles("force/x.f64", by_term.data, count_field_reals(&by_term));
    for (int64_t i = 0, volume = lattice_volume(lattice); i < volume * by_term.per_site; i++)
        memcpy(field_at(&in.vectors, i % volume, (int)(i / volume)), by_term.data + 6 * i,
               6 * sizeof(double));
    field_free(&by_term);
    *momenta = make_zero_momenta(&in);
    read_doubles("force/mom_full.f64", momenta->data, count_field_reals(momenta));
    return in;
}

TEST(test_reference_matches_milc_momenta)
{
    struct field expected;
    struct inputs in = load_milc_inputs(&expected);
    assert_close(compute_relative_error(compute_reference_force(&in), &expected), 0, 1e-12);
    field_free(&expected);
    free_inputs(&in);
}

/* A move is a direction counted from 1, with its sign. */
static double compute_path_term(const struct inputs *in, struct point start, const int *moves, int length)
{
    const struct lattice lattice = in->links.lattice;
    struct matrix product = matrix_unit(in->links.colors);
    struct point n = start;
    double phase = 1;
    for (int i = 0; i < length; i++) {
        const int mu = abs(moves[i]) - 1;
        const struct point next = lattice_step(lattice, n, mu, moves[i] > 0 ? 1 : -1);
        const struct point at = moves[i] > 0 ? n : next;
        const int *x = at.x;
        const int flips[] = {x[3], x[3] + x[0], x[3] + x[0] + x[1], x[3] == lattice.extent[DIR_T] - 1};
        const struct matrix u = matrix_load(&in->links, at.index, mu);
        product = matrix_product(product, moves[i] > 0 ? u : matrix_adjoint(u));
        phase *= flips[mu] % 2 ? -1 : 1;
        n = next;
    }
    double sum = 0;
    for (int k = 0; k < in->vectors.per_site; k++) {
        const double complex *left = (const double complex *)field_at(&in->vectors, start.index, k);
        const double complex *right = (const double complex *)field_at(&in->vectors, n.index, k);
        for (int i = 0; i < in->links.colors; i++)
            for (int j = 0; j < in->links.colors; j++)
                sum += in->residues[k] * creal(conj(left[i]) * product.e[i][j] * right[j]);
    }
    return phase * sum;
}

#define TERM(coefficient, ...)                                                                               \
    (in->coefficients.coefficient *                                                                          \
     compute_path_term(in, n, (int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__}))))

/* The paths from n to n + mu and n + 3 mu, one by one. */
static double sum_hopping_terms(const struct inputs *in, struct point n, int mu)
{
    double sum = TERM(one_link, mu) + TERM(naik, mu, mu, mu);
    for (int a = -4; a <= 4; a++) {
        if (a == 0 || abs(a) == abs(mu))
            continue;
        sum += TERM(three_staple, a, mu, -a) + TERM(lepage, a, a, mu, -a, -a);
        for (int b = -4; b <= 4; b++) {
            if (b == 0 || abs(b) == abs(mu) || abs(b) == abs(a))
                continue;
            const int c = 10 - abs(mu) - abs(a) - abs(b);
            sum += TERM(five_staple, a, b, mu, -b, -a) + TERM(seven_staple, a, b, c, mu, -c, -b, -a) +
                   TERM(seven_staple, a, b, -c, mu, c, -b, -a);
        }
    }
    return sum;
}

/* sum_k r_k Re X_k^+ D X_k over the even sites, with W replaced by (1 + s T + s^2 T^2 / 2) W. */
static double compute_action(struct inputs in, const struct field *generators, double s)
{
    const struct field links = in.links;
    in.links = make_zero_momenta(&in);
    const int64_t volume = lattice_volume(links.lattice);
    for (int64_t i = 0; i < volume * DIRECTIONS; i++) {
        const struct matrix t = matrix_load(generators, 0, (int)i);
        const struct matrix u = matrix_load(&links, 0, (int)i);
        matrix_store(&in.links, 0, (int)i,
                     matrix_add(u, s, matrix_product(t, matrix_add(u, s / 2, matrix_product(t, u)))));
    }
    double sum = 0;
    for (int64_t index = 0; index < volume; index++) {
        const struct point n = lattice_point(links.lattice, index);
        for (int mu = 1; mu <= DIRECTIONS && point_parity(n) == 0; mu++)
            sum += sum_hopping_terms(&in, n, mu) - sum_hopping_terms(&in, n, -mu);
    }
    field_free(&in.links);
    return sum;
}

TEST(test_reference_is_derivative_of_action)
{
    for (int colors = 2; colors <= 3; colors++) {
        struct inputs in = make_random_inputs((struct lattice){{2, 4, 6, 4}}, colors, 2);
        struct field force = compute_reference_force(&in);
        struct field generators = make_zero_momenta(&in);
        field_randomize(&generators, 8, 9);
        double derivative = 0;
        for (int i = 0; i < lattice_volume(force.lattice) * DIRECTIONS; i++) {
            const struct matrix m = matrix_load(&generators, 0, i);
            struct matrix t = matrix_add(m, -1, matrix_adjoint(m));
            t.e[0][0] -= matrix_trace(t);
            matrix_store(&generators, 0, i, t);
            derivative += creal(matrix_trace(matrix_product(t, matrix_load(&force, 0, i))));
        }
        const double s = 1e-5;
        assert_true(fabs(derivative) > 1);
        assert_close((compute_action(in, &generators, s) - compute_action(in, &generators, -s)) / (2 * s),
                     derivative, 1e-7 * fabs(derivative));
        field_free(&generators);
        field_free(&force);
        free_inputs(&in);
    }
}

struct session {
    struct topology topology;
    struct device device;
    struct force_context force_context;
    struct host_array vectors[MAX_TERMS];
};

static void open_session(struct session *session, const struct field *links, int strategy)
{
    const struct problem problem = {.kernel = &force_kernel,
                                    .lattice = links->lattice,
                                    .colors = links->colors,
                                    .precision = PRECISION_DOUBLE,
                                    .device = &session->device};
    struct space space;
    ASSERT_OK(topology_load(&session->topology, &error));
    ASSERT_OK(device_open(&session->device, &cpu_backend, &session->topology,
                          &(struct device_request){.threads = 1}, &error));
    ASSERT_OK(space_make(&space, &problem, nullptr, &error));
    struct variant variant = space.variants[space_find_default(&space)];
    variant.value[find_axis(&strategy_axis)] = strategy;
    space_free(&space);
    ASSERT_OK(force_open(&session->force_context, &problem, &variant, &error));
}

static void close_session(struct session *session)
{
    force_close(&session->force_context);
    device_close(&session->device);
    topology_free(&session->topology);
}

static struct force_call add_session_force(struct session *session, const struct inputs *in,
                                           const struct field *momenta)
{
    struct force_call call = {.terms = in->vectors.per_site,
                              .vectors = session->vectors,
                              .residues = in->residues,
                              .coefficients = in->coefficients,
                              .step = in->step};
    for (int k = 0; k < call.terms; k++)
        session->vectors[k] = get_field_array(&in->vectors, k);
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        call.links[mu] = get_field_array(&in->links, mu);
        call.momenta[mu] = get_field_array(momenta, mu);
    }
    return call;
}

static struct field compute_device_force(struct session *session, const struct inputs *in)
{
    const struct field momenta = make_zero_momenta(in);
    const struct force_call call = add_session_force(session, in, &momenta);
    ASSERT_OK(force_compute(&session->force_context, &call, &error));
    return momenta;
}

TEST(test_every_strategy_matches_milc_momenta)
{
    struct field expected;
    struct inputs in = load_milc_inputs(&expected);
    for (int strategy = 0; strategy < STRATEGIES; strategy++) {
        struct session session;
        open_session(&session, &in.links, strategy);
        assert_close(compute_relative_error(compute_device_force(&session, &in), &expected), 0, 1e-12);
        int64_t scratch = 0;
        for (int i = FORCE_PRODUCTS; i < FORCE_FIELDS; i++)
            scratch += session.force_context.pipeline.fields[i].buffer.bytes;
        assert_in_range(scratch / lattice_volume(in.links.lattice), 1, 6000);
        close_session(&session);
    }
    field_free(&expected);
    free_inputs(&in);
}

/* The lattice is MILC's above, so that the program is compiled once. */
TEST(test_force_context_accepts_any_term_count)
{
    struct session session;
    const int terms[] = {MAX_TERMS, 1};
    for (int i = 0; i < COUNT_OF(terms); i++) {
        struct inputs in = make_random_inputs((struct lattice){{8, 8, 8, 8}}, 3, terms[i]);
        if (i == 0)
            open_session(&session, &in.links, STRATEGY_STAPLES);
        struct field expected = compute_reference_force(&in);
        assert_close(compute_relative_error(compute_device_force(&session, &in), &expected), 0, 1e-12);
        field_free(&expected);
        free_inputs(&in);
    }
    close_session(&session);
}

struct milc_site {
    int other_members[3];
    float links[DIRECTIONS][18];
    float momenta[DIRECTIONS][10];
};

TEST(test_force_accumulates_in_site_structs_unless_link_has_phase)
{
    struct inputs in = make_random_inputs((struct lattice){{8, 8, 8, 8}}, 3, 1);
    struct field expected = compute_reference_force(&in);
    struct session session;
    open_session(&session, &in.links, STRATEGY_STAPLES);
    const int64_t volume = lattice_volume(in.links.lattice);
    struct milc_site *sites = calloc((size_t)volume, sizeof *sites);
    assert_non_null(sites);
#define SITE(n) (&sites[((n) + point_parity(lattice_point(in.links.lattice, n)) * volume) / 2])
    struct force_call call = add_session_force(&session, &in, &expected);
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        call.links[mu] = (struct host_array){sites->links[mu], sizeof *sites, sizeof(float), true, false};
        call.momenta[mu] = (struct host_array){sites->momenta[mu], sizeof *sites, sizeof(float), true, true};
        for (int64_t n = 0; n < volume; n++)
            for (int k = 0; k < 18; k++) {
                SITE(n)->links[mu][k] = (float)field_at(&in.links, n, mu)[k];
                SITE(n)->momenta[mu][k % 10] = 1;
            }
    }
    ASSERT_OK(force_compute(&session.force_context, &call, &error));
    for (int k = 0; k < 18; k++)
        sites[77].links[DIR_Y][k] *= -1;
    struct error refusal;
    assert_false(force_compute(&session.force_context, &call, &refusal));
    assert_contains(refusal.message, "staggered phases");
    for (int64_t i = 0; i < volume * DIRECTIONS; i++) {
        const struct matrix m = matrix_load(&expected, 0, (int)i);
        const double components[10] = {creal(m.e[0][1]), cimag(m.e[0][1]), creal(m.e[0][2]),
                                       cimag(m.e[0][2]), creal(m.e[1][2]), cimag(m.e[1][2]),
                                       cimag(m.e[0][0]), cimag(m.e[1][1]), cimag(m.e[2][2])};
        for (int k = 0; k < COUNT_OF(components); k++)
            assert_close(SITE(i / DIRECTIONS)->momenta[i % DIRECTIONS][k], 1 + components[k], 1e-5);
    }
    free(sites);
    close_session(&session);
    field_free(&expected);
    free_inputs(&in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reference_matches_milc_momenta),
        cmocka_unit_test(test_reference_is_derivative_of_action),
        cmocka_unit_test(test_every_strategy_matches_milc_momenta),
        cmocka_unit_test(test_force_context_accepts_any_term_count),
        cmocka_unit_test(test_force_accumulates_in_site_structs_unless_link_has_phase),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
