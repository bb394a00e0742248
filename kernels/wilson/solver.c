/* The device sources say what the stages' fields and arguments are. Where a launch will not read a field, one
 * that it does not write takes its position. */
#include "kernels/wilson/solver.h"

#include "kernels/wilson/wilson.h"

enum solver_stage {
    OUTER_RESIDUAL,
    OUTER_CLOVER,
    OUTER_TRANSFER,
    INNER_OPERATOR, /* SAP, or the Schur complement's even half */
    INNER_ELIMINATE,
    INNER_COMBINE,
    INNER_PRODUCTS,
    INNER_TRANSFER,
    INNER_CLOVER,
    SOLVER_STAGES,
};

enum solver_field {
    OUTER_LINKS,
    OUTER_CLOVER_TERM,
    CLOVER_STAGING,
    SOURCE,
    SOLUTION,
    SPINOR_STAGING,
    /* SAP keeps both parities in the even fields. */
    EVEN_LINKS,
    ODD_LINKS,
    EVEN_CLOVER_TERM,
    ODD_CLOVER_TERM,
    SAP_FACE_BUFFER,
    EVEN_RESIDUAL,
    ODD_RESIDUAL,
    ODD_SOLUTION,
    FIRST_VECTOR,
};

static_assert(FIRST_VECTOR + MAX_VECTORS <= MAX_PIPELINE_FIELDS);

enum { EVEN, ODD };

enum { NO_FIELD = -1, RESIDUAL_NORM2_SCALAR = DEVICE_SCALARS - 1 };

/* Of the sum of squares of an inverse's reals. Beyond it the inverse has no correct digit. */
constexpr double SINGULAR_NORM2 = 1e30;

const struct qm_kernel *get_solver_kernel(enum solver_method method)
{
    return is_flexible_method(method) ? &sap_kernel : &clover_kernel;
}

static bool add_outer_stages(struct pipeline *pipeline, struct problem problem, struct error *error)
{
    const struct stage_definition stages[] = {
        [OUTER_RESIDUAL] = {residual_kernel,
                            {OUTER_LINKS, OUTER_CLOVER_TERM, SOLUTION, SOURCE, SPINOR_STAGING}},
        [OUTER_CLOVER] = {build_clover_kernel,
                          {OUTER_LINKS, OUTER_CLOVER_TERM, CLOVER_STAGING},
                          STORAGE_AXES},
        [OUTER_TRANSFER] = {make_blas_kernel(BLAS_TRANSFER, ELEMENT_SPINOR, 1, QM_LATTICE, nullptr),
                            {SOLUTION, SPINOR_STAGING},
                            STORAGE_AXES},
    };
    problem.precision = PRECISION_DOUBLE;
    for (int i = 0; i < COUNT_OF(stages); i++)
        if (!pipeline_add_stage(pipeline, i, &stages[i], problem,
                                &get_stage_plan(pipeline, OUTER_RESIDUAL)->variant, error))
            return false;
    return true;
}

