#include "kernels/force/force.h"

#include "kernels/force/device_steps.h"
#include "variants/space/hooks.h"

static_assert(BATCH_TERMS + PATH_KINDS <= MAX_SCALARS, "residues and coefficients are scalars");

/* A path's base coefficient over u0^(length - 1), in the order of the kinds, each times its sign. */
#define ASQTAD(u2, odd_area)                                                                                 \
    5.0 / 8, -1 / (24 * (u2)), -(odd_area) / (16 * (u2)), 1 / (64 * (u2) * (u2)),                            \
        -(odd_area) / (384 * (u2) * (u2) * (u2)), -1 / (16 * (u2) * (u2))

struct path_coefficients get_asqtad_coefficients(double u0)
{
    return (struct path_coefficients){ASQTAD(u0 * u0, 1)};
}

/* The phases round a plaquette multiply to -1, and staples of three and seven links enclose an odd number. */
static struct path_coefficients apply_phases(struct path_coefficients c)
{
    c.three_staple = -c.three_staple;
    c.seven_staple = -c.seven_staple;
    return c;
}

void force_set_coefficients(struct qm_parameters *parameters, struct path_coefficients coefficients,
                            double factor)
{
    const struct path_coefficients c = apply_phases(coefficients);
    const double values[PATH_KINDS] = {c.one_link,    c.naik,         c.three_staple,
                                       c.five_staple, c.seven_staple, c.lepage};
    for (int kind = 0; kind < PATH_KINDS; kind++)
        parameters->scalars[BATCH_TERMS + kind] = factor * values[kind];
}

static void run_force_reference(struct qm_application *run)
{
    const double *c = run->parameters.scalars + BATCH_TERMS;
    add_reference_force(&run->outputs[FORCE_MOMENTA], &run->inputs[FORCE_LINKS], &run->inputs[FORCE_VECTORS],
                        run->parameters.scalars,
                        apply_phases((struct path_coefficients){c[0], c[1], c[2], c[3], c[4], c[5]}),
                        &run->outputs[FORCE_PRODUCTS]);
}

static void queue_launch(struct qm_queue *queue, int operation, int operand, int from, int to)
{
    queue->add(queue,
               (struct qm_launch){make_step(operation, operand), {FORCE_LINKS, from}, {to, FORCE_MOMENTA}});
}

void schedule_first_batch([[maybe_unused]] const struct qm_parameters *parameters, struct qm_queue *queue)
{
    queue_launch(queue, SET_OUTER_PRODUCTS, 0, FORCE_VECTORS, FORCE_PRODUCTS);
}

void schedule_next_batch([[maybe_unused]] const struct qm_parameters *parameters, struct qm_queue *queue)
{
    queue_launch(queue, ADD_OUTER_PRODUCTS, 0, FORCE_VECTORS, FORCE_PRODUCTS);
}

static void nest_staples([[maybe_unused]] const struct qm_parameters *parameters, struct qm_queue *queue)
{
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        queue_launch(queue, STAPLES_BEGIN, mu, FORCE_PRODUCTS, FORCE_EVEN_LEVEL);
        queue_launch(queue, STAPLES_INNER, mu, FORCE_EVEN_LEVEL, FORCE_ODD_LEVEL);
        queue_launch(queue, STAPLES_MIDDLE, mu, FORCE_ODD_LEVEL, FORCE_EVEN_LEVEL);
        queue_launch(queue, STAPLES_OUTER, mu, FORCE_EVEN_LEVEL, FORCE_ODD_LEVEL);
    }
}

static void walk_paths([[maybe_unused]] const struct qm_parameters *parameters, struct qm_queue *queue)
{
    queue_launch(queue, WALK_PATHS, 0, FORCE_PRODUCTS, FORCE_EVEN_LEVEL);
}

/* Replaces the loop, which is in one level, by the result in the other. */
static void queue_operation(struct qm_queue *queue, int operation, int operand, int *loop)
{
    const int other = FORCE_EVEN_LEVEL + FORCE_ODD_LEVEL - *loop;
    queue_launch(queue, operation, operand, *loop, other);
    if (operation != ADD_TO_MOMENTA)
        *loop = other;
}

/* Builds the closed loop from the path's end to its start, and then transports it along the path. Each link's
 * momentum is updated at the site where the link begins. */
static void queue_path_operations(struct qm_queue *queue, struct path path)
{
    int loop = FORCE_EVEN_LEVEL;
    queue_launch(queue, COPY_ADJOINT, path.outer_product, FORCE_PRODUCTS, loop);
    for (int position = path.length - 1; position >= 0; position--)
        queue_operation(queue, MULTIPLY_LEFT, get_path_move(path, position), &loop);
    for (int position = 0; position < path.length; position++) {
        const int move = get_path_move(path, position);
        if (move < BACK)
            queue_operation(queue, ADD_TO_MOMENTA, move | path.kind << MOVE_BITS, &loop);
        if (move >= BACK || position < path.length - 1) {
            queue_operation(queue, MULTIPLY_LEFT, move ^ BACK, &loop);
            queue_operation(queue, MULTIPLY_RIGHT, move ^ BACK, &loop);
        }
        if (move >= BACK)
            queue_operation(queue, ADD_TO_MOMENTA, move | path.kind << MOVE_BITS, &loop);
    }
}

