/* The commands `solve` and `best solve`, with their text and plots. */
#include "harness/jobs/curves.h"
#include "harness/jobs/solve/config.h"
#include "harness/jobs/solve/run.h"
#include "harness/jobs/text.h"
#include "kernels/wilson/solver.h"
#include "kernels/wilson/wilson.h"

constexpr size_t MAX_RESTARTS = 200;
constexpr size_t MAX_RITZ_VALUES = 128;

static void write_shares(FILE *out, const json_t *shares)
{
    static const char *const words[][2] = {{"sap", "SAP"},
                                           {"operator", "inner operator"},
                                           {"double_operator", "double-precision operator"},
                                           {"linear_algebra", "linear algebra"},
                                           {"clover", "clover term"}};
    const char *separator = "  time: ";
    for (int i = 0; i < COUNT_OF(words); i++)
        if (get_number(shares, words[i][0]) > 0) {
            fprintf(out, "%s%s %.0f%%", separator, words[i][1], 100 * get_number(shares, words[i][0]));
            separator = ", ";
        }
    if (shares)
        fputc('\n', out);
}

static void write_solve(FILE *out, const json_t *entry)
{
    if (!json_object_get(entry, "iterations"))
        return;
    fprintf(out, "kappa %.10g (m0 %.10g), csw %g: %s, %.0f iterations in %s, residual %.2e\n",
            get_number(entry, "kappa"), get_number(entry, "mass"), get_number(entry, "csw"),
            get_string(entry, "ending"), get_number(entry, "iterations"),
            format_seconds(get_number(entry, "seconds")).text, get_number(entry, "true_residual"));
    write_settings(out, json_object_get(entry, "settings"));
    write_shares(out, json_object_get(entry, "shares"));
    write_tuning(out, json_object_get(entry, "tuning"));
    int t = 0;
    EACH_ITEM (value, json_object_get(entry, "pion"))
        fprintf(out, "  C(%d) = %.12e\n", t++, json_number_value(value));
}

static void write_solve_document(FILE *out, const json_t *document)
{
    if (!has_string(document, "backend", "reference"))
        write_device(out, json_object_get(document, "device"));
    write_solve(out, document);
    EACH_ITEM (entry, json_object_get(document, "results"))
        write_solve(out, entry);
}

static void write_solve_record(FILE *out, const json_t *record)
{
    write_job_record(out, record, "to solution");
}

static bool is_solve_result(const json_t *result)
{
    return json_object_get(result, "true_residual") != nullptr;
}

static void add_residual_curve(json_t *plot, const json_t *solve)
{
    const json_t *history = json_object_get(solve, "history");
    plot_add_series(plot, "%s, κ = %.6g%s", get_string(solve, "setup"), get_number(solve, "kappa"),
                    get_convergence_note(solve));
    for (size_t i = 0; i < json_array_size(history); i = get_next_history_index(i, json_array_size(history)))
        plot_point(plot,
                   (struct plot_point){(double)i + 1, .y = json_number_value(json_array_get(history, i))});
}

static void add_ritz_values(json_t *plot, const json_t *solve)
{
    const json_t *restarts = json_object_get(solve, "ritz");
    json_object_set_new(plot, "title",
                        json_format("%s, κ = %.6g", get_string(solve, "setup"), get_number(solve, "kappa")));
    plot_add_series(plot, "Ritz values");
    for (size_t restart = 0; restart < MIN(json_array_size(restarts), MAX_RESTARTS); restart++)
        for (size_t i = 0; i < MIN(json_array_size(json_array_get(restarts, restart)), MAX_RITZ_VALUES);
             i++) {
            const json_t *value = json_array_get(json_array_get(restarts, restart), i);
            char number[32];
            snprintf(number, sizeof number, "%zu", restart + 1);
            plot_point(plot,
                       (struct plot_point){json_number_value(json_array_get(value, 0)),
                                           json_number_value(json_array_get(value, 1)), .label = number});
        }
}

/* What has not converged has no time to solution. */
static void add_kappa_curve(json_t *plot, const json_t *solves)
{
    json_auto_t *ordered = json_copy((json_t *)solves);
    int unconverged = 0;
    sort_by_number(ordered, "kappa", 1);
    EACH_ITEM (solve, ordered)
        unconverged += !get_boolean(solve, "converged");
    char missing[64] = "";
    if (unconverged)
        snprintf(missing, sizeof missing, " (%d did not converge)", unconverged);
    plot_add_series(plot, "%s%s", get_string(get_last_row(ordered), "setup"), missing);
    EACH_ITEM (solve, has_equal_member(json_array_get(ordered, 0), get_last_row(ordered), "kappa") ? nullptr
                                                                                                   : ordered)
        if (get_boolean(solve, "converged"))
            plot_point(plot,
                       (struct plot_point){get_number(solve, "kappa"), .y = get_number(solve, "seconds")});
}

