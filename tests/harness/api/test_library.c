/* libquarkmark: the caller's arrays, files, gauge fixing, preservation of the caller's state, and the
 * examples. */
#include "core/reference/gauge_fixing.h"
#include "harness/jobs/solve/solve.h"
#include "kernels/force/force.h"
#include "tests/support/library.h"

#include <omp.h>
#include <sched.h>

#define BUILD_PATH(name) "\"$QUARKMARK_BUILD/" name "\""
#define EXAMPLE(name) "OMP_NUM_THREADS=1 CUDA_VISIBLE_DEVICES= " BUILD_PATH(name)

static struct gauge_file make_small_field(void)
{
    if (count_files("small") == 0)
        generate_small_field("small", 1, "");
    return read_gauge_file("small");
}

/* Even sites first, with a gap before each link and two after a site's last. */
TEST(test_links_are_written_only_at_given_strides_and_order)
{
    enum { VOLUME = 2 * 4 * 6 * 2, GAP = 7 };
    static float sites[VOLUME][4 * 19 + 2];
    static double by_direction[4][VOLUME][18];
    struct field links = make_random_links((struct lattice){{2, 4, 6, 2}}, 3, 3);
    const struct qm_lattice lattice = get_qm_lattice(&links);
    const struct qm_array contiguous = make_qm_array(&links);
    const struct qm_array gapped = {&sites[0][1], sizeof *sites, 19 * sizeof(float), QM_SINGLE,
                                    QM_EVEN_FIRST};
    const struct qm_array planes = {by_direction, sizeof **by_direction, sizeof *by_direction, QM_DOUBLE,
                                    QM_LEXICAL};
    for (int n = 0; n < VOLUME; n++)
        for (int k = 0; k < COUNT_OF(*sites); k++)
            sites[n][k] = GAP;
    struct qm_file *file = nullptr;
    ASSERT_QM_OK(qm_file_write("plain", nullptr, &lattice, &contiguous, &error));
    ASSERT_QM_OK(qm_file_read("plain", nullptr, &file, &error));
    ASSERT_QM_OK(qm_file_links(file, &lattice, &gapped, &error));
    ASSERT_QM_OK(qm_file_links(file, &lattice, &planes, &error));
    qm_file_free(file);
    int next_index[2] = {0, VOLUME / 2};
    for (int n = 0; n < VOLUME; n++) {
        const float *site = sites[next_index[point_parity(lattice_point(links.lattice, n))]++];
        for (int k = 0; k < COUNT_OF(*sites); k++)
            assert_close(site[k],
                         k % 19 == 0 || k > 4 * 19 ? GAP : (float)field_at(&links, n, k / 19)[k % 19 - 1], 0);
        for (int mu = 0; mu < 4; mu++)
            assert_memory_equal(by_direction[mu][n], field_at(&links, n, mu), sizeof **by_direction);
    }
    ASSERT_QM_OK(qm_file_write("gapped", &(struct qm_writing){.format = "milc"}, &lattice, &gapped, &error));
    expect_exit(0, "quarkmark gauge convert plain converted --format milc");
    struct gauge_file library_result = read_gauge_file("gapped");
    struct gauge_file command_output = read_gauge_file("converted");
    assert_same_field(&library_result.links, &command_output.links);
    gauge_file_free(&library_result);
    gauge_file_free(&command_output);
    field_free(&links);
}

TEST(test_files_preserve_metadata_and_are_not_overwritten_by_default)
{
    struct gauge_file small = make_small_field();
    const struct qm_lattice lattice = get_qm_lattice(&small.links);
    const struct qm_array links = make_qm_array(&small.links);
    struct field before = clone_field(&small.links);
    const struct qm_writing writing = {"ildg", QM_SINGLE, 0, "BETA = 5.7\r\nSTREAM = b\r\n"};
    ASSERT_QM_OK(qm_file_write("noted", &writing, &lattice, &links, &error));
    assert_same_field(&small.links, &before);
    const json_t *info = expect_exit(0, "quarkmark gauge info noted --json").json;
    assert_string_equal(require_string(info, "metadata.STREAM"), "b");
    assert_string_equal(require_string(info, "precision"), "single");
    ASSERT_STATUS(QM_BAD_INPUT, "it exists", qm_file_write("noted", nullptr, &lattice, &links, &error));

    struct qm_file *file = nullptr;
    const struct qm_lattice mismatched_lattice = {{4, 4, 4, 2}, 3};
    ASSERT_QM_OK(qm_file_read("noted", nullptr, &file, &error));
    ASSERT_STATUS(QM_BAD_INPUT, "the array is for su3 on 4x4x4x2",
                  qm_file_links(file, &mismatched_lattice, &links, &error));
    qm_file_free(file);
    ASSERT_STATUS(QM_BAD_INPUT, "missing", qm_file_read("missing", nullptr, &file, &error));
    assert_null(file);
    field_free(&before);
    gauge_file_free(&small);
}

