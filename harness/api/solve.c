#include "harness/api/array.h"
#include "harness/api/call.h"
#include "harness/jobs/solve/tuning.h"

#include <stdlib.h>

struct qm_solver {
    struct qm_context *context;
    bool keeps_unconverged;
    bool has_failed; /* by a failure of the device or of memory */
    struct field links, source, solution;
    struct solve_context solve_context;
};

static bool make_task(struct qm_solver *solver, const struct qm_dirac *dirac,
                      const struct qm_lattice *lattice, struct solve_task *task, struct error *error)
{
    if (!isfinite(dirac->mass + dirac->csw))
        return FAIL(error, CODE_BAD_INPUT, "the mass or csw is not finite");
    if (!(dirac->tolerance >= 0 && dirac->tolerance < 1) || dirac->max_iterations < 0)
        return FAIL(error, CODE_BAD_INPUT,
                    "tolerance is from 0 to below 1, and max_iterations is not negative");
    *task = (struct solve_task){
        .request = &solver->context->request,
        .links = &solver->links,
        .mass = dirac->mass,
        .csw = dirac->csw,
        .tolerance = dirac->tolerance > 0 ? dirac->tolerance : DEFAULT_SOLVE_TOLERANCE,
        .max_iterations = dirac->max_iterations ? dirac->max_iterations : DEFAULT_SOLVE_ITERATIONS,
        .many_sources = true,
    };
    return make_base_problem(solver->context, lattice, &task->base_problem, error) &&
           (lattice->colors == MAX_COLORS || FAIL(error, CODE_BAD_INPUT, "a solve is for 3 colors"));
}

static bool open_solver(struct qm_solver *solver, const char *settings, const struct qm_dirac *dirac,
                        const struct qm_lattice *lattice, const struct qm_array *links, struct error *error)
{
    [[gnu::cleanup(metadata_free)]] struct metadata list = {};
    json_auto_t *values = json_object();
    struct solve_task task;
    struct view view;
    if (!split_settings(settings, &list, error) ||
        !parse_job_settings(solve_setting_table, &list, values, &solver->keeps_unconverged, error) ||
        !reconcile_solve_settings(values, &solver->context->request.restriction, error) ||
        !make_task(solver, dirac, lattice, &task, error))
        return false;
    solver->links = make_gauge_field(task.base_problem.lattice, MAX_COLORS);
    solver->source = solver->solution = make_spinor_field(task.base_problem.lattice);
    return view_make(&view, "links", links, &solver->links, error) &&
           view_load(&view, &solver->links, error) && field_project(&solver->links, error) &&
           field_allocate(&solver->source, error) && field_allocate(&solver->solution, error) &&
           solve_open_selected(&solver->solve_context, &task, values, error);
}

enum qm_status qm_solver_open(struct qm_context *context, const char *settings, const struct qm_dirac *dirac,
                              const struct qm_lattice *lattice, const struct qm_array *links,
                              struct qm_solver **solver, struct qm_error *error)
{
    struct call call = call_begin();
    struct qm_solver *new_solver = allocate_zeroed(1, sizeof *new_solver, &call.error);
    if (new_solver)
        new_solver->context = context;
    const bool opened = new_solver && REQUIRE_POINTER(solver, &call.error) &&
                        REQUIRE_POINTER(dirac, &call.error) && call_bind_context(&call, context) &&
                        open_solver(new_solver, settings, dirac, lattice, links, &call.error);
    if (solver)
        *solver = opened ? new_solver : nullptr;
    const enum qm_status status = call_end(&call, opened, error);
    if (!opened)
        qm_solver_close(new_solver);
    return status;
}

void qm_solver_close(struct qm_solver *solver)
{
    if (!solver)
        return;
    const bool is_bound = solver->context && bind_device(&solver->context->device, &(struct error){});
    solve_close(&solver->solve_context);
    if (is_bound)
        unbind_device(&solver->context->device);
    field_free(&solver->links);
    field_free(&solver->source);
    field_free(&solver->solution);
    free(solver);
}

static bool solve_source(struct qm_solver *solver, const struct qm_array *source,
                         const struct qm_array *solution, struct qm_solving *result, struct error *error)
{
    struct view from;
    struct view to;
    if (solver->has_failed)
        return FAIL(error, CODE_UNAVAILABLE, "an earlier solve failed on the device: open another solver");
    if (!view_make(&from, "source", source, &solver->source, error) ||
        !view_make(&to, "solution", solution, &solver->solution, error))
        return false;
    view_fetch(&from, &solver->source);
    const double magnitude = find_max_magnitude(&solver->source);
    if (!isfinite(magnitude))
        return FAIL(error, CODE_BAD_INPUT, "the norm of the source is not finite");
    /* The squares in a norm would overflow or underflow for a source far from unit size. An even exponent
     * changes no rounding. */
    const int exponent = magnitude > 0 ? ilogb(magnitude) / 2 * 2 : 0;
    scale_field(&solver->source, -exponent);
    [[gnu::cleanup(solve_result_free)]] struct solve_result internal = {};
    solver->has_failed =
        !solve_run(&solver->solve_context, &solver->source, &solver->solution, &internal, error);
    if (result && !solver->has_failed)
        *result = (struct qm_solving){internal.stop_reason == SOLVER_CONVERGED, internal.iterations,
                                      internal.true_residual, internal.seconds};
    if (solver->has_failed || !((solver->keeps_unconverged && isfinite(internal.true_residual)) ||
                                solve_has_converged(&solver->solve_context, &internal, error)))
        return false;
    scale_field(&solver->solution, exponent);
    view_store(&to, &solver->solution);
    return true;
}

enum qm_status qm_solve(struct qm_solver *solver, const struct qm_array *source,
                        const struct qm_array *solution, struct qm_solving *result, struct qm_error *error)
{
    struct call call = call_begin();
    return call_end(&call,
                    REQUIRE_POINTER(solver, &call.error) && call_bind_context(&call, solver->context) &&
                        solve_source(solver, source, solution, result, &call.error),
                    error);
}
