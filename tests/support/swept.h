/* The kernels that the sweeps over all kernels take. The force and the fermion kernels are too long to
 * compile and simulate that often, and have tests of their own. */
#ifndef TESTS_SUPPORT_SWEPT_H
#define TESTS_SUPPORT_SWEPT_H

#include "core/text.h"
#include "kernels/list.h"
#include "tests/support/runs.h"
#include "variants/space/hooks.h"

#include <string.h>

static inline bool is_swept(const struct qm_kernel *kernel)
{
    return !get_hooks(kernel)->get_strategy && !kernel->su3_only;
}

struct kernel_names {
    int count;
    char text[1024];
};

/* The kernels that `sample` names, with spaces between them. In the full test, or if `sample` is nullptr, all
 * that are swept. */
static inline struct kernel_names select_kernels(const char *sample)
{
    struct kernel_names names = {};
    const bool selects_all = !sample || is_full_test();
    for (const struct qm_kernel *const *kernel = kernel_list; *kernel; kernel++)
        if (selects_all ? is_swept(*kernel) : strstr(sample, (*kernel)->name) != nullptr) {
            append_text(names.text, sizeof names.text, " %s", (*kernel)->name);
            names.count++;
        }
    assert_true(names.count > 0);
    return names;
}

/* Runs `command`, a `verify --json`, on the kernels of select_kernels, and fails unless every variant passes.
 */
static inline struct command_result assert_kernels_pass(const char *command, const char *cover,
                                                        const char *options, const char *sample)
{
    const struct kernel_names kernels = select_kernels(sample);
    const struct command_result result =
        expect_exit(0, "%s --cover %s %s%s", command, cover, options, kernels.text);
    assert_every_variant(result.json, kernels.count, "ok");
    return result;
}

#endif