TEST(test_gauge_fixing_matches_command_and_compiles_once)
{
    struct gauge_file small = make_small_field();
    const double functional =
        require_number(expect_exit(0, FIX "small fixed --to landau --copies 2").json, "functional");
    struct gauge_file fixed = read_gauge_file("fixed");
    struct field moved = clone_field(&small.links);
    struct field g = make_transformation_field(&moved);
    ASSERT_OK(field_allocate(&g, &error));
    const struct qm_lattice lattice = get_qm_lattice(&moved);
    const struct qm_array links = make_qm_array(&small.links);
    const struct qm_array transformation = make_qm_array(&g);
    struct qm_context *context = open_cpu(1);
    struct qm_fixing result;
    /* With no compiler to be found, any compilation would fail the call. */
    const char *inherited = getenv("PATH");
    char *path = strdup(inherited ? inherited : "");
    setenv("PATH", "/nonexistent", 1);
    struct qm_error error;
    const enum qm_status status =
        qm_gauge_fix(context, " to=Landau\tcopies=2\n", &lattice, &links, &transformation, &result, &error);
    setenv("PATH", path, 1);
    free(path);
    assert_string_equal(error.message, "");
    assert_true(status == QM_OK && result.converged && result.theta <= 1e-14);
    assert_close(result.functional, functional, 1e-15);
    assert_same_field(&small.links, &fixed.links);
    apply_gauge_transformation(&moved, &g);
    for (int64_t i = 0; i < count_field_reals(&moved); i++)
        assert_close(moved.data[i], fixed.links.data[i], 1e-13);
    qm_close(context);
    field_free(&g);
    field_free(&moved);
    gauge_file_free(&fixed);
    gauge_file_free(&small);
}

/* The field with y and t exchanged, in place of one with equal extents in these. */
static struct field exchange_y_and_t(const struct field *links)
{
    struct field transposed = clone_field(links);
    const int *extent = links->lattice.extent;
    for (int64_t n = 0; n < lattice_volume(links->lattice); n++) {
        const struct point point = lattice_point(links->lattice, n);
        const int *x = point.x;
        const int64_t m = x[0] + extent[0] * (x[3] + extent[1] * (x[2] + extent[2] * x[1]));
        for (int mu = 0; mu < DIRECTIONS; mu++)
            memcpy(field_at(&transposed, m, mu % 2 ? 4 - mu : mu), field_at(links, n, mu),
                   18 * sizeof(double));
    }
    return transposed;
}

