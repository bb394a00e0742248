#include "tests/support/runs.h"

#include "harness/runs/label.h"
#include "kernels/list.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const json_t *require_value(const json_t *document, const char *path)
{
    char copy[256];
    snprintf(copy, sizeof copy, "%s", path);
    const json_t *value = document;
    for (char *rest = copy; rest;) {
        const char *key = strsep(&rest, ".");
        value = json_is_array(value) ? json_array_get(value, strtoul(key, nullptr, 10))
                                     : json_object_get(value, key);
    }
    if (!value)
        fail_msg("the document has no %s", path);
    return value;
}

static const json_t *require_type(const json_t *value, bool has_expected_type, const char *path)
{
    if (!has_expected_type)
        fail_msg("%s is %.300s", path, json_dumps(value, JSON_ENCODE_ANY));
    return value;
}

const char *require_string(const json_t *document, const char *path)
{
    const json_t *value = require_value(document, path);
    return json_string_value(require_type(value, json_is_string(value), path));
}

double require_number(const json_t *document, const char *path)
{
    const json_t *value = require_value(document, path);
    return json_number_value(require_type(value, json_is_number(value), path));
}

bool require_boolean(const json_t *document, const char *path)
{
    const json_t *value = require_value(document, path);
    return json_is_true(require_type(value, json_is_boolean(value), path));
}

int require_length(const json_t *document, const char *path)
{
    const json_t *value = require_value(document, path);
    return (int)json_array_size(require_type(value, json_is_array(value), path));
}

void assert_every_variant(const json_t *run, int cases, const char *status)
{
    assert_true(require_boolean(run, "complete"));
    assert_int_equal(require_length(run, "cases"), cases);
    size_t i = 0;
    const json_t *entry = nullptr;
    json_array_foreach (require_value(run, "cases"), i, entry) {
        assert_true(require_length(entry, "variants") > 0);
        size_t k = 0;
        const json_t *variant = nullptr;
        json_array_foreach (require_value(entry, "variants"), k, variant)
            if (strcmp(require_string(variant, "status"), status) != 0)
                fail_msg("%s is not %s: %.600s", format_case_label(entry).text, status,
                         json_dumps(variant, 0));
    }
}

int count_kernels(void)
{
    int count = 0;
    while (kernel_list[count])
        count++;
    return count;
}

bool is_full_test()
{
    return getenv("QUARKMARK_TEST_FULL") != nullptr;
}

void require_full_test()
{
    skip_unless(is_full_test(), "it is slow, and left to make test-full");
}

const char *get_main_coverage()
{
    return is_full_test() ? "mission" : "values";
}

const char *get_reduced_coverage()
{
    return is_full_test() ? "values" : "default";
}

void assert_command_rejected(int code, const char *command, const char *cause)
{
    for (int json = 0; json < 2; json++) {
        const struct command_result result = expect_exit(code, "%s%s", command, json ? " --json" : "");
        assert_contains(result.err, cause);
        if (strncmp(result.err, "quarkmark: ", 11) != 0 || strcmp(strchrnul(result.err, '\n'), "\n") != 0)
            fail_msg("`%s` did not answer in one line: %s", command, result.err);
        if (json)
            assert_contains(require_string(result.json, "message"), cause);
        else
            assert_string_equal(result.out, "");
    }
}

int count_files(const char *pattern)
{
    glob_t found;
    const int count = glob(pattern, 0, nullptr, &found) == 0 ? (int)found.gl_pathc : 0;
    globfree(&found);
    return count;
}

void require_opencl(void)
{
    const json_t *backend = require_value(expect_exit(0, "quarkmark info --json").json, "backends.2");
    assert_string_equal(require_string(backend, "name"), "opencl");
    skip_unless(require_boolean(backend, "available"), get_string(backend, "reason"));
}
