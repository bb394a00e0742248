#include "harness/jobs/suite/definition.h"

#include "harness/support/parse.h"

#include <float.h>

#define MIB (INT64_C(1) << 20)

const struct suite_solve suite_solve = {0.19, 1.1, 1e-10, {{{4, 4, 4, 4}}, 5, 4}, 16, 7};

static const struct {
    const char *kernel;
    int roundings; /* the tolerance, in units of single precision's epsilon */
} cases[SUITE_CASES] = {
    {"triad", 32},  {"su3-nn", 128},  {"landau-or", 8192},
    {"dslash", 48}, {SUITE_SOLVE, 0}, {"fermion-force", 512},
};

/* clang-format off */
#define L(space, time) {{space, space, space, time}}

const struct suite_size suite_sizes[SUITE_SIZES] = {
    {"small",      32 * MIB,  8, {L(24, 48),  L(24, 48),  L(32, 32),  L(24, 48),  L(16, 16), L(16, 32)}},
    {"standard",  128 * MIB, 40, {L(32, 64),  L(32, 64),  L(32, 128), L(32, 96),  L(16, 64), L(24, 48)}},
    {"large",    1024 * MIB, 300, {L(64, 64), L(64, 64),  L(64, 128), L(64, 96),  L(32, 64), L(32, 128)}},
};
/* clang-format on */

const struct suite_size *const suite_default_size = &suite_sizes[1];

const struct suite_size *find_suite_size(const char *name, struct error *error)
{
    const char *names[SUITE_SIZES + 1] = {nullptr};
    int index = 0;
    for (int i = 0; i < SUITE_SIZES; i++)
        names[i] = suite_sizes[i].name;
    return parse_word(name, names, &index, error) ? &suite_sizes[index] : nullptr;
}

json_t *make_suite_solve_members()
{
    const struct schwarz *schwarz = &suite_solve.schwarz;
    return json_pack("{ss ss sf s{ss ss sf sf so si si si}}", "kernel", SUITE_SOLVE, "precision", "double",
                     "tolerance", suite_solve.tolerance, "parameters", "solver", "sap-gcr", "inner_precision",
                     "single", "kappa", suite_solve.kappa, "csw", suite_solve.csw, "block",
                     make_json_lattice(schwarz->block), "cycles", schwarz->cycles, "steps", schwarz->steps,
                     "restart", suite_solve.restart);
}

json_t *make_suite_case(const struct suite_size *size, int index)
{
    json_t *members = json_pack("{ss so ss ss sf}", "kernel", cases[index].kernel, "lattice",
                                make_json_lattice(size->lattices[index]), "group", "su3", "precision",
                                "single", "tolerance", cases[index].roundings * (double)FLT_EPSILON);
    if (has_string(members, "kernel", SUITE_SOLVE))
        json_object_update_new(members, make_suite_solve_members());
    return members;
}