TEST(test_failure_reports_cause_and_preserves_links)
{
    struct gauge_file small = make_small_field();
    struct field before = clone_field(&small.links);
    const struct qm_lattice lattice = get_qm_lattice(&before);
    const struct qm_array links = make_qm_array(&small.links);
    struct qm_context *context = open_cpu(1);
    static const char *const settings[][2] = {{"", "name the gauge"},
                                              {"to landau", "NAME=VALUE"},
                                              {"to=landau thetta=1", "no setting 'thetta'"},
                                              {"to=landau omega=3", "omega=3"},
                                              {"to=coulomb normal=w", "normal=w"},
                                              {"to=mag method=fourier", "not mag"}};
    for (int i = 0; i < COUNT_OF(settings); i++)
        ASSERT_STATUS(QM_BAD_INPUT, settings[i][1],
                      qm_gauge_fix(context, settings[i][0], &lattice, &links, nullptr, nullptr, &error));
    const struct {
        struct qm_array array;
        const char *cause;
    } arrays[] = {
        {{nullptr, 0, 0, QM_DOUBLE, QM_LEXICAL}, "NULL"},
        {{links.base, 0, 0, 0, QM_LEXICAL}, "precision"},
        {{links.base, 72, 0, QM_DOUBLE, QM_LEXICAL}, "overlap"},
        {{links.base, 432, 0, QM_DOUBLE, QM_LEXICAL}, "overlap"},
        {{links.base, (size_t)-576, 0, QM_DOUBLE, QM_LEXICAL}, "beyond"},
        {{links.base, 580, 0, QM_DOUBLE, QM_LEXICAL}, "multiples of 8"},
        {{links.base, 0, 0, QM_SINGLE, QM_LEXICAL}, "away from SU(3)"},
    };
    for (int i = 0; i < COUNT_OF(arrays); i++)
        ASSERT_STATUS(
            QM_BAD_INPUT, arrays[i].cause,
            qm_gauge_fix(context, "to=landau", &lattice, &arrays[i].array, nullptr, nullptr, &error));
    const struct qm_lattice odd = {{4, 4, 4, 3}, 3};
    ASSERT_STATUS(QM_BAD_INPUT, "even",
                  qm_gauge_fix(context, "to=landau", &odd, &links, nullptr, nullptr, &error));
    assert_int_equal(qm_gauge_fix(nullptr, "to=landau", &lattice, &links, nullptr, nullptr, nullptr),
                     QM_BAD_INPUT);
    struct qm_fixing result;
    ASSERT_STATUS(
        QM_FAILED, "after 3 sweeps",
        qm_gauge_fix(context, "to=landau max-sweeps=3", &lattice, &links, nullptr, &result, &error));
    assert_same_field(&small.links, &before);

    ASSERT_QM_OK(qm_gauge_fix(context, "to=landau max-sweeps=3 unconverged=keep", &lattice, &links, nullptr,
                              nullptr, &error));
    assert_false(result.converged);
    assert_close(compute_gauge_quality(&small.links, GAUGE_LANDAU).theta, result.theta, 1e-15);
    qm_close(context);
    ASSERT_STATUS(QM_BAD_INPUT, "backend",
                  qm_open(&(struct qm_options){.backend = "abacus"}, &context, &error));
    assert_null(context);
    field_free(&before);
    gauge_file_free(&small);
}

TEST(test_caller_thread_count_and_affinity_are_preserved)
{
    struct gauge_file small = make_small_field();
    const struct qm_lattice lattice = get_qm_lattice(&small.links);
    const struct qm_array links = make_qm_array(&small.links);
    cpu_set_t before;
    cpu_set_t after;
    sched_getaffinity(0, sizeof before, &before);
    omp_set_num_threads(3);
    struct qm_context *context = open_cpu(2);
    ASSERT_QM_OK(qm_gauge_fix(context, "to=landau theta=1e-3", &lattice, &links, nullptr, nullptr, &error));
    sched_getaffinity(0, sizeof after, &after);
    assert_true(CPU_EQUAL(&before, &after));
    assert_int_equal(omp_get_max_threads(), 3);

    enum qm_status nested = QM_OK;
    omp_set_max_active_levels(1);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0)
        nested = qm_gauge_fix(context, "to=landau", &lattice, &links, nullptr, nullptr, nullptr);
    assert_int_equal(nested, QM_UNAVAILABLE);
    omp_set_num_threads(1);
    qm_close(context);
    gauge_file_free(&small);
}

TEST(test_best_variant_matches_record)
{
    const struct qm_lattice lattice = {{4, 4, 4, 4}, 3};
    struct qm_context *context = open_cpu(1);
    struct qm_variant variant;
    ASSERT_QM_OK(qm_best_variant(context, "triad", &lattice, QM_SINGLE, &variant, &error));
    assert_true(!variant.tuned && isnan(variant.seconds));
    assert_contains(variant.axes, "layout:aosoa");
    expect_exit(0, "quarkmark tune triad --backend cpu --threads 1 --lattice 4 --set layout=aos --set "
                   "stores=cached --set prefetch=0");
    /* The best variant of a restricted search applies only if it is faster than the default. */
    expect_exit(0, "sed -i 's/\"gain\": [^,]*/\"gain\": 1.5/' results/best/triad*/*");
    const json_t *record =
        expect_exit(0, "quarkmark best triad --backend cpu --threads 1 --lattice 4 --json").json;
    ASSERT_QM_OK(qm_best_variant(context, "triad", &lattice, QM_SINGLE, &variant, &error));
    assert_true(variant.tuned);
    assert_contains(variant.axes, "layout:aos,");
    assert_close(variant.seconds, require_number(record, "best.seconds"), 1e-18);
    ASSERT_STATUS(QM_BAD_INPUT, "unknown kernel",
                  qm_best_variant(context, "trio", &lattice, QM_SINGLE, &variant, &error));
    qm_close(context);
}