/* The launches name their own vectors. Those of the definitions give the fields their storage. */
static bool add_inner_stages(struct pipeline *pipeline, struct problem problem, const struct variant *variant,
                             bool has_sap, struct error *error)
{
    enum { V = FIRST_VECTOR };
    const enum qm_sites sites = has_sap ? QM_BLOCK_BY_BLOCK : QM_HALF_LATTICE;
    const struct kernel_hooks *hooks = has_sap ? &block_hooks : nullptr;
    const struct stage_definition sap = {
        sap_kernel, {EVEN_LINKS, EVEN_CLOVER_TERM, V, V, V, SAP_FACE_BUFFER}, EVERY_AXIS};
    const struct stage_definition schur = {
        schur_kernel, {EVEN_LINKS, EVEN_CLOVER_TERM, ODD_SOLUTION, EVEN_RESIDUAL, V, V}, EVERY_AXIS};
    const struct stage_definition stages[SOLVER_STAGES] = {
        [INNER_OPERATOR] = has_sap ? sap : schur,
        [INNER_ELIMINATE] = {eliminate_kernel,
                             {ODD_LINKS, ODD_CLOVER_TERM, V, ODD_RESIDUAL, ODD_SOLUTION},
                             EVERY_AXIS},
        [INNER_COMBINE] = {make_blas_kernel(BLAS_COMBINE, ELEMENT_SPINOR, 1, sites, hooks),
                           {V, V, V, V, V, V},
                           STORAGE_AXES},
        [INNER_PRODUCTS] = {make_blas_kernel(BLAS_INNER_PRODUCTS, ELEMENT_SPINOR, 1, sites, hooks),
                            {V, V, V, V, V},
                            STORAGE_AXES},
        [INNER_TRANSFER] = {make_blas_kernel(BLAS_TRANSFER, ELEMENT_SPINOR, 1, sites, hooks),
                            {V, SPINOR_STAGING},
                            STORAGE_AXES},
        [INNER_CLOVER] = {make_blas_kernel(BLAS_TRANSFER, ELEMENT_CLOVER, 2, sites, hooks),
                          {EVEN_CLOVER_TERM, CLOVER_STAGING},
                          STORAGE_AXES},
    };
    for (int i = INNER_OPERATOR; i < SOLVER_STAGES; i++)
        if (i != (has_sap ? INNER_ELIMINATE : INNER_PRODUCTS) &&
            !pipeline_add_stage(pipeline, i, &stages[i], problem, variant, error))
            return false;
    /* The host packs the links, so it must know their parity. */
    pipeline->fields[ODD_LINKS].storage.odd = true;
    return true;
}

bool wilson_solver_define(struct wilson_solver *solver, struct problem problem, const struct variant *variant,
                          const struct solver_settings *settings, struct error *error)
{
    struct pipeline *pipeline = &solver->pipeline;
    *solver = (struct wilson_solver){.method = settings->method};
    solver->space = (struct blas_space){pipeline,
                                        INNER_COMBINE,
                                        INNER_PRODUCTS,
                                        FIRST_VECTOR,
                                        SOURCE,
                                        &solver->seconds[PHASE_LINEAR_ALGEBRA],
                                        &solver->seconds[PHASE_OPERATOR]};
    restrict_to_schwarz(&solver->restriction, &settings->schwarz);
    problem.named = &solver->restriction;
    if (!add_outer_stages(pipeline, problem, error) ||
        !add_inner_stages(pipeline, problem, variant, is_flexible_method(settings->method), error))
        return false;
    for (int i = 1; i < count_solver_vectors(settings); i++)
        pipeline_declare_field(pipeline, FIRST_VECTOR + i, &pipeline->fields[FIRST_VECTOR].storage);
    return true;
}

static int64_t sum_storage_bytes(const struct wilson_solver *solver, int first, int last)
{
    int64_t bytes = 0;
    for (int i = first; i <= last; i++)
        bytes += solver->pipeline.fields[i].storage.bytes;
    return bytes;
}

int64_t count_solver_vector_bytes(const struct wilson_solver *solver)
{
    return sum_storage_bytes(solver, FIRST_VECTOR, MAX_PIPELINE_FIELDS - 1);
}

int64_t count_solver_loading_bytes(const struct wilson_solver *solver)
{
    return sum_storage_bytes(solver, OUTER_LINKS, CLOVER_STAGING) +
           sum_storage_bytes(solver, EVEN_LINKS, ODD_CLOVER_TERM);
}

int64_t count_solver_bytes(const struct wilson_solver *solver)
{
    return count_pipeline_bytes(&solver->pipeline) - solver->pipeline.fields[CLOVER_STAGING].storage.bytes;
}

/* One launch on the sites of that parity, or on all sites. */
static struct submission make_submission(double *seconds, int parity, double first, double second,
                                         double third)
{
    return (struct submission){
        {.scalars = {first, second, third}}, .is_single_step = true, .step = parity, .seconds = seconds};
}

/* Copies or adds, with a factor, between a field and a staging field. */
static bool submit_transfer(struct wilson_solver *solver, int stage, int field, int parity,
                            enum transfer_kind kind, double factor, struct error *error)
{
    const bool is_clover = stage == INNER_CLOVER;
    const struct stage_launch launch = {
        stage,
        make_submission(&solver->seconds[is_clover ? PHASE_CLOVER : PHASE_LINEAR_ALGEBRA], parity, kind,
                        sqrt(factor), sqrt(factor)),
        (const int[]){field, is_clover ? CLOVER_STAGING : SPINOR_STAGING}};
    return pipeline_submit(&solver->pipeline, &launch, error);
}

