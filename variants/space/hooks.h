/* A kernel family's own axes, constraints, defaults and sizes. */
#ifndef VARIANTS_SPACE_HOOKS_H
#define VARIANTS_SPACE_HOOKS_H

#include "variants/problem.h"

struct plan;

/* Any member may be null. */
struct kernel_hooks {
    /* Each must also be in family_axes. */
    const struct axis_definition *axes[AXES - FIRST_FAMILY_AXIS];

    /* Fails if the kernel cannot run on the problem with any variant. */
    bool (*check_problem)(const struct problem *problem, struct error *error);
    /* Returns why these values are no variant, or null. */
    const char *(*find_conflict)(const struct variant *variant);
    /* Adjusts the engine's default for a CPU. `plan` is that of the same variant with one lane. */
    void (*adjust_default)(const struct plan *plan, struct variant *variant);

    /* Required for QM_BLOCK_BY_BLOCK. */
    struct lattice (*get_block)(const struct variant *variant);
    const struct qm_strategy *(*get_strategy)(const struct variant *variant);
    /* Sets the launch count and the sizes of scratch fields and workspace. The grid is made afterwards. */
    void (*complete_plan)(struct plan *plan);
    /* Sets the scalar arguments that follow from the variant. */
    void (*set_scalars)(const struct variant *variant, double scalars[MAX_SCALARS]);
    /* For costs that follow the variant: returns the flops a site, and sets each field's `moved`. */
    double (*count_cost)(const struct problem *problem, const struct variant *variant,
                         double moved[MAX_FIELDS]);
};

static inline const struct kernel_hooks *get_hooks(const struct qm_kernel *kernel)
{
    static const struct kernel_hooks none;
    return kernel->hooks ? kernel->hooks : &none;
}

static inline bool kernel_has_axis(const struct qm_kernel *kernel, const struct axis_definition *axis)
{
    const struct kernel_hooks *hooks = get_hooks(kernel);
    for (int i = 0; i < COUNT_OF(hooks->axes); i++)
        if (hooks->axes[i] == axis)
            return true;
    return false;
}

/* Null for a kernel that has none. */
static inline const struct qm_strategy *get_strategy(const struct problem *problem,
                                                     const struct variant *variant)
{
    const struct kernel_hooks *hooks = get_hooks(problem->kernel);
    return hooks->get_strategy ? hooks->get_strategy(variant) : nullptr;
}

#endif
