#include "harness/api/array.h"
#include "harness/api/call.h"
#include "harness/tune/selection.h"
#include "kernels/force/force_context.h"

#include <stdlib.h>

enum { MAX_TERMS = 1 << 20, PACKED_REALS = 10 };

static bool check_force_parameters(const struct qm_force *force, struct force_call *call, struct error *error)
{
    if (force->terms < 0 || force->terms > MAX_TERMS)
        return FAIL(error, CODE_BAD_INPUT, "terms is from 0 to %d, not %d", MAX_TERMS, force->terms);
    if (force->terms && !(REQUIRE_POINTER(force->vectors, error) && REQUIRE_POINTER(force->residues, error)))
        return false;
    const double *given = force->coefficients;
    if (given ? force->u0 != 0 : !(force->u0 > 0))
        return FAIL(error, CODE_BAD_INPUT, "give either a positive u0 or the coefficients");
    const struct path_coefficients c =
        given ? (struct path_coefficients){given[0], given[1], given[2], given[3], given[4], given[5]}
              : get_asqtad_coefficients(force->u0);
    *call = (struct force_call){
        .terms = force->terms, .residues = force->residues, .coefficients = c, .step = force->step};
    double sum =
        force->step + c.one_link + c.naik + c.three_staple + c.five_staple + c.seven_staple + c.lepage;
    for (int k = 0; k < force->terms; k++)
        sum += force->residues[k];
    return isfinite(sum) || FAIL(error, CODE_BAD_INPUT, "the step, a coefficient or a residue is not finite");
}

/* Gives one host array for each element of a site. */
static bool make_host_arrays(const char *name, const struct qm_array *array, const struct field *shape,
                             bool packed, struct host_array *arrays, struct error *error)
{
    struct view view;
    if (!view_make_with_reals(&view, name, array, shape,
                              packed ? PACKED_REALS : element_reals(shape->element, shape->colors), error))
        return false;
    for (int i = 0; i < shape->per_site; i++)
        arrays[i] = (struct host_array){(char *)array->base + (size_t)i * view.array.element_stride,
                                        view.array.site_stride, (int)array->precision,
                                        array->order == QM_EVEN_FIRST, packed};
    return true;
}

void release_force(struct qm_context *context)
{
    if (context->force_context)
        force_close(context->force_context);
    free(context->force_context);
    context->force_context = nullptr;
}

/* Molecular dynamics calls again and again, so the program and its fields stay until the case changes. */
static bool prepare_force(struct qm_context *context, const struct problem *problem, struct error *error)
{
    const struct problem *cached =
        context->force_context ? &get_stage_plan(&context->force_context->pipeline, 0)->problem : nullptr;
    if (cached && is_same_lattice(cached->lattice, problem->lattice) && cached->colors == problem->colors &&
        cached->precision == problem->precision)
        return true;
    release_force(context);
    struct variant variant;
    if (choose_variant(&context->request, problem, nullptr, &variant, error) &&
        (context->force_context = allocate_zeroed(1, sizeof *context->force_context, error)) &&
        force_open(context->force_context, problem, &variant, error))
        return true;
    release_force(context);
    return false;
}

static bool add_force(struct qm_context *context, const struct qm_force *force,
                      const struct qm_lattice *lattice, const struct qm_array *links,
                      const struct qm_array *momenta, struct error *error)
{
    struct problem problem;
    struct force_call call;
    if (!make_base_problem(context, lattice, &problem, error) || !check_force_parameters(force, &call, error))
        return false;
    if (force->packed_momenta && problem.colors != 3)
        return FAIL(error, CODE_BAD_INPUT, "packed momenta are for 3 colors");
    const struct field matrices = make_gauge_field(problem.lattice, problem.colors);
    const struct field vector = {problem.lattice, problem.colors, ELEMENT_VECTOR, 1, nullptr};
    if (!make_host_arrays("links", links, &matrices, false, call.links, error) ||
        !make_host_arrays("momenta", momenta, &matrices, force->packed_momenta, call.momenta, error))
        return false;
    problem.kernel = &force_kernel;
    problem.precision = links->precision == QM_SINGLE ? PRECISION_SINGLE : PRECISION_DOUBLE;
    AUTO_FREE struct host_array *vectors = allocate_zeroed((size_t)force->terms, sizeof *vectors, error);
    bool ok = vectors != nullptr;
    for (int k = 0; ok && k < force->terms; k++)
        ok = make_host_arrays("vectors", &force->vectors[k], &vector, false, &vectors[k], error);
    call.vectors = vectors;
    return ok && prepare_force(context, &problem, error) &&
           force_compute(context->force_context, &call, error);
}

enum qm_status qm_fermion_force(struct qm_context *context, const struct qm_force *force,
                                const struct qm_lattice *lattice, const struct qm_array *links,
                                const struct qm_array *momenta, struct qm_error *error)
{
    struct call call = call_begin();
    return call_end(&call,
                    call_bind_context(&call, context) && REQUIRE_POINTER(force, &call.error) &&
                        add_force(context, force, lattice, links, momenta, &call.error),
                    error);
}
