/* A comparison as a table, Markdown or JUnit. */
#include "harness/runs/compare.h"
#include "harness/runs/junit.h"
#include "harness/support/table.h"

static void write_junit(FILE *out, const json_t *comparison)
{
    json_auto_t *tests = json_array();
    EACH_ITEM (entry, json_object_get(comparison, "cases")) {
        json_t *test = json_pack("{ss ss so so}", "classname", get_string(entry, "kernel"), "name",
                                 get_string(entry, "name"), "seconds",
                                 make_json_number(get_number(entry, "new_seconds")), "output",
                                 json_format("%s %s", get_string(entry, "verdict"),
                                             format_change(get_number(entry, "ratio")).text));
        /* What could not be compared is an error, since a skipped test would pass. */
        const bool failed = has_string(entry, "verdict", "slower") || has_string(entry, "verdict", "wrong");
        if (json_object_get(entry, "repeat"))
            SET_MEMBERS(test, "{ss so ss}", "kind", failed ? "failure" : "error", "message",
                        json_format("%s: %s", get_string(entry, "verdict"), get_string(entry, "reason")),
                        "output", get_string(entry, "repeat"));
        json_array_append_new(tests, test);
    }
    junit_write(out, "quarkmark compare", "", tests, json_object_get(comparison, "notes"));
}

static json_t *make_comparison_table(const json_t *cases)
{
    bool timed = false;
    EACH_ITEM (entry, cases)
        timed |= !isnan(fmax(get_number(entry, "base_seconds"), get_number(entry, "new_seconds")));
    json_t *table = table_new(timed ? "Case|>Base|>New|>Change|>Interval|Verdict" : "Case|Verdict");
    EACH_ITEM (entry, cases) {
        const json_t *interval = json_object_get(entry, "interval");
        table_add_cell(table, "%s", get_string(entry, "name"));
        if (timed) {
            TABLE_ADD_STRINGS(table, format_seconds(get_number(entry, "base_seconds")).text,
                              format_seconds(get_number(entry, "new_seconds")).text,
                              format_change(get_number(entry, "ratio")).text);
            if (json_is_number(json_array_get(interval, 1)))
                table_add_cell(table, "%s to %s",
                               format_change(json_number_value(json_array_get(interval, 0))).text,
                               format_change(json_number_value(json_array_get(interval, 1))).text);
            else
                table_add_cell(table, "-");
        }
        table_add_cell(table, "%s", get_string(entry, "verdict"));
    }
    return table;
}

void comparison_write(FILE *out, enum markup markup, const json_t *comparison)
{
    if (markup == MARKUP_XML) {
        write_junit(out, comparison);
        return;
    }
    const json_t *cases = json_object_get(comparison, "cases");
    fprintf(out, "%sVerdict: %s (threshold %g%%, %g%% confidence over all cases",
            markup == MARKUP_MARKDOWN ? "### " : "", get_string(comparison, "verdict"),
            100 * get_number(comparison, "threshold"), 100 * get_number(comparison, "confidence"));
    if (get_number(comparison, "rounds") > 1)
        fprintf(out, ", %g rounds", get_number(comparison, "rounds"));
    fputs(")\n\n", out);
    json_auto_t *table = make_comparison_table(cases);
    table_write(out, markup, table);
    EACH_ITEM (note, json_object_get(comparison, "notes")) {
        fputc('\n', out);
        write_escaped(out, markup, json_string_value(note));
        fputc('\n', out);
    }
    EACH_ITEM (entry, cases) {
        if (!json_object_get(entry, "repeat"))
            continue;
        fprintf(out, "\n%s: ", get_string(entry, "verdict"));
        write_escaped(out, markup, get_string(entry, "name"));
        fputs(": ", out);
        write_escaped(out, markup, get_string(entry, "reason"));
        /* An indented line is a block of code, which nothing within the line can end. */
        fprintf(out, ". To repeat it:\n%s    %s\n", markup == MARKUP_MARKDOWN ? "\n" : "",
                get_string(entry, "repeat"));
    }
}