enum { FORCE_VOLUME = 8 * 8 * 8 * 8, TERMS = 2 };

static struct milc_site {
    double link[4][18], vector[TERMS][6], momentum[4][10];
} force_sites[FORCE_VOLUME];

static struct milc_site *get_milc_site(struct lattice lattice, int64_t n)
{
    return &force_sites[(n + point_parity(lattice_point(lattice, n)) * (int64_t)FORCE_VOLUME) / 2];
}

static struct qm_array make_member_array(void *base)
{
    return (struct qm_array){base, sizeof *force_sites, 0, QM_DOUBLE, QM_EVEN_FIRST};
}

static struct field allocate_zeroed_field(struct field shape)
{
    ASSERT_OK(field_allocate(&shape, &error));
    memset(shape.data, 0, (size_t)get_field_bytes(&shape));
    return shape;
}

TEST(test_force_accumulates_in_packed_momenta_unless_call_is_rejected)
{
    const struct lattice size = {{8, 8, 8, 8}};
    struct field links = make_random_links(size, 3, 4);
    struct field vectors = allocate_zeroed_field((struct field){size, 3, ELEMENT_VECTOR, TERMS, nullptr});
    struct field expected =
        allocate_zeroed_field((struct field){size, 3, ELEMENT_MATRIX, DIRECTIONS, nullptr});
    struct field work = allocate_zeroed_field((struct field){size, 3, ELEMENT_MATRIX, FORCE_WORK, nullptr});
    const double residues[TERMS] = {0.7, -0.2};
    const struct path_coefficients c = get_asqtad_coefficients(0.9);
    field_randomize(&vectors, 5, PURPOSE_FIELD);
    add_reference_force(&expected, &links, &vectors, residues, c, &work);
    for (int64_t n = 0; n < FORCE_VOLUME; n++) {
        memcpy(get_milc_site(size, n)->link, field_at(&links, n, 0), sizeof force_sites->link);
        memcpy(get_milc_site(size, n)->vector, field_at(&vectors, n, 0), sizeof force_sites->vector);
    }
    const struct qm_lattice lattice = get_qm_lattice(&links);
    const struct qm_array terms[TERMS] = {make_member_array(force_sites->vector[0]),
                                          make_member_array(force_sites->vector[1])};
    const struct qm_array u = make_member_array(force_sites->link);
    const struct qm_array momenta = make_member_array(force_sites->momentum);
    struct qm_force force = {TERMS, terms, residues, 0.125, 0.9, nullptr, true};
    struct qm_context *context = open_cpu(1);
    ASSERT_QM_OK(qm_fermion_force(context, &force, &lattice, &u, &momenta, &error));
    force.coefficients =
        (double[]){c.one_link, c.naik, c.three_staple, c.five_staple, c.seven_staple, c.lepage};
    ASSERT_STATUS(QM_BAD_INPUT, "either", qm_fermion_force(context, &force, &lattice, &u, &momenta, &error));
    force.u0 = 0;
    force.step = 0.375;
    ASSERT_QM_OK(qm_fermion_force(context, &force, &lattice, &u, &momenta, &error));
    force_sites[77].link[2][0] += 1;
    ASSERT_STATUS(QM_BAD_INPUT, "link", qm_fermion_force(context, &force, &lattice, &u, &momenta, &error));
    qm_close(context);

    static const int packed[] = {2, 3, 4, 5, 10, 11, 1, 9, 17};
    for (int64_t link = 0; link < 4 * (int64_t)FORCE_VOLUME; link++)
        for (int k = 0; k < 10; k++)
            assert_close(get_milc_site(size, link / 4)->momentum[link % 4][k],
                         k < 9 ? expected.data[18 * link + packed[k]] : 0, 1e-12);
    field_free(&links), field_free(&vectors), field_free(&expected), field_free(&work);
}

#define SOLVE_SETTINGS "solver=bicgstab"

static struct qm_solver *open_solver(struct qm_context *context, const char *settings, int max_iterations,
                                     const struct field *links)
{
    const struct qm_lattice lattice = get_qm_lattice(links);
    const struct qm_array array = make_qm_array(links);
    struct qm_solver *solver = nullptr;
    ASSERT_QM_OK(qm_solver_open(context, settings, &(struct qm_dirac){0.1, 1.5, 1e-11, max_iterations},
                                &lattice, &array, &solver, &error));
    return solver;
}

