#include "core/reference/solver.h"

#include "core/reference/sap.h"

/* Every vector covers the lattice. Those of the even-odd methods are zero on odd sites. */
struct host_solver {
    const struct wilson *wilson;
    const struct solver_settings *settings;
    const struct field *source, *solution;
    struct field clover, residual, scratch, vectors[MAX_VECTORS];
    double scale;
    double scalars[2 * DEVICE_SCALARS];
};

#define FOR_SITES(solver, n)                                                                                 \
    for (struct point n = {}; (n).index < lattice_volume((solver)->source->lattice);                         \
         (n) = lattice_point((solver)->source->lattice, (n).index + 1))

static bool compute_residual(void *context, double *norm, [[maybe_unused]] struct error *error)
{
    struct host_solver *solver = context;
    *norm = compute_reference_residual(solver->wilson, solver->source, solver->solution, &solver->residual);
    return true;
}

static double complex compute_inner_product(const struct host_solver *solver, int a, int b)
{
    double complex sum = 0;
    FOR_SITES (solver, n)
        sum +=
            spinor_dot(spinor_load(&solver->vectors[a], n.index), spinor_load(&solver->vectors[b], n.index));
    return comm_get_sum(creal(sum)) + I * comm_get_sum(cimag(sum));
}

static void set_scalar(struct host_solver *solver, device_scalar scalar, double complex value)
{
    memcpy(&solver->scalars[scalar + scalar], &value, sizeof value);
}

static double complex get_value(const struct host_solver *solver, struct coefficient coefficient)
{
    const int index = 2 * coefficient.scalar;
    return coefficient.scalar ? CMPLX(solver->scalars[index], solver->scalars[index + 1]) : coefficient.value;
}

static bool compute_products(struct host_solver *solver, int vector, struct products products)
{
    if (products.first) {
        set_scalar(solver, products.first,
                   products.operand == NO_VECTOR ? 0
                                                 : compute_inner_product(solver, products.operand, vector));
        set_scalar(solver, products.first + 1, creal(compute_inner_product(solver, vector, vector)));
    }
    return true;
}

/* Sets the odd sites of `to` to A^-1 (y + H x / 2). */
static void eliminate_odd(const struct host_solver *solver, const struct field *y, const struct field *x,
                          const struct field *to)
{
    field_exchange(x);
    FOR_SITES (solver, n)
        if (point_parity(n))
            spinor_store(to, n.index,
                         apply_schur_pass(solver->wilson->links, &solver->clover, y, x, n, nullptr));
    field_exchange(to);
}

static void store_even(const struct host_solver *solver, int to, struct point n, struct spinor value)
{
    if (solver->settings->method == SOLVER_CG)
        value = spinor_apply_gamma5(value);
    spinor_store(&solver->vectors[to], n.index, point_parity(n) ? (struct spinor){} : value);
}

static struct field clear_scratch(const struct host_solver *solver)
{
    struct field scratch = solver->scratch;
    scratch.per_site = 1;
    memset(scratch.data, 0, (size_t)get_field_bytes(&scratch));
    return scratch;
}

static bool restrict_residual(void *context, double scale, int to, [[maybe_unused]] struct error *error)
{
    struct host_solver *solver = context;
    const struct field odd = clear_scratch(solver);
    solver->scale = scale;
    eliminate_odd(solver, &solver->residual, &odd, &odd);
    FOR_SITES (solver, n) {
        const struct spinor r = spinor_scale(scale, spinor_load(&solver->residual, n.index));
        if (is_flexible_method(solver->settings->method))
            spinor_store(&solver->vectors[to], n.index, r);
        else
            store_even(
                solver, to, n,
                spinor_add(r, scale / 2, apply_reference_hop(solver->wilson->links, &odd, n, nullptr)));
    }
    return true;
}

static bool add_correction(void *context, int from, [[maybe_unused]] struct error *error)
{
    struct host_solver *solver = context;
    const struct field *e = &solver->vectors[from];
    FOR_SITES (solver, n)
        spinor_store(e, n.index, spinor_scale(1 / solver->scale, spinor_load(e, n.index)));
    if (!is_flexible_method(solver->settings->method))
        eliminate_odd(solver, &solver->residual, e, e);
    FOR_SITES (solver, n)
        spinor_store(solver->solution, n.index,
                     spinor_add(spinor_load(solver->solution, n.index), 1, spinor_load(e, n.index)));
    return true;
}