static void add_solve_plots(json_t *sections, json_t *results)
{
    static const struct plot_section residuals = {"residual",
                                                  "Residuals",
                                                  "An iteration of one solver may cost many of another's.",
                                                  "Residual histories",
                                                  LOG_Y,
                                                  "Iteration",
                                                  "Relative residual, |b - D x| / |b|",
                                                  .add_curve = add_residual_curve};
    static const struct plot_section ritz_values = {
        "ritz",
        "Ritz values",
        "The values that the solver deflates with, at each restart.",
        "",
        LINEAR,
        .script = "ritz",
        .has_one_curve_per_plot = true,
        .add_curve = add_ritz_values};
    static const struct plot_section times = {"kappa",
                                              "Time against kappa",
                                              "A solve that did not converge has no point.",
                                              "Time to solution",
                                              LOG_Y,
                                              .script = "kappa",
                                              .add_curve = add_kappa_curve};
    EACH_ITEM (solve, results)
        json_object_set_new(solve, "setup",
                            json_format("%.64s %s (%.64s)", get_string(solve, "solver"),
                                        get_string(solve, "lattice"), get_string(solve, "file")));
    json_auto_t *setups = group_rows(results, "setup", nullptr);
    add_plot_section(sections, &residuals, results);
    add_plot_section(sections, &ritz_values, results);
    add_plot_section(sections, &times, setups);
}

static bool compile_solver(const struct request *request, const json_t *given, enum solver_method method,
                           struct problem problem, struct error *error)
{
    json_auto_t *values = json_pack("{ss ss}", "solver", get_solver_name(method), "precision",
                                    get_precision_name(problem.precision));
    inherit_settings(solve_setting_table, values, given, 0);
    struct solve_config config;
    if (!make_solve_config(&config, values, request, problem, error))
        return false;
    const struct solver_settings settings = get_solver_settings(&config);
    [[gnu::cleanup(wilson_solver_close)]] struct wilson_solver solver = {};
    return wilson_solver_define(&solver, get_solve_problem(&config, problem), &config.variant, &settings,
                                error) &&
           pipeline_compile(&solver.pipeline, error);
}

/* Every solver that the lattice allows, and the last fallback. */
static bool compile_solvers(const struct request *request, [[maybe_unused]] const json_t *values,
                            struct problem problem, struct error *error)
{
    json_auto_t *given = json_object();
    if (!reconcile_solve_settings(given, &request->restriction, error))
        return false;
    const bool has_blocks = json_object_get(given, "block") ||
                            is_tiled_by_block(problem.lattice, get_default_block(problem.lattice));
    for (enum solver_method method = 0; method < SOLVER_METHODS; method++)
        if ((has_blocks || !is_flexible_method(method)) &&
            !compile_solver(request, given, method, problem, error))
            return false;
    struct request unrestricted = *request;
    unrestricted.restriction = (struct restriction){};
    problem.precision = PRECISION_DOUBLE;
    return compile_solver(&unrestricted, nullptr, SOLVER_CG, problem, error);
}

const struct job solve_job = {
    .identifier = "solve",
    .command = {.name = "solve",
                .max_arguments = INT_MAX,
                .summary = "Solve the Wilson-clover equation D x = b",
                .details = "The reference recomputes each residual, and only that decides whether a solve "
                           "has converged. One that has not exits with 3.\n\nExamples:\n"
                           "  quarkmark solve --gauge conf.200 --kappa 0.1335 --csw 1.769 --source point\n"
                           "  quarkmark solve --gauge conf.200 --kappa 0.130,0.134 --csw 1.769 --solver "
                           "sap-gcr --block 8x4x4x4\n"
                           "  quarkmark solve --gauge conf.200 --mass -0.2 --csw 1.769 --tune",
                .shared_options = OPTION_LATTICE | OPTION_GAUGE | OPTION_LINKS | OPTION_SEED |
                                  OPTION_GAUGE_INPUT | OPTION_FORCE | OPTION_OUTPUT | OPTION_BUDGET |
                                  OPTION_SET,
                .run = run_solve,
                .write_text = write_solve_document},
    .best = {.name = "best solve",
             .summary = "Show the settings that `solve --tune` recorded",
             .details = "A record holds for one kappa, csw, tolerance, lattice and device. The default "
                        "lattice is 16.\n\n"
                        "Examples:\n"
                        "  quarkmark best solve --kappa 0.1335 --csw 1.769 --lattice 24^3x48",
             .shared_options = OPTION_LATTICE | OPTION_GAUGE,
             .run = find_solve_record,
             .write_text = write_solve_record},
    .settings = solve_setting_table,
    .options = solve_option_table,
    .output_kind = OUTPUT_SOLVE_SUMMARY,
    .kernel = &clover_kernel,
    .compile = compile_solvers,
    .is_result = is_solve_result,
    .add_plots = add_solve_plots,
};