TEST(test_solver_matches_command_iterations_and_solves_point_sources)
{
    struct gauge_file small = make_small_field();
    struct field source = allocate_zeroed_field(make_spinor_field(small.links.lattice));
    struct field solution = allocate_zeroed_field(source);
    const struct qm_array b = make_qm_array(&source);
    const struct qm_array x = make_qm_array(&solution);
    const struct wilson wilson = {&small.links, 0.1, 1.5, nullptr};
    struct qm_context *context = open_cpu(1);
    struct qm_solver *solver = open_solver(context, SOLVE_SETTINGS, 0, &small.links);
    struct qm_solving result;
    fill_random_source(&source, DEFAULT_SEED);
    ASSERT_QM_OK(qm_solve(solver, &b, &x, &result, &error));
    const json_t *command =
        expect_exit(0, "quarkmark solve --gauge small --mass 0.1 --csw 1.5 --tolerance 1e-11 "
                       "--" SOLVE_SETTINGS " --backend cpu --threads 1 --json")
            .json;
    assert_int_equal(result.iterations, require_number(command, "iterations"));
    assert_close(result.true_residual, require_number(command, "true_residual"), 1e-20);

    fill_random_source(&source, 7);
    field_copy(&solution, &source);
    ASSERT_QM_OK(qm_solve(solver, &x, &x, nullptr, &error));
    assert_true(compute_reference_residual(&wilson, &source, &solution, nullptr) <=
                1e-11 * compute_reference_norm(&source));

    for (int exponent = -900; exponent <= 900; exponent += 1800) {
        struct field scaled = clone_field(&source);
        const struct qm_array array = make_qm_array(&scaled);
        scale_field(&scaled, exponent);
        ASSERT_QM_OK(qm_solve(solver, &array, &array, nullptr, &error));
        scale_field(&scaled, -exponent);
        assert_same_field(&scaled, &solution);
        field_free(&scaled);
    }
    qm_solver_close(solver);
    qm_close(context);
    field_free(&source), field_free(&solution), gauge_file_free(&small);
}

TEST(test_failed_solve_preserves_solution)
{
    struct gauge_file small = make_small_field();
    struct field source = allocate_zeroed_field(make_spinor_field(small.links.lattice));
    struct field solution = allocate_zeroed_field(source);
    const struct qm_lattice lattice = get_qm_lattice(&small.links);
    const struct qm_array links = make_qm_array(&small.links);
    const struct qm_array b = make_qm_array(&source);
    const struct qm_array x = make_qm_array(&solution);
    struct qm_context *context = open_cpu(1);
    struct qm_solver *solver = nullptr;
    const struct {
        const char *settings;
        struct qm_dirac dirac;
        const char *cause;
    } rejected[] = {{"solver=guess", {.mass = 0}, "bicgstab"},
                    {"solver=cg cycles=2", {.mass = 0}, "does not apply"},
                    {nullptr, {.mass = NAN}, "finite"},
                    {nullptr, {.tolerance = 1}, "tolerance"}};
    for (int i = 0; i < COUNT_OF(rejected); i++)
        ASSERT_STATUS(QM_BAD_INPUT, rejected[i].cause,
                      qm_solver_open(context, rejected[i].settings, &rejected[i].dirac, &lattice, &links,
                                     &solver, &error));
    assert_null(solver);

    struct qm_solving result;
    solver = open_solver(context, SOLVE_SETTINGS, 2, &small.links);
    source.data[5] = NAN;
    ASSERT_STATUS(QM_BAD_INPUT, "source", qm_solve(solver, &b, &x, nullptr, &error));
    source.data[5] = 1;
    ASSERT_STATUS(QM_FAILED, "did not converge", qm_solve(solver, &b, &x, &result, &error));
    assert_true(!result.converged && compute_reference_norm(&solution) == 0);
    qm_solver_close(solver);

    solver = open_solver(context, SOLVE_SETTINGS " unconverged=keep", 2, &small.links);
    ASSERT_QM_OK(qm_solve(solver, &b, &x, &result, &error));
    assert_close(compute_reference_residual(&(struct wilson){&small.links, 0.1, 1.5, nullptr}, &source,
                                            &solution, nullptr),
                 result.true_residual, 1e-12);
    assert_true(compute_reference_norm(&solution) > 0);
    qm_solver_close(solver);
    qm_close(context);
    field_free(&source), field_free(&solution), gauge_file_free(&small);
}