static void queue_all_paths(const struct qm_parameters *parameters, struct qm_queue *queue)
{
    for (int index = 0; index < PATHS; index++)
        if (parameters->scalars[BATCH_TERMS + get_path(index).kind] != 0)
            queue_path_operations(queue, get_path(index));
}

qm_schedule *const force_from_products[STRATEGIES] = {
    [STRATEGY_STAPLES] = nest_staples,
    [STRATEGY_PATHS] = walk_paths,
    [STRATEGY_OPERATIONS] = queue_all_paths,
};

#define DEFINE_SCHEDULE(name, rest)                                                                          \
    static void name(const struct qm_parameters *parameters, struct qm_queue *queue)                         \
    {                                                                                                        \
        schedule_first_batch(parameters, queue);                                                             \
        rest(parameters, queue);                                                                             \
    }

DEFINE_SCHEDULE(schedule_staples, nest_staples)
DEFINE_SCHEDULE(schedule_paths, walk_paths)
DEFINE_SCHEDULE(schedule_operations, queue_all_paths)

/* The paths have PATH_LINKS links. Each takes one product and, unless it is a last forward move, two more to
 * transport the loop. */
enum { PATH_LINKS = 2032, PRODUCTS = PATH_LINKS + 2 * (PATH_LINKS - 176) };

#define FORCE_STRATEGY(macro) .choice = (macro), .sources = 2, .targets = 2

static const struct qm_strategy strategies[STRATEGIES] = {
    [STRATEGY_STAPLES] = {FORCE_STRATEGY("FORCE_BY_STAPLES"), .shares_sites = true,
                          .schedule = schedule_staples, .scratch = {[FORCE_PRODUCTS] = OUTER_PRODUCTS, 8, 8},
                          .moved = {4 * (1 + 3 + 3 + 4), BATCH_TERMS, 4 * 2 * (1 + 3 + 4), 2 * OUTER_PRODUCTS,
                                    4 * (2 + 2 + 7 + 8), 4 * (6 + 6)}},
    [STRATEGY_PATHS] = {FORCE_STRATEGY("FORCE_BY_PATHS"), .shares_sites = true, .schedule = schedule_paths,
                        .scratch = {[FORCE_PRODUCTS] = OUTER_PRODUCTS},
                        .moved = {4, BATCH_TERMS, 8, 2 * OUTER_PRODUCTS}},
    [STRATEGY_OPERATIONS] = {FORCE_STRATEGY("FORCE_BY_OPERATIONS"), .schedule = schedule_operations,
                             .scratch = {[FORCE_PRODUCTS] = OUTER_PRODUCTS, 1, 1},
                             .moved = {PRODUCTS, BATCH_TERMS, 2 * PATH_LINKS, OUTER_PRODUCTS + PATHS,
                                       PATHS + 2 * PRODUCTS + PATH_LINKS}},
};

const struct axis_definition strategy_axis = {
    "strategy", "how the work is cut into launches", {"staples", "paths", "operations"}, {3, {0, 1, 2}}};

static const struct qm_strategy *get_force_strategy(const struct variant *variant)
{
    return &strategies[get_axis_value(variant, &strategy_axis)];
}

/* The reference works in the field of the outer products, and needs no others. */
const struct qm_kernel force_kernel = {
    .version = QM_KERNEL_VERSION,
    .name = "fermion-force",
    .summary = "MILC's asqtad fermion force, with 8 terms",
    .source = "kernels/force/device.h",
    .region = QM_ALL_SITES,
    .even_extents = true,
    .launches = 1,
    .hooks = &(const struct kernel_hooks){.axes = {&strategy_axis}, .get_strategy = get_force_strategy},
    .fields = {[FORCE_LINKS] = {ELEMENT_GROUP, DIRECTIONS, QM_READ},
               [FORCE_VECTORS] = {ELEMENT_VECTOR, BATCH_TERMS, QM_READ},
               [FORCE_MOMENTA] = {ELEMENT_MATRIX, DIRECTIONS, QM_ADD},
               [FORCE_PRODUCTS] = {ELEMENT_MATRIX, FORCE_WORK, QM_SCRATCH},
               [FORCE_EVEN_LEVEL] = {ELEMENT_MATRIX, 1, QM_SCRATCH},
               [FORCE_ODD_LEVEL] = {ELEMENT_MATRIX, 1, QM_SCRATCH}},
    .scalars = {0.25, -0.75, 1.25, 0.5, -1.5, 1, 0.125, -0.375, ASQTAD(0.875 * 0.875, -1.0)},
    .max_threads_per_site = 8,
    .flops = {[2] = 276600, [3] = 977976}, /* MILC's count, and for SU(2) in the ratio of one product's */
    .roundings = 512,
    .reference = run_force_reference,
};
