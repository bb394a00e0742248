#include "harness/runs/junit.h"

#include "harness/support/escape.h"

static int count_kind(const json_t *tests, const char *kind)
{
    int count = 0;
    EACH_ITEM (test, tests)
        count += has_string(test, "kind", kind);
    return count;
}

static void write_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    write_escaped(out, MARKUP_XML, value);
    fputc('"', out);
}

static void write_test(FILE *out, const json_t *test)
{
    const char *element = *get_string(test, "kind") ? get_string(test, "kind") : "system-out";
    fputs("    <testcase", out);
    write_attribute(out, "classname", get_string(test, "classname"));
    write_attribute(out, "name", get_string(test, "name"));
    fprintf(out, " time=\"%.9f\">\n      <%s", fmax(get_number(test, "seconds"), 0), element);
    if (*get_string(test, "kind"))
        write_attribute(out, "message", get_string(test, "message"));
    fputc('>', out);
    write_escaped(out, MARKUP_XML, get_string(test, "output"));
    fprintf(out, "</%s>\n    </testcase>\n", element);
}

void junit_write(FILE *out, const char *name, const char *host, const json_t *tests, const json_t *notes)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite", out);
    write_attribute(out, "name", name);
    if (*host)
        write_attribute(out, "hostname", host);
    fprintf(out, " tests=\"%zu\" failures=\"%d\" errors=\"%d\" skipped=\"%d\">\n", json_array_size(tests),
            count_kind(tests, "failure"), count_kind(tests, "error"), count_kind(tests, "skipped"));
    EACH_ITEM (test, tests)
        write_test(out, test);
    fputs("    <system-out>", out);
    EACH_ITEM (note, notes) {
        write_escaped(out, MARKUP_XML, json_string_value(note));
        fputc('\n', out);
    }
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
}