bool wilson_solver_load(struct wilson_solver *solver, const struct wilson *wilson, struct error *error)
{
    struct pipeline *pipeline = &solver->pipeline;
    const struct stage_launch build = {
        OUTER_CLOVER,
        {{.scalars = {4 + wilson->mass, wilson->csw}}, .seconds = &solver->seconds[PHASE_CLOVER]}};
    double maxima[MAX_REDUCTIONS];
    if (!pipeline_prepare(pipeline, 0, SOLVER_STAGES, error) ||
        !pipeline_write_field(pipeline, OUTER_LINKS, wilson->links, error) ||
        !pipeline_write_field(pipeline, OUTER_CLOVER_TERM, nullptr, error) ||
        !pipeline_write_field(pipeline, CLOVER_STAGING, nullptr, error) ||
        !pipeline_submit(pipeline, &build, error) ||
        !read_sums(&pipeline->stages[OUTER_CLOVER].bound_kernel, maxima, nullptr, error))
        return false;
    if (!(maxima[0] < SINGULAR_NORM2))
        return FAIL(error, CODE_WRONG, "the clover term is singular on an odd site at m0 %g and csw %g",
                    wilson->mass, wilson->csw);
    for (int parity = EVEN; parity <= (has_stage(pipeline, INNER_ELIMINATE) ? ODD : EVEN); parity++)
        if (!pipeline_write_field(pipeline, EVEN_LINKS + parity, wilson->links, error) ||
            !pipeline_write_field(pipeline, EVEN_CLOVER_TERM + parity, nullptr, error) ||
            !submit_transfer(solver, INNER_CLOVER, EVEN_CLOVER_TERM + parity, parity, TRANSFER_COPY_IN, 1,
                             error))
            return false;
    if (!pipeline_wait(pipeline, error))
        return false;
    pipeline_free_field(pipeline, CLOVER_STAGING);
    return pipeline_allocate_fields(pipeline, error);
}

bool wilson_solver_set_source(struct wilson_solver *solver, const struct field *source, struct error *error)
{
    return pipeline_write_field(&solver->pipeline, SOURCE, source, error) &&
           pipeline_write_field(&solver->pipeline, SOLUTION, nullptr, error);
}

/* ODD_SOLUTION = A^-1 (2 y + H x), where either may be NO_FIELD. */
static bool eliminate_odd_sites(struct wilson_solver *solver, int y, int x, struct error *error)
{
    const struct stage_launch launch = {
        INNER_ELIMINATE,
        make_submission(&solver->seconds[PHASE_OPERATOR], ODD, y != NO_FIELD, x != NO_FIELD, 0),
        (const int[]){ODD_LINKS, ODD_CLOVER_TERM, x == NO_FIELD ? y : x, y == NO_FIELD ? x : y,
                      ODD_SOLUTION}};
    return pipeline_submit(&solver->pipeline, &launch, error);
}

/* Vector `to` = A y - H x / 4 for x = ODD_SOLUTION, or y + H x / 4 if y is EVEN_RESIDUAL. */
static bool hop_onto_even_sites(struct wilson_solver *solver, int y, int to, struct products products,
                                struct error *error)
{
    const bool has_operand = products.operand != NO_VECTOR;
    const struct stage_launch launch = {
        INNER_OPERATOR,
        make_submission(&solver->seconds[PHASE_OPERATOR], EVEN, y == EVEN_RESIDUAL,
                        solver->method == SOLVER_CG ? -1 : 1, has_operand),
        (const int[]){EVEN_LINKS, EVEN_CLOVER_TERM, ODD_SOLUTION, y,
                      has_operand ? FIRST_VECTOR + products.operand : y, FIRST_VECTOR + to},
        .sums = products.first};
    return pipeline_submit(&solver->pipeline, &launch, error);
}

static bool apply_schur_operator(void *context, int from, int to, struct products products,
                                 struct error *error)
{
    return eliminate_odd_sites(context, NO_FIELD, FIRST_VECTOR + from, error) &&
           hop_onto_even_sites(context, FIRST_VECTOR + from, to, products, error);
}

