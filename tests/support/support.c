#include "tests/support/support.h"

#include "core/io/filesystem.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch[PATH_MAX];
static char data_directory[PATH_MAX];

static struct {
    char *out, *err;
    json_t *json;
} last;

static void free_last_result(void)
{
    free(last.out);
    free(last.err);
    json_decref(last.json);
    memset(&last, 0, sizeof last);
}

/* Test programs lie in BUILD/tests. They share a compile cache there, unless the caller names another. */
static bool use_build_directory(const char *source_directory)
{
    char build[PATH_MAX];
    char *value = nullptr;
    if (!realpath("/proc/self/exe", build))
        return false;
    for (int level = 0; level < 2; level++)
        *strrchr(build, '/') = '\0';
    const char *system_path = getenv("PATH");
    if (!system_path || asprintf(&value, "%s:%s/tests:%s/tests/compilers:%s", build, build, source_directory,
                                 system_path) < 0)
        return false;
    setenv("QUARKMARK_SYSTEM_PATH", system_path, 1);
    setenv("PATH", value, 1);
    setenv("QUARKMARK_BUILD", build, 1);
    snprintf(value, strlen(value), "%s/cache", build);
    const char *cache = getenv("QUARKMARK_TEST_CACHE");
    setenv("XDG_CACHE_HOME", cache ? cache : value, 1);
    free(value);
    return true;
}

int enter_scratch_directory(void **state)
{
    (void)state;
    const char *data = getenv("QUARKMARK_TEST_DATA");
    if (!realpath(data ? data : "../shared", data_directory))
        data_directory[0] = '\0';
    char source[PATH_MAX];
    if (!getcwd(source, sizeof source) || setenv("QUARKMARK_SOURCE", source, 1) != 0)
        return -1;
    snprintf(scratch, sizeof scratch, "%s/quarkmark-test-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    return use_build_directory(source) && mkdtemp(scratch) && chdir(scratch) == 0
               ? setenv("QUARKMARK_RESULTS", "results", 1) | setenv("QUARKMARK_SCRATCH", scratch, 1)
               : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *traversal)
{
    (void)status, (void)type, (void)traversal;
    return remove(path);
}

int leave_scratch_directory(void **state)
{
    (void)state;
    free_last_result();
    return nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *get_test_data_path(const char *name)
{
    static char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", data_directory, name);
    if (!data_directory[0] || access(path, R_OK) != 0) {
        print_message("skipped: QUARKMARK_TEST_DATA does not hold %s\n", name);
        skip();
    }
    return path;
}

struct command_result expect_exit(int code, const char *format, ...)
{
    char command[8192];
    char line[sizeof command + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    snprintf(line, sizeof line, "(%s\n) >.stdout 2>.stderr", command);
    /* NOLINTNEXTLINE(bugprone-command-processor, cert-env33-c): tests use the program as its users do. */
    const int status = system(line);

    size_t size = 0;
    free_last_result();
    ASSERT_OK(last.out = read_file(".stdout", &size, &error));
    ASSERT_OK(last.err = read_file(".stderr", &size, &error));
    last.json = json_loads(last.out, 0, nullptr);
    if (!WIFEXITED(status) || WEXITSTATUS(status) != code)
        fail_msg("exit code %d, not %d, from `%.300s`:\n%.500s%.200s", WEXITSTATUS(status), code, command,
                 last.err, last.json ? "" : last.out);
    return (struct command_result){code, last.out, last.err, last.json};
}

void assert_contains(const char *text, const char *substring)
{
    if (!text || !strstr(text, substring))
        fail_msg("\"%s\" is not in: %s", substring, text ? text : "(nothing)");
}

void assert_close(double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("%.17g is not within %g of %.17g", actual, tolerance, expected);
}

void skip_unless(bool condition, const char *skip_reason)
{
    if (condition)
        return;
    print_message("skipped: %s\n", skip_reason);
    skip();
}

void require_program(const char *name)
{
    char skip_reason[128];
    snprintf(skip_reason, sizeof skip_reason, "%s is not installed", name);
    skip_unless(expect_exit(0, "PATH=$QUARKMARK_SYSTEM_PATH; command -v %s || true", name).out[0] != '\0',
                skip_reason);
}

void require_cuda_toolkit(void)
{
#ifndef HAVE_CUDA
    skip_unless(false, "built without the CUDA Toolkit");
#endif
}