static bool apply_schur_operator(void *context, int from, int to, struct products products,
                                 [[maybe_unused]] struct error *error)
{
    struct host_solver *solver = context;
    const struct field *x = &solver->vectors[from];
    const struct field odd = clear_scratch(solver);
    eliminate_odd(solver, nullptr, x, &odd);
    FOR_SITES (solver, n)
        store_even(solver, to, n,
                   apply_schur_pass(solver->wilson->links, &solver->clover, x, &odd, n, nullptr));
    return compute_products(solver, to, products);
}

static bool apply_sap(void *context, int from, int to, int image, [[maybe_unused]] struct error *error)
{
    struct host_solver *solver = context;
    apply_reference_sap(solver->wilson->links, &solver->clover, &solver->settings->schwarz,
                        &solver->vectors[from], &solver->vectors[to], &solver->vectors[image],
                        &solver->scratch);
    return true;
}

static bool combine_vectors(void *context, const struct combination *combination, struct products products,
                            [[maybe_unused]] struct error *error)
{
    struct host_solver *solver = context;
    const struct field *to = &solver->vectors[combination->to];
    const double complex to_weight = get_value(solver, combination->to_weight);
    FOR_SITES (solver, n) {
        struct spinor sum = {};
        if (to_weight != 0)
            sum = spinor_scale(to_weight, spinor_load(to, n.index));
        for (const struct term *term = combination->terms; term < combination->terms + combination->count;
             term++)
            sum = spinor_add(sum, get_value(solver, term->weight),
                             spinor_load(&solver->vectors[term->vector], n.index));
        spinor_store(to, n.index, sum);
    }
    return compute_products(solver, combination->to, products);
}

static bool compute_inner_products(void *context, const int *vectors, int count, int operand,
                                   device_scalar first, [[maybe_unused]] struct error *error)
{
    for (int i = 0; i < count; i++)
        set_scalar(context, first + i, compute_inner_product(context, vectors[i], operand));
    return true;
}

static bool execute_instruction(void *context, struct scalar_instruction instruction,
                                [[maybe_unused]] struct error *error)
{
    execute_scalar_instruction(((struct host_solver *)context)->scalars, instruction);
    return true;
}

static const double *read_host_scalars(void *context, [[maybe_unused]] struct error *error)
{
    return ((struct host_solver *)context)->scalars;
}

int64_t count_reference_solve_bytes(struct lattice lattice, const struct solver_settings *settings)
{
    const struct field spinor = make_spinor_field(lattice);
    const struct field clover = make_clover_field(lattice);
    return get_field_bytes(&clover) +
           (1 + SAP_SCRATCH_SPINORS + count_solver_vectors(settings)) * get_field_bytes(&spinor);
}

bool reference_solve(const struct wilson *wilson, const struct solver_settings *settings,
                     const struct field *source, const struct field *solution, struct solver_monitor monitor,
                     struct solver_state *state, struct error *error)
{
    const struct field spinor = make_spinor_field(source->lattice);
    struct host_solver solver = {wilson, settings, source, solution, make_clover_field(source->lattice),
                                 spinor, spinor};
    solver.scratch.per_site = SAP_SCRATCH_SPINORS;
    bool ok = field_allocate(&solver.clover, error) && field_allocate(&solver.residual, error) &&
              field_allocate(&solver.scratch, error);
    for (int i = 0; ok && i < count_solver_vectors(settings); i++) {
        solver.vectors[i] = spinor;
        ok = field_allocate(&solver.vectors[i], error);
    }
    if (ok) {
        const struct outer_system outer = {&solver, compute_residual, restrict_residual, add_correction};
        const struct linear_system inner = {{&solver, combine_vectors, compute_inner_products,
                                             execute_instruction, read_host_scalars, .check_interval = 1},
                                            {&solver, apply_schur_operator},
                                            {&solver, apply_sap}};
        compute_clover_field(wilson, 1, &solver.clover);
        memset(solution->data, 0, (size_t)get_field_bytes(solution));
        ok = solve_with_restarts(&outer, &inner, settings, monitor, state, error);
    }
    field_free(&solver.clover);
    field_free(&solver.residual);
    field_free(&solver.scratch);
    for (int i = 0; i < MAX_VECTORS; i++)
        field_free(&solver.vectors[i]);
    return ok;
}