static bool apply_sap(void *context, int from, int to, int image, struct error *error)
{
    struct wilson_solver *solver = context;
    const struct stage_launch launch = {INNER_OPERATOR,
                                        {.seconds = &solver->seconds[PHASE_SAP]},
                                        (const int[]){EVEN_LINKS, EVEN_CLOVER_TERM, FIRST_VECTOR + from,
                                                      FIRST_VECTOR + to, FIRST_VECTOR + image,
                                                      SAP_FACE_BUFFER}};
    return pipeline_submit(&solver->pipeline, &launch, error);
}

static bool compute_residual(void *context, double *norm, struct error *error)
{
    struct wilson_solver *solver = context;
    const struct stage_launch launch = {
        OUTER_RESIDUAL, {.seconds = &solver->seconds[PHASE_DOUBLE_OPERATOR]}, .sums = RESIDUAL_NORM2_SCALAR};
    if (!pipeline_submit(&solver->pipeline, &launch, error))
        return false;
    const double *scalars = read_scalars(&solver->pipeline.scalars, error);
    if (scalars)
        *norm = sqrt(scalars[RESIDUAL_NORM2_SCALAR + RESIDUAL_NORM2_SCALAR]);
    return scalars != nullptr;
}

static bool restrict_residual(void *context, double scale, int to, struct error *error)
{
    struct wilson_solver *solver = context;
    solver->scale = scale;
    if (!has_stage(&solver->pipeline, INNER_ELIMINATE))
        return submit_transfer(solver, INNER_TRANSFER, FIRST_VECTOR + to, EVEN, TRANSFER_COPY_IN, scale,
                               error);
    return submit_transfer(solver, INNER_TRANSFER, EVEN_RESIDUAL, EVEN, TRANSFER_COPY_IN, scale, error) &&
           submit_transfer(solver, INNER_TRANSFER, ODD_RESIDUAL, ODD, TRANSFER_COPY_IN, scale, error) &&
           eliminate_odd_sites(solver, ODD_RESIDUAL, NO_FIELD, error) &&
           hop_onto_even_sites(solver, EVEN_RESIDUAL, to, NO_PRODUCTS, error);
}

static bool add_correction(void *context, int from, struct error *error)
{
    struct wilson_solver *solver = context;
    return submit_transfer(solver, INNER_TRANSFER, FIRST_VECTOR + from, EVEN, TRANSFER_COPY_OUT, 1, error) &&
           (!has_stage(&solver->pipeline, INNER_ELIMINATE) ||
            (eliminate_odd_sites(solver, ODD_RESIDUAL, FIRST_VECTOR + from, error) &&
             submit_transfer(solver, INNER_TRANSFER, ODD_SOLUTION, ODD, TRANSFER_COPY_OUT, 0.5, error))) &&
           submit_transfer(solver, OUTER_TRANSFER, SOLUTION, EVEN, TRANSFER_ADD_IN, 1 / solver->scale, error);
}

bool wilson_solver_run(struct wilson_solver *solver, const struct solver_settings *settings,
                       struct solver_monitor monitor, struct solver_state *state, struct error *error)
{
    const struct outer_system outer = {solver, compute_residual, restrict_residual, add_correction};
    const struct linear_system inner = {
        make_vector_space(&solver->space), {solver, apply_schur_operator}, {solver, apply_sap}};
    if (!solve_with_restarts(&outer, &inner, settings, monitor, state, error) ||
        !pipeline_wait(&solver->pipeline, error))
        return false;
    const struct blas_space *space = &solver->space;
    solver->seconds[PHASE_OPERATOR] += (1 - space->replay_fraction) * space->replay_seconds;
    solver->seconds[PHASE_LINEAR_ALGEBRA] += space->replay_fraction * space->replay_seconds;
    solver->space.replay_seconds = 0;
    return true;
}

bool wilson_solver_read_solution(const struct wilson_solver *solver, struct field *solution,
                                 struct error *error)
{
    return pipeline_read_field(&solver->pipeline, SOLUTION, solution, error);
}

void wilson_solver_close(struct wilson_solver *solver)
{
    close_blas_space(&solver->space);
    pipeline_close(&solver->pipeline);
    solver->space = (struct blas_space){};
}
