/* For the tests of libquarkmark. */
#ifndef TESTS_SUPPORT_LIBRARY_H
#define TESTS_SUPPORT_LIBRARY_H

#include "harness/api/quarkmark.h"
#include "tests/support/fixing.h"

#include <stdlib.h>
#include <string.h>

/* For a call that takes `&error`. */
#define ASSERT_STATUS(status, substring, call)                                                               \
    do {                                                                                                     \
        struct qm_error error = {"stale"};                                                                   \
        if ((call) != (status))                                                                              \
            fail_msg("%s: %s", #call, error.message);                                                        \
        assert_contains(error.message, substring);                                                           \
        assert_true((status) != QM_OK || !*error.message);                                                   \
    } while (0)

#define ASSERT_QM_OK(call) ASSERT_STATUS(QM_OK, "", call)

static inline struct qm_context *open_cpu(int threads)
{
    struct qm_context *context = nullptr;
    const struct qm_options options = {.backend = "cpu", .threads = threads};
    ASSERT_QM_OK(qm_open(&options, &context, &error));
    return context;
}

static inline struct qm_lattice get_qm_lattice(const struct field *field)
{
    const int *extent = field->lattice.extent;
    return (struct qm_lattice){{extent[0], extent[1], extent[2], extent[3]}, field->colors};
}

static inline struct qm_array make_qm_array(const struct field *field)
{
    return (struct qm_array){.base = field->data, .precision = QM_DOUBLE};
}

static inline struct field clone_field(const struct field *field)
{
    struct field copy = *field;
    ASSERT_OK(field_allocate(&copy, &error));
    field_copy(&copy, field);
    return copy;
}

static inline void assert_same_field(const struct field *a, const struct field *b)
{
    assert_int_equal(memcmp(a->data, b->data, (size_t)get_field_bytes(a)), 0);
}

#endif
