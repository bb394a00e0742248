/* What the test programs share. */
#ifndef TESTS_SUPPORT_SUPPORT_H
#define TESTS_SUPPORT_SUPPORT_H

#include "core/error.h"

#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* cmocka does not declare _fail as noreturn. */
#ifdef __clang_analyzer__
/* NOLINTNEXTLINE(readability-redundant-declaration) */
__attribute__((noreturn)) void _fail(const char *file, int line);
#undef assert_true
#undef assert_non_null
#define assert_true(condition) ((condition) ? (void)0 : fail())
#define assert_non_null(pointer) assert_true(pointer)
#endif

/* Defines a test that needs no state. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

/* For a call that takes `&error`. */
#define ASSERT_OK(call)                                                                                      \
    do {                                                                                                     \
        struct error error = {};                                                                             \
        if (!(call))                                                                                         \
            fail_msg("%s: %s", #call, error.message);                                                        \
    } while (0)

/* A group's set-up and teardown: work in a fresh directory, whose `results` is the default results directory.
 * Commands find the source tree in $QUARKMARK_SOURCE and the build directory in $QUARKMARK_BUILD. The
 * compilers on their PATH are those of tests/compilers, for which warnings are errors. */
int enter_scratch_directory(void **state);
int leave_scratch_directory(void **state);

/* The path of a file of public test data, valid until the next call. Skips the test if there is none. */
const char *get_test_data_path(const char *name);

/* Valid until the next command. */
struct command_result {
    int code;
    const char *out, *err;
    const json_t *json; /* standard output, if that is one JSON document */
};

/* Runs a shell command, with the build directory first on the PATH, and fails the test unless it exits with
 * `code`. */
__attribute__((format(printf, 2, 3))) struct command_result expect_exit(int code, const char *format, ...);

/* Fails the test unless `text` contains `substring`. */
void assert_contains(const char *text, const char *substring);

/* Fails if either value is NaN. */
void assert_close(double actual, double expected, double tolerance);

/* Each skips the test if its requirement is not met, and prints the reason. */
void skip_unless(bool condition, const char *skip_reason);
void require_program(const char *name);
void require_cuda_toolkit(void);

#endif