TEST(test_libraries_export_public_api_and_cannot_print_or_exit)
{
    assert_contains(expect_exit(0, "grep -o 'qm_[a-z_]*(' " BUILD_PATH(
                                       "include/quarkmark.h") " | tr -d '(' | sort -u | tee declared")
                        .out,
                    "qm_gauge_fix");
    expect_exit(0, "nm -Dj --defined-only " BUILD_PATH("libquarkmark.so") " | sort | diff declared - >&2");
    expect_exit(0, "nm -gj --defined-only " BUILD_PATH(
                       "libquarkmark.a") " | grep '^[^.]*.$' | sort | diff declared - >&2");
    assert_contains(expect_exit(0, "nm -uj " BUILD_PATH("libquarkmark.a") " | tee needed").out, "dlopen");
    expect_exit(
        1, "grep -xE 'std(out|err)|(__)?printf(_chk)?|puts|putchar|perror|_?exit|abort|signal|fork|setenv' "
           "needed >&2");
}

TEST(test_example_fixes_file_through_shared_library)
{
    struct gauge_file small = make_small_field();
    const struct command_result run = expect_exit(0, EXAMPLE("examples/fix_gauge") " small example");
    assert_contains(run.out, "default variant: layout:");
    assert_string_equal(run.err, "");
    struct gauge_file fixed = read_gauge_file("example");
    assert_true(compute_gauge_quality(&fixed.links, GAUGE_LANDAU).theta <= 1e-14);
    assert_close(fixed.plaquette.mean, small.plaquette.mean, 1e-13);
    assert_contains(expect_exit(2, EXAMPLE("examples/fix_gauge") " small example").err, "it exists");
    gauge_file_free(&fixed);
    gauge_file_free(&small);
}

#define MILC EXAMPLE("tests/milc_application")

TEST(test_milc_gaugefix_excludes_given_direction)
{
    struct gauge_file small = make_small_field();
    assert_contains(expect_exit(0, MILC " small landau 8 2000 1 && " MILC " small along-t 3 2000 1 && " MILC
                                        " small along-y 1 2000 1")
                        .out,
                    "GFIX: Ended");
    struct gauge_file files[] = {read_gauge_file("landau"), read_gauge_file("along-t"),
                                 read_gauge_file("along-y")};
    struct field transposed = exchange_y_and_t(&files[2].links);
    assert_true(compute_gauge_quality(&files[0].links, GAUGE_LANDAU).theta <= 1e-11);
    assert_true(compute_gauge_quality(&files[1].links, GAUGE_COULOMB).theta <= 1e-11);
    assert_true(compute_gauge_quality(&transposed, GAUGE_COULOMB).theta <= 1e-11);
    for (int i = 0; i < COUNT_OF(files); i++) {
        assert_close(files[i].plaquette.mean, small.plaquette.mean, 1e-7);
        gauge_file_free(&files[i]);
    }
    assert_contains(expect_exit(0, MILC " small short 8 2 1").out, "not converged");
    assert_contains(expect_exit(1, MILC " small shared 8 2 4").out, "one rank");
    field_free(&transposed);
    gauge_file_free(&small);
}

TEST(test_milc_gaugefix_reaches_milc_functional)
{
    assert_contains(
        expect_exit(0, MILC " '%s' sample 8 500 1", get_test_data_path("gauge-files/milc_4x4x4x4_le.milc"))
            .out,
        "action 8.8291138");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_links_are_written_only_at_given_strides_and_order),
        cmocka_unit_test(test_files_preserve_metadata_and_are_not_overwritten_by_default),
        cmocka_unit_test(test_gauge_fixing_matches_command_and_compiles_once),
        cmocka_unit_test(test_failure_reports_cause_and_preserves_links),
        cmocka_unit_test(test_caller_thread_count_and_affinity_are_preserved),
        cmocka_unit_test(test_best_variant_matches_record),
        cmocka_unit_test(test_force_accumulates_in_packed_momenta_unless_call_is_rejected),
        cmocka_unit_test(test_solver_matches_command_iterations_and_solves_point_sources),
        cmocka_unit_test(test_failed_solve_preserves_solution),
        cmocka_unit_test(test_libraries_export_public_api_and_cannot_print_or_exit),
        cmocka_unit_test(test_example_fixes_file_through_shared_library),
        cmocka_unit_test(test_milc_gaugefix_excludes_given_direction),
        cmocka_unit_test(test_milc_gaugefix_reaches_milc_functional),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
